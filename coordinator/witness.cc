#include "coordinator/witness.h"

#include <unistd.h>

#include <sstream>

namespace winnow {
namespace {

constexpr size_t kSectorBytes = 512;

}  // namespace

Witness::Marks Witness::Read(const Path& path) {
  Marks marks;
  std::istringstream(ReadFile(path, kSectorBytes).value_or("")) >> marks.settled >> marks.latest;
  return marks;
}

StatusOr<Witness> Witness::Start(const Path& path, uint64_t sequence) {
  ASSIGN_OR_RETURN(Fd file, OpenFile(path, O_WRONLY | O_CREAT));
  Witness witness(std::move(file), sequence);
  if (!witness.Save()) return ErrnoError("write " + path.string());
  return witness;
}

void Witness::Wrote(uint64_t sequence, size_t bytes) {
  marks_.latest = sequence;
  bytes_since_ += bytes;
  if (bytes_since_ >= kSectorBytes) {
    marks_.settled = std::exchange(next_settled_, sequence);
    bytes_since_ = 0;
  }
  Save();  // If this fails, it only lags.
}

bool Witness::Save() const {
  const std::string text = fmt::format("{:020} {:020}\n", marks_.settled, marks_.latest);
  return pwrite(file_.get(), text.data(), text.size(), 0) == std::ssize(text);
}

}  // namespace winnow
