#pragma once

#include <string>
#include <vector>

#include "backends/draft.h"
#include "cli/conclusion.h"
#include "cli/session.h"

namespace winnow {

inline constexpr int64_t kMaxPriority = 1000;

// A command that reads a job, submits it and sees it to its end.
class SubmitCommand : public Command {
 public:
  void Declare(Flags& flags) override;
  StatusOr<ExitStatus> Run() final;

 protected:
  // Sets the draft's kind and its own options, and reads the job into it.
  virtual Status Read(Draft& draft) = 0;

  Session session_;
  int64_t slots_ = 0;

 private:
  Status SetOptions(pb::Options& options) const;
  Status DescribeSize(const Draft& draft) const;

  Conclusion conclusion_;
  std::string name_;
  std::string problem_;
  std::string config_;
  std::string measurements_ = "summary";
  std::vector<std::string> archs_;
  std::vector<std::string> pools_;
  std::string patience_;
  int64_t priority_ = 0;
  bool detach_ = false;
  bool dry_run_ = false;
};

}  // namespace winnow
