#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "cli/signals.h"
#include "cli/store_directory.h"
#include "cli/worker_settings.h"
#include "core/digest.h"
#include "device/discovery.h"
#include "process/user.h"
#include "proto/rpc/access_file.h"

namespace winnow {
namespace {

// Under the host's name, since a home directory may be shared by all the machines.
StatusOr<Path> DefaultParent() {
  const char* const state = std::getenv("XDG_STATE_HOME");
  const char* const home = std::getenv("HOME");
  if (state != nullptr && *state != '\0') return Path(state) / "winnow" / HostName();
  if (home != nullptr && *home != '\0') return Path(home) / ".local/state/winnow" / HostName();
  return BadInput("HOME is not set; give --dir a directory for the worker's outbox and caches");
}

// Each job finds its own devices, with its own tools, and reports any trouble in doing so.
std::vector<pb::Answer::Device> Inventory() {
  std::vector<DeviceInfo> found = FindGpus().value_or(Discovery()).gpus;
  found.push_back(HostDevice());
  std::vector<pb::Answer::Device> devices;
  for (const DeviceInfo& device : found) {
    devices.emplace_back().set_card(device.card);
    *devices.back().mutable_device_class() = device.device_class;
    devices.back().set_memory_bytes(device.memory_bytes);
  }
  return devices;
}

class Work : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Optional("--access FILE", access_, "A worker's access file (or WINNOW_ACCESS)");
    DeclareSlots(flags, slots_);
    flags.Optional("--name NAME", name_, "What to call it (default: the host's name)");
    flags.Optional("--dir DIR", directory_,
                   "For its outbox and caches (default: under ~/.local/state/winnow)");
    flags.Size("--tool-cache SIZE", tool_cache_,
               fmt::format("The most to keep of jobs' tool directories (default: {}GiB)",
                           kDefaultToolCacheBytes >> 30));
    flags.Optional("--idle-exit TIME", idle_exit_, "Leave after having no work for this long");
    flags.Optional(
        "--run-as USER", user_,
        "Whom candidates run as (default: for root, winnow or nobody; otherwise oneself)");
  }

  StatusOr<ExitStatus> Run() override {
    access_ = AccessFileOr(access_);
    if (access_.empty()) return BadInput("give --access the coordinator's access/worker.json");
    ASSIGN_OR_RETURN(const Endpoint endpoint, ReadAccessFile(access_));
    RETURN_IF_ERROR(RunCandidatesAs(user_));
    RETURN_IF_ERROR(CheckSecret(access_));
    umask(0077);
    std::signal(SIGPIPE, SIG_IGN);
    const SignalWatch signals;
    if (directory_.empty()) RETURN_IF_ERROR(ClaimDirectory(endpoint));
    WorkerSettings settings = WorkerSettingsFor(endpoint, directory_, slots_);
    settings.log = LogJson;
    settings.tool_cache_bytes = tool_cache_;
    if (idle_exit_ > Duration::zero()) settings.idle_exit = idle_exit_;
    if (!name_.empty()) settings.name = name_;
    settings.devices = Inventory();
    LogJson("started",
            {{"worker", settings.name},
             {"directory", directory_},
             {"candidates_run_as", CandidateUser() ? CandidateUser()->name : "the same user"},
             {"slots", static_cast<int64_t>(settings.slots)}});
    RETURN_IF_ERROR(RunWorker(settings, signals.token()));
    LogJson("stopped", {});
    return ExitStatus::kSuccess;
  }

 private:
  // The first that is free, so that a restarted worker finds the outbox that it left. Workers with
  // different tokens never take turns in one: they may be in different pools or clusters.
  Status ClaimDirectory(const Endpoint& endpoint) {
    ASSIGN_OR_RETURN(const Path parent, DefaultParent());
    const std::string key = Digest().Add("directory").Add(endpoint.token).Hex().substr(0, 8);
    RETURN_IF_ERROR(MakePrivateDirectory(parent));
    for (int number = 1;; ++number) {
      directory_ = parent / fmt::format("{}-{}", key, number);
      ASSIGN_OR_RETURN(claim_, FileLock::Open(directory_ + ".lock"));
      if (claim_->Try(FileLock::Mode::kExclusive)) return OkStatus();
      if (errno != EAGAIN) return ErrnoError("lock " + directory_);
    }
  }

  std::string access_;
  std::string directory_;
  std::string user_;
  uint64_t tool_cache_ = kDefaultToolCacheBytes;
  Duration idle_exit_{0};
  std::string name_;
  int64_t slots_ = 0;
  std::optional<FileLock> claim_;
};

}  // namespace

std::unique_ptr<Command> WorkerCommand() { return std::make_unique<Work>(); }

}  // namespace winnow
