#include "backends/kernel/runner_role.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <list>
#include <map>

#include "backends/kernel/arena.h"
#include "backends/kernel/loaded_kernel.h"
#include "device/device.h"
#include "device/probe.h"

namespace winnow {
namespace {

using Clock = std::chrono::steady_clock;
using Request = pb::RunnerRequest;

// Besides the two latest, which a worker has in hand as it goes from one to the next, problems are
// kept while they fit: a card takes turns among several, and filling one anew is slow.
constexpr size_t kMostProblems = 16;

size_t MostBytes() {
  const size_t host_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(size_t{4} << 30, host_bytes / 16);
}

void SetError(const Status& status, pb::RunnerReply& reply) {
  reply.set_error_code(status.raw_code());
  reply.set_error(Message(status));
}

class Server {
 public:
  Server(Channel& parent, Device& device) : parent_(parent), device_(device) {}

  pb::RunnerReply Answer(const Request& request) {
    reply_.Clear();
    last_sign_ = Clock::now();
    const Status status = Dispatch(request);
    const bool ran_code = !request.has_prepare() && !request.has_stage() && !request.has_dump();
    if (ran_code && !status.ok() && !absl::IsFailedPrecondition(status) && !IsBadInput(status)) {
      std::fflush(stdout);
      fmt::print(stderr, "\n{}{}\n", kRunnerLastWords, Message(status));
      _exit(1);
    }
    SetError(status, reply_);
    return reply_;
  }

 private:
  struct Problem {
    uint64_t index = 0;
    std::unique_ptr<BufferArena> arena;
    std::map<uint64_t, std::unique_ptr<LoadedKernel>> kernels;  // By trial.
    std::optional<uint64_t> last_timed;  // The only trial to have used the buffers as they are.
  };

  Status Dispatch(const Request& request) {
    if (request.has_prepare()) return Prepare(request.prepare());
    if (request.has_stage()) return Stage(request.problem(), request.stage());
    if (request.has_unload()) return Unload(request.unload());
    if (request.has_probe()) {
      RETURN_IF_ERROR(device_.LaunchNothing());
      return Exercise(device_);
    }

    const auto found = std::ranges::find(problems_, request.problem(), &Problem::index);
    if (found == problems_.end()) return Lack(pb::RunnerReply::PROBLEM);
    problems_.splice(problems_.begin(), problems_, found);
    Problem& problem = *found;
    if (request.has_reference()) return RunReference(problem, request.reference());
    if (request.has_dump()) return problem.arena->Dump(request.dump());
    if (request.has_adopt()) {
      problem.last_timed.reset();
      return problem.arena->Adopt(request.adopt());
    }
    if (request.has_load()) return Load(problem, request.trial(), request.load());
    if (!request.has_time() && problem.arena->lacks_reference()) {
      return Lack(pb::RunnerReply::REFERENCE);
    }
    if (request.has_ready()) return OkStatus();

    if (!problem.kernels.contains(request.trial())) return Lack(pb::RunnerReply::CODE);
    return request.has_time() ? Time(problem, request.trial(), request.time())
                              : Verify(problem, request.trial());
  }

  Status Lack(pb::RunnerReply::Lack what) {
    reply_.set_lacks(what);
    return OkStatus();
  }

  Status Prepare(const Request::Prepare& request) {
    files_ = request.files();
    flushes_ = request.flush_data_cache() || request.flush_instruction_cache();
    return device_.Prepare(
        {.pci_address = request.pci_address(),
         .instrument = {request.instrument().image(), request.instrument().symbol()},
         .flush_data_cache = request.flush_data_cache(),
         .flush_instruction_cache = request.flush_instruction_cache()});
  }

  Status Stage(uint64_t index, const pb::ProblemPlan& plan) {
    size_t bytes = 0;
    size_t kept = 0;
    problems_.remove_if([&](const Problem& problem) {
      bytes += problem.arena->bytes();
      ++kept;
      return kept > 1 && (kept >= kMostProblems || bytes > MostBytes());
    });
    StatusOr<std::unique_ptr<BufferArena>> arena = BufferArena::Create(device_, plan, files_);
    if (absl::IsResourceExhausted(arena.status()) && !problems_.empty()) {
      problems_.clear();
      arena = BufferArena::Create(device_, plan, files_);
    }
    if (absl::IsResourceExhausted(arena.status())) {
      return Broken("{}; the device needs room for {} copies of the buffers",
                    Message(arena.status()), plan.copies() + 1);
    }
    RETURN_IF_ERROR(arena.status());
    problems_.push_front({.index = index, .arena = *std::move(arena)});
    return OkStatus();
  }

  Status Unload(const Request::Unload& request) {
    for (Problem& problem : problems_) {
      for (const uint64_t trial : request.trials()) problem.kernels.erase(trial);
    }
    return OkStatus();
  }

  Status RunReference(Problem& problem, const Request::Load& request) {
    ASSIGN_OR_RETURN(const auto kernel, LoadedKernel::Load(device_, *problem.arena, request));
    problem.last_timed.reset();
    return problem.arena->Learn([&] { return kernel->Run(); });
  }

  Status Load(Problem& problem, uint64_t trial, const Request::Load& request) {
    ASSIGN_OR_RETURN(auto kernel, LoadedKernel::Load(device_, *problem.arena, request));
    problem.kernels[trial] = std::move(kernel);
    return OkStatus();
  }

  Status Time(Problem& problem, uint64_t trial, uint32_t count) {
    const uint32_t copies = problem.arena->plan().copies();
    if (problem.last_timed != trial) RETURN_IF_ERROR(problem.arena->RestoreUsed());
    problem.last_timed = trial;
    const std::function<uint32_t()> next_copy = [&] {
      ShowLife();
      return problem.arena->NextCopy();
    };
    LoadedKernel& kernel = *problem.kernels[trial];
    return Charged([&]() -> Status {
      for (uint32_t i = 0; i < count; ++i) {
        ASSIGN_OR_RETURN(const double sample_ns, kernel.Sample(flushes_ || copies > 1, next_copy));
        reply_.add_samples_ns(sample_ns);
      }
      return OkStatus();
    });
  }

  Status Verify(Problem& problem, uint64_t trial) {
    problem.last_timed.reset();
    LoadedKernel& kernel = *problem.kernels[trial];
    ASSIGN_OR_RETURN(const BufferArena::Fault fault,
                     problem.arena->Check([&] { return Charged([&] { return kernel.Run(); }); },
                                          kernel.launch()));
    if (fault) reply_.set_wrong(*fault);
    reply_.set_verified(!fault && problem.arena->expects_anything());
    return OkStatus();
  }

  Status Charged(const std::function<Status()>& launches) {
    const Clock::time_point start = Clock::now();
    Status status = launches();
    reply_.set_device_ns(reply_.device_ns() + Duration(Clock::now() - start).count());
    return status;
  }

  void ShowLife() {
    if (Clock::now() - last_sign_ < kRunnerPulse) return;
    pb::RunnerReply sign;
    sign.set_more(true);
    parent_.Send(sign.SerializeAsString());
    last_sign_ = Clock::now();
  }

  Channel& parent_;
  Device& device_;
  Path files_;
  bool flushes_ = false;
  std::list<Problem> problems_;  // The latest used first.
  pb::RunnerReply reply_;
  Clock::time_point last_sign_;
};

// Opens the device before the first request, which comes only after a compile.
template <Runtime runtime>
int Run(Channel& parent) {
  // What a kernel printed must not be lost with it.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const StatusOr<std::unique_ptr<Device>> device =
      runtime == Runtime::kHost ? OpenHost() : OpenGpu(runtime);
  std::optional<Server> server;
  if (device.ok()) server.emplace(parent, **device);
  _exit(Serve(parent, [&](std::string_view bytes) {
    Request request;
    request.ParseFromArray(bytes.data(), bytes.size());
    if (server) return server->Answer(request).SerializeAsString();
    pb::RunnerReply reply;
    SetError(Broken("{}", Message(device.status())), reply);
    return reply.SerializeAsString();
  }));
}

constexpr std::array kRoles = {Role{"run-hip", Run<Runtime::kHip>},
                               Role{"run-cuda", Run<Runtime::kCuda>},
                               Role{"run-host", Run<Runtime::kHost>}};

}  // namespace

std::span<const Role> RunnerRoles() { return kRoles; }

}  // namespace winnow
