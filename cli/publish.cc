#include "cli/commands.h"
#include "cli/console.h"
#include "cli/dbs.h"
#include "cli/publishing.h"
#include "db/rows.h"
#include "reports/db_export.h"

namespace winnow {
namespace {

class Publish : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", name_, "Of the DB");
    flags.Required("SOURCE", sources_, "Tunes by id or name, DB files, or versions such as NAME@3");
    allowances_.Declare(flags);
    flags.Switch("--allow-unfinished", unfinished_,
                 "Publish what a job had finished when it failed or was stopped");
    flags.Switch("--dry-run", dry_run_, "Say what would be published");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(At(name_, CheckDbName(name_)));
    pb::Publication publication;
    publication.set_name(name_);
    publication.set_dry_run(dry_run_);
    *publication.mutable_allow() = allowances_.ToProto(unfinished_);
    for (const std::string& source : sources_) {
      if (PlaceOf(source) == DbPlace::kName) {
        publication.add_jobs(source);
      } else {
        ASSIGN_OR_RETURN(*publication.add_imports(), LoadDb(session_, source));
      }
    }
    // A file may be the first thing in a new store.
    const bool makes_store = publication.jobs().empty() && !session_.exists();
    RETURN_IF_ERROR(makes_store ? session_.OpenToSubmit(0) : session_.OpenToRead());
    ASSIGN_OR_RETURN(const pb::DbVersion version,
                     session_.client().Publish(std::move(publication)));
    std::string text;
    if (session_.json()) {
      Json json(text);
      AddVersion(version, json);
    } else {
      text = (dry_run_ ? "Would publish " : "Published ") + VersionText(version);
    }
    RETURN_IF_ERROR(ToStdout(text + "\n"));
    return ExitStatus::kSuccess;
  }

 private:
  Session session_;
  std::string name_;
  std::vector<std::string> sources_;
  Allowances allowances_;
  bool unfinished_ = false;
  bool dry_run_ = false;
};

class Versions : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("NAME", name_, "Of a DB (default: every one)");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    pb::DbVersions versions;
    if (!name_.empty()) RETURN_IF_ERROR(At(name_, CheckDbName(name_)));
    if (!session_.unused() || !name_.empty()) {
      RETURN_IF_ERROR(session_.OpenToRead());
      ASSIGN_OR_RETURN(versions, session_.client().Versions(name_));
    }
    RETURN_IF_ERROR((session_.json() ? WriteVersionsJson : WriteVersionsText)(versions, ToStdout));
    return ExitStatus::kSuccess;
  }

 private:
  Session session_;
  std::string name_;
};

}  // namespace

std::unique_ptr<Command> PublishCommand() { return std::make_unique<Publish>(); }
std::unique_ptr<Command> VersionsCommand() { return std::make_unique<Versions>(); }

}  // namespace winnow
