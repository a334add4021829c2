#include <zstd.h>

#include "reports/candidate.h"
#include "reports/shard_file.h"
#include "reports/shard_reader.h"

namespace winnow {
namespace {

// A merge holds one block of every shard, so blocks are small.
constexpr int kBlockResults = 512;
constexpr size_t kBlockBytes = 128 << 10;

class ShardWriter {
 public:
  ShardWriter(const JobView& view, const Sink& sink) : view_(view), sink_(sink) {
    ZSTD_CCtx_setParameter(zstd_.get(), ZSTD_c_checksumFlag, 1);
  }

  Status Write() {
    const auto [shard, shards] = ShardNumberOf(view_.job());
    RETURN_IF_ERROR(Put(fmt::format("{}{} {}/{}\n", kShardMagic, kShardVersion, shard, shards)));
    pb::ShardDirectory directory;
    *directory.mutable_job() = view_.job();
    *directory.mutable_status() = view_.status();
    for (const pb::Contest& contest : view_.status().contests()) {
      RETURN_IF_ERROR(PutContest(contest, *directory.add_contests()));
    }
    ASSIGN_OR_RETURN(const pb::ShardFrame frame, PutFrame(directory.SerializeAsString()));
    return Put(fmt::format("{:016x}{}", frame.size(), kShardClosing));
  }

 private:
  Status PutContest(const pb::Contest& contest, pb::ShardDirectory::Blocks& listed) {
    pb::ShardBlock block;
    size_t bytes = 0;
    Index previous = 0;
    const auto end_block = [&]() -> Status {
      if (block.results().empty()) return OkStatus();
      ASSIGN_OR_RETURN(*listed.mutable_blocks()->rbegin()->mutable_frame(),
                       PutFrame(block.SerializeAsString()));
      block.Clear();
      bytes = 0;
      return OkStatus();
    };
    RETURN_IF_ERROR(
        view_.ForEachResult(contest, [&](Index index, const pb::Result& result) -> Status {
          if (block.results().empty()) listed.add_blocks()->set_first(previous = index);
          block.add_gaps(index - std::exchange(previous, index));
          *block.add_results() = result;
          bytes += result.ByteSizeLong();
          if (HasArtifacts(result)) {
            ASSIGN_OR_RETURN(const std::string archive, view_.ArtifactsOf(contest, index));
            pb::ShardBlock::Archive& entry = *block.add_archives();
            entry.set_index(index);
            ASSIGN_OR_RETURN(*entry.mutable_frame(), PutFrame(archive));
          }
          return block.results_size() < kBlockResults && bytes < kBlockBytes ? OkStatus()
                                                                             : end_block();
        }));
    return end_block();
  }

  StatusOr<pb::ShardFrame> PutFrame(std::string_view bytes) {
    if (bytes.size() > kMaxShardFrameBytes) {
      return BadInput("a shard file cannot hold a job or an archive of over {} MiB",
                      kMaxShardFrameBytes >> 20);
    }
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const size_t size =
        ZSTD_compress2(zstd_.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
    if (ZSTD_isError(size) != 0)
      return Broken("cannot compress results: {}", ZSTD_getErrorName(size));
    pb::ShardFrame frame;
    frame.set_offset(written_);
    frame.set_size(size);
    RETURN_IF_ERROR(Put({packed.data(), size}));
    return frame;
  }

  Status Put(std::string_view bytes) {
    written_ += bytes.size();
    return sink_(bytes);
  }

  const JobView& view_;
  const Sink& sink_;
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> zstd_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  uint64_t written_ = 0;
};

}  // namespace

Status WriteShardFile(const JobView& view, const Sink& sink) {
  return ShardWriter(view, sink).Write();
}

}  // namespace winnow
