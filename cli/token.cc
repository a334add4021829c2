#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "cli/client.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/embedded.h"
#include "cli/exporting.h"
#include "coordinator/rights.h"
#include "db/rows.h"
#include "os/clock.h"
#include "proto/rpc/access_file.h"
#include "reports/escape.h"
#include "reports/json.h"

namespace winnow {
namespace {

std::string RoleOf(const pb::Grant& grant) {
  return absl::AsciiStrToLower(pb::Grant::Role_Name(grant.role()));
}

void Describe(const pb::Grant& grant, Json& json) {
  json.Object().Key("name").Text(grant.name()).Key("role").Text(RoleOf(grant));
  const std::vector<std::string> pools(grant.pools().begin(), grant.pools().end());
  json.Key("pools");
  pools.empty() ? json.Null() : json.Texts(pools);
  json.Key("max_priority");
  grant.role() == pb::Grant::CLIENT ? json.Any(Value(int64_t{grant.max_priority()})) : json.Null();
  json.Key("publish").Flag(grant.may_publish());
  json.Key("issued_unix_ms").Count(grant.issued_unix_ms()).Key("expires_unix_ms");
  grant.expires_unix_ms() != 0 ? json.Count(grant.expires_unix_ms()) : json.Null();
  json.EndObject();
}

std::string Text(const pb::Grant& grant) {
  return fmt::format(
      "{:<16} {:<8} {}{}{}{}", grant.name(), RoleOf(grant),
      grant.pools().empty() ? "every pool" : fmt::format("pool {}", fmt::join(grant.pools(), ",")),
      grant.role() == pb::Grant::CLIENT ? fmt::format(", priority up to {}", grant.max_priority())
                                        : "",
      grant.may_publish() ? ", may publish" : "",
      grant.expires_unix_ms() != 0 ? ", until " + DateText(grant.expires_unix_ms()) : "");
}

class Token : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("ACTION", action_, "issue, list or revoke");
    flags.Optional("NAME", name_, "The token's name, which is the submitter of its jobs");
    flags.Required("--store DIR", store_, "The running coordinator's store");
    flags.Optional("--role ROLE", role_, "client (default), worker, reader or operator");
    flags.List("--pool LIST", pools_, "Its pools (default: \"default\"; for a reader, all)");
    flags.Optional("--max-priority N", max_priority_, -1000, 1000, "For a client (default: 0)");
    flags.Switch("--may-publish", publish_, "Give it the right to publish");
    flags.Optional("--expires TIME", expires_,
                   "Refuse it after this long, such as 90d (default: never)");
    flags.Optional("--out FILE", out_, "The access file to write; - is stdout");
    flags.Json(json_);
  }

  StatusOr<ExitStatus> Run() override {
    if (action_ != "issue" && action_ != "list" && action_ != "revoke") {
      return BadInput("winnow token {}: choose issue, list or revoke", action_);
    }
    if (name_.empty() != (action_ == "list") || !IsPrintable(name_)) {
      return BadInput("give `issue NAME`, `revoke NAME` or `list`");
    }
    const bool describes = role_ != "client" || !pools_.empty() || max_priority_ != 0 || publish_ ||
                           expires_ != Duration::zero() || !out_.empty();
    if (describes && action_ != "issue") {
      return BadInput("`token {}` takes only --store and --json", action_);
    }
    if (!StoreDirectory::IsOfCluster(store_)) {
      return BadInput("{} is not a coordinator's store, or not yours to read", store_);
    }
    ASSIGN_OR_RETURN(const auto membership, Membership::Join(store_, 0));
    if (!membership->in_cluster()) return Broken("start `winnow coordinator` on {} first", store_);
    Client client(membership->endpoint());
    RETURN_IF_ERROR(action_ == "issue"  ? Issue(client)
                    : action_ == "list" ? List(client)
                                        : Revoke(client));
    return ExitStatus::kSuccess;
  }

 private:
  StatusOr<pb::Grant> Grant() const {
    pb::Grant::Role role{};
    if (!pb::Grant::Role_Parse(absl::AsciiStrToUpper(role_), &role)) {
      return BadInput("--role {}: choose client, worker, reader or operator", role_);
    }
    pb::Grant grant;
    grant.set_name(name_);
    grant.set_role(role);
    grant.mutable_pools()->Add(pools_.begin(), pools_.end());
    if (pools_.empty() && (role == pb::Grant::CLIENT || role == pb::Grant::WORKER)) {
      grant.add_pools(kDefaultPool);
    }
    grant.set_max_priority(static_cast<int>(max_priority_));
    grant.set_may_publish(publish_);
    if (expires_ != Duration::zero()) {
      grant.set_expires_unix_ms(NowUnixMs() + expires_ / std::chrono::milliseconds(1));
    }
    RETURN_IF_ERROR(CheckGrant(grant));
    return grant;
  }

  Status Issue(Client& client) const {
    ASSIGN_OR_RETURN(const pb::Grant grant, Grant());
    // A secret goes to a terminal or a build's log only when that is asked for.
    if (out_.empty()) return BadInput("give --out the access file to write, or - for stdout");
    RETURN_IF_ERROR(CheckWritable(out_));
    ASSIGN_OR_RETURN(const pb::Access access, client.Issue(grant));
    const std::string text = AccessFileText(access);
    if (out_ == "-") return ToStdout(text);
    RETURN_IF_ERROR(WriteFile(out_, text));
    return ListFiles({out_}, out_, json_);
  }

  Status List(Client& client) const {
    ASSIGN_OR_RETURN(const pb::Grants list, client.Tokens());
    std::string out;
    if (!json_) {
      for (const pb::Grant& grant : list.grants()) out += Text(grant) + "\n";
      return ToStdout(out);
    }
    Json json(out);
    json.Object().Key("tokens").Array();
    for (const pb::Grant& grant : list.grants()) Describe(grant, json);
    json.EndArray().EndObject();
    return ToStdout(out + "\n");
  }

  Status Revoke(Client& client) const {
    ASSIGN_OR_RETURN(const pb::Grant grant, client.Revoke(name_));
    if (!json_) return ToStdout("revoked " + name_ + "\n");
    std::string out;
    Json json(out);
    Describe(grant, json);
    return ToStdout(out + "\n");
  }

  std::string action_;
  std::string name_;
  std::string store_;
  std::string role_ = "client";
  std::vector<std::string> pools_;
  int64_t max_priority_ = 0;
  bool publish_ = false;
  Duration expires_{};
  std::string out_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> TokenCommand() { return std::make_unique<Token>(); }

}  // namespace winnow
