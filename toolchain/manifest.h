// A tool directory as a list of names and digests.
#pragma once

#include <cstdint>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "os/blob_directory.h"
#include "os/file.h"
#include "proto/job.pb.h"
#include "toolchain/manifest.pb.h"

namespace winnow {

// Files travel in blobs of this size, which is the most that a cut can waste of each.
inline constexpr uint64_t kChunkBytes = 4 << 20;
inline constexpr int kMostEntries = 1'000'000;
inline constexpr uint64_t kMostManifestBytes = 256 << 20;

// The names, kinds, sizes and targets, without reading any file. A link that names a place inside
// `root` by its absolute path is made relative. If `root` is a file, that is the one entry.
StatusOr<pb::Manifest> ListDirectory(const Path& root);
// Reads the files of a listing, and fills in their chunks.
Status DigestFiles(const Path& root, pb::Manifest& listing, const std::stop_token& stop = {});
// Both of those.
StatusOr<pb::Manifest> ScanDirectory(const Path& root);

std::string FingerprintOf(const pb::Manifest& manifest);
Path PathOf(const Path& root, const pb::Manifest::Entry& entry);
// Fails if the file has become shorter.
StatusOr<std::string> ReadChunk(const Path& file, uint64_t file_size, uint64_t chunk);

// Accepts only a manifest in which each entry lies directly in one of its own directories, and no
// name comes twice. Whoever makes those entries in order never goes through a link.
StatusOr<pb::Manifest> ParseManifest(std::string_view bytes);

// The blobs that a job's tool directory is made of, its manifest first. None if it has none.
StatusOr<std::vector<std::string>> ToolBlobsOf(const pb::Job& job, const BlobDirectory& blobs);

// Whether this could be what Digest::Hex returns.
bool IsDigest(std::string_view text);

}  // namespace winnow
