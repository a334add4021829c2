#pragma once

#include <cstdint>

#include "core/units.h"

namespace winnow {

// Whether a config belongs to shard number `shard` of `shards`, counting from 1. With 0 shards
// the job is whole, and everything belongs.
//
// Each run of `shards` indices is dealt out one to a shard, starting at a shard that a hash of the
// run picks. So sizes differ by one at most, and no parameter keeps step with the shards, as the
// last one would under index % shards. Result files depend on the dealing: it must never change.
bool InShard(Index index, uint32_t shard, uint32_t shards);

}  // namespace winnow
