#include "backends/rocmlir/expansion.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <map>

#include "backends/rocmlir/problem_table.h"
#include "backends/text_file.h"
#include "core/arch.h"
#include "core/suggestion.h"

namespace winnow::rocmlir {
namespace {

constexpr uint64_t kLargestFile = 64 << 20;

// What one turn of the loops gives a line that lacks the flag.
struct Setting {
  std::string_view flag;
  std::string value;
  Needs needs = 0;
};
using Pass = std::vector<Setting>;

// Nests a loop, each of whose turns sets some flags, inside those of `passes`.
void Nest(std::vector<Pass>& passes, const std::vector<Pass>& turns) {
  std::vector<Pass> nested;
  for (const Pass& outer : passes) {
    for (const Pass& turn : turns) {
      Pass& pass = nested.emplace_back(outer);
      pass.insert(pass.end(), turn.begin(), turn.end());
    }
  }
  passes = std::move(nested);
}

// Nests a loop over the same values for each of the flags.
void Nest(std::vector<Pass>& passes, std::string_view flags, std::string_view values) {
  for (const std::string_view flag : Words(flags)) {
    std::vector<Pass> turns;
    for (const std::string_view value : Words(values))
      turns.push_back({{flag, std::string(value)}});
    Nest(passes, turns);
  }
}

std::string_view InputOf(std::string_view item) { return item.substr(0, item.find('_')); }

// The last item of --data-type that has this input decides.
std::string_view OutputOf(std::string_view input, const std::vector<std::string>& data_types) {
  const auto item = std::ranges::find(data_types.rbegin(), data_types.rend(), input, InputOf);
  if (item != data_types.rend() && *item != input) {
    return std::string_view(*item).substr(input.size() + 1);
  }
  return UsualOutputOf(input);
}

std::vector<Pass> GemmTypes(const std::vector<std::string>& data_types) {
  static const std::vector<std::string> kUsual = {"f32", "f16", "i8"};
  std::vector<Pass> turns;
  for (const std::string_view type : Words(GrammarOf(Operation::kGemm).fields[0].choices)) {
    if (std::ranges::count(data_types.empty() ? kUsual : data_types, type, InputOf) == 0) continue;
    const Needs needs = type == "fp8" ? kNeedsFp8 : type == "f4E2M1FN" ? kNeedsFp4 : 0;
    turns.push_back({{"t", std::string(type), needs}});
  }
  return turns;
}

bool IsForwardOnly(std::string_view token) {
  return token == "convint8" || token.starts_with("convfp8");
}

std::vector<Pass> PassesOf(const Expansion& expansion) {
  std::vector<Pass> passes(1);
  switch (expansion.operation) {
    case Operation::kGemm:
      Nest(passes, GemmTypes(expansion.data_types));
      Nest(passes, "transA transB", "false true");
      Nest(passes, {{{"transO", "false"}}, {{"transO", "true", kNeedsTransO}}});
      break;
    case Operation::kConv:
      Nest(passes, "F", "1 2 4");
      Nest(passes, kConvToken,
           expansion.dialect && expansion.dialect->triton()
               ? "conv convbfp16 convfp16 convfp8 convint8"
               : "conv convfp16 convbfp16 convfp8 convint8");
      std::erase_if(passes, [](const Pass& pass) {
        return pass[0].value != "1" && IsForwardOnly(pass[1].value);
      });
      for (Pass& pass : passes) pass[1].needs = pass[1].value == "convfp8" ? kNeedsFp8 : 0;
      Nest(passes, {{{"f", "NHWC"}, {"I", "NHWC"}, {"O", "NHWC"}},
                    {{"f", "NCHW"}, {"I", "NCHW"}, {"O", "NCHW"}}});
      break;
    case Operation::kAttention:
      Nest(passes, "t", "i8 f32 f16 bf16");
      Nest(passes, "transQ transK transV transO", "false true");
      break;
    case Operation::kGemmGemm:
      Nest(passes, "t", "f32 f16 bf16");
      Nest(passes, "transA transB transC transO", "false true");
      break;
    case Operation::kConvGemm:
      Nest(passes, "t", "f32 f16 bf16");
      Nest(passes, "f I", "NHWC NCHW");
      Nest(passes, "transC transO", "false true");
      break;
  }
  return passes;
}

Status CheckChoices(std::string_view what, const std::vector<std::string>& given,
                    const std::vector<std::string>& choices) {
  for (const std::string& item : given) {
    if (std::ranges::find(choices, item) != choices.end()) continue;
    return BadInput("'{}' is no {}; {}", item, what, Suggestion(item, choices));
  }
  return OkStatus();
}

// Gathers the problems of a file, a line at a time.
class Expander {
 public:
  explicit Expander(const Expansion& expansion)
      : expansion_(expansion), passes_(PassesOf(expansion)) {
    if (expansion.target && expansion.dialect) {
      unmet_ = ~NeedsMetBy(*expansion.target, *expansion.dialect);
    }
    const auto& scales = expansion.scale_types.empty() ? ScaleTypeChoices() : expansion.scale_types;
    for (const std::string& scale : scales) scale_types_ += scale + ' ';
  }

  Status Add(std::string_view text, int line) {
    ASSIGN_OR_RETURN(const PartialProblem given, PartialProblem::Parse(expansion_.operation, text));
    for (const auto& [position, pass] : PassesFor(given)) {
      PartialProblem partial = given;
      Needs needs = 0;
      for (const Setting& setting : pass) {
        partial.Default(setting.flag, setting.value);
        needs |= setting.needs;
      }
      if (expansion_.operation == Operation::kGemm) {
        partial.Default("out_datatype", OutputOf(partial.Text("t"), expansion_.data_types));
      }
      ASSIGN_OR_RETURN(Problem problem, std::move(partial).Complete());
      const bool spelt_out = given.Has("F") && given.Has(kConvToken);
      if (!spelt_out && problem.Text("F") != "1" && IsForwardOnly(problem.Text(kConvToken))) {
        continue;
      }
      if (problem.operation() == Operation::kAttention && problem.data_type() == "f32") {
        needs |= kNeedsF32Attention;
      }
      if ((needs & unmet_) != 0) continue;
      if (unmet_ != 0) RETURN_IF_ERROR(problem.CheckDialect(*expansion_.dialect));
      if (found_.size() == kMostProblems) {
        return BadInput("the list comes to more than {} problems; split it", kMostProblems);
      }
      found_.push_back({position, {std::move(problem), line, needs}});
    }
    return OkStatus();
  }

  std::vector<ListedProblem> Finish() && {
    // For these two, the file's lines are the innermost loop.
    if (expansion_.operation == Operation::kGemm || expansion_.operation == Operation::kConv) {
      std::ranges::stable_sort(found_, {}, &Found::first);
    }
    ProblemList problems;
    for (auto& [position, listed] : found_) problems.Add(std::move(listed));
    return std::move(problems).Take();
  }

 private:
  using Found = std::pair<size_t, ListedProblem>;
  using Passes = std::vector<std::pair<size_t, Pass>>;

  // The passes that differ in flags which the line lacks, each with its position among all.
  const Passes& PassesFor(const PartialProblem& given) {
    std::string has;
    for (const Field& field : GrammarOf(expansion_.operation).fields) {
      has += given.Has(field.flag) ? '1' : '0';
    }
    const auto [known, fresh] = passes_by_flags_.try_emplace(has);
    if (!fresh) return known->second;
    std::map<std::string, size_t> seen;
    for (size_t position = 0; position < passes_.size(); ++position) {
      std::vector<Pass> inner = {passes_[position]};
      if (given.Has("scaledGemm")) Nest(inner, "scale_a_dtype scale_b_dtype", scale_types_);
      for (Pass& pass : inner) {
        std::erase_if(pass, [&](const Setting& setting) { return given.Has(setting.flag); });
        std::string values;
        for (const Setting& one : pass) values += fmt::format("{} {} ", one.value, one.needs);
        if (seen.emplace(values, position).second) known->second.emplace_back(position, pass);
      }
    }
    return known->second;
  }

  const Expansion& expansion_;
  std::vector<Pass> passes_;
  std::string scale_types_;
  Needs unmet_ = 0;  // Not 0 if the machine is known.
  std::map<std::string, Passes> passes_by_flags_;
  std::vector<Found> found_;
};

}  // namespace

void ProblemList::Add(ListedProblem listed) {
  const auto [place, fresh] = places_.try_emplace(listed.name(), list_.size());
  if (fresh) {
    list_.push_back(std::move(listed));
    return;
  }
  ListedProblem& first = list_[place->second];
  first.needs &= listed.needs;
  if (listed.problem.priority() > first.problem.priority()) first.problem = listed.problem;
}

// rocMLIR's "fp8" is the OCP flavour, and it has no f32 attention for wave32. A chip that the table
// lacks is a newer one.
Needs NeedsMetBy(const Target& target, const Dialect& dialect) {
  const StatusOr<Arch> arch = ParseArch(target.arch);
  const Chip chip = arch.ok() ? *arch->chip : Chip{.fp8 = Fp8::kOcp, .wave_size = 32};
  return (dialect.gemm_trans_o ? kNeedsTransO : 0) | (chip.fp8 == Fp8::kOcp ? kNeedsFp8 : 0) |
         (chip.fp4 ? kNeedsFp4 : 0) |
         (dialect.triton() || chip.wave_size == 64 ? kNeedsF32Attention : 0);
}

const std::vector<std::string>& DataTypeChoices() {
  static const std::vector<std::string> kChoices = {
      "f32", "f16", "bf16", "i8", "i8_i32", "i8_i8", "fp8", "fp8_f32", "fp8_fp8", "f4E2M1FN"};
  return kChoices;
}

const std::vector<std::string>& ScaleTypeChoices() {
  static const std::vector<std::string> kChoices = {"f32", "f8E8M0FNU"};
  return kChoices;
}

StatusOr<std::string> ReadConfigsFile(const Path& path) {
  return ReadTextFile(path == "-" ? "/dev/stdin" : path, kLargestFile);
}

StatusOr<std::vector<ListedProblem>> ExpandConfigs(std::string_view text, std::string_view source,
                                                   const Expansion& expansion) {
  RETURN_IF_ERROR(CheckChoices("data type", expansion.data_types, DataTypeChoices()));
  RETURN_IF_ERROR(CheckChoices("scale type", expansion.scale_types, ScaleTypeChoices()));
  // A line that was pasted from a page or a document has these for spaces and dashes.
  const std::string plain = absl::StrReplaceAll(
      {text.data(), text.size()}, {{"\u00a0", " "}, {"\u2013", "-"}, {"\u2212", "-"}});
  Expander expander(expansion);
  int number = 0;
  for (const auto line : absl::StrSplit(plain, '\n')) {
    ++number;
    const size_t start = line.find_first_not_of(" \t\r\v\f");
    if (start == std::string::npos || line[start] == '#') continue;
    const Status status = expander.Add({line.data(), line.size()}, number);
    if (status.ok()) continue;
    return source.empty() ? status : At(fmt::format("{}:{}", source, number), status);
  }
  return std::move(expander).Finish();
}

}  // namespace winnow::rocmlir
