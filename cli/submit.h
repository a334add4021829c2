#pragma once

#include <string>
#include <vector>

#include "backends/draft.h"
#include "cli/attend.h"
#include "cli/conclusion.h"
#include "cli/session.h"

namespace winnow {

inline constexpr int64_t kMaxPriority = 1000;

// A command that submits a job, with the flags that all of them take. One that replaces a script
// makes its own draft, and draws its own conclusion.
class Submitting : public Command {
 public:
  void Declare(Flags& flags) override;

 protected:
  Status SetOptions(pb::Options& options) const;
  // --name, once the job has the name that it would otherwise have.
  void ApplyName(pb::Job& job) const;
  // For --dry-run.
  Status DescribeSize(const Draft& draft) const;
  // Opens the session, and uploads what the job needs.
  StatusOr<pb::Submission> Stage(Draft draft);
  // Follows the job to its end. If it is detached, prints its id instead and returns null.
  StatusOr<std::unique_ptr<JobView>> Submit(Draft draft, const Observer& observer = {});
  // Runs a job whose results the command needs in order to go on, even under --detach. It is an
  // error unless that is done.
  StatusOr<std::unique_ptr<JobView>> Consult(Draft draft, const Observer& observer);

  Session session_;
  int64_t slots_ = 0;
  std::string name_;
  std::vector<std::string> archs_;
  bool detach_ = false;
  bool dry_run_ = false;

 private:
  std::string measurements_ = "summary";
  std::vector<std::string> pools_;
  Duration patience_{0};
  int64_t priority_ = 0;
};

// A command that reads a job, submits it and sees it to its end.
class SubmitCommand : public Submitting {
 public:
  void Declare(Flags& flags) override;
  StatusOr<ExitStatus> Run() override;

 protected:
  // Sets the draft's kind and its own options, and reads the job into it.
  virtual Status Read(Draft& draft) = 0;
  // Adds what depends on the problems that are left after --problem. It may open the session.
  virtual Status Complete(Draft& /*draft*/, bool /*dry_run*/) { return OkStatus(); }
  // Reads the job, and applies the flags to it.
  Status Compose(Draft& draft);
  Status CheckDetached() const;
  // Submits the job, and reports on it.
  virtual StatusOr<ExitStatus> Conduct(Draft draft);

  Conclusion conclusion_;

 private:
  std::string problem_;
  std::string config_;
};

}  // namespace winnow
