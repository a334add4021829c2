#pragma once

#include <string>
#include <vector>

#include "backends/kernel/kernel.pb.h"
#include "backends/kernel/toolchain.h"
#include "core/expression.h"

namespace winnow {

// What all configs of a pb::Kernel::Program share, read once. Const and thread-safe.
class Program {
 public:
  // One config of it.
  struct Instance {
    std::string defines;                 // The lines in front of the source.
    std::vector<std::string> unrolling;  // Patterns of the pragmas to take out of it.
    std::string key;                     // Of its code object.
  };

  // `files` is the job's directory.
  static StatusOr<Program> Read(const pb::Kernel::Program& description, Runtime runtime,
                                const Toolchain& toolchain, const Path& files);

  StatusOr<Instance> Instantiate(const Bindings& scope) const;
  Unit UnitOf(const Instance& instance) const;
  // A shell command to run in the job's directory.
  std::string Reproduce(const Instance& instance, const Toolchain& toolchain) const;

 private:
  struct Define {
    std::string name;
    Expression value;
    bool unroll_factor;
  };

  Unit unit_;  // Without defines.
  std::vector<Define> defines_;
  std::string digest_;  // Of the toolchain, the headers and unit_.
};

}  // namespace winnow
