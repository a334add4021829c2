// With no cluster, a command runs the same coordinator and worker in a child process.
#pragma once

#include <sys/types.h>

#include <memory>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/store_directory.h"
#include "proto/endpoint.h"

namespace winnow {

// Keeps a store's server running, and starts it if nobody has.
class Membership {
 public:
  // `slots` is for a server that this starts; 0 is one for each core.
  static StatusOr<std::unique_ptr<Membership>> Join(const Path& store, int64_t slots);
  // If nothing else needs the server, waits until it has gone.
  ~Membership();

  Endpoint endpoint() const { return {.address = directory_.socket()}; }
  // The server is `winnow coordinator`.
  bool in_cluster() const { return in_cluster_; }
  // A job runs with the server's environment. This fails if that would make it run other programs,
  // on other devices, or with other values of `variables` than this process's own would.
  Status CheckEnvironment(std::vector<std::string> variables) const;
  Path log() const { return directory_.path() / "log"; }

 private:
  Membership(StoreDirectory directory, FileLock clients)
      : directory_(std::move(directory)), clients_(std::move(clients)) {}

  Status StartServer(FileLock server_lock, int64_t slots);

  const StoreDirectory directory_;
  const FileLock clients_;
  pid_t child_ = 0;
  bool in_cluster_ = false;
};

// The child's command, which is not for users.
inline constexpr const char* kServeCommand = "serve";
std::unique_ptr<Command> ServeCommand();

}  // namespace winnow
