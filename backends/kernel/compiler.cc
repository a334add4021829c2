#include "backends/kernel/compiler.h"

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "backends/kernel/code_cache.h"
#include "backends/kernel/program.h"
#include "backends/kernel/rtc_role.h"
#include "backends/kernel/toolchain.h"
#include "core/digest.h"

namespace winnow {
namespace {

constexpr uint64_t kMostCodeBytes = uint64_t{2} << 30;
constexpr uint64_t kMostFailureBytes = 64 << 20;

StatusOr<std::unique_ptr<Toolchain>> OpenToolchain(Runtime runtime,
                                                   const ToolchainOptions& options) {
  if (runtime == Runtime::kHost) return OpenHostCompiler(options);
  StatusOr<std::unique_ptr<Toolchain>> rtc = OpenRtc(runtime, options);
  if (rtc.ok() || runtime == Runtime::kCuda) return rtc;
  StatusOr<std::unique_ptr<Toolchain>> clang = OpenAmdClang(options);
  if (clang.ok()) return clang;
  return Broken(
      "nothing here compiles for {}; install a ROCm, or a clang and lld, that knows it\n  {}\n  {}",
      options.arch, Message(rtc.status()), Message(clang.status()));
}

class CachingCompiler final : public Compiler {
 public:
  CachingCompiler(Runtime runtime, std::unique_ptr<Toolchain> toolchain, Path files, CodeCache code,
                  CodeCache failures)
      : runtime_(runtime),
        toolchain_(std::move(toolchain)),
        files_(std::move(files)),
        code_(std::move(code)),
        failures_(std::move(failures)) {}

  const std::string& fingerprint() const override { return toolchain_->fingerprint; }
  std::unique_ptr<Build> Start(const pb::Kernel::Program& description,
                               const Bindings& scope) override;

  bool IsClaimed(const std::string& key) const {
    const std::lock_guard lock(claims_mutex_);
    return claims_.contains(key);
  }

  // Nothing if another thread is at it. By the time that one is done, its result is in a cache.
  StatusOr<std::optional<pb::Compiled>> Obtain(const Program& program,
                                               const Program::Instance& instance,
                                               const std::stop_token& stop) {
    if (const std::lock_guard lock(claims_mutex_); !claims_.insert(instance.key).second) {
      return std::nullopt;
    }
    const absl::Cleanup release = [&] {
      const std::lock_guard lock(claims_mutex_);
      claims_.erase(instance.key);
    };
    pb::Compiled compiled;
    for (const CodeCache* cache : {&code_, &failures_}) {
      const std::optional<std::string> entry = cache->Get(instance.key);
      if (!entry || !compiled.ParseFromString(*entry)) continue;
      compiled.clear_cpu_ns();
      return compiled;
    }
    ASSIGN_OR_RETURN(compiled, toolchain_->Compile(program.UnitOf(instance), stop));
    if (compiled.has_failure()) {
      compiled.mutable_failure()->set_reproduce(program.Reproduce(instance, *toolchain_));
    }
    (compiled.has_failure() ? failures_ : code_).Put(instance.key, compiled.SerializeAsString());
    return compiled;
  }

 private:
  const Runtime runtime_;
  const std::unique_ptr<Toolchain> toolchain_;
  const Path files_;
  const CodeCache code_;
  // Only for this job, whose problems should not each wait for the same hang. The next job may
  // have a longer deadline or more memory.
  const CodeCache failures_;

  std::mutex programs_mutex_;
  std::map<std::string, StatusOr<Program>> programs_;  // Guarded by programs_mutex_.
  mutable std::mutex claims_mutex_;
  std::set<std::string> claims_;  // Guarded by claims_mutex_.
};

class CachedBuild final : public Build {
 public:
  CachedBuild(CachingCompiler& compiler, const StatusOr<Program>& program, const Bindings& scope)
      : compiler_(compiler), program_(program) {
    if (program.ok()) instance_ = program->Instantiate(scope);
  }

  Trial::Need need() const override {
    if (done_) return Trial::Need::kNothing;
    const bool claimed = instance_.ok() && compiler_.IsClaimed(instance_->key);
    return claimed ? Trial::Need::kPeer : Trial::Need::kHost;
  }

  StatusOr<Step> Run(std::stop_token stop) override {
    RETURN_IF_ERROR(program_.status());
    Step step;
    if (!instance_.ok()) {
      done_ = true;
      step.failure = Refusal("error: in a define: " + Message(instance_.status()));
      return step;
    }
    ASSIGN_OR_RETURN(std::optional<pb::Compiled> compiled,
                     compiler_.Obtain(*program_, *instance_, stop));
    if (!compiled) return step;
    done_ = true;
    step.host = Duration(compiled->cpu_ns());
    if (compiled->has_failure()) {
      step.failure = std::move(*compiled->mutable_failure());
      return step;
    }
    std::string digest = Digest().Add(compiled->image()).Add(compiled->symbol()).Hex();
    code_ = std::make_shared<const CodeObject>(
        CodeObject{std::move(*compiled->mutable_image()), compiled->symbol(), std::move(digest)});
    return step;
  }

  std::shared_ptr<const CodeObject> code() const override { return code_; }

 private:
  CachingCompiler& compiler_;
  const StatusOr<Program>& program_;
  StatusOr<Program::Instance> instance_;
  bool done_ = false;
  std::shared_ptr<const CodeObject> code_;
};

std::unique_ptr<Build> CachingCompiler::Start(const pb::Kernel::Program& description,
                                              const Bindings& scope) {
  std::unique_lock lock(programs_mutex_);
  const auto [entry, is_new] = programs_.try_emplace(description.SerializeAsString());
  if (is_new) entry->second = Program::Read(description, runtime_, *toolchain_, files_);
  lock.unlock();
  return std::make_unique<CachedBuild>(*this, entry->second, scope);
}

}  // namespace

StatusOr<std::unique_ptr<Compiler>> Compiler::Open(Runtime runtime, const std::string& arch,
                                                   const Workspace& workspace, Duration timeout) {
  static std::atomic<int> serial = 0;
  ToolchainOptions options = {arch, workspace, timeout};
  options.workspace.scratch /= fmt::format("compiler-{}", serial++);
  const Path code = workspace.cache / "code";
  const Path failures = options.workspace.scratch / "failures";
  RETURN_IF_ERROR(MakePrivateDirectory(code));
  RETURN_IF_ERROR(MakePrivateDirectory(failures));
  ASSIGN_OR_RETURN(std::unique_ptr<Toolchain> toolchain, OpenToolchain(runtime, options));
  return std::make_unique<CachingCompiler>(runtime, std::move(toolchain), workspace.files,
                                           CodeCache(code, kMostCodeBytes),
                                           CodeCache(failures, kMostFailureBytes));
}

std::span<const Role> CompilerRoles() { return {&kRtcRole, 1}; }

}  // namespace winnow
