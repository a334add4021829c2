#include "backends/kernel/compiler.h"

#include <absl/cleanup/cleanup.h>

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "backends/kernel/code_cache.h"
#include "backends/kernel/program.h"
#include "backends/kernel/rtc_role.h"
#include "backends/kernel/toolchain.h"
#include "core/digest.h"
#include "process/user.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr uint64_t kMostCodeBytes = uint64_t{2} << 30;
constexpr uint64_t kMostFailureBytes = 64 << 20;
// Beyond a compile's own deadline, for a helper to open its compiler and to free a slot.
constexpr Duration kHelperMargin = std::chrono::minutes(1);

std::string Seal(const std::string& key, const pb::Compiled& compiled) {
  return Digest().Add(key).Add(compiled.image()).Add(compiled.symbol()).Hex();
}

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

StatusOr<std::unique_ptr<Toolchain>> Advised(StatusOr<std::unique_ptr<Toolchain>> toolchain) {
  if (toolchain.ok()) return toolchain;
  return Status(toolchain.status().code(), Message(toolchain.status()) + RightsAdvice());
}

class CachingCompiler final : public Compiler {
 public:
  CachingCompiler(Runtime runtime, std::unique_ptr<Toolchain> toolchain, ToolchainOptions options,
                  CodeCache code, CodeCache failures)
      : runtime_(runtime),
        options_(std::move(options)),
        toolchain_(std::move(toolchain)),
        code_(std::move(code)),
        failures_(std::move(failures)) {}

  const std::string& fingerprint() const override { return toolchain_->fingerprint; }
  std::unique_ptr<Build> Start(const pb::Kernel::Program& description,
                               const Bindings& scope) override;

  bool IsClaimed(const std::string& key) const {
    const std::lock_guard lock(claims_mutex_);
    return claims_.contains(key);
  }

  StatusOr<std::string> Help(const pb::Kernel::Program& description,
                             const pb::CompileRequest& request, std::stop_token stop) override;

  // Both give nothing if another thread is at it. By the time that one is done, its result is in a
  // cache.
  StatusOr<std::optional<pb::Compiled>> Compile(const Program& program,
                                                const Program::Instance& instance,
                                                const std::stop_token& stop) {
    return Obtain(program, instance,
                  [&] { return toolchain_->Compile(program.UnitOf(instance), stop); });
  }
  StatusOr<std::optional<pb::Compiled>> Fetch(const Program& program,
                                              const Program::Instance& instance,
                                              const Bindings& scope, const Remote& remote);

 private:
  const StatusOr<Program>& ProgramOf(const pb::Kernel::Program& description);

  StatusOr<std::optional<pb::Compiled>> Obtain(
      const Program& program, const Program::Instance& instance,
      const std::function<StatusOr<pb::Compiled>()>& make) {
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
    ASSIGN_OR_RETURN(compiled, make());
    if (compiled.has_failure()) {
      compiled.mutable_failure()->set_reproduce(program.Reproduce(instance, *toolchain_));
    }
    (compiled.has_failure() ? failures_ : code_).Put(instance.key, compiled.SerializeAsString());
    return compiled;
  }

  const Runtime runtime_;
  const ToolchainOptions options_;
  const std::unique_ptr<Toolchain> toolchain_;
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
      : compiler_(compiler), program_(program), scope_(scope) {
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
    std::optional<pb::Compiled> compiled = std::exchange(fetched_, {});
    if (!compiled) {
      ASSIGN_OR_RETURN(compiled, compiler_.Compile(*program_, *instance_, stop));
    }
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

  bool portable() const override { return instance_.ok() && !done_ && !came_back_; }

  bool Outsource(const Remote& remote) override {
    auto fetched = compiler_.Fetch(*program_, *instance_, scope_, remote);
    came_back_ = !fetched.ok();
    if (fetched.ok()) fetched_ = *std::move(fetched);
    return fetched_.has_value();
  }

  std::shared_ptr<const CodeObject> code() const override { return code_; }

 private:
  CachingCompiler& compiler_;
  const StatusOr<Program>& program_;
  const Bindings scope_;
  StatusOr<Program::Instance> instance_;
  std::optional<pb::Compiled> fetched_;
  bool came_back_ = false;  // Undone, from another worker.
  bool done_ = false;
  std::shared_ptr<const CodeObject> code_;
};

std::unique_ptr<Build> CachingCompiler::Start(const pb::Kernel::Program& description,
                                              const Bindings& scope) {
  return std::make_unique<CachedBuild>(*this, ProgramOf(description), scope);
}

const StatusOr<Program>& CachingCompiler::ProgramOf(const pb::Kernel::Program& description) {
  const std::lock_guard lock(programs_mutex_);
  const auto [entry, is_new] = programs_.try_emplace(description.SerializeAsString());
  if (is_new) {
    entry->second = Program::Read(description, runtime_, *toolchain_, options_.workspace.files);
  }
  return entry->second;
}

StatusOr<std::optional<pb::Compiled>> CachingCompiler::Fetch(const Program& program,
                                                             const Program::Instance& instance,
                                                             const Bindings& scope,
                                                             const Remote& remote) {
  return Obtain(program, instance, [&]() -> StatusOr<pb::Compiled> {
    pb::CompileRequest request;
    request.set_hip(runtime_ == Runtime::kHip);
    request.set_arch(options_.arch);
    *request.mutable_scope() = ToProto(scope);
    request.set_key(instance.key);
    const auto bytes = remote(request.SerializeAsString(), options_.timeout + kHelperMargin);
    pb::CompileReply reply;
    if (!bytes || !reply.ParseFromString(*bytes) ||
        reply.digest() != Seal(instance.key, reply.compiled())) {
      return Broken("no helper compiled it");
    }
    // A crash or a timeout may be that machine's doing, so only this one's counts.
    const pb::Failure& failure = reply.compiled().failure();
    if (failure.crashed() || failure.outcome() == pb::TIMEOUT) return Broken("a helper failed");
    return std::move(*reply.mutable_compiled());
  });
}

StatusOr<std::string> CachingCompiler::Help(const pb::Kernel::Program& description,
                                            const pb::CompileRequest& request,
                                            std::stop_token stop) {
  const StatusOr<Program>& program = ProgramOf(description);
  RETURN_IF_ERROR(program.status());
  ASSIGN_OR_RETURN(const auto instance, program->Instantiate(FromProto(request.scope())));
  if (instance.key != request.key()) {
    return Broken("its compiler for {}, or a library or header that it uses, is not the same",
                  options_.arch);
  }
  while (!stop.stop_requested()) {
    ASSIGN_OR_RETURN(std::optional<pb::Compiled> compiled, Compile(*program, instance, stop));
    if (compiled) {
      pb::CompileReply reply;
      reply.set_digest(Seal(instance.key, *compiled));
      *reply.mutable_compiled() = *std::move(compiled);
      return reply.SerializeAsString();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return absl::CancelledError("stopped");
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
  RETURN_IF_ERROR(MakeShownDirectory(options.workspace.scratch));
  RETURN_IF_ERROR(MakePrivateDirectory(failures));
  ASSIGN_OR_RETURN(std::unique_ptr<Toolchain> toolchain, Advised(OpenToolchain(runtime, options)));
  toolchain->fingerprint = Digest().Add(toolchain->fingerprint).Add(workspace.tools.digest).Hex();
  return std::make_unique<CachingCompiler>(runtime, std::move(toolchain), std::move(options),
                                           CodeCache(code, kMostCodeBytes),
                                           CodeCache(failures, kMostFailureBytes));
}

std::span<const Role> CompilerRoles() { return {&kRtcRole, 1}; }

}  // namespace winnow
