#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "backends/kernel/kernel.pb.h"
#include "backends/kernel/workload.h"
#include "test/hip_stand_in/variables.h"

namespace winnow {

// As in test/hip_stand_in/salted.cu.
enum Misdeed {
  kBehaves,
  kFaults,
  kHangs,
  kMiscalculates,
  kSkips,
  kChangesInput,
  kOverruns,
  kTrapsIfInputChanged,
  kMiscalculatesLast = 9,
  kChangesLastInput,
};

struct Salt {
  int64_t misdeed = kBehaves;
  int64_t ticks = 0;
  int64_t block = 128;
  int64_t shared_floats = 0;
};

// A job for the kernel of salted.cu on the host, with one problem of 1,000 elements and a reference
// config. A test changes `kernel_` and `job_`, and then opens it.
class RunnerFixture : public testing::Test {
 protected:
  enum Argument { kOut, kIn, kCount };

  RunnerFixture();
  ~RunnerFixture() override;

  // "host", "stand_in", or "gpu" for a real one. False if the machine has none.
  bool Use(const std::string& device);
  void AddFile(const std::string& name, std::string_view bytes);
  void AddProblem(int64_t elements);
  // Makes it the job's program and its reference. A config's misdeed is the define MISDEED.
  void UseSource(const std::string& source);
  pb::Kernel::Buffer& Buffer(Argument which) {
    return *kernel_.mutable_arguments(which)->mutable_buffer();
  }

  Status Open();
  // Opens the job if need be, and runs the trial's host stages, which must succeed.
  std::unique_ptr<Trial> Ready(const Salt& salt = {}, size_t problem = 0, size_t placement = 0);
  static Bindings ConfigOf(const Salt& salt);

  // "verified", "unverified", or the failure as "outcome: message".
  static std::string Verdict(const StatusOr<Step>& step);
  std::string Verify(const Salt& salt = {}) { return Verdict(Ready(salt)->Verify({})); }

  // The lines that the stand-in has logged since the last call.
  std::vector<std::string> TakeLog();

  Variables variables_;
  Path root_;
  Workspace workspace_;
  pb::Job job_;
  pb::Kernel kernel_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace winnow
