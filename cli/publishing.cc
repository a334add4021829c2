#include "cli/publishing.h"

#include <fmt/format.h>

#include "cli/console.h"
#include "db/rows.h"
#include "reports/db_export.h"

namespace winnow {

void Allowances::Declare(Flags& flags) {
  flags.Switch("--allow-unverified", unverified_,
               "Publish winners that were not checked against a reference");
  flags.Switch("--allow-uncompared", uncompared_,
               "Replace published configs that the new ones were not timed against");
  flags.Switch("--drop-others", drop_others_,
               "Leave out the last version's rows for other problems and devices");
}

pb::Publication::Allowances Allowances::ToProto(bool unfinished) const {
  pb::Publication::Allowances allow;
  allow.set_unverified(unverified_);
  allow.set_uncompared(uncompared_);
  allow.set_drop_others(drop_others_);
  allow.set_unfinished(unfinished);
  return allow;
}

void Publishing::Declare(Flags& flags) {
  Flags dbs = flags.Under("Published DBs");
  dbs.Optional("--db NAME", db_, "Take the incumbents from this published DB");
  dbs.Optional("--publish NAME", publish_, "The same, and publish the result as its next version");
  allowances_.Declare(dbs);
}

Status Publishing::CheckFlags(bool detached) const {
  if (!db_.empty() && publishes() && db_ != publish_) {
    return BadInput("--publish takes the incumbents from the DB that it names; leave out --db");
  }
  if (allowances_.any() && !publishes()) {
    return BadInput("--allow-unverified, --allow-uncompared and --drop-others need --publish NAME");
  }
  if (detached && publishes()) {
    return BadInput(
        "a detached job publishes nothing; give it --db {0}, and afterwards run `winnow publish "
        "{0} "
        "ID`",
        publish_);
  }
  return db().empty() ? OkStatus() : At(db(), CheckDbName(db()));
}

Status Publishing::Check(Client& client, const std::string& name) const {
  if (name.empty()) return OkStatus();
  if (!publishes()) return client.Versions(name).status();
  pb::Publication nothing;
  nothing.set_name(name);
  nothing.set_dry_run(true);
  return client.Publish(nothing).status();
}

StatusOr<pb::DbVersion> Publishing::Publish(Client& client, const std::string& name,
                                            const std::vector<uint64_t>& jobs) const {
  pb::Publication publication;
  publication.set_name(name);
  for (const uint64_t job : jobs) publication.add_jobs(std::to_string(job));
  *publication.mutable_allow() = allowances_.ToProto(/*unfinished=*/true);
  StatusOr<pb::DbVersion> version = client.Publish(publication);
  if (!version.ok()) {
    return Status(
        version.status().code(),
        fmt::format("{0} is not published: {1}\nThe results are kept, for `winnow publish "
                    "{0} {2}`",
                    name, Message(version.status()), fmt::join(jobs, " ")));
  }
  Say("published " + VersionText(*version));
  return version;
}

}  // namespace winnow
