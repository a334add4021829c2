#pragma once

#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/command/command.h"

namespace winnow {

// Takes a job file as far as a worker would, in a directory of its own.
class CommandTest : public testing::Test {
 protected:
  CommandTest();
  ~CommandTest() override;

  // Writes a file beside the job file, and returns its path.
  std::string Put(const std::string& name, std::string_view contents, mode_t mode = 0600);

  // `command` is the body of the [command] table.
  Status Open(std::string_view command, pb::Job::Kind kind = pb::Job::SWEEP,
              std::string_view parameters = "X = [1]");
  Status OpenFile(const Path& job_file, pb::Job::Kind kind);

  std::unique_ptr<Trial> Start(const Value& x = int64_t{1});
  // Runs the stages that are left, and returns the last one's step.
  static Step Finish(Trial& trial);
  Step RunCase(const Value& x = int64_t{1}) { return Finish(*Start(x)); }
  // "ok", or as in "run_error: exited with status 3".
  static std::string Summary(const Step& step);
  std::string SummaryOf(std::string_view command, std::string_view parameters = "X = [1]");

  Path root_;
  Draft draft_;
  std::unique_ptr<Workload> workload_;
  int opened_ = 0;
};

// The contents of a tar.zst, by name.
std::map<std::string, std::string> Unpack(const std::string& bytes);

}  // namespace winnow
