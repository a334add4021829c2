// NVRTC and hipRTC, in a pool of helper processes, since either can crash or hang.
#include <algorithm>
#include <chrono>
#include <mutex>
#include <thread>

#include "backends/kernel/rtc_role.h"
#include "backends/kernel/toolchain.h"
#include "core/digest.h"
#include "process/child.h"
#include "process/user.h"

namespace winnow {
namespace {

// Bounds what a leaky compiler can hold.
constexpr int kCompilesPerHelper = 1000;
constexpr int kMostWarmed = 32;  // A small job on a large machine needs no more.
constexpr char kTemporary[] = "rtc";

EnvironmentChanges HelperEnvironment(const Workspace& workspace) {
  EnvironmentChanges changes = {
      {"TMPDIR", (workspace.scratch / kTemporary).string()},
      // No GPU, and no cache but ours.
      {"CUDA_VISIBLE_DEVICES", ""},
      {"ROCR_VISIBLE_DEVICES", ""},
      {"CUDA_CACHE_DISABLE", "1"},
      {"AMD_COMGR_CACHE", "0"},
      // These would change the code behind the back of the cache's key.
      {"HIPRTC_COMPILE_OPTIONS_APPEND", std::nullopt},
      {"HIPRTC_LINK_OPTIONS_APPEND", std::nullopt},
      {"AMD_COMGR_DRIVER_OPTIONS_APPEND", std::nullopt},
      {"CPATH", std::nullopt},
      {"CPLUS_INCLUDE_PATH", std::nullopt},
      // Left alone, malloc returns the heap after each compile and faults it in for the next.
      {"GLIBC_TUNABLES",
       "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000:glibc.malloc.mmap_threshold="
       "0x2000000:"
       "glibc.malloc.trim_threshold=0x10000000:glibc.malloc.tcache_count=4096"},
  };
  const Tools& tools = workspace.tools;
  const Environment own = OwnEnvironment();
  for (const auto& [name, value] : tools.Over(own)) {
    if (tools.variables.contains(name) || !own.contains(name) || own.at(name) != value) {
      changes[name] = value;
    }
  }
  return changes;
}

class RtcToolchain final : public Toolchain {
 public:
  RtcToolchain(bool hip, ToolchainOptions options) : hip_(hip), options_(std::move(options)) {}

  // A helper takes milliseconds to go, so they go together.
  ~RtcToolchain() override {
    warming_.clear();
    std::vector<std::jthread> leaving;
    leaving.reserve(idle_.size());
    for (Helper& helper : idle_) leaving.emplace_back([gone = std::move(helper)] {});
  }

  Status Probe() {
    if (!options_.workspace.tools.wrapper.empty()) {
      return Broken("{} is a library, which no wrapper can run; put it in a tool directory",
                    name());
    }
    const Unit unit = {
        .file = "probe.cu", .source = "__global__ void probe() {}", .kernel = "probe"};
    pb::RtcRequest request = RequestFor(unit);
    // A helper's first compile is slow, so the other slots get theirs over with meanwhile.
    for (int slot = 1; slot < std::min(options_.workspace.slots, kMostWarmed); ++slot) {
      warming_.emplace_back([this, request](const std::stop_token& stop) {
        Ask(request, options_.timeout, stop).IgnoreError();
      });
    }
    request.set_describe(true);
    // A job's short deadline is not meant for reading the compiler from a cold disk.
    ASSIGN_OR_RETURN(const pb::RtcReply reply, Ask(request, std::chrono::minutes(5), {}));
    if (reply.compiled().has_failure()) {
      return Broken("{} cannot compile for {}: {}", name(), options_.arch,
                    reply.compiled().failure().message());
    }
    ASSIGN_OR_RETURN(const std::string contents,
                     FingerprintFiles({reply.libraries().begin(), reply.libraries().end()}));
    Digest digest;
    for (const std::string& option : request.options()) digest.Add(option);
    fingerprint = digest.Add(contents).Hex();

    const Path headers = Path(reply.libraries(0)).parent_path().parent_path() / "include";
    for (const Path& directory : {headers, headers / "cccl"}) {
      if (is_directory(directory)) toolkit_options_.push_back("-I" + directory.string());
      include_directories.push_back(directory);
    }
    if (hip_)
      include_directories.insert(include_directories.end(), {"/usr/local/include", "/usr/include"});
    return OkStatus();
  }

  StatusOr<pb::Compiled> Compile(const Unit& unit, const std::stop_token& stop) override {
    ASSIGN_OR_RETURN(pb::RtcReply reply, Ask(RequestFor(unit), options_.timeout, stop));
    return std::move(*reply.mutable_compiled());
  }

  Invocation Invoke(const Unit& unit, const Path& input, const Path& output) const override {
    Invocation invocation = {.before = unit.defines,
                             .after = fmt::format("\nauto* winnow_kernel = &{};\n", unit.kernel),
                             .command = {"nvcc", "-cubin", "-x", "cu"}};
    if (hip_) invocation.command = {"hipcc", "--genco", "-include", "hip/hip_runtime.h", "-O3"};
    std::ranges::copy(OptionsFor(unit), std::back_inserter(invocation.command));
    invocation.command.insert(invocation.command.end(), {input, "-o", output});
    return invocation;
  }

 private:
  struct Helper {
    Child child;
    int compiles = 0;
  };

  const char* name() const { return hip_ ? "hipRTC" : "NVRTC"; }
  const char* home_variable() const { return hip_ ? "ROCM_PATH" : "CUDA_HOME"; }

  std::vector<std::string> OptionsFor(const Unit& unit) const {
    std::vector<std::string> options;
    if (hip_) {
      // A compilation unit's id would come from a temporary file's name, and make the code differ.
      options = {"--offload-arch=" + options_.arch, "-std=c++17", "-fuse-cuid=none"};
    } else if (std::ranges::none_of(unit.options, [](const std::string& option) {
                 return option.starts_with("-arch") || option.starts_with("--gpu-architecture");
               })) {
      options = {"-arch=" + options_.arch};
    }
    options.insert(options.end(), unit.options.begin(), unit.options.end());
    options.insert(options.end(), toolkit_options_.begin(), toolkit_options_.end());
    return options;
  }

  pb::RtcRequest RequestFor(const Unit& unit) const {
    pb::RtcRequest request;
    request.set_hip(hip_);
    const Tools& tools = options_.workspace.tools;
    const auto named = tools.variables.find(home_variable());
    request.set_home(named != tools.variables.end() ? named->second : tools.root.string());
    request.set_directory(options_.workspace.files);
    // NVRTC looks for headers beside this name. hipRTC makes a temporary file of it.
    request.set_file(hip_ ? "winnow-case.cu" : unit.file);
    request.set_text(unit.defines + unit.source);
    request.set_kernel(unit.kernel);
    for (std::string& option : OptionsFor(unit)) request.add_options(std::move(option));
    return request;
  }

  StatusOr<Helper> StartHelper() const {
    ASSIGN_OR_RETURN(Child child,
                     Child::Start({.role = std::string(kRtcRole.name),
                                   .environment = HelperEnvironment(options_.workspace),
                                   .niceness = kCompilerNiceness}));
    return Helper{std::move(child)};
  }

  StatusOr<Helper> TakeHelper() {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) {
      lock.unlock();
      return StartHelper();
    }
    Helper helper = std::move(idle_.back());
    idle_.pop_back();
    return helper;
  }

  StatusOr<pb::RtcReply> Ask(const pb::RtcRequest& request, Duration timeout,
                             const std::stop_token& stop) {
    const std::string bytes = request.SerializeAsString();
    const auto start = std::chrono::steady_clock::now();
    ASSIGN_OR_RETURN(Helper helper, TakeHelper());
    ASSIGN_OR_RETURN(Reply answer, helper.child.Call(bytes, timeout, stop));
    // An earlier config may have damaged the helper, so only a fresh one's crash is this config's.
    if (answer.death && answer.death->kind != Exit::Kind::kTimedOut && helper.compiles > 0) {
      ASSIGN_OR_RETURN(helper, StartHelper());
      ASSIGN_OR_RETURN(answer, helper.child.Call(bytes, timeout, stop));
    }

    pb::RtcReply reply;
    if (answer.death) {
      pb::Failure& failure = *reply.mutable_compiled()->mutable_failure();
      failure = CompilerFailure(*answer.death);
      failure.set_crashed(failure.outcome() != pb::TIMEOUT);
      reply.mutable_compiled()->set_cpu_ns(
          Duration(std::chrono::steady_clock::now() - start).count());
      return reply;
    }
    if (!reply.ParseFromString(answer.bytes)) return Broken("{} gave a garbled reply", name());
    if (!reply.missing().empty()) {
      return Broken("cannot load {} ({}); install it, or set {} to where it is", name(),
                    options_.workspace.tools.Abstract(reply.missing()), home_variable());
    }
    if (++helper.compiles < kCompilesPerHelper) {
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(helper));
    }
    return reply;
  }

  const bool hip_;
  const ToolchainOptions options_;
  std::vector<std::string> toolkit_options_;

  std::mutex mutex_;
  std::vector<Helper> idle_;  // Guarded by mutex_.
  std::vector<std::jthread> warming_;
};

}  // namespace

StatusOr<std::unique_ptr<Toolchain>> OpenRtc(Runtime runtime, const ToolchainOptions& options) {
  RETURN_IF_ERROR(MakeLentDirectory(options.workspace.scratch / kTemporary));
  auto toolchain = std::make_unique<RtcToolchain>(runtime == Runtime::kHip, options);
  RETURN_IF_ERROR(toolchain->Probe());
  return toolchain;
}

}  // namespace winnow
