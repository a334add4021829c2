// What a kernel job gets unless it says otherwise, whichever way it is written.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "backends/draft.h"
#include "backends/kernel/kernel.pb.h"
#include "core/status.h"
#include "core/value.h"

namespace winnow {

inline constexpr size_t kMaxArguments = 256;

// With its tolerances and deadlines.
pb::Kernel DefaultKernel();

// Makes `fill` random, with a seed that only the argument's name decides.
pb::Kernel::Fill::Random& FillRandomly(const std::string& argument, pb::Kernel::Fill& fill);

pb::Kernel::Define& AddDefine(const std::string& name, const std::string& expression,
                              pb::Kernel::Program& program);

// The bytes of a buffer of `count` elements, which must be from 1 byte to 1 PiB.
StatusOr<uint64_t> BufferBytes(int64_t count, pb::Kernel::Type type);

enum class Result { kAnything, kNumber, kInteger };

// Fails unless the expression uses only `names`, and gives a `result` at each of the `probes`.
Status CheckExpression(const std::string& text, Result result, std::span<const std::string> names,
                       std::span<const Bindings> probes);

// Makes the kernel the job's work.
void SetWork(const pb::Kernel& kernel, Draft& draft);

}  // namespace winnow
