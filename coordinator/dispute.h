// Whether a failure on a GPU that passes its probe is the candidate's or the card's.
//
// The candidate runs on another card. If it fails there too, that stands. If not, it goes back and
// forth: passing once on the accused card shows that it is flaky, and the failure stands; a card on
// which it fails every time, while it passes every time elsewhere, is sick.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "proto/protocol.pb.h"

namespace winnow {

// The names of the cards that serve a device class, and how many workers have each.
using Roster = std::map<std::string, size_t>;

// The reason with which attempts are retracted while they are in dispute.
inline constexpr char kDisputed[] = "the candidate was tried on another card";
// How often a candidate must fail on a card and pass on another. One that fails at random does that
// at most once in 500 times.
inline constexpr int kRoundsToConvict = 5;

// Where a disputed candidate must run next.
struct Retrial {
  enum class Venue {
    kElsewhere,
    kAccused,
    kVerdict,  // The accused, to be quarantined; after that, anywhere.
  };

  // If no card of the roster fits the venue, any does.
  bool Suits(const std::string& card, const Roster& roster) const;

  std::string accused;
  Venue venue = Venue::kElsewhere;
};

// A case that fails has not ended before its rerun has.
bool EndsInFaultOnCard(const pb::Entry::Finding& finding);

// Weighs a finding against the candidate's earlier attempts. Returns the next step, or nothing if
// the finding is to be recorded, in which case this may have added the first failure to it.
std::optional<Retrial> Weigh(pb::Entry::Finding& finding, const pb::Result& earlier,
                             const pb::Contest& contest, const Roster& roster);

}  // namespace winnow
