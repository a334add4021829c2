#include "cli/scripts/growing_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <utility>
#include "backends/rocmlir/tuning_db.h"
#include "backends/text_file.h"

namespace winnow {
namespace {

namespace fs = std::filesystem;

Path Resolved(const Path& path) {
  std::error_code ignored;
  return weakly_canonical(absolute(path), ignored);
}

// The unfinished copies that AtomicFile leaves when its process is killed, which may be huge.
void RemoveLeftovers(const Path& path) {
  const std::string start = path.filename().string() + '.';
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    const size_t end = name.find_first_not_of("0123456789-", start.size());
    if (name.starts_with(start) && end != std::string::npos && name.substr(end) == ".part" &&
        name.find('-', start.size()) < end) {
      remove(entry.path(), ignored);
    }
  }
}

}  // namespace

StatusOr<std::string> Beginning(const Path& path) {
  const StatusOr<Fd> file = OpenFile(path, O_RDONLY);
  if (absl::IsNotFound(file.status())) return "";
  RETURN_IF_ERROR(file.status());
  std::string text(4096, '\0');
  const ssize_t size = read(file->get(), text.data(), text.size());
  if (size < 0) return ErrnoError("read " + path.string());
  text.resize(size);
  return text;
}

Status Extend(const Path& given, const std::function<Status(const Sink&)>& write,
              std::string_view first_line) {
  const Path path = Resolved(given);
  RemoveLeftovers(path);
  ASSIGN_OR_RETURN(const std::string beginning, Beginning(path));
  ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path, 0666));
  char last = '\n';
  const Sink sink = [&](std::string_view bytes) {
    if (!bytes.empty()) last = bytes.back();
    return file.Write(bytes);
  };
  RETURN_IF_ERROR(sink(first_line));
  size_t replaced = first_line.empty() ? 0 : beginning.find('\n') + 1;
  if (beginning.starts_with("\xff\xfe") || beginning.starts_with("\xfe\xff")) {
    // Rows in UTF-8 cannot follow ones in UTF-16.
    ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, rocmlir::kLargestTuningDb));
    RETURN_IF_ERROR(sink(text));
  } else if (!beginning.empty()) {
    RETURN_IF_ERROR(ReadPieces(path, [&](std::string_view piece) {
      return sink(piece.substr(std::exchange(replaced, 0)));
    }));
  }
  if (last != '\n') RETURN_IF_ERROR(sink("\n"));
  RETURN_IF_ERROR(write(sink));
  std::error_code absent;
  const fs::perms permissions = status(path, absent).permissions();
  RETURN_IF_ERROR(file.Commit(AtomicFile::Sync::kYes));
  if (!absent) fs::permissions(path, permissions, absent);
  return OkStatus();
}

}  // namespace winnow
