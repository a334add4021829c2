#include "cli/session.h"

#include <cstdlib>

#include "proto/rpc/access_file.h"

namespace winnow {

std::string AccessFileOr(const std::string& flag) {
  const char* const variable = std::getenv("WINNOW_ACCESS");
  return flag.empty() && variable != nullptr ? variable : flag;
}

void Session::Declare(Flags& flags) {
  Flags where = flags.Under("Store or cluster");
  where.Optional("--store DIR", store_, "Where jobs and results are kept (default: .winnow)");
  where.Optional("--access FILE", access_,
                 "Use the cluster of this access file (or WINNOW_ACCESS)");
  flags.Json(json_);
}

std::string Session::access() const { return store_.empty() ? AccessFileOr(access_) : access_; }

bool Session::exists() const { return !access().empty() || StoreDirectory::Exists(store()); }

bool Session::unused() const {
  std::error_code ignored;
  return !exists() && (store_.empty() || is_directory(store(), ignored));
}

Status Session::Open(int64_t slots) {
  if (client_) return OkStatus();
  if (access().empty()) {
    ASSIGN_OR_RETURN(membership_, Membership::Join(store(), slots));
    client_ = std::make_unique<Client>(membership_->endpoint());
    return OkStatus();
  }
  if (!store_.empty()) return BadInput("give --store or --access, not both");
  ASSIGN_OR_RETURN(const Endpoint endpoint, ReadAccessFile(access()));
  client_ = std::make_unique<Client>(endpoint);
  return OkStatus();
}

Status Session::OpenToSubmit(int64_t slots) {
  RETURN_IF_ERROR(Open(slots));
  if (!embedded() || !StoreDirectory::IsOfCluster(store())) return OkStatus();
  return Broken("{} is a cluster's store; start `winnow coordinator` on it, or name another",
                store().string());
}

Status Session::OpenToRead() {
  if (exists()) return Open(0);
  return BadInput("there is no store in {}; name one with --store, or a cluster with --access",
                  store().string());
}

StatusOr<std::unique_ptr<JobView>> Session::View(const std::string& id) {
  RETURN_IF_ERROR(OpenToRead());
  return client_->View(id);
}

Status Session::Lost(const Status& cause) const {
  if (!embedded()) return Broken("{}; the same command joins the job again", Message(cause));
  const std::string last_words = ReadFile(membership_->log(), 1 << 16).value_or("");
  return Broken("{}; the same command resumes the job{}{}", Message(cause),
                last_words.empty() ? "" : "\n", last_words);
}

void JobCommand::Declare(Flags& flags) {
  flags.Required("ID", id_, "A job's id or name, or \"last\"");
  session_.Declare(flags);
}

}  // namespace winnow
