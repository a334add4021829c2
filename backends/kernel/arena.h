#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/kernel/host_bytes.h"
#include "backends/kernel/runner.pb.h"
#include "core/status.h"
#include "device/device.h"
#include "os/file.h"

namespace winnow {

// One problem's buffers in a runner, laid end to end with guard bytes around each.
//
// Their first contents are kept twice: on the host, where no GPU kernel can reach them, and on the
// device, from where they are restored quickly. Kernels are given only the working copies.
class BufferArena {
 public:
  // Launches a kernel once on copy 0.
  using Launch = std::function<Status()>;
  // What a kernel got wrong, or nothing.
  using Fault = std::optional<std::string>;

  static StatusOr<std::unique_ptr<BufferArena>> Create(Device& device, pb::ProblemPlan plan,
                                                       const Path& files);

  const pb::ProblemPlan& plan() const { return plan_; }
  size_t bytes() const { return image_.view().size(); }
  char* Address(uint32_t buffer, uint32_t copy) const;
  std::string_view FirstContents(uint32_t buffer) const;

  // The copy that was used longest ago, for a launch.
  uint32_t NextCopy();
  // Gives their first contents to the copies that have none yet, or have been used. The others are
  // left alone, so that they stay out of the caches.
  Status RestoreUsed();

  bool lacks_reference() const { return plan_.has_reference() && !learned_; }
  // Takes what the reference writes as the expected outputs. Its faults are bad input.
  Status Learn(const Launch& reference);
  // As in pb::RunnerRequest.
  Status Dump(const Path& directory) const;
  Status Adopt(const Path& directory);

  bool expects_anything() const;
  // Even with nothing expected, a kernel must leave its inputs and the guards alone.
  StatusOr<Fault> Check(const Launch& kernel, const pb::LaunchPlan& launch);

 private:
  struct Buffer {
    const pb::ProblemPlan::Buffer* plan;
    size_t offset;
    size_t bytes;
    std::optional<HostBytes> expected;
    pb::Kernel::Tolerance tolerance;  // For the config being checked.
  };

  BufferArena(Device& device, pb::ProblemPlan plan)
      : device_(device), plan_(std::move(plan)), used_(plan_.copies()) {}

  Status Restore(uint32_t copy);
  Status Expect(Buffer& buffer, HostBytes expected);
  Status LaunchPoisoned(const Launch& kernel, uint8_t integer_poison);
  StatusOr<Fault> CheckOnce(const Launch& kernel);
  StatusOr<Fault> Inspect();
  StatusOr<Fault> InspectOutput(const Buffer& buffer);
  StatusOr<std::optional<size_t>> FirstChange(const char* memory, size_t offset, size_t bytes);
  Status Visit(const char* memory, size_t bytes,
               const std::function<void(size_t at, std::string_view piece)>& each);

  Device& device_;
  const pb::ProblemPlan plan_;
  std::vector<Buffer> buffers_;
  HostBytes image_;
  DeviceMemory pristine_;
  DeviceMemory working_;
  uint32_t next_copy_ = 0;
  uint32_t used_;         // So many copies before the next one.
  bool checked_ = false;  // Copy 0 has been used for that.
  bool learned_ = false;
  bool needs_second_poison_ = false;
};

}  // namespace winnow
