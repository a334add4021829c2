// One operation with fixed shapes and types, in each spelling that rocMLIR's tools and files use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/rocmlir/dialect.h"
#include "core/status.h"

namespace winnow::rocmlir {

enum class Operation { kGemm, kConv, kAttention, kGemmGemm, kConvGemm };

// "gemm", "conv", "attention", "gemm_gemm", "conv_gemm"
std::string_view Name(Operation operation);
StatusOr<Operation> ParseOperation(std::string_view name);
// The choices of --op. The scripts take "fusion" for one more.
std::vector<std::string> OperationNames(bool with_fusion);
// The operation whose flags a line or a key has. It may still fail to parse.
Operation OperationOf(std::string_view line);

// One cell of a problem's row in a .debug file or a report.
struct Column {
  std::string_view name;  // Static.
  std::string value;
};

class Problem {
 public:
  // A complete line, a canonical key or a compiler's key, of any dialect.
  static StatusOr<Problem> Parse(Operation operation, std::string_view line);
  static StatusOr<Problem> Parse(std::string_view line) { return Parse(OperationOf(line), line); }

  Operation operation() const { return operation_; }
  // "f16", for a conv too.
  std::string_view data_type() const;
  // From -perf_priority, which is part of no key; 0 if there is none.
  int priority() const { return priority_; }
  // The value of one of the operation's flags, named without its dash, as a key spells it. Empty
  // if it is optional and unset, or not the operation's.
  std::string_view Text(std::string_view flag) const;
  int64_t Integer(std::string_view flag) const;

  // The canonical key. A flag that the dialect lacks is left out only while it has its default, so
  // distinct problems have distinct keys.
  std::string Key(const Dialect& dialect) const;
  // What jobs and published DBs call it on any tools: its key in current rocMLIR.
  std::string Name() const { return Key({}); }
  // As `rocmlir-gen --emit-tuning-key` spells it, which is what MIGraphX looks up.
  std::string CompilerKey(const Dialect& dialect) const;
  // Fails if the problem needs a flag that these tools lack.
  Status CheckDialect(const Dialect& dialect) const;

  // All that follows the path of rocmlir-gen, but for the user's own flags. With no perf config,
  // they are the arguments for tuning.
  std::vector<std::string> GeneratorArguments(const Target& target, const Dialect& dialect,
                                              std::string_view perf_config = "",
                                              std::optional<int> kernel_repeats = {}) const;

  double Flops() const;
  double TFlops(double time_ns) const { return Flops() / (time_ns * 1e-9) / 1e12; }

  // The columns of a .debug file that come before PerfConfig.
  std::vector<Column> Columns(const Target& target, const Dialect& dialect) const;

  bool operator==(const Problem& other) const {
    return operation_ == other.operation_ && values_ == other.values_;
  }

 private:
  friend class PartialProblem;

  Problem(Operation operation, std::vector<std::string> values, int priority)
      : operation_(operation), values_(std::move(values)), priority_(priority) {}

  Operation operation_;
  std::vector<std::string> values_;  // By position among the operation's fields.
  int priority_;
};

// What a gemm of this type gives, unless it says otherwise.
inline std::string_view UsualOutputOf(std::string_view type) {
  return type == "i8" ? "i32" : type == "fp8" ? "f32" : type;
}

// Over so many keys, a reference for attention in the kernel's own type is less exact than it.
inline bool NeedsDoubles(std::string_view type, int64_t seq_len_k) {
  return (type == "f32" && seq_len_k > 1024) || (type == "bf16" && seq_len_k > 70);
}

// Whether a row of this operation has LDSBankConflict between PerfConfig and TFlops.
inline bool HasBankConflictColumn(Operation operation) {
  return operation == Operation::kGemm || operation == Operation::kConv;
}

}  // namespace winnow::rocmlir
