#include "reports/artifacts.h"

#include <absl/strings/ascii.h>
#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "reports/candidate.h"
#include "reports/config_text.h"
#include "reports/escape.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr size_t kMaxDepth = 256;

// Every name is opened by itself, relative to a directory that is already open and never through a
// link, so neither the archive nor what is in the destination can lead outside it.
StatusOr<Fd> EnterDirectory(const Fd& parent, const std::string& name) {
  if (mkdirat(parent.get(), name.c_str(), 0700) != 0 && errno != EEXIST) {
    return ErrnoError("make the directory " + Printable(name));
  }
  Fd fd(openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (fd) return fd;
  if (errno != ENOTDIR && errno != ELOOP) return ErrnoError("open " + Printable(name));
  return BadInput("{} is a link or a file where a directory belongs; choose an empty destination",
                  Printable(name));
}

StatusOr<Fd> OpenDestination(const Path& destination) {
  std::error_code error;
  std::filesystem::create_directories(destination, error);
  if (error)
    return BadInput("cannot make the directory {}: {}", destination.string(), error.message());
  return OpenFile(destination, O_RDONLY | O_DIRECTORY);
}

class ArchiveReader {
 public:
  // Visits the files and directories. A visit may call Read.
  Status ForEach(std::string_view bytes, const std::function<Status(archive_entry*)>& visit) {
    archive_read_support_filter_zstd(reader_.get());
    archive_read_support_format_tar(reader_.get());
    if (archive_read_open_memory(reader_.get(), bytes.data(), bytes.size()) != ARCHIVE_OK)
      return Damaged();
    uint64_t room = kMaxExtractedBytes;
    for (uint64_t entries = 1;; ++entries) {
      archive_entry* entry = nullptr;
      const int code = archive_read_next_header(reader_.get(), &entry);
      if (code == ARCHIVE_EOF) return OkStatus();
      // A name that is not in the locale's encoding gives a warning, and its bytes as they are.
      if ((code != ARCHIVE_OK && code != ARCHIVE_WARN) || archive_entry_pathname(entry) == nullptr)
        return Damaged();
      const auto size = static_cast<uint64_t>(archive_entry_size(entry));
      if (size > room || entries > kMaxExtractedEntries) {
        return BadInput("the archive is over the limit of {} MiB or {} files",
                        kMaxExtractedBytes >> 20, CountText(kMaxExtractedEntries));
      }
      room -= size;
      const mode_t type = archive_entry_filetype(entry);
      if ((type != AE_IFREG && type != AE_IFDIR) || archive_entry_hardlink(entry) != nullptr)
        continue;
      RETURN_IF_ERROR(At(Clipped(archive_entry_pathname(entry), 200), visit(entry)));
    }
  }

  Status Read(archive_entry* entry, const Sink& sink) {
    // The size that was counted is the header's, which a sparse file's data could run past.
    int64_t left = archive_entry_size(entry);
    while (const ssize_t size = archive_read_data(reader_.get(), buffer_.data(), buffer_.size())) {
      left -= size;
      if (size < 0 || left < 0) return Damaged();
      RETURN_IF_ERROR(sink({buffer_.data(), static_cast<size_t>(size)}));
    }
    return OkStatus();
  }

 private:
  Status Damaged() const {
    const char* cause = archive_error_string(reader_.get());
    return BadInput("the archive is damaged: {}",
                    Printable(cause == nullptr ? "it ends too soon" : cause));
  }

  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
  std::string buffer_ = std::string(64 << 10, '\0');
};

Status ExtractEntry(ArchiveReader& reader, archive_entry* entry, const Fd& root) {
  const bool is_file = archive_entry_filetype(entry) == AE_IFREG;
  std::vector<std::string> names;
  for (const Path& name : Path(archive_entry_pathname(entry))) {
    if (name == ".." || name.is_absolute()) return BadInput("it would be outside the destination");
    if (!name.empty() && name != ".") names.push_back(name);
  }
  if (names.size() > kMaxDepth)
    return BadInput("it is over the limit of {} directories deep", kMaxDepth);
  if (names.empty()) return OkStatus();
  ASSIGN_OR_RETURN(Fd directory, EnterDirectory(root, "."));
  for (size_t at = 0; at < names.size() - (is_file ? 1 : 0); ++at) {
    ASSIGN_OR_RETURN(directory, EnterDirectory(directory, names[at]));
  }
  if (!is_file) return OkStatus();
  // O_EXCL also refuses a link.
  const Fd file(openat(directory.get(), names.back().c_str(),
                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                       0600 | (archive_entry_perm(entry) & S_IXUSR)));
  if (!file && errno == EEXIST) return BadInput("it already exists; choose an empty destination");
  if (!file) return ErrnoError("create it");
  return reader.Read(entry, [&](std::string_view bytes) { return WriteAll(file.get(), bytes); });
}

Status Extract(std::string_view archive, const Fd& root) {
  ArchiveReader reader;
  return reader.ForEach(archive,
                        [&](archive_entry* entry) { return ExtractEntry(reader, entry, root); });
}

// Readable, and unique in the job by its two numbers.
std::string DirectoryName(const JobView& view, const Candidate& candidate) {
  const auto& contests = view.status().contests();
  const size_t position =
      std::ranges::find(contests, candidate.contest.id(), &pb::Contest::id) - contests.begin();
  std::string label = candidate.Label().substr(0, 80);
  for (char& c : label) c = absl::ascii_isalnum(c) || c == '=' || c == '-' ? c : '_';
  return fmt::format("{}-{}-{}", position + 1, candidate.index, label);
}

}  // namespace

Status ExtractArchive(std::string_view archive, const Path& destination) {
  ASSIGN_OR_RETURN(const Fd root, OpenDestination(destination));
  return Extract(archive, root);
}

StatusOr<std::map<Path, std::string>> ReadArchive(std::string_view archive) {
  std::map<Path, std::string> files;
  ArchiveReader reader;
  RETURN_IF_ERROR(reader.ForEach(archive, [&](archive_entry* entry) {
    return reader.Read(entry, [&](std::string_view bytes) {
      files[archive_entry_pathname(entry)] += bytes;
      return OkStatus();
    });
  }));
  return files;
}

Status ExtractArtifacts(const JobView& view, std::string_view problem, std::string_view config,
                        const Path& destination, const Sink& sink) {
  std::optional<size_t> only_problem;
  std::optional<Index> only_index;
  if (!problem.empty()) {
    ASSIGN_OR_RETURN(only_problem, FindProblem(view.job(), problem));
  }
  if (!config.empty()) {
    ASSIGN_OR_RETURN(only_index, FindConfig(view.job(), 0, config));
  }
  Fd root;
  RETURN_IF_ERROR(
      ForEachCandidate(view, Among::kWithArtifacts, [&](const Candidate& candidate) -> Status {
        if (only_index.value_or(candidate.index) != candidate.index ||
            only_problem.value_or(candidate.contest.problem()) != candidate.contest.problem()) {
          return OkStatus();
        }
        if (!root) {
          ASSIGN_OR_RETURN(root, OpenDestination(destination));
        }
        ASSIGN_OR_RETURN(const std::string archive,
                         view.ArtifactsOf(candidate.contest, candidate.index));
        const std::string name = DirectoryName(view, candidate);
        const std::string shown = Printable((destination / name).native());
        ASSIGN_OR_RETURN(const Fd directory, EnterDirectory(root, name));
        RETURN_IF_ERROR(At(shown, Extract(archive, directory)));
        return sink(fmt::format("{}\t{}\n", shown, candidate.Label()));
      }));
  if (root || !only_index) return OkStatus();
  return BadInput("job {} has no artifacts of that case; only a failing case's files are kept",
                  JobId(view.status().record()));
}

}  // namespace winnow
