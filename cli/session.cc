#include "cli/session.h"

namespace winnow {

void Session::Declare(Flags& flags) {
  flags.Optional("--store DIR", store_, "Where jobs and results are kept (default: .winnow)");
  flags.Switch("--json", json_, "Print the result as JSON");
}

bool Session::exists() const { return StoreDirectory::Exists(store()); }

Status Session::OpenToSubmit(int64_t slots) {
  if (client_) return OkStatus();
  ASSIGN_OR_RETURN(membership_, Membership::Join(store(), slots));
  client_ = std::make_unique<Client>(membership_->endpoint());
  return OkStatus();
}

Status Session::OpenToRead() {
  if (exists()) return OpenToSubmit(0);
  return BadInput("there is no store in {}; name one with --store, or a cluster with --access",
                  store().string());
}

StatusOr<std::unique_ptr<JobView>> Session::View(const std::string& id) {
  RETURN_IF_ERROR(OpenToRead());
  return client_->View(id);
}

Status Session::Lost(const Status& cause) const {
  const std::string last_words = ReadFile(membership_->log(), 1 << 16).value_or("");
  return Broken("{}; the same command resumes the job{}{}", Message(cause),
                last_words.empty() ? "" : "\n", last_words);
}

void JobCommand::Declare(Flags& flags) {
  flags.Required("ID", id_, "A job's id or name, or \"last\"");
  session_.Declare(flags);
}

}  // namespace winnow
