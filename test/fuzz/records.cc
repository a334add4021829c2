// What winnow itself stores and sends.
#include <algorithm>
#include <cmath>

#include "core/compression.h"
#include "core/sample_codec.h"
#include "proto/listing.h"
#include "reports/shard_file.h"
#include "test/fuzz/conversation.h"
#include "test/fuzz/reports.h"
#include "test/fuzz/spoiler.h"
#include "test/fuzz/targets.h"
#include "toolchain/manifest.h"
#include "worker/outbox.h"

namespace winnow::fuzz {

bool Samples(const std::string& input) {
  for (const double sample : DecodeSamples(input).value_or(std::vector<double>())) {
    Expect(std::isfinite(sample) && sample >= 0, "a sample is a time");
  }
  // Each four bytes are a whole number of nanoseconds.
  std::vector<double> samples(input.size() / 4);
  for (size_t at = 0; at < samples.size() * 4; ++at) {
    samples[at / 4] = samples[at / 4] * 256 + static_cast<uint8_t>(input[at]);
  }
  Expect(DecodeSamples(EncodeSamples(samples)).value() == samples, "samples come back");
  return true;
}

bool Listings(const std::string& input) {
  UnpackConfigs(input).IgnoreError();
  const auto configs = UnpackConfigs(Compress(input));
  if (!configs.ok()) return false;
  Expect(UnpackConfigs(PackConfigs(*configs)) == configs, "configs come back");
  return true;
}

// The input follows a sound entry in its file.
bool Outboxes(const std::string& input) {
  const Path directory = Saved("outbox/stray", "").parent_path();
  remove_all(directory);
  pb::Entry entry;
  entry.set_lease(7);
  Outbox::Open(directory, 1).value()->Append(entry);
  const Path file = *std::filesystem::directory_iterator(directory);
  Saved(file, ReadFile(file, 1000).value() + input);

  const std::unique_ptr<Outbox> outbox = Outbox::Open(directory, 2).value();
  const pb::Delivery delivery = outbox->TakeUnsent().at(0);
  Expect(delivery.entries(0) == entry.SerializeAsString(), "an entry outlives what follows it");
  pb::Receipt receipt;
  receipt.set_origin(1);
  receipt.set_last(delivery.entries_size());
  Spoiler(input, 1).Spoil(receipt);
  outbox->Acknowledge(receipt);
  return outbox->empty();
}

bool Manifests(const std::string& input) {
  static const pb::Manifest kSound =
      ScanDirectory(Saved("tools/a/b", "text").parent_path().parent_path()).value();
  pb::Manifest spoilt = kSound;
  Spoiler(input, 1).Spoil(spoilt);
  ParseManifest(input).IgnoreError();
  const StatusOr<pb::Manifest> manifest = ParseManifest(spoilt.SerializeAsString());
  if (!manifest.ok()) return false;
  for (const pb::Manifest::Entry& entry : manifest->entries()) {
    Expect(PathOf("/top", entry).lexically_normal().native().starts_with("/top"),
           "an entry is inside its directory");
  }
  return true;
}

// The input's length picks the kind of job.
bool Messages(const std::string& input) {
  Spoiler spoiler(input, 32);
  const std::optional<JobCopy> job = Converse(
      static_cast<JobKind>(input.size() % 4),
      {std::bind_front(&Spoiler::Spoil, &spoiler), std::bind_front(&Spoiler::Strikes, &spoiler)});
  if (job) WriteEveryReport(*job);
  return job && job->status().record().state() == pb::JobRecord::DONE;
}

bool Shards(const std::string& input) {
  static const JobCopy kSound = Converse(JobKind::kSweep).value();
  JobCopy job = kSound;
  Spoiler spoiler(input, 6);
  spoiler.Spoil(job.submitted);
  spoiler.Spoil(job.state);
  for (auto& [place, result] : job.results) spoiler.Spoil(result);
  std::string bytes;
  const Status written = WriteShardFile(job, [&](std::string_view piece) {
    bytes += piece;
    return OkStatus();
  });
  if (!written.ok()) return false;
  if (spoiler.Strikes()) bytes[bytes.size() * static_cast<uint8_t>(input.back()) / 256] ^= input[1];
  const Path files[] = {Saved("1.shard", bytes)};
  const auto merged = MergeShardFiles(files);
  if (merged.ok()) WriteEveryReport(**merged);
  return merged.ok();
}

}  // namespace winnow::fuzz
