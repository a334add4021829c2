#include "backends/rocmlir/tools.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "backends/rocmlir/build_directory.h"
#include "backends/rocmlir/failure.h"
#include "core/digest.h"
#include "process/shell_quote.h"
#include "process/user.h"

namespace winnow::rocmlir {
namespace {

namespace fs = std::filesystem;
using Options = std::set<std::string, std::less<>>;

constexpr const char* kLlvm = "external/llvm-project/llvm";
constexpr uint64_t kMostOutputBytes = 512 << 20;
constexpr Duration kToolTimeout = std::chrono::minutes(5);

bool Exists(const Path& path) { return access(path.c_str(), F_OK) == 0; }

Options OptionsIn(const std::string& help) {
  static const RE2 kOption(R"((?m)^\s*--?([A-Za-z][\w-]*))", RE2::Latin1);
  Options options;
  re2::StringPiece rest(help);
  for (std::string name; RE2::FindAndConsume(&rest, kOption, &name);) options.insert(name);
  return options;
}

}  // namespace

StatusOr<Installation> Installation::Open(const Path& build_dir, const Tools& tools,
                                          std::string_view dialect) {
  Installation installation;
  installation.tools_ = tools;
  ASSIGN_OR_RETURN(
      installation.directory_,
      FindBuildDirectory(build_dir.empty() ? tools.root : Path(tools.Expand(build_dir.native()))));
  RETURN_IF_ERROR(CheckReachable(installation.directory_ / kGenerator));
  RETURN_IF_ERROR(installation.Probe(dialect));
  return installation;
}

Installation Installation::Elsewhere(Path directory, const Dialect& dialect) {
  Installation installation;
  installation.directory_ = std::move(directory);
  installation.dialect_ = dialect;
  return installation;
}

Status Installation::Probe(std::string_view dialect) {
  if (Exists(directory_ / "bin/rocmlir-tuning-driver")) {
    ASSIGN_OR_RETURN(const std::string help, Output(LaunchOf({Tool(kTuningDriver, {"--help"})})));
    driver_options_ = OptionsIn(help);
  }
  if (!dialect.empty()) {
    ASSIGN_OR_RETURN(dialect_, ParseDialect(dialect));
    return OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string help, Output(LaunchOf({Tool("rocmlir-gen", {"--help"})})));
  const Argv gemm = Tool(
      "rocmlir-gen", {"-operation", "gemm", "-t", "f32", "-out_datatype", "f32", "--arch", "gfx90a",
                      "-g", "1", "-m", "64", "-k", "64", "-n", "64", "--emit-tuning-key"});
  ASSIGN_OR_RETURN(const std::string key, Output(LaunchOf({gemm})));
  const Options options = OptionsIn(help);
  dialect_.chiplets = std::ranges::count(key, '\t') > 2;
  dialect_.gemm_trans_o = key.find("-transO ") != key.npos;
  dialect_.split_k_key = key.find("-supportsSplitK ") != key.npos;
  dialect_.trans_bias = options.contains("transBias");
  dialect_.sliding_window = options.contains("sliding_window_size");
  if (dialect_.gemm_trans_o || DriverHas("perf-config-timeout")) {
    dialect_.family = Dialect::Family::kTriton;
  }
  return OkStatus();
}

StatusOr<std::string> Installation::Fingerprint() const {
  Digest digest;
  digest.Add(tools_.digest);
  if (tools_.Holds(directory_ / kGenerator)) return digest.Hex();
  std::set<Path> files;
  for (const char* tool : {"rocmlir-gen", "rocmlir-driver", kTuningDriver}) {
    if (Exists(directory_ / "bin" / tool)) files.insert(directory_ / "bin" / tool);
  }
  if (const Path runner = Runner()[0]; Exists(runner)) files.insert(runner);
  // In a build with shared libraries, a change to the compiler leaves the programs as they were.
  for (const Path& folder : {directory_ / "lib", directory_ / kLlvm / "lib"}) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const bool shared = entry.path().filename().native().find(".so") != std::string::npos;
      if (shared && !entry.is_symlink(error) && entry.is_regular_file(error)) files.insert(entry);
    }
  }
  for (const Path& file : files) {
    ASSIGN_OR_RETURN(const std::string contents, DigestFile(file));
    digest.Add(contents);
  }
  return digest.Hex();
}

Argv Installation::Tool(std::string_view tool, std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), directory_ / "bin" / tool);
  return arguments;
}

Argv Installation::Runner() const {
  if (dialect_.triton()) return Tool("rocm-run");
  const Path llvm = directory_ / kLlvm;
  const Path for_fusion = llvm / "lib/libmlir_c_runner_utils.so";
  return {llvm / "bin/mlir-runner", "-O2",
          fmt::format("--shared-libs={0}/lib/libmlir_rocm_runtime.so,"
                      "{1}/lib/libconv-validation-wrappers.so,{0}/lib/libmlir_runner_utils.so{2}",
                      llvm.string(), directory_.string(),
                      Exists(for_fusion) ? "," + for_fusion.string() : ""),
          "--entry-point-result=void"};
}

Launch Installation::LaunchOf(std::vector<Argv> pipe, const DeviceInfo* gpu) const {
  const Environment own = OwnEnvironment();
  Environment environment = BasicEnvironment(own);
  if (const auto rocm = own.find("ROCM_PATH"); rocm != own.end()) environment.insert(*rocm);
  environment["GPU_ENABLE_WGP_MODE"] = "1";  // It decides how HIP counts an RDNA chip's CUs.
  environment = tools_.Over(std::move(environment));
  if (gpu != nullptr) environment = Changed(std::move(environment), gpu->environment);
  for (Argv& command : pipe) command = tools_.Wrapped(std::move(command));
  return {.pipe = std::move(pipe),
          .environment = std::move(environment),
          .directory = directory_,
          .timeout = tools_.wrapper.empty() ? kToolTimeout : kWrapperTimeout};
}

StatusOr<Exit> Installation::Run(const Launch& launch, const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(Exit exit, launcher_->Run(launch, stop));
  RETURN_IF_ERROR(CheckStarted(launch, exit));
  return exit;
}

StatusOr<std::string> Installation::Output(Launch launch, const std::stop_token& stop) const {
  const Fd file(memfd_create("stdout", MFD_CLOEXEC));
  if (!file) return ErrnoError("make a file in memory");
  launch.stdout_fd = file.get();
  ASSIGN_OR_RETURN(const Exit exit, launcher_->Run(launch, stop));
  if (exit.ok()) return ReadFile(fmt::format("/proc/self/fd/{}", file.get()), kMostOutputBytes);
  return absl::AbortedError(fmt::format("`{}` {}{}{}", ShellQuote(launch.pipe[exit.command]),
                                        Describe(exit), exit.output.empty() ? "" : ":\n",
                                        LastWords(exit)));
}

std::string ProblemInKey(std::string_view printed) {
  printed = printed.substr(0, printed.find_last_not_of(" \t\r\n") + 1);
  return std::string(printed.substr(printed.rfind('\t') + 1));
}

}  // namespace winnow::rocmlir
