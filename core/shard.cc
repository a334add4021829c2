#include "core/shard.h"

#include "core/split_mix.h"

namespace winnow {

bool InShard(Index index, uint32_t shard, uint32_t shards) {
  if (shards == 0) return true;
  const uint64_t first = SplitMix(index / shards).Below(shards);
  return (first + index % shards) % shards + 1 == shard;
}

}  // namespace winnow
