#include "backends/rocmlir/sweeps/triton_spelling.h"

#include "backends/rocmlir/problem.h"
#include "backends/rocmlir/sweeps/attention.h"

namespace winnow::rocmlir {
namespace {

bool IsFused(const std::string& kind) { return kind == "attention" || kind == "gemm_gemm"; }

std::string Padding(const Bindings& shape, char axis) {
  const int64_t left = NumberOf(shape, fmt::format("pad_{}l", axis));
  const int64_t right = NumberOf(shape, fmt::format("pad_{}r", axis));
  if (left == right) return fmt::format("--padding_{} {}", axis, left);
  return fmt::format("--padding_{0}_l {1} --padding_{0}_r {2}", axis, left, right);
}

// The generator's names take the place of the direction and the layout.
void SpellConv(Bindings& shape) {
  const std::string direction = TextOf(shape, "direction");
  const bool nchw = TextOf(shape, "layout") == "NCHW";
  std::erase_if(shape,
                [](const Binding& b) { return b.name == "direction" || b.name == "layout"; });
  shape.insert(shape.begin(), {{"operation", direction == "fwd"   ? "conv"
                                             : direction == "bwd" ? "conv_bwd_data"
                                                                  : "conv_bwd_weight"},
                               {"in_layout", nchw ? "nchw" : "nhwc"},
                               {"fil_layout", nchw ? "kcyx" : "kyxc"},
                               {"out_layout", nchw ? "nkhw" : "nhwk"}});
  shape.push_back({"padding", Padding(shape, 'h') + " " + Padding(shape, 'w')});
}

std::string OldThreshold(const std::string& kind, const std::string& type) {
  if (type == "bf16") return "-RMS_threshold 1e-2";
  if (type == "f32" && IsFused(kind)) return "-relDiff_threshold 1e-4";
  return type == "fp8" ? "-relDiff_threshold 1e-5" : "";
}

}  // namespace

void SpellForGenerator(const std::string& kind, Script script, Bindings& shape) {
  const std::string type = TextOf(shape, "dtype");
  std::string checks = script == Script::kOldTriton ? OldThreshold(kind, type) : "";
  if (kind == "conv") SpellConv(shape);
  if (kind == "gemm") {
    shape.push_back({"out_dtype", std::string(UsualOutputOf(type))});
  }
  if (kind == "attention" && script == Script::kTriton &&
      NeedsDoubles(type, NumberOf(shape, "seq_len_k"))) {
    checks = "--pv-f64";
  }
  shape.push_back({"checks", checks});
}

Suite TritonSuite(const std::string& kind, Script script, const Dialect& dialect,
                  const std::vector<std::string>& fields) {
  const std::string target = TargetArguments(dialect);
  const std::string counts = "num_cu={compute_units}, num_chiplets={chiplets}, ";
  Suite suite = {.script = script, .kind = kind, .operation = kind, .checks = "{*checks}"};
  if (kind == "conv") {
    suite.arguments = "--operation {operation} -t {dtype} " + target + " " +
                      std::string(kConvSizes) + " {*padding} --groupsize {group}";
    suite.description = std::string(kConvDescription) + counts;
  } else if (kind == "gemm") {
    suite.arguments = "-operation gemm -t {dtype} -out_datatype {out_dtype} " + target +
                      " -g {g} -m {m} -k {k} -n {n} -transA={transA} -transB={transB}" +
                      (dialect.gemm_trans_o ? " -transO={transO}" : "");
    suite.description =
        "GemmConfiguration(dtype='{dtype}', out_dtype='{out_dtype}', g={g}, m={m}, k={k}, n={n}, "
        "trans_a={transA}, trans_b={transB}, trans_o={transO}, arch='{arch}', " +
        counts;
  } else if (kind == "gemm_gemm") {
    suite.arguments = "-operation gemm_gemm -t {dtype} " + target +
                      " -g {g} -m {m} -k {k} -n {n} -gemmO {o} -transA={transA} -transB={transB}"
                      " -transC={transC} -transO={transO}";
    suite.description =
        "GemmGemmConfiguration(dtype='{dtype}', g={g}, m={m}, k={k}, n={n}, o={o}, "
        "trans_a={transA}, trans_b={transB}, trans_c={transC}, trans_o={transO}, arch='{arch}', " +
        counts;
  } else {
    suite.operation = "attn";
    suite.arguments = AttentionArguments(dialect) + " {*cache}";
    suite.description = AttentionDescription();
  }
  const bool named = script == Script::kTriton;
  const std::string perf_config = fmt::format("{}:{}{}", IsFused(kind) ? "attn" : "gemm",
                                              named ? "" : "v1:", FieldsOf(fields, named));
  suite.arguments += " --perf_config=" + perf_config;
  suite.description += "perf_config='" + perf_config + "')";
  return suite;
}

}  // namespace winnow::rocmlir
