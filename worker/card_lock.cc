#include "worker/card_lock.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <thread>

#include "core/digest.h"

namespace winnow {
namespace {

StatusOr<Fd> Acquire(const Path& path, int operation, const std::stop_token& stop) {
  // Linux refuses O_CREAT on another user's file in /tmp, even if it exists.
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK;
  if (const StatusOr<Fd> made = OpenFile(path, kFlags | O_CREAT | O_EXCL, 0444); made.ok()) {
    fchmod(made->get(), 0444);
  }
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, kFlags));
  while (flock(file.get(), operation | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return ErrnoError("lock " + path.string());
    if (stop.stop_requested()) return absl::CancelledError();
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return file;
}

}  // namespace

StatusOr<Fd> LockCard(const Placement& placement, std::stop_token stop) {
  if (placement.kind != Placement::Kind::kGpu) return Fd();
  // Not under TMPDIR, which differs between the very processes that must meet here.
  const std::string stem =
      fmt::format("/tmp/winnow-gpu-{:016x}", Digest().Add(placement.card).Short());
  // Whoever waits holds the turnstile, so the holder cannot take the card straight back.
  ASSIGN_OR_RETURN(const Fd turnstile, Acquire(stem + ".next", LOCK_EX, stop));
  return Acquire(stem + ".lock", placement.shares > 1 ? LOCK_SH : LOCK_EX, stop);
}

}  // namespace winnow
