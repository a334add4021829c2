#include "toolchain/manifest.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "core/digest.h"
#include "os/parallel.h"

namespace winnow {
namespace {

namespace fs = std::filesystem;
using Entry = pb::Manifest::Entry;

// Leaves room, within the system's limit on a path, for where a worker puts the directory.
constexpr size_t kLongestName = 3000;

uint64_t ChunksIn(uint64_t size) { return size / kChunkBytes + (size % kChunkBytes != 0 ? 1 : 0); }

// No less than an entry will take in a manifest, once its chunks have their digests.
uint64_t ListedBytes(const Entry& entry) {
  constexpr uint64_t kFraming = 8;
  constexpr uint64_t kBytesOfAChunk = 66;
  return kFraming + entry.ByteSizeLong() + kBytesOfAChunk * ChunksIn(entry.size());
}

Status Unreadable(const Path& path, const std::error_code& error) {
  return BadInput("cannot read {}: {}", path.string(), error.message());
}

Path TargetOf(const Path& link, const Path& root, std::error_code& error) {
  Path target = read_symlink(link, error);
  if (error || target.is_relative()) return target;
  std::error_code dangling;
  const Path real = weakly_canonical(target.parent_path(), dangling) / target.filename();
  const Path inside = real.lexically_relative(root);
  if (dangling || inside.empty() || *inside.begin() == "..") return target;
  return real.lexically_relative(link.parent_path());
}

Status Describe(const Path& path, const Path& root, Entry& entry) {
  struct stat file;
  if (lstat(path.c_str(), &file) != 0) return Unreadable(path, {errno, std::generic_category()});
  std::error_code error;
  if (S_ISDIR(file.st_mode)) {
    entry.set_kind(Entry::DIRECTORY);
  } else if (S_ISLNK(file.st_mode)) {
    entry.set_kind(Entry::LINK);
    entry.set_target(TargetOf(path, root, error));
  } else if (S_ISREG(file.st_mode)) {
    entry.set_kind((file.st_mode & S_IXUSR) != 0 ? Entry::PROGRAM : Entry::FILE);
    entry.set_size(file.st_size);
  } else {
    return BadInput("{} is a socket, a pipe or a device; move it out of the tool directory",
                    path.string());
  }
  return error ? Unreadable(path, error) : OkStatus();
}

bool IsWellFormed(const Entry& entry) {
  const bool is_file = entry.kind() == Entry::FILE || entry.kind() == Entry::PROGRAM;
  return Entry::Kind_IsValid(entry.kind()) && entry.name().size() <= kLongestName &&
         (entry.name() + entry.target()).find('\0') == std::string::npos &&
         entry.target().empty() != (entry.kind() == Entry::LINK) &&
         (is_file || entry.size() == 0) &&
         std::cmp_equal(entry.chunks_size(), ChunksIn(entry.size())) &&
         std::ranges::all_of(entry.chunks(), IsDigest);
}

}  // namespace

StatusOr<pb::Manifest> ListDirectory(const Path& root) {
  std::error_code error;
  const Path top = canonical(root, error);
  if (error) return Unreadable(root, error);
  pb::Manifest listing;
  if (!is_directory(top, error)) {
    RETURN_IF_ERROR(Describe(top, top, *listing.add_entries()));
    return listing;
  }
  const size_t prefix = (top / "").native().size();
  Path latest = top;
  uint64_t bytes = 0;
  for (fs::recursive_directory_iterator at(top, error); !error && at != end(at);
       at.increment(error)) {
    latest = at->path();
    // The default store changes with every run, and holds the keys to a cluster.
    if (latest.filename() == ".winnow") {
      at.disable_recursion_pending();
      continue;
    }
    if (listing.entries_size() == kMostEntries || latest.native().size() > prefix + kLongestName) {
      return BadInput(
          "{} has over {} entries, or a path of over {} bytes; name a smaller directory",
          root.string(), kMostEntries, kLongestName);
    }
    Entry& entry = *listing.add_entries();
    entry.set_name(latest.native().substr(prefix));
    RETURN_IF_ERROR(Describe(latest, top, entry));
    bytes += ListedBytes(entry);
    if (bytes > kMostManifestBytes) {
      return BadInput(
          "the list of the files in {} would take over {} MiB; name a smaller directory",
          root.string(), kMostManifestBytes >> 20);
    }
  }
  if (error) return Unreadable(latest, error);
  std::sort(listing.mutable_entries()->pointer_begin(), listing.mutable_entries()->pointer_end(),
            [](const Entry* a, const Entry* b) { return a->name() < b->name(); });
  return listing;
}

Status DigestFiles(const Path& root, pb::Manifest& listing, const std::stop_token& stop) {
  std::vector<std::pair<Entry*, int>> chunks;
  for (Entry& entry : *listing.mutable_entries()) {
    while (std::cmp_less(entry.chunks_size(), ChunksIn(entry.size()))) {
      chunks.emplace_back(&entry, entry.chunks_size());
      entry.add_chunks();
    }
  }
  return ForEachInParallel(chunks.size(), std::thread::hardware_concurrency(), [&](size_t at) {
    if (stop.stop_requested()) return absl::CancelledError("stopped");
    const auto [entry, chunk] = chunks[at];
    ASSIGN_OR_RETURN(const std::string bytes,
                     ReadChunk(PathOf(root, *entry), entry->size(), chunk));
    entry->set_chunks(chunk, Digest().Append(bytes).Hex());
    return OkStatus();
  });
}

StatusOr<pb::Manifest> ScanDirectory(const Path& root) {
  ASSIGN_OR_RETURN(pb::Manifest manifest, ListDirectory(root));
  RETURN_IF_ERROR(DigestFiles(root, manifest));
  return manifest;
}

std::string FingerprintOf(const pb::Manifest& manifest) {
  return Digest().Append(manifest.SerializeAsString()).Hex();
}

Path PathOf(const Path& root, const Entry& entry) {
  return entry.name().empty() ? root : root / entry.name();
}

StatusOr<std::string> ReadChunk(const Path& file, uint64_t file_size, uint64_t chunk) {
  ASSIGN_OR_RETURN(const Fd fd, OpenFile(file, O_RDONLY));
  const uint64_t start = chunk * kChunkBytes;
  std::string bytes(std::min(kChunkBytes, file_size - start), '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(fd.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(start + done)));
    if (count < 0) return ErrnoError("read " + file.string());
    if (count == 0) return BadInput("{} changed while it was read; try again", file.string());
    done += count;
  }
  return bytes;
}

StatusOr<pb::Manifest> ParseManifest(std::string_view bytes) {
  pb::Manifest manifest;
  if (bytes.size() > kMostManifestBytes ||
      !manifest.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      manifest.entries_size() > kMostEntries) {
    return BadInput("the tool directory's list of files is unreadable or too long");
  }
  std::set<std::string_view> directories;
  std::string_view previous;
  for (const Entry& entry : manifest.entries()) {
    const std::string_view name = entry.name();
    const size_t slash = name.rfind('/');
    const std::string_view leaf = name.substr(slash + 1);
    const bool housed = slash == name.npos || directories.contains(name.substr(0, slash));
    if (!housed || name <= previous || leaf.empty() || leaf == "." || leaf == ".." ||
        !IsWellFormed(entry)) {
      return BadInput("the tool directory lists '{}', which no directory could hold",
                      name.substr(0, 200));
    }
    if (entry.kind() == Entry::DIRECTORY) directories.insert(name);
    previous = name;
  }
  return manifest;
}

StatusOr<std::vector<std::string>> ToolBlobsOf(const pb::Job& job, const BlobDirectory& blobs) {
  const pb::Toolchain& toolchain = job.toolchain();
  std::vector<std::string> digests;
  if (toolchain.fingerprint().empty() || !toolchain.path().empty()) return digests;
  const std::optional<Path> path = blobs.Find(toolchain.fingerprint());
  if (!path) return BadInput("the tool directory was not uploaded");
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(*path, kMostManifestBytes));
  ASSIGN_OR_RETURN(const pb::Manifest manifest, ParseManifest(bytes));
  digests.push_back(toolchain.fingerprint());
  for (const Entry& entry : manifest.entries()) {
    digests.insert(digests.end(), entry.chunks().begin(), entry.chunks().end());
  }
  return digests;
}

bool IsDigest(std::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == text.npos;
}

}  // namespace winnow
