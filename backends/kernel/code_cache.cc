#include "backends/kernel/code_cache.h"

#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/digest.h"

namespace winnow {
namespace {

constexpr uint64_t kBlock = 4096;
constexpr size_t kChecksumSize = 64;
constexpr std::string_view kTally = "tally";

uint64_t Blocks(uint64_t bytes) { return (bytes + kBlock - 1) / kBlock; }
uint64_t Length(const Fd& file) { return std::max<off_t>(0, lseek(file.get(), 0, SEEK_END)); }

std::string Checksum(std::string_view key, std::string_view value) {
  return Digest().Add(key).Add(value).Hex();
}

}  // namespace

CodeCache::CodeCache(Path directory, uint64_t most_bytes)
    : directory_(std::move(directory)), most_blocks_(most_bytes / kBlock) {}

std::optional<std::string> CodeCache::Get(const std::string& key) const {
  const Path path = directory_ / key;
  const StatusOr<std::string> entry = ReadFile(path, most_blocks_ * kBlock);
  if (!entry.ok() || entry->size() < kChecksumSize) return std::nullopt;
  std::string value = entry->substr(kChecksumSize);
  if (!entry->starts_with(Checksum(key, value))) return std::nullopt;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  return value;
}

void CodeCache::Put(const std::string& key, std::string_view value) const {
  const uint64_t blocks = Blocks(kChecksumSize + value.size());
  if (blocks > most_blocks_ / 2) return;
  const StatusOr<Fd> tally = OpenFile(directory_ / kTally, O_WRONLY | O_CREAT | O_APPEND);
  if (!tally.ok() || !WriteAll(tally->get(), std::string(blocks, '\0')).ok()) return;
  WriteFile(directory_ / key, Checksum(key, value).append(value)).IgnoreError();
  if (Length(*tally) > most_blocks_ && flock(tally->get(), LOCK_EX | LOCK_NB) == 0) Evict(*tally);
}

void CodeCache::Evict(const Fd& tally) const {
  const uint64_t counted = Length(tally);
  // Newest first. What a killed writer left half done ages like any entry.
  std::vector<std::tuple<time_t, long, uint64_t, std::string>> entries;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory_, error)) {
    struct stat status;
    if (entry.path().filename() == kTally || stat(entry.path().c_str(), &status) != 0) continue;
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, Blocks(status.st_size),
                         entry.path().filename());
  }
  std::ranges::sort(entries, std::greater());

  uint64_t seen = 0;
  uint64_t kept = 0;
  for (const auto& [seconds, nanoseconds, blocks, name] : entries) {
    seen += blocks;
    if (seen <= most_blocks_ / 4 * 3) {
      kept = seen;
    } else {
      remove(directory_ / name, error);
    }
  }
  const uint64_t added_meanwhile = std::max(Length(tally), counted) - counted;
  std::ignore = ftruncate(tally.get(), static_cast<off_t>(kept + added_meanwhile));
}

}  // namespace winnow
