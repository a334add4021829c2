#include "backends/kernel/toolchain.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>

#include <future>
#include <set>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/digest.h"
#include "os/parallel.h"

namespace winnow {
namespace {

constexpr uint64_t kStretchBytes = 32 << 20;

StatusOr<std::string> HashStretch(const Fd& file, uint64_t start) {
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  std::string piece(256 << 10, '\0');
  for (uint64_t at = start; at < start + kStretchBytes;) {
    const ssize_t size = TEMP_FAILURE_RETRY(pread(file.get(), piece.data(), piece.size(), at));
    if (size < 0) return ErrnoError("read it");
    if (size == 0) break;
    XXH3_128bits_update(&state, piece.data(), size);
    at += size;
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

// A toolchain is hundreds of megabytes, mostly in one file, and is read before every job. SHA-256
// is too slow for that, and so is one thread.
StatusOr<std::string> QuickHash(const Path& path) {
  ASSIGN_OR_RETURN(const Fd file, OpenFile(path, O_RDONLY));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (size < 0) return ErrnoError("read " + path.string());
  std::vector<std::string> hashes(size / kStretchBytes + 1);
  const auto hash = [&](size_t stretch) -> Status {
    ASSIGN_OR_RETURN(hashes[stretch], HashStretch(file, stretch * kStretchBytes));
    return OkStatus();
  };
  RETURN_IF_ERROR(At(path.string(), ForEachInParallel(hashes.size(), 16, hash)));
  return fmt::to_string(fmt::join(hashes, ""));
}

}  // namespace

StatusOr<std::string> FingerprintFiles(const std::vector<Path>& files) {
  std::vector<std::future<StatusOr<std::string>>> pending;
  for (const Path& file : std::set(files.begin(), files.end())) {
    pending.push_back(std::async(std::launch::async, QuickHash, file));
  }
  std::set<std::string> hashes;
  for (auto& future : pending) {
    const StatusOr<std::string> hash = future.get();
    if (!hash.ok()) return Broken("cannot read the compiler: {}", Message(hash.status()));
    hashes.insert(*hash);
  }
  Digest digest;
  for (const std::string& hash : hashes) digest.Add(hash);
  return digest.Hex();
}

StatusOr<Path> FindInToolDirectory(const Tools& tools, const std::vector<std::string>& folders,
                                   const std::vector<std::string>& names,
                                   std::string_view variable) {
  for (const std::string& folder : folders) {
    for (const std::string& name : names) {
      if (auto found = FindProgram((tools.root / folder / name).native(), "")) return *found;
    }
  }
  return Broken("the tool directory has no {} in {}; say where it is in toolchain.environment.{}",
                names.back(), fmt::join(folders, ", "), variable);
}

pb::Failure Refusal(std::string_view log) {
  constexpr size_t kMostOutput = 8 << 10;
  constexpr size_t kMostMessage = 300;
  static const RE2 first_error(R"((?m)^(.*(?:\berror\s*(?:#\S+)?:|undefined reference).*))",
                               RE2::Latin1);
  std::string message = "the compiler refused it";
  RE2::PartialMatch(log, first_error, &message);
  message.resize(std::min(message.size(), kMostMessage));
  // A message must be UTF-8; the output keeps the exact bytes.
  for (char& c : message) c = c >= ' ' && c <= '~' ? c : '?';

  pb::Failure failure;
  failure.set_outcome(pb::COMPILE_ERROR);
  failure.set_stage("compile");
  failure.set_message(message);
  failure.set_output(std::string(log.substr(log.size() - std::min(log.size(), kMostOutput))));
  return failure;
}

pb::Failure CompilerFailure(const Exit& exit) {
  // A driver outlives the stage of it that crashed, and says so.
  static const RE2 stage_died(
      "internal compiler error|signal terminated program|command failed due to signal|"
      "PLEASE submit a bug report|No space left on device",
      RE2::Latin1);
  pb::Failure failure = Refusal(exit.output);
  failure.set_exit_status(exit.status);
  if (exit.kind == Exit::Kind::kExited) {
    failure.set_crashed(RE2::PartialMatch(exit.output, stage_died));
    return failure;
  }
  failure.set_message("the compiler " +
                      std::string(exit.kind == Exit::Kind::kSignaled ? "was " : "") +
                      Describe(exit));
  failure.set_signal(exit.signal);
  failure.set_out_of_memory(exit.kind == Exit::Kind::kOutOfMemory);
  if (exit.kind == Exit::Kind::kTimedOut) {
    failure.set_outcome(pb::TIMEOUT);
  } else {
    failure.set_crashed(true);
  }
  return failure;
}

}  // namespace winnow
