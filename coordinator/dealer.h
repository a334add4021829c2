#pragma once

#include <optional>
#include <vector>

#include "core/space.h"
#include "core/status.h"
#include "proto/job.pb.h"

namespace winnow {

// Deals out every config that a job asks of one problem, each once, in bounded memory: a sweep's in
// order, and a tune's shuffled, so that a good time turns up early and drift follows no parameter.
class Dealer {
 public:
  // Starts at the index `from`. The job outlives the dealer.
  Dealer(const pb::Job& job, size_t problem, Space space, Index from);

  // Looks further into the space if nothing is at hand. Its effort is bounded, so in a sparse space
  // it may take several calls to find more.
  Status Refill();
  // Nothing if none is at hand.
  std::optional<Index> Next();

  bool exhausted() const { return window_.empty() && cursor_ == space_.size(); }
  // All below this index have been dealt.
  Index floor() const { return window_.empty() ? cursor_ : window_start_; }
  // How many are still to deal: an estimate, until the space has been walked to its end.
  uint64_t remaining() const;
  // Whether the job asks for this config.
  bool Includes(Index index) const;

 private:
  bool InOwnShard(Index index) const;

  const pb::Options& options_;
  const google::protobuf::RepeatedField<uint64_t>& only_;
  const bool shuffled_;
  const Space space_;
  const Index from_;
  Index cursor_;               // Where the next window starts.
  Index window_start_;         // Where this one did.
  std::vector<Index> window_;  // Dealt from the back.
  uint64_t found_ = 0;         // From `from_` to `cursor_`.
};

}  // namespace winnow
