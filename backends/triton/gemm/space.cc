#include "backends/triton/gemm/space.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "backends/parameters.h"
#include "backends/triton/gemm/config.h"
#include "core/suggestion.h"
#include "proto/config_list.h"
#include "proto/convert.h"

namespace winnow::gemm {
namespace {

struct Rule {
  const char* reason;
  // What a config must satisfy. {a} and {b} are the operands' bytes, and {shared} the chip's limit.
  const char* constraint;
};

constexpr std::array kRules = {
    Rule{"the matrix instruction must be 16 if M or N is below 32, and otherwise at most 32",
         "matrix_instr_nonkdim <= (16 if M < 32 or N < 32 else 32)"},
    Rule{"a tile must have 64 elements", "BLOCK_SIZE_M * BLOCK_SIZE_N >= 64"},
    Rule{"a tile must be no smaller than the matrix instruction",
         "min(BLOCK_SIZE_M, BLOCK_SIZE_N) >= matrix_instr_nonkdim"},
    Rule{"if M fits one matrix instruction, BLOCK_SIZE_M must be that",
         "M > matrix_instr_nonkdim or BLOCK_SIZE_M == matrix_instr_nonkdim"},
    Rule{"if N fits one matrix instruction, BLOCK_SIZE_N must be that",
         "N > matrix_instr_nonkdim or BLOCK_SIZE_N == matrix_instr_nonkdim"},
    Rule{"BLOCK_SIZE_M must be 16, or at most twice M",
         "BLOCK_SIZE_M <= 2 * M or BLOCK_SIZE_M == 16"},
    Rule{"BLOCK_SIZE_N must be 16, or at most twice N",
         "BLOCK_SIZE_N <= 2 * N or BLOCK_SIZE_N == 16"},
    Rule{"SPLIT_K must be 1 unless M or N is below 64 and K is above 1024",
         "SPLIT_K == 1 or ((M < 64 or N < 64) and K > 1024)"},
    Rule{"SPLIT_K must be 1, or times BLOCK_SIZE_K divide K",
         "SPLIT_K == 1 or K % (SPLIT_K * BLOCK_SIZE_K) == 0"},
    Rule{"a group of tiles must fit in M", "GROUP_SIZE_M == 1 or GROUP_SIZE_M * BLOCK_SIZE_M <= M"},
    Rule{"the tiles of A and B must fit in shared memory",
         "BLOCK_SIZE_K * (max({a} * BLOCK_SIZE_M, {b} * BLOCK_SIZE_N) if num_stages <= 1 else "
         "({a} * BLOCK_SIZE_M + {b} * BLOCK_SIZE_N) * (num_stages - 1)) <= {shared}"},
    Rule{"if M and N are 2048 or more, blocks must be at least 64 and warps at least 4",
         "M < 2048 or N < 2048 or (min(BLOCK_SIZE_M, BLOCK_SIZE_N, BLOCK_SIZE_K) >= 64 and "
         "num_warps >= 4)"},
    Rule{"if M and N are 2048 or more, BLOCK_SIZE_M must divide M, and BLOCK_SIZE_N must divide N",
         "M < 2048 or N < 2048 or (M % BLOCK_SIZE_M == 0 and N % BLOCK_SIZE_N == 0)"},
};

constexpr Rule kNvidiaRule = {"on NVIDIA, 8-bit operands need a BLOCK_SIZE_K of at least 32",
                              "BLOCK_SIZE_K >= 32"};

}  // namespace

StatusOr<Overrides> ParseOverrides(std::span<const std::string> words) {
  Overrides overrides;
  for (const std::string& word : words) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, absl::MaxSplits('=', 1));
    const Key* key = FindKey(parts.first);
    if (key == nullptr) {
      std::vector<std::string> names;
      for (const Key& known : Keys()) names.push_back(known.name);
      return BadInput("'{}' is not KEY=VALUE,VALUE with a known key; {}", word,
                      Suggestion(parts.first, names));
    }
    for (const absl::string_view text : absl::StrSplit(parts.second, ',')) {
      const StatusOr<Value> value = ParseValue(*key, std::string(text));
      RETURN_IF_ERROR(At(key->name, value.status()));
      overrides[key->name].push_back(*value);
    }
  }
  return overrides;
}

Status SetPrunedSpace(const Target& target, size_t a_bytes, size_t b_bytes,
                      const Overrides& overrides, pb::Job& job) {
  for (const Key& key : Keys()) {
    std::vector<Value> values = overrides.contains(key.name) ? overrides.at(key.name) : key.values;
    if (target.nvidia && key.amd_only) values = {key.values[0]};
    RETURN_IF_ERROR(AddParameter(key.name, Series(std::move(values)), job));
  }
  std::vector<Rule> rules(kRules.begin(), kRules.end());
  if (target.nvidia && a_bytes == 1 && b_bytes == 1) rules.push_back(kNvidiaRule);
  const uint32_t shared = target.shared_bytes == 0 ? UINT32_MAX : target.shared_bytes;
  for (const Rule& rule : rules) {
    job.mutable_space()->add_constraints(fmt::format(fmt::runtime(rule.constraint),
                                                     fmt::arg("a", a_bytes), fmt::arg("b", b_bytes),
                                                     fmt::arg("shared", shared)));
  }
  return OkStatus();
}

void SetListedSpace(std::span<const Bindings> configs, pb::Job& job) {
  ConfigList list;
  for (size_t problem = 0; problem < configs.size(); ++problem) {
    std::vector<Value> values;
    for (const Binding& binding : configs[problem]) values.push_back(binding.value);
    job.mutable_problems(problem)->add_only(list.Add(values));
  }
  std::vector<std::string> names;
  for (const Key& key : Keys()) names.push_back(key.name);
  *job.mutable_space() = list.ToSpace(names);
}

StatusOr<std::string> WhyEmpty(const pb::Job& job, size_t problem) {
  pb::Job part;
  *part.add_problems() = job.problems(problem);
  *part.mutable_space()->mutable_parameters() = job.space().parameters();
  for (size_t rule = 0; rule < kRules.size(); ++rule) {
    part.mutable_space()->add_constraints(job.space().constraints(rule));
    ASSIGN_OR_RETURN(const Space space, SpaceOf(part, 0));
    ASSIGN_OR_RETURN(const uint64_t count, space.Count());
    if (count == 0) return kRules[rule].reason;
  }
  return kNvidiaRule.reason;
}

}  // namespace winnow::gemm
