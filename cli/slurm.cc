#include <algorithm>
#include <set>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/worker_settings.h"
#include "os/mailbox.h"
#include "process/shell_quote.h"
#include "proto/rpc/access_file.h"
#include "reports/json.h"
#include "slurm/plan.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

// A mistake, such as a path that the nodes lack, must not fill Slurm's queue for ever.
constexpr int kMostFailures = 3;

class Slurm : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("--worker-access FILE", worker_access_,
                   "The workers' access file, which the nodes can read");
    flags.Optional("--partition NAME", kind_.partition, "Where to ask (default: Slurm's)");
    flags.Optional(
        "--gpus TYPE:N", kind_.gpus,
        "For each worker, such as mi300x:8, or 2, or node for all of one (default: none)");
    flags.Optional("--cores N", kind_.cores, 1, kMaxSlots, "For each worker (default: Slurm's)");
    flags.Optional("--arch NAME", supply_.arch, "Their chip, so that only its jobs count as need");
    flags.Optional("--pool NAME", supply_.pool, "The pool of their token (default: default)");
    flags.Optional("--max N", most_, 1, 10'000, "The most workers at once (default: 1)");
    flags.Optional("--time TIME", kind_.time_limit, "Each worker's time limit (default: 4h)");
    flags.Optional("--idle-exit TIME", kind_.idle,
                   "A worker leaves when idle for this long (default: 2m)");
    flags.Optional("--poll TIME", poll_, "How often to look at the queues (default: 10s)");
    flags.Optional("--dir DIR", kind_.state, "A directory on each node for the workers' caches");
    flags.Optional("--logs DIR", logs_, "For the workers' logs (default: winnow-slurm)");
    flags.Switch("--until-done", until_done_, "Exit when no job needs workers and none is left");
    flags.Switch("--dry-run", dry_run_, "Print the sbatch command and its script");
    flags.Words("SBATCH-FLAG", kind_.sbatch_flags, "After --, more flags for sbatch");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    RETURN_IF_ERROR(Prepare());
    Allocations allocations(kind_);
    if (dry_run_) {
      RETURN_IF_ERROR(ToStdout(RequestText(allocations)));
      return ExitStatus::kSuccess;
    }
    RETURN_IF_ERROR(session_.OpenToRead());
    if (session_.embedded())
      return BadInput("give --access, or the store of a running coordinator");
    RETURN_IF_ERROR(MakePrivateDirectory(kind_.logs));
    ASSIGN_OR_RETURN(FileLock lock, FileLock::Open(allocations.LockPath()));
    if (!lock.Try(FileLock::Mode::kExclusive) && errno == EAGAIN) {
      return BadInput("another `winnow slurm` already asks for such workers; stop it first");
    }
    // It tries again by itself, and must notice a signal meanwhile.
    session_.client().set_patience(5s);
    const SignalWatch signals;
    const Status status = Provide(allocations, signals.token());
    // Running workers carry on, and leave by themselves.
    const Status withdrawn = allocations.WithdrawPending(Adjust(0, supply_, held_, {}).withdraw);
    RETURN_IF_ERROR(status);
    RETURN_IF_ERROR(withdrawn);
    if (session_.json()) RETURN_IF_ERROR(ToStdout(fmt::format("{{\"asked\": {}}}\n", asked_)));
    return ExitStatus::kSuccess;
  }

 private:
  Status Prepare() {
    RETURN_IF_ERROR(ReadAccessFile(worker_access_).status());
    std::error_code error;
    kind_.binary = std::filesystem::canonical("/proc/self/exe", error);
    kind_.access = std::filesystem::absolute(worker_access_, error);
    kind_.logs = std::filesystem::absolute(logs_, error);
    supply_.most = most_;
    return OkStatus();
  }

  std::string RequestText(const Allocations& allocations) const {
    const std::vector<std::string> command = allocations.SbatchCommand();
    if (!session_.json()) return ShellQuote(command) + "\n" + allocations.Script();
    std::string text;
    Json json(text);
    json.Object().Key("command").Texts(command);
    json.Key("script").Text(allocations.Script()).EndObject();
    return text + "\n";
  }

  Status Provide(Allocations& allocations, const std::stop_token& stop) {
    Mailbox<bool> wake;
    const std::stop_callback on_stop(stop, [&] { wake.Close(); });
    Restraint restraint(kind_.idle);
    for (bool first = true; !stop.stop_requested(); first = false, wake.Take(poll_)) {
      const StatusOr<bool> done = Round(allocations, restraint);
      if (failures_ >= kMostFailures) {
        return Broken("{} workers in a row ended before they connected; see {}", failures_,
                      allocations.LogOf(latest_failure_).string());
      }
      // What has worked before and now fails is more likely an outage than a mistake.
      if (!done.ok() && (first || sbatch_ == Sbatch::kNeverWorked)) return done.status();
      if (!done.ok()) LogJson("retrying", {{"error", Message(done.status())}});
      if (done.value_or(false) && until_done_) break;
    }
    return OkStatus();
  }

  // Returns whether nothing is needed or held.
  StatusOr<bool> Round(Allocations& allocations, Restraint& restraint) {
    ASSIGN_OR_RETURN(const uint64_t demand, Demand());
    ASSIGN_OR_RETURN(const pb::WorkerList workers, session_.client().Workers());
    ASSIGN_OR_RETURN(std::vector<Allocation> held, allocations.List());
    ASSIGN_OR_RETURN(const bool idled, NoteEndings(allocations, held));
    if (!held.empty()) sbatch_ = Sbatch::kWorked;
    held_ = std::move(held);
    if (failures_ >= kMostFailures) return false;
    const uint64_t running = std::ranges::count(held_, false, &Allocation::pending);
    const uint64_t need = restraint.Limit(demand, idled, running, std::chrono::steady_clock::now());
    const Adjustment adjustment = Adjust(need, supply_, held_, workers);
    RETURN_IF_ERROR(allocations.WithdrawPending(adjustment.withdraw));
    for (const std::string& id : adjustment.withdraw) {
      LogJson("withdrawn", {{"allocation", id}});
      std::erase_if(held_, [&](const Allocation& allocation) { return allocation.id == id; });
    }
    for (uint64_t asked = 0; asked < adjustment.ask; ++asked) {
      if (sbatch_ == Sbatch::kUntried) sbatch_ = Sbatch::kNeverWorked;
      ASSIGN_OR_RETURN(const std::string id, allocations.Ask());
      sbatch_ = Sbatch::kWorked;
      own_.insert(id);
      ++asked_;
      LogJson("asked", {{"allocation", id}});
      held_.push_back({id, true});
    }
    return demand == 0 && held_.empty();
  }

  StatusOr<uint64_t> Demand() {
    ASSIGN_OR_RETURN(const pb::JobList list, session_.client().List());
    uint64_t demand = 0;
    for (const pb::JobStatus& listed : list.jobs()) {
      if (listed.record().state() != pb::JobRecord::RUNNING) continue;
      ASSIGN_OR_RETURN(const auto view,
                       session_.client().View(std::to_string(listed.record().id())));
      demand += DemandOf(view->job(), view->status(), supply_);
    }
    return demand;
  }

  // A worker may come and go between two looks, so it is its log that tells how it ended. Returns
  // whether any left for lack of work.
  StatusOr<bool> NoteEndings(Allocations& allocations, const std::vector<Allocation>& still_held) {
    const auto among = [](const std::vector<Allocation>& some, const std::string& id) {
      return std::ranges::count(some, id, &Allocation::id) > 0;
    };
    std::vector<Allocation> ended = held_;
    std::erase_if(ended, [&](const Allocation& one) { return among(still_held, one.id); });
    if (ended.empty()) return false;
    ASSIGN_OR_RETURN(const std::vector<Allocation> cancelled, allocations.Cancelled());
    bool idled = false;
    for (const auto& [id, pending] : ended) {
      const StatusOr<std::string> log = ReadFile(allocations.LogOf(id), 1 << 20);
      const auto logged = [&](std::string_view event) {
        return log.ok() && log->find(fmt::format(R"("event":"{}")", event)) != std::string::npos;
      };
      const bool connected = log.ok() ? logged("connected") : !absl::IsNotFound(log.status());
      LogJson("ended", {{"allocation", id}, {"connected", connected ? "yes" : "no"}});
      idled |= connected && logged("idle");
      if (connected) failures_ = 0;
      // One that was taken over may log elsewhere.
      if (own_.erase(id) == 0 || connected || among(cancelled, id)) continue;
      ++failures_;
      latest_failure_ = id;
    }
    return idled;
  }

  enum class Sbatch { kUntried, kNeverWorked, kWorked };

  Session session_;
  WorkerKind kind_{.time_limit = 4h, .idle = 2min};
  Supply supply_{.pool = "default"};
  std::string worker_access_;
  std::string logs_ = "winnow-slurm";
  Duration poll_ = 10s;
  int64_t most_ = 1;
  bool until_done_ = false;
  bool dry_run_ = false;
  std::vector<Allocation> held_;
  std::set<std::string> own_;  // Those that this process asked for.
  uint64_t asked_ = 0;
  Sbatch sbatch_ = Sbatch::kUntried;
  int failures_ = 0;
  std::string latest_failure_;
};

}  // namespace

std::unique_ptr<Command> SlurmCommand() { return std::make_unique<Slurm>(); }

}  // namespace winnow
