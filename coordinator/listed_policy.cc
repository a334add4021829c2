#include "coordinator/listed_policy.h"

#include <algorithm>

#include "proto/listing.h"
#include "proto/measurement.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

// Each of their turns starts an outside driver.
constexpr size_t kMostFinalists = 4;
// Each is a compile and a reference run, during which its card does nothing else.
constexpr size_t kMostToVerify = 8;
// Cards that share a problem get at least this part of a batch each.
constexpr size_t kLeastShare = 8;
// An outside driver does small leases so slowly that this many large ones may be lost by chance.
constexpr uint32_t kLossesByChance = 2;
// When so many configs have failed, or failed verification, and none has passed, it is the problem
// that is broken. Each further one would cost a process and the card's time.
constexpr uint64_t kMostFailures = 256;
constexpr uint64_t kMostRejected = 64;

std::string TextAt(const Space& space, Index index) {
  return ToString(space.parameters().front().values[index]);
}

bool IsChecked(const pb::Attempt& heat) { return heat.verified() || heat.unverifiable(); }

// A verification is stored as a copy of the heat before it.
bool IsFullBudget(const pb::Attempt& attempt) {
  return attempt.purpose() == pb::Attempt::HEAT && attempt.has_summary() &&
         !attempt.stopped_early() && !IsChecked(attempt);
}

std::optional<Survey::Entry> ToSurveyEntry(Index index, const pb::Result& result) {
  const pb::Attempt* heat = StandingHeat(result);
  const pb::Attempt* deciding = Deciding(result);
  if (heat == nullptr || deciding == nullptr || deciding->has_failure()) return std::nullopt;
  const pb::Attempt& first = result.attempts(0);
  return Survey::Entry{
      .index = index,
      .summary = FromProto(heat->summary()),
      .rough = heat->stopped_early(),
      .reused = heat->reused_from() != 0,
      .first_ns = first.stopped_early() ? ToNanoseconds(first.summary().median_ps()) : 0,
      .checked = IsChecked(*heat),
      .plain = heat->plain(),
      .card = first.reused_from() != 0 ? ~first.reused_from() : first.card(),
      .stint = first.stint(),
      .redone = std::ranges::count_if(result.attempts(), IsFullBudget) > 1};
}

}  // namespace

const Space& ListedPolicy::space() {
  if (size() > 0 && !loaded_) {
    StatusOr<Space> space =
        field_.account().listed_spaces.Of(field_.store(), field_.job(), field_.record().listing());
    fault_.Update(space.status());
    if (space.ok()) loaded_ = *std::move(space);
  }
  return loaded_ ? *loaded_ : space_;
}

void ListedPolicy::Begin(Duration now, const pb::Contest* previous) {
  begun_ = now;
  previous_ = previous;
  TunePolicy::Begin(now, previous);
}

StatusOr<std::optional<pb::Lease>> ListedPolicy::Deal(const Demand& demand, size_t cards,
                                                      size_t cap) {
  pb::Lease lease;
  lease.set_id(demand.lease);
  if (!knows_space()) {
    if (!field_.leases().empty()) return std::nullopt;
    lease.set_purpose(pb::Lease::LIST);
    return lease;
  }
  Agenda& agenda = field_.agenda();
  const size_t batch = field_.record().listing().batch();
  size_t most = batch == 0 ? size() : batch;
  if (batch != 0 && cards > 1) {
    most = std::clamp<size_t>(agenda.undealt() / cards, 1 + (batch - 1) / kLeastShare, batch);
  }
  if (agenda.undealt() <= to_verify_.size()) {
    most = std::clamp<size_t>(agenda.undealt() / cards, 1, kMostToVerify);
  }
  most = std::min(most, cap);
  // Each call deals from one window of the space.
  for (int had = -1; had < lease.indices_size() && std::cmp_less(lease.indices_size(), most);) {
    had = lease.indices_size();
    RETURN_IF_ERROR(agenda.Fill(lease, most, demand.slots));
  }
  if (lease.indices().empty()) return std::nullopt;
  lease.set_purpose(purpose());
  return lease;
}

// A worker does not have the space, so each lease brings its own configs.
void ListedPolicy::Describe(pb::Lease& lease) {
  TunePolicy::Describe(lease);
  const pb::Contest& record = field_.record();
  const uint64_t limit = field_.job().options().problem_limit_ns();
  if (limit > record.tally().device_ns() && !lease.retrial()) {
    lease.set_time_left_ns(limit - record.tally().device_ns());
  }
  if (!knows_space()) return;
  std::vector<std::string> configs;
  configs.reserve(lease.indices_size());
  for (const Index index : lease.indices()) configs.push_back(TextAt(space(), index));
  lease.set_configs(PackConfigs(configs));
  lease.set_batch(record.listing().batch());
  lease.set_space_size(record.listing().size());

  const google::protobuf::RepeatedField<uint64_t> thorough = std::move(*lease.mutable_thorough());
  lease.clear_thorough();
  for (const Index index : thorough) {
    // One whose heat has been retracted meanwhile needs timing again.
    const bool timed =
        to_verify_.contains(index) && StandingHeat(field_.ResultOf(index)) != nullptr;
    (timed ? lease.mutable_verify() : lease.mutable_thorough())->Add(index);
  }
}

bool ListedPolicy::ExcuseLoss() {
  pb::Listing& listing = *field_.record().mutable_listing();
  listing.set_losses(listing.losses() + 1);
  return listing.losses() <= kLossesByChance;
}

bool ListedPolicy::Receive(pb::Entry& entry) {
  if (entry.has_listing() && !TakeListing(entry)) return false;
  if (entry.has_batch() && knows_space()) {
    field_.record().mutable_listing()->set_batch(entry.batch());
  }
  const pb::Contest& record = field_.record();
  const Duration on_each_card(record.tally().device_ns() / std::max(record.cards_size(), 1));
  for (pb::Entry::Finding& finding : *entry.mutable_findings()) {
    for (pb::Attempt& attempt : *finding.mutable_attempts()) {
      if (attempt.stopped_early() && attempt.reused_from() == 0)
        attempt.set_stint(static_cast<uint16_t>(on_each_card / kStint));
    }
    Complete(finding);
  }
  return true;
}

// Names the configs that the record mentions, so that a summary needs no listing.
void ListedPolicy::Saving() {
  if (!knows_space()) return;
  pb::Contest& record = field_.record();
  std::vector<Index> mentioned(record.disqualified().begin(), record.disqualified().end());
  if (record.has_leader()) mentioned.push_back(record.leader());
  for (const auto& place : record.ranking().places()) mentioned.push_back(place.index());
  google::protobuf::Map<uint64_t, std::string> known;
  auto& named = *record.mutable_listing()->mutable_named();
  known.swap(named);
  for (const Index index : mentioned) {
    if (known.contains(index)) {
      named[index] = known.at(index);
    } else if (index < space().size() && loaded_) {
      named[index] = TextAt(*loaded_, index);
    }
  }
  // Only the few contests that are being worked on keep their configs in memory.
  if (!field_.active()) loaded_.reset();
}

std::optional<Index> ListedPolicy::LeaderOf(const pb::Contest& other) {
  return space().IndexOf(NamedConfig(space(), other, other.leader()));
}

void ListedPolicy::StartReading() {
  TunePolicy::StartReading();
  findings_ = {Survey(field_.job().options().verified_within())};
}

void ListedPolicy::Read(Index index, const pb::Result& result) {
  TunePolicy::Read(index, result);
  const pb::Attempt* deciding = Deciding(result);
  if (const std::optional<Survey::Entry> entry = ToSurveyEntry(index, result)) {
    findings_.survey.Add(*entry);
    findings_.any_right |= StandingHeat(result)->verified();
  } else if (deciding != nullptr && deciding->failure().stage() == "verify") {
    ++findings_.rejected;
  }
}

void ListedPolicy::Decide() {
  to_verify_.clear();
  if (hopeless() || (findings_.rejected >= kMostRejected && !findings_.any_right)) {
    field_.Enter(pb::Contest::DONE);
    return;
  }
  std::vector<Index> again = findings_.survey.unsure();
  if (again.empty()) {
    again = findings_.survey.unchecked(/*wary=*/findings_.rejected > 0);
    to_verify_.insert(again.begin(), again.end());
  }
  if (!again.empty() && !out_of_time()) {
    // Their heats stand meanwhile, so after a restart this is simply worked out anew.
    for (const Index index : again) field_.agenda().Reopen(index, /*thorough=*/true);
    field_.Enter(pb::Contest::HEATS);
    return;
  }
  if (out_of_time() && (!again.empty() || !field_.agenda().finished())) {
    field_.record().set_partial(true);
  }
  std::vector<Index> finalists = shortlist_.finalists();
  finalists.resize(std::min(finalists.size(), kMostFinalists));
  CallFinal(std::move(finalists));
}

bool ListedPolicy::hopeless() const {
  const pb::Tally& tally = field_.record().tally();
  return CountOf(tally, pb::OK) == 0 &&
         Total(tally) - CountOf(tally, pb::INAPPLICABLE) >= kMostFailures;
}

bool ListedPolicy::out_of_time() const {
  const uint64_t limit = field_.job().options().problem_limit_ns();
  return limit != 0 && field_.record().tally().device_ns() >= limit;
}

bool ListedPolicy::TakeListing(const pb::Entry& entry) {
  if (knows_space()) return false;
  const StatusOr<std::vector<std::string>> configs = UnpackConfigs(entry.configs());
  fault_.Update(At("a worker's list of configs", configs.status()));
  if (!configs.ok()) return false;
  pb::Contest& record = field_.record();
  // Until there is a listing, this only finds out which config is in use.
  SeatIncumbent();
  pb::Listing& listing = *record.mutable_listing();
  listing.set_omitted(entry.listing().omitted());
  listing.set_facts(entry.listing().facts());
  listing.set_unix_ms(entry.listing().unix_ms());
  listing.set_batch(entry.listing().batch());
  listing.set_size(configs->size());
  if (configs->empty()) {
    field_.Enter(pb::Contest::DONE);
    return false;
  }
  listing.set_digest(field_.store().PutConfigs(record.job(), entry.configs()));
  // A search may just not have come to the config in use. A fixed space that lacks it forbids it.
  if (!entry.findings().empty() && record.incumbent().config_size() == 1) {
    const std::string& incumbent = record.incumbent().config(0).value().text();
    if (std::ranges::count(*configs, incumbent) == 0) listing.add_extras(incumbent);
  }
  if (field_.active()) TunePolicy::Begin(begun_, previous_);
  return true;
}

void ListedPolicy::Complete(pb::Entry::Finding& finding) const {
  if (finding.attempts_size() != 1) return;
  if (finding.attempts(0).has_failure() || finding.attempts(0).has_summary()) return;
  const bool verified = finding.attempts(0).verified();
  finding.clear_attempts();
  const pb::Result result = field_.ResultOf(finding.index());
  if (const pb::Attempt* heat = StandingHeat(result)) {
    pb::Attempt& attempt = *finding.add_attempts() = *heat;
    attempt.set_verified(verified);
    attempt.set_unverifiable(!verified);
  }
}

}  // namespace winnow
