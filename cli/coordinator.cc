#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "cli/store_directory.h"
#include "cli/worker_settings.h"
#include "coordinator/server.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using enum FileLock::Mode;

class Coordinate : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("--store DIR", store_, "Where jobs, results and access files are kept");
    flags.Optional("--listen HOST:PORT", listen_,
                   "Default: 127.0.0.1:0, this machine alone. Port 0 is chosen once and then kept");
    flags.Optional("--advertise HOST[:PORT]", advertise_,
                   "What others dial (default: the address listened on, or this host's name)");
    flags.Optional(
        "--dashboard HOST:PORT", dashboard_,
        "Of the dashboard and the metrics, over HTTPS (default: 127.0.0.1:0); or \"off\"");
    flags.Optional("--tls-cert FILE", certificate_, "The site's certificate and its chain, in PEM");
    flags.Optional("--tls-key FILE", key_, "Its key");
    flags.Optional("--tls-ca FILE", authority_, "Its root authority (default: the system's)");
    flags.Size("--max-upload SIZE", max_upload_,
               fmt::format("The largest file to take (default: {}GiB)", max_upload_ >> 30));
  }

  StatusOr<ExitStatus> Run() override {
    ASSIGN_OR_RETURN(const Server::Network network, Network());
    const auto max_upload_mib = static_cast<int64_t>(max_upload_ >> 20);
    if (max_upload_mib == 0) return BadInput("--max-upload must be at least 1MiB");
    umask(0077);
    std::signal(SIGPIPE, SIG_IGN);
    const SignalWatch signals;
    ASSIGN_OR_RETURN(const StoreDirectory directory, StoreDirectory::Open(store_));
    ASSIGN_OR_RETURN(const FileLock start, directory.StartLock());
    ASSIGN_OR_RETURN(const FileLock server_lock, directory.ServerLock());
    ASSIGN_OR_RETURN(const FileLock cluster_lock, directory.ClusterLock());
    RETURN_IF_ERROR(start.Await(kExclusive));
    // One that was just killed, or started only for a command to read, will soon have gone.
    for (int tries = 0; !server_lock.Try(kExclusive); ++tries) {
      if (tries == 300) {
        return BadInput("another winnow is serving {}; stop it, or name another store", store_);
      }
      std::this_thread::sleep_for(10ms);
    }
    RETURN_IF_ERROR(cluster_lock.Await(kExclusive));
    ASSIGN_OR_RETURN(auto server, Server::Start({.store = directory.path(),
                                                 .socket = directory.socket(),
                                                 .network = network,
                                                 .max_upload_mib = max_upload_mib,
                                                 .log = LogJson}));
    start.Try(kNone);
    AwaitStop(signals.token());
    RETURN_IF_ERROR(start.Await(kExclusive));
    server.reset();
    LogJson("stopped", {});
    return ExitStatus::kSuccess;
  }

 private:
  StatusOr<Server::Network> Network() const {
    if (certificate_.empty() != key_.empty() || (key_.empty() && !authority_.empty())) {
      return BadInput("a site's certificate takes both --tls-cert and --tls-key");
    }
    for (const std::string& address : {listen_, advertise_, dashboard_}) {
      if (address.empty() || address.find_first_not_of("0123456789") != address.npos) continue;
      return BadInput("{0} is only a port; write HOST:PORT, such as 0.0.0.0:{0}", address);
    }
    Server::Network network{.certificate = certificate_, .key = key_, .authority = authority_};
    ASSIGN_OR_RETURN(network.listen, HostPort::Parse(listen_));
    network.host_name = HostName();
    network.advertise.host = network.listen.everywhere() ? network.host_name : network.listen.host;
    if (!advertise_.empty()) {
      ASSIGN_OR_RETURN(network.advertise, HostPort::Parse(advertise_));
    }
    if (dashboard_ != "off") {
      ASSIGN_OR_RETURN(network.dashboard, HostPort::Parse(dashboard_));
    }
    return network;
  }

  std::string store_;
  std::string listen_ = "127.0.0.1:0";
  std::string advertise_;
  std::string dashboard_ = "127.0.0.1:0";
  std::string certificate_;
  std::string key_;
  std::string authority_;
  uint64_t max_upload_ = uint64_t{Server::kDefaultUploadMiB} << 20;
};

}  // namespace

std::unique_ptr<Command> CoordinatorCommand() { return std::make_unique<Coordinate>(); }

}  // namespace winnow
