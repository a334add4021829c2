#include "cli/tool_upload.h"

#include <map>

#include "cli/console.h"
#include "os/parallel.h"
#include "toolchain/manifest.h"

namespace winnow {
namespace {

using Entry = pb::Manifest::Entry;

// The coordinator syncs each blob, and a disk takes many syncs at once in the time of one.
constexpr size_t kUploadsAtOnce = 8;

Status RefuseLinksThatLeave(const Path& root, const pb::Manifest& listing) {
  for (const Entry& entry : listing.entries()) {
    if (entry.kind() != Entry::LINK) continue;
    if (*(Path(entry.name()).parent_path() / entry.target()).lexically_normal().begin() == "..") {
      return BadInput(
          "{} links to {}, outside the tool directory; copy that in, or name a directory that "
          "holds both",
          PathOf(root, entry).string(), entry.target());
    }
  }
  return OkStatus();
}

Status SendMissing(Client& client, const Path& root, const pb::Manifest& manifest) {
  std::map<std::string, std::pair<const Entry*, uint64_t>> chunks;
  std::vector<std::string> digests;
  uint64_t all_bytes = 0;
  for (const Entry& entry : manifest.entries()) {
    all_bytes += entry.size();
    for (int i = 0; i < entry.chunks_size(); ++i) {
      if (chunks.try_emplace(entry.chunks(i), &entry, i).second) digests.push_back(entry.chunks(i));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<std::string> missing, client.Missing(digests));
  uint64_t bytes = 0;
  for (const std::string& digest : missing) {
    if (!chunks.contains(digest))
      return Broken("the coordinator asks for a blob it was not offered");
    const auto [entry, chunk] = chunks[digest];
    bytes += std::min(kChunkBytes, entry->size() - chunk * kChunkBytes);
  }
  if (constexpr double kMiB = 1 << 20; bytes > 0 && static_cast<double>(all_bytes) >= kMiB) {
    Say(fmt::format("sending {:.1f} of the tool directory's {:.1f} MiB",
                    static_cast<double>(bytes) / kMiB, static_cast<double>(all_bytes) / kMiB));
  }
  return ForEachInParallel(missing.size(), kUploadsAtOnce, [&](size_t at) {
    const auto [entry, chunk] = chunks.at(missing[at]);
    const Path file = PathOf(root, *entry);
    ASSIGN_OR_RETURN(std::string contents, ReadChunk(file, entry->size(), chunk));
    ASSIGN_OR_RETURN(const std::string digest, client.Put(std::move(contents)));
    return digest == missing[at]
               ? OkStatus()
               : BadInput("{} changed while it was read; try again", file.string());
  });
}

}  // namespace

Status UploadTools(Client& client, Draft& draft) {
  if (draft.tools.empty()) return OkStatus();
  pb::Toolchain& toolchain = *draft.job.mutable_toolchain();
  const bool travels = toolchain.path().empty();
  ASSIGN_OR_RETURN(pb::Manifest manifest, ListDirectory(draft.tools));
  if (manifest.entries().empty()) {
    return BadInput("the tool directory {} is empty; build the tools first", draft.tools.string());
  }
  if (travels) RETURN_IF_ERROR(RefuseLinksThatLeave(draft.tools, manifest));
  RETURN_IF_ERROR(DigestFiles(draft.tools, manifest));
  toolchain.set_fingerprint(FingerprintOf(manifest));
  if (!travels) return OkStatus();
  RETURN_IF_ERROR(SendMissing(client, draft.tools, manifest));
  ASSIGN_OR_RETURN(const auto missing, client.Missing({toolchain.fingerprint()}));
  return missing.empty() ? OkStatus() : client.Put(manifest.SerializeAsString()).status();
}

}  // namespace winnow
