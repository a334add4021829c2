#pragma once

#include <string>

#include "os/file.h"

namespace winnow {

// A lock on a whole file, which goes when this object does or its process dies.
class FileLock {
 public:
  enum class Mode : short { kNone = F_UNLCK, kShared = F_RDLCK, kExclusive = F_WRLCK };

  static StatusOr<FileLock> Open(const Path& path);
  // Takes over an inherited descriptor, with whatever lock it holds.
  explicit FileLock(Fd file) : file_(std::move(file)) {}

  Status Await(Mode mode) const;
  bool Try(Mode mode) const;
  // How others hold it.
  Mode Others() const;
  int fd() const { return file_.get(); }

 private:
  Fd file_;
};

// The directory that `--store` names. docs/store.md lists what is in it.
class StoreDirectory {
 public:
  static bool Exists(const Path& path);
  // `winnow coordinator` has served it, so its jobs are not for an embedded worker.
  static bool IsOfCluster(const Path& path);
  // Makes it if need be. One that holds other files keeps its permissions: all that winnow puts in
  // it is owner-only by itself.
  static StatusOr<StoreDirectory> Open(const Path& path);

  const Path& path() const { return path_; }
  // As gRPC names it, in this process and for as long as this object lives. It is short however
  // deep the directory is, since a socket's path is limited to 107 bytes.
  std::string socket() const;

  // Held by the one process that has the database open.
  StatusOr<FileLock> ServerLock() const { return FileLock::Open(path_ / "server.lock"); }
  // Held by a client while it looks for the server or starts it.
  StatusOr<FileLock> StartLock() const { return FileLock::Open(path_ / "start.lock"); }
  // Shared by all who need an embedded server. That takes it exclusively, and then exits.
  StatusOr<FileLock> ClientsLock() const { return FileLock::Open(path_ / "clients.lock"); }
  // Held by `winnow coordinator`, besides the server's lock.
  StatusOr<FileLock> ClusterLock() const { return FileLock::Open(path_ / "cluster.lock"); }

 private:
  StoreDirectory(Path path, Fd handle) : path_(std::move(path)), handle_(std::move(handle)) {}

  Path path_;
  Fd handle_;
};

}  // namespace winnow
