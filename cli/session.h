#pragma once

#include <memory>
#include <string>

#include "cli/client.h"
#include "cli/command.h"
#include "cli/embedded.h"

namespace winnow {

// The path that --access gave, or else that of WINNOW_ACCESS, if any.
std::string AccessFileOr(const std::string& flag);

// A connection to the coordinator that a command's flags name.
class Session {
 public:
  // The flags of every command that submits or reads.
  void Declare(Flags& flags);
  bool json() const { return json_; }

  // Empty unless the flags or the environment name a cluster.
  std::string access() const;
  // Needs to have been opened.
  bool embedded() const { return membership_ && !membership_->in_cluster(); }
  // False if there is certainly nothing to read, and reading should not make a store.
  bool exists() const;
  // It does not exist, and not because --store was mistyped: a list of what it holds is empty.
  bool unused() const;

  // `slots` is for an embedded worker; 0 is one for each core.
  Status OpenToSubmit(int64_t slots);
  Status OpenToRead();
  // Needs to have been opened.
  Client& client() { return *client_; }

  // Needs to have been opened. See Membership::CheckEnvironment.
  Status CheckEnvironment(const std::vector<std::string>& variables) const {
    return embedded() ? membership_->CheckEnvironment(variables) : OkStatus();
  }

  // Opens it to read, and finds the job.
  StatusOr<std::unique_ptr<JobView>> View(const std::string& id);
  // What to tell the user of a connection that was lost during a job.
  Status Lost(const Status& cause) const;

 private:
  Path store() const { return store_.empty() ? ".winnow" : store_; }

  Status Open(int64_t slots);

  std::string store_;
  std::string access_;
  bool json_ = false;
  std::unique_ptr<Membership> membership_;
  std::unique_ptr<Client> client_;
};

// A command about one job.
class JobCommand : public Command {
 public:
  void Declare(Flags& flags) override;

 protected:
  Session session_;
  std::string id_;
};

}  // namespace winnow
