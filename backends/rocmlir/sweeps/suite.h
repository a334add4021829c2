// The cases of one of rocMLIR's sweeps, as docs/rocmlir-sweeps.md describes them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "backends/rocmlir/named.h"
#include "core/value.h"
#include "proto/job.pb.h"

namespace winnow::rocmlir {

// Whose scripts are followed. The old ones are rocmlirTriton's from the time of `gemm:v1:` configs.
enum class Script { kRocmlir, kTriton, kOldTriton };

struct Suite {
  Script script = Script::kRocmlir;
  std::string kind;       // As the command line names it.
  std::string operation;  // As in the names of the failure files: conv, gemm, attn or gemm_gemm.
  pb::Space space;
  // These hold a command job's placeholders. The first two have spaces between the arguments.
  std::string arguments;    // The generator's, before -pv.
  std::string checks;       // And after it.
  std::string description;  // Python's repr of a case; also {direction}, {layout} and {lengths}.
};

// All the arguments of its generator.
std::vector<std::string> GeneratorWords(const Suite& suite);

// Collects drawn cases, which all have the same names in the same order, into an explicit space.
class DrawnSpace {
 public:
  // The case gets its number as the first parameter, `draw`.
  void Add(uint64_t number, const Bindings& drawn);
  pb::Space Take() { return std::move(space_); }

 private:
  pb::Space space_;
  std::vector<std::map<Value, uint32_t>> positions_;  // By parameter.
};

// "{a},{b}"; or "a={a},b={b}" if `named`.
std::string FieldsOf(const std::vector<std::string>& names, bool named = false);

// What the generator takes for the parameters of any convolution, short of its padding.
inline constexpr std::string_view kConvSizes =
    "--fil_layout {fil_layout} --in_layout {in_layout} --out_layout {out_layout} --batchsize {n} "
    "--in_channels {c} --in_h {hi} --in_w {wi} --out_channels {k} --fil_h {y} --fil_w {x} "
    "--dilation_h {dilation_h} --dilation_w {dilation_w} "
    "--conv_stride_h {stride_h} --conv_stride_w {stride_w}";
inline constexpr std::string_view kConvDescription =
    "ConvConfiguration(dtype='{dtype}', direction='{direction}', layout='{layout}', n={n}, c={c}, "
    "hi={hi}, wi={wi}, k={k}, y={y}, x={x}, convStrideH={stride_h}, convStrideW={stride_w}, "
    "paddingHL={pad_hl}, paddingHR={pad_hr}, paddingWL={pad_wl}, paddingWR={pad_wr}, "
    "dilationH={dilation_h}, dilationW={dilation_w}, group={group}, arch='{arch}', ";

}  // namespace winnow::rocmlir
