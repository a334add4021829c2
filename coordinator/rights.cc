#include "coordinator/rights.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace winnow {
namespace {

constexpr unsigned kWorkers = 1U << pb::Grant::WORKER;
constexpr unsigned kOperators = 1U << pb::Grant::OPERATOR;
constexpr unsigned kClients = kOperators | 1U << pb::Grant::CLIENT;
constexpr unsigned kReaders = kClients | 1U << pb::Grant::READER;

// The first whose name ends a method's, or begins it, applies.
constexpr std::pair<std::string_view, unsigned> kCallers[] = {
    {"/winnow.pb.Tokens/", 0},
    {"/Snapshot", 0},
    {"/Prune", 0},
    {"/grpc.health.", kReaders | kWorkers},
    {"/grpc.reflection.", kReaders | kWorkers},
    {"/Missing", kClients},
    {"/Upload", kClients},
    {"/Submit", kClients},
    {"/Steer", kClients},
    {"/Publish", kClients},
    {"/Fetch", kReaders},
    {"/Versions", kReaders},
    {"/Watch", kReaders},
    {"/List", kReaders},
    {"/Describe", kReaders},
    {"/Results", kReaders},
    {"/Failures", kReaders},
    {"/FailureGroupsOf", kReaders},
    {"/ResultOf", kReaders},
    {"/ArtifactsOf", kReaders},
    {"/ConfigsOf", kReaders},
    {"/metrics", kReaders},
    {"/dashboard", kReaders},
    {"/Workers", kReaders},
    {"/Work", kWorkers},
    {"/Download", kWorkers},
};

constexpr int kMaxPools = 64;

template <typename... Args>
Status Denied(const pb::Grant& grant, fmt::format_string<Args...> format, Args&&... args) {
  return absl::PermissionDeniedError(fmt::format(
      "the {} token \"{}\" {}", absl::AsciiStrToLower(pb::Grant::Role_Name(grant.role())),
      grant.name(), fmt::format(format, std::forward<Args>(args)...)));
}

Status CheckName(std::string_view what, const std::string& name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("._@-").find(c) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= 64 && std::ranges::all_of(name, allowed)) return OkStatus();
  return BadInput("a {}'s name is 1 to 64 letters, digits and . _ @ -", what);
}

Status CheckPools(const google::protobuf::RepeatedPtrField<std::string>& pools) {
  if (pools.size() > kMaxPools) return BadInput("name at most {} pools", kMaxPools);
  for (const std::string& pool : pools) RETURN_IF_ERROR(CheckName("pool", pool));
  return OkStatus();
}

bool Allows(const google::protobuf::RepeatedPtrField<std::string>& pools, const std::string& pool) {
  return pools.empty() || std::find(pools.begin(), pools.end(), pool) != pools.end();
}

Status CheckPriority(const pb::Grant& grant, int priority) {
  if (grant.role() == pb::Grant::OPERATOR || priority <= grant.max_priority()) return OkStatus();
  return Denied(grant, "allows a priority of at most {}", grant.max_priority());
}

}  // namespace

pb::Grant OwnersGrant() {
  pb::Grant grant;
  grant.set_role(pb::Grant::OPERATOR);
  grant.set_may_publish(true);
  return grant;
}

Status CheckGrant(const pb::Grant& grant) {
  RETURN_IF_ERROR(CheckName("token", grant.name()));
  RETURN_IF_ERROR(CheckPools(grant.pools()));
  if (!pb::Grant::Role_IsValid(grant.role())) return BadInput("there is no such role");
  if (grant.role() == pb::Grant::WORKER && grant.pools_size() != 1) {
    return BadInput("a worker is in one pool; name one with --pool");
  }
  if (grant.role() == pb::Grant::OPERATOR && !grant.pools().empty()) {
    return BadInput("an operator has every pool; for fewer, issue a client token");
  }
  if (grant.role() != pb::Grant::CLIENT && grant.max_priority() != 0) {
    return BadInput("--max-priority is for client tokens");
  }
  // A token is checked as each call begins, and a worker makes one call for as long as it runs.
  if (grant.role() == pb::Grant::WORKER && grant.expires_unix_ms() != 0) {
    return BadInput("a worker's token cannot expire; revoke it when its time comes");
  }
  if (grant.may_publish() && (kClients & 1U << grant.role()) == 0) {
    return BadInput("--may-publish is for client and operator tokens");
  }
  return OkStatus();
}

Status CheckCall(const pb::Grant& grant, std::string_view method) {
  const auto* const rule = std::ranges::find_if(kCallers, [&](const auto& one) {
    return method.starts_with(one.first) || method.ends_with(one.first);
  });
  const unsigned callers = rule == std::end(kCallers) ? kOperators : rule->second;
  if ((callers & 1U << grant.role()) != 0) return OkStatus();
  const char* const remedy =
      callers == 0            ? "use --store on the coordinator's machine"
      : callers == kWorkers   ? "that takes a worker token, such as the one in worker.json"
      : callers == kOperators ? "that takes an operator token"
                              : "that takes a client token, from `winnow token issue`";
  return Denied(grant, "may not call {}; {}", method.substr(method.rfind('/') + 1, 64), remedy);
}

std::string PoolOf(const pb::Grant& worker) {
  return worker.pools().empty() ? kDefaultPool : worker.pools(0);
}

void Vouch(const pb::Grant& grant, pb::JobRef& job) {
  if (!grant.name().empty()) job.set_submitter(grant.name());
}

void Vouch(const pb::Grant& grant, pb::Hello& hello) { hello.set_pool(PoolOf(grant)); }

Status Vouch(const pb::Grant& grant, pb::Submission& submission) {
  RETURN_IF_ERROR(CheckPriority(grant, submission.priority()));
  if (!grant.name().empty()) submission.set_submitter(grant.name());
  submission.set_may_publish(grant.may_publish());

  auto& pools = *submission.mutable_job()->mutable_options()->mutable_pools();
  RETURN_IF_ERROR(CheckPools(pools));
  if (pools.empty()) pools = grant.pools();
  if (pools.empty()) pools.Add(kDefaultPool);
  const std::set<std::string> sorted(pools.begin(), pools.end());
  pools.Assign(sorted.begin(), sorted.end());
  for (const std::string& pool : pools) {
    if (!Allows(grant.pools(), pool)) {
      return Denied(grant, "may not use the pool {}, only {}", pool,
                    fmt::join(grant.pools(), ", "));
    }
  }
  return OkStatus();
}

bool Sees(const pb::Grant& grant, const pb::WorkerStatus& worker) {
  return Allows(grant.pools(), worker.pool());
}

bool Sees(const pb::Grant& grant, const pb::DbVersion& version) {
  // Its rows do not say which pool they are from.
  const auto allowed = [&](const std::string& pool) { return Allows(grant.pools(), pool); };
  return std::ranges::all_of(version.pools(), allowed);
}

Status CheckPublishes(const pb::Grant& grant) {
  if (grant.may_publish()) return OkStatus();
  return Denied(grant,
                "may not publish; that takes one from `winnow token issue NAME --may-publish`");
}

Status CheckSees(const pb::Grant& grant, const pb::JobRecord& job) {
  const auto runs_it = [&](const std::string& pool) { return RunsIn(job, pool); };
  if (grant.pools().empty() || std::ranges::any_of(grant.pools(), runs_it)) return OkStatus();
  return Denied(grant, "may not see job {}, which is in another pool", job.id());
}

Status CheckSteers(const pb::Grant& grant, const pb::JobRecord& job, const pb::Control& control) {
  if (grant.role() == pb::Grant::OPERATOR) return OkStatus();
  RETURN_IF_ERROR(CheckSees(grant, job));
  if (job.submitter() != grant.name()) {
    return Denied(grant, "may change only its own jobs, and job {} is not one", job.id());
  }
  return control.action() == pb::Control::PRIORITISE ? CheckPriority(grant, control.priority())
                                                     : OkStatus();
}

bool RunsIn(const pb::JobRecord& job, const std::string& pool) { return Allows(job.pools(), pool); }

}  // namespace winnow
