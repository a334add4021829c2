#include "cli/embedded.h"

#include <absl/strings/str_split.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/console.h"
#include "cli/worker_settings.h"
#include "coordinator/server.h"
#include "process/spawn.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using enum FileLock::Mode;

// What the child inherits. It writes a status code and a message to the first once it has started.
constexpr int kReportFd = 3;
constexpr int kServerLockFd = 4;

constexpr const char* kPidFile = "server.pid";
// They choose the programs and the devices.
constexpr const char* kDecisiveVariables[] = {"PATH",
                                              "LD_LIBRARY_PATH",
                                              "CXX",
                                              "CUDA_HOME",
                                              "ROCM_PATH",
                                              "CUDA_VISIBLE_DEVICES",
                                              "CUDA_DEVICE_ORDER",
                                              "HIP_VISIBLE_DEVICES",
                                              "ROCR_VISIBLE_DEVICES",
                                              "GPU_DEVICE_ORDINAL"};

class Serve : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("STORE", store_, "");
    flags.Optional("--slots N", slots_, 0, kMaxSlots, "");
  }

  StatusOr<ExitStatus> Run() override {
    for (const int fd : {kReportFd, kServerLockFd}) {
      if (fcntl(fd, F_SETFD, FD_CLOEXEC) != 0) return BadInput("only winnow itself runs this");
    }
    umask(0077);
    std::signal(SIGPIPE, SIG_IGN);
    Fd report(kReportFd);
    const FileLock server_lock{Fd(kServerLockFd)};
    ASSIGN_OR_RETURN(const StoreDirectory directory, StoreDirectory::Open(store_));
    ASSIGN_OR_RETURN(const FileLock clients, directory.ClientsLock());
    // The jobs of a cluster whose coordinator is away are only there to be read.
    const bool embedded = !StoreDirectory::IsOfCluster(store_);
    auto server =
        Server::Start({.store = store_, .embedded = embedded, .socket = directory.socket()});
    WriteAll(report.get(), static_cast<char>(server.status().code()) + Message(server.status()))
        .IgnoreError();
    report = Fd();
    RETURN_IF_ERROR(server.status());

    const WorkerSettings settings =
        WorkerSettingsFor({.address = directory.socket()}, directory.path() / "worker", slots_);
    std::jthread worker([&](std::stop_token stop) {
      const Status status = embedded ? RunWorker(settings, std::move(stop)) : OkStatus();
      if (status.ok()) return;
      Say(Message(status));
      _exit(static_cast<int>(ExitStatus::kBroken));
    });
    while (clients.Await(kExclusive).ok() && embedded && (*server)->has_detached_jobs()) {
      clients.Try(kShared);
      while ((*server)->has_detached_jobs()) std::this_thread::sleep_for(100ms);
      clients.Try(kNone);
    }
    worker = {};
    server->reset();
    // A client that is waiting to join must find the server's lock free.
    server_lock.Try(kNone);
    return ExitStatus::kSuccess;
  }

 private:
  std::string store_;
  int64_t slots_ = 0;
};

}  // namespace

StatusOr<std::unique_ptr<Membership>> Membership::Join(const Path& store, int64_t slots) {
  ASSIGN_OR_RETURN(StoreDirectory directory, StoreDirectory::Open(store));
  ASSIGN_OR_RETURN(FileLock clients, directory.ClientsLock());
  RETURN_IF_ERROR(clients.Await(kShared));
  ASSIGN_OR_RETURN(const FileLock start, directory.StartLock());
  RETURN_IF_ERROR(start.Await(kExclusive));
  ASSIGN_OR_RETURN(FileLock server, directory.ServerLock());
  std::unique_ptr<Membership> member(new Membership(std::move(directory), std::move(clients)));
  if (server.Try(kExclusive)) RETURN_IF_ERROR(member->StartServer(std::move(server), slots));
  ASSIGN_OR_RETURN(const FileLock cluster, member->directory_.ClusterLock());
  member->in_cluster_ = cluster.Others() != kNone;
  return member;
}

Membership::~Membership() {
  if (in_cluster_) return;
  clients_.Try(kNone);
  const StatusOr<FileLock> server = directory_.ServerLock();
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (server.ok() && server->Others() != kNone) {
    if (clients_.Others() == kShared || std::chrono::steady_clock::now() > deadline) return;
    std::this_thread::sleep_for(500us);
  }
  if (child_ != 0) waitpid(child_, nullptr, 0);
}

Status Membership::CheckEnvironment(std::vector<std::string> variables) const {
  constexpr uint64_t kMaxBytes = 64 << 20;
  if (child_ != 0) return OkStatus();
  ASSIGN_OR_RETURN(const std::string pid, ReadFile(directory_.path() / kPidFile, kMaxBytes));
  ASSIGN_OR_RETURN(const std::string assignments,
                   ReadFile("/proc" / Path(pid) / "environ", kMaxBytes));
  Environment theirs;
  for (const absl::string_view assignment : absl::StrSplit(assignments, '\0')) {
    theirs.insert(
        std::pair<std::string, std::string>(absl::StrSplit(assignment, absl::MaxSplits('=', 1))));
  }
  const Environment ours = OwnEnvironment();
  variables.insert(variables.end(), std::begin(kDecisiveVariables), std::end(kDecisiveVariables));
  for (const std::string& name : variables) {
    const auto value_in = [&](const Environment& environment) {
      return environment.contains(name) ? std::optional(environment.at(name)) : std::nullopt;
    };
    if (value_in(ours) == value_in(theirs)) continue;
    return BadInput(
        "another command is using {} with a different {}, which this job would get too; give this "
        "one a --store of its own, or wait for the other",
        directory_.path().string(), name);
  }
  return OkStatus();
}

Status Membership::StartServer(FileLock server_lock, int64_t slots) {
  ASSIGN_OR_RETURN(const Fd output, OpenFile(log(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW));
  ASSIGN_OR_RETURN(Pipe report, Pipe::Open());
  const std::string arguments[] = {kServeCommand, directory_.path(), "--slots",
                                   std::to_string(slots)};
  const int inherited[] = {report.write.get(), server_lock.fd()};
  ASSIGN_OR_RETURN(child_, StartDetached(arguments, output.get(), inherited));
  report.write = Fd();
  RETURN_IF_ERROR(WriteFile(directory_.path() / kPidFile, std::to_string(child_)));
  std::string text(PIPE_BUF, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(read(report.read.get(), text.data(), text.size()));
  if (size <= 0) return Broken("the coordinator did not start; see {}", log().string());
  return {static_cast<absl::StatusCode>(text[0]), text.substr(1, size - 1)};
}

std::unique_ptr<Command> ServeCommand() { return std::make_unique<Serve>(); }

}  // namespace winnow
