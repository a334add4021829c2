#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "backends/kernel/read.h"
#include "backends/kernel/read_defaults.h"
#include "backends/kernel/read_files.h"
#include "backends/kernel/read_t1_arguments.h"
#include "backends/kernel/read_t1_field.h"
#include "backends/parameters.h"
#include "backends/text_file.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxBytes = 4 << 20;
constexpr std::string_view kAxes = "xyz";

StatusOr<Series> ReadValues(const T1Field& field) {
  if (field.is_list()) {
    std::vector<Value> values;
    for (const T1Field& item : field.Items()) {
      ASSIGN_OR_RETURN(values.emplace_back(), item.Scalar());
    }
    return Series(std::move(values));
  }
  ASSIGN_OR_RETURN(const std::string text, field.Text());
  StatusOr<Series> values = ListValues(text);
  RETURN_IF_ERROR(field.Blame(values.status()));
  return values;
}

// Returns the first allowed config, if it is easily found.
StatusOr<std::vector<Bindings>> ReadSpace(const T1Field& space, pb::Job& job) {
  if (!space["TuningParameters"]) return space["TuningParameters"].Scalar().status();
  for (const T1Field& parameter : space["TuningParameters"].Items()) {
    ASSIGN_OR_RETURN(const std::string name, parameter["Name"].Text());
    ASSIGN_OR_RETURN(const Series values, ReadValues(parameter["Values"]));
    RETURN_IF_ERROR(parameter["Name"].Blame(AddParameter(name, values, job)));
  }
  for (const T1Field& condition : space["Conditions"].Items()) {
    ASSIGN_OR_RETURN(const std::string text, condition["Expression"].Text());
    RETURN_IF_ERROR(condition["Expression"].Blame(AddConstraint(text, job)));
  }
  auto configs = FirstConfigs(job);
  RETURN_IF_ERROR(space.Blame(configs.status()));
  return configs;
}

// Nothing unless every parameter has one.
Bindings ReadDefaults(const T1Field& space) {
  Bindings config;
  for (const T1Field& parameter : space["TuningParameters"].Items()) {
    const StatusOr<Value> value = parameter["Default"].Scalar();
    if (!value.ok()) return {};
    config.push_back({parameter["Name"].Text().value_or(""), *value});
  }
  return config;
}

// A budget on the command line replaces the file's.
Status ReadBudget(const T1Field& budgets, pb::Job& job) {
  constexpr double kLargest = 1e9;
  if (job.options().budget_configs() > 0 || job.options().budget_ns() > 0) return OkStatus();
  for (const T1Field& budget : budgets.Items()) {
    double value = 0;
    if (!absl::SimpleAtod(budget["BudgetValue"].Word(), &value) || !(value > 0)) {
      return budget["BudgetValue"].Error("it must be a number above zero");
    }
    value = std::min(value, kLargest);
    const std::string type = budget["Type"].Word();
    if (type == "tuningduration") {
      job.mutable_options()->set_budget_ns(std::ceil(value * 1e9));
    } else if (type == "configurationcount") {
      job.mutable_options()->set_budget_configs(std::ceil(value));
    } else {
      return budget["Type"].Error("use TuningDuration or ConfigurationCount, or pass --budget");
    }
  }
  return OkStatus();
}

class LaunchReader {
 public:
  LaunchReader(const T1Field& specification, const pb::Job& job, std::vector<Bindings> probes)
      : specification_(specification), names_(AllNames(job)), probes_(std::move(probes)) {}

  // Published files give a ProblemSize, and their GlobalSize is then stale: Kernel Tuner, which
  // they were written for, never reads it.
  Status Read(pb::Kernel::Launch& launch) const {
    const std::vector<T1Field> extents = specification_["ProblemSize"].Items();
    if (extents.size() > 3) return specification_["ProblemSize"].Error("give at most three sizes");
    if (extents.empty() && !specification_["GlobalSize"]["X"]) {
      return specification_["ProblemSize"].Error("it is missing; give it, or a GlobalSize");
    }
    for (size_t axis = 0; axis < 3; ++axis) {
      const std::string letter(1, "XYZ"[axis]);
      const T1Field local = specification_["LocalSize"][letter];
      const auto parameter = std::ranges::find_if(names_, [&](const std::string& name) {
        return absl::EqualsIgnoreCase(name, "block_size_" + letter);
      });
      const bool by_parameter = parameter != names_.end() && !(extents.empty() && local);
      ASSIGN_OR_RETURN(const std::string block,
                       by_parameter ? *parameter : Integer(local, axis == 0 ? "256" : "1"));
      launch.add_block(block);

      std::string divisor;
      for (const T1Field& factor : specification_["GridDiv" + letter].Items()) {
        ASSIGN_OR_RETURN(const std::string text, Integer(factor, "1"));
        divisor += (divisor.empty() ? "" : " * ") + text;
      }
      if (divisor.empty()) divisor = by_parameter || local ? block : "1";
      if (extents.empty()) {
        divisor = specification_["GlobalSizeType"].Word() == "opencl" ? block : "1";
      }
      ASSIGN_OR_RETURN(const std::string extent,
                       extents.empty()         ? Integer(specification_["GlobalSize"][letter], "1")
                       : axis < extents.size() ? Integer(extents[axis], "1")
                                               : "1");
      launch.add_grid(fmt::format("-(-{} // ({}))", extent, divisor));
    }
    ASSIGN_OR_RETURN(*launch.mutable_shared_bytes(), Integer(specification_["SharedMemory"], "0"));
    return OkStatus();
  }

 private:
  // An expression for the field, truncated as Kernel Tuner truncates it.
  StatusOr<std::string> Integer(const T1Field& field, const char* otherwise) const {
    if (!field) return otherwise;
    ASSIGN_OR_RETURN(const std::string text, field.Text());
    RETURN_IF_ERROR(field.Blame(CheckExpression(text, Result::kNumber, names_, probes_)));
    return fmt::format("int({})", text);
  }

  const T1Field& specification_;
  const std::vector<std::string> names_;
  const std::vector<Bindings> probes_;
};

// Kernel Tuner's defines. The grid's are left out unless the source mentions them, since they keep
// otherwise equal configs from sharing a binary.
void AddDefines(const SourceTree& tree, const pb::Job& job, pb::Kernel& kernel) {
  pb::Kernel::Program& program = *kernel.mutable_program();
  const std::vector<std::string> names = AllNames(job);
  for (size_t axis = 0; axis < 3; ++axis) {
    const std::string grid = fmt::format("grid_size_{}", kAxes[axis]);
    const std::string block = fmt::format("block_size_{}", kAxes[axis]);
    if (tree.text.find(grid) != std::string::npos && std::ranges::count(names, grid) == 0) {
      AddDefine(grid, kernel.launch().grid(axis), program);
    }
    if (std::ranges::count(names, block) == 0)
      AddDefine(block, kernel.launch().block(axis), program);
  }
  for (const std::string& name : names) {
    AddDefine(name, name, program).set_unroll_factor(absl::StrContains(name, "loop_unroll_factor"));
  }
  AddDefine("kernel_tuner", "1", program);
}

StatusOr<Path> FindSource(const T1Field& field) {
  ASSIGN_OR_RETURN(const std::string name, field.Text());
  const Path beside = field.directory().lexically_normal();
  for (const Path& directory : {beside, std::filesystem::current_path(), beside / ".."}) {
    Path path = (directory / name).lexically_normal();
    if (IsFile(path)) return path;
  }
  return field.Error("cannot find the kernel {}; put it in {}", name, beside.string());
}

Status ReadKernel(const T1Field& specification, std::vector<Bindings> probes, Draft& draft) {
  RETURN_IF_ERROR(specification["Language"].Text().status());
  const std::string language = specification["Language"].Word();
  if (language != "cuda" && language != "hip") {
    return specification["Language"].Error("only CUDA and HIP kernels can be run");
  }
  pb::Kernel kernel = DefaultKernel();
  pb::Kernel::Program& program = *kernel.mutable_program();
  ASSIGN_OR_RETURN(*program.mutable_name(), specification["KernelName"].Text());
  RETURN_IF_ERROR(
      LaunchReader(specification, draft.job, std::move(probes)).Read(*kernel.mutable_launch()));
  RETURN_IF_ERROR(ReadT1Arguments(specification, kernel, draft));

  // The kernel may run on either maker's GPU, but only macros mean the same to both compilers.
  const T1Field options = specification["CompilerOptions"];
  for (const T1Field& field : options.Items()) {
    ASSIGN_OR_RETURN(const std::string option, field.Text());
    const bool macro = option.size() > 2 && (option.starts_with("-D") || option.starts_with("-U"));
    *(macro               ? program.add_options()
      : language == "hip" ? program.add_hip_options()
                          : program.add_cuda_options()) = option;
  }
  SourceTree tree;
  ASSIGN_OR_RETURN(tree.source, FindSource(specification["KernelFile"]));
  RETURN_IF_ERROR(options.Blame(TakeIncludeOptions(options.directory(), program, tree)));
  RETURN_IF_ERROR(specification["KernelFile"].Blame(FindHeaders(tree)));
  AddSources(tree, program, draft);
  AddDefines(tree, draft.job, kernel);
  SetWork(kernel, draft);
  return OkStatus();
}

}  // namespace

Status ReadT1File(const Path& path, Draft& draft) {
  T1File file;
  file.path = path;
  ASSIGN_OR_RETURN(file.text, ReadTextFile(path, kMaxBytes));
  ASSIGN_OR_RETURN(file.json, ParseJson(file.parser, file.text, path));
  const T1Field top(file);
  draft.job.set_name(path.stem());
  draft.job.set_backend("kernel");
  draft.job.add_problems()->set_name(draft.job.name());
  ASSIGN_OR_RETURN(std::vector<Bindings> probes, ReadSpace(top["ConfigurationSpace"], draft.job));
  draft.default_config = ReadDefaults(top["ConfigurationSpace"]);
  draft.unrunnable = ReadKernel(top["KernelSpecification"], std::move(probes), draft);
  draft.unrunnable.Update(ReadBudget(top["Budget"], draft.job));
  return OkStatus();
}

}  // namespace winnow
