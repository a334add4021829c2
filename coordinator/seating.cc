#include "coordinator/seating.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/arch.h"
#include "proto/outcome.h"

namespace winnow {

void Seating::Offered(WorkerId worker, const pb::Hello& hello) {
  Lost(worker);
  seats_[worker] = {.name = hello.name(),
                    .devices = {hello.devices().begin(), hello.devices().end()}};
  ++unanswered_;
}

const std::string* Seating::NameOf(WorkerId worker) const {
  const auto seat = seats_.find(worker);
  return seat == seats_.end() ? nullptr : &seat->second.name;
}

void Seating::Answered(WorkerId worker, const pb::Answer& answer) {
  Seat& seat = seats_.at(worker);
  if (!seat.answer) --unanswered_;
  seat.answer = answer;
  seat.accepted |= !answer.devices().empty();
  Assign(seat);
}

bool Seating::Lost(WorkerId worker) {
  auto seat = seats_.extract(worker);
  if (!seat) return false;
  if (!seat.mapped().answer) --unanswered_;
  Vacate(seat.mapped());
  return true;
}

void Seating::Reseat() {
  for (auto& [worker, seat] : seats_) Assign(seat);
}

Seating::Post* Seating::PostOf(WorkerId worker, const std::string& card) {
  const auto seat = seats_.find(worker);
  if (seat == seats_.end()) return nullptr;
  const auto post = seat->second.posts.find(card);
  return post == seat->second.posts.end() ? nullptr : &post->second;
}

bool Seating::AsksFor(const pb::Answer::Device& device) const {
  return std::ranges::any_of(job_.options().archs(), [&](const std::string& arch) {
    return ArchMatches(arch, device.device_class().arch());
  });
}

bool Seating::Covers(const pb::Answer::Device& device) const {
  return std::ranges::any_of(divisions_, [&](const auto& one) { return one->IsClassOf(device); });
}

bool Seating::ToolsDiffer(WorkerId worker) const {
  const auto seat = seats_.find(worker);
  if (seat == seats_.end() || !seat->second.answer) return false;
  return std::ranges::any_of(seat->second.answer->devices(), [&](const pb::Answer::Device& device) {
    return device.unfit().empty() && Covers(device) && !seat->second.posts.contains(device.card());
  });
}

const pb::Answer::Device* Seating::SuccessorFor(const Division& division) const {
  if (division.cards > 0) return nullptr;
  for (const auto& [worker, seat] : seats_) {
    if (!seat.answer) continue;
    for (const pb::Answer::Device& device : seat.answer->devices()) {
      if (division.IsClassOf(device) && !division.Admits(device)) return &device;
    }
  }
  return nullptr;
}

std::string Seating::Lacking() const {
  std::vector<std::string> lacks;
  for (const std::string& arch : job_.options().archs()) {
    const auto matches = [&](const auto& division) {
      return ArchMatches(arch, division->sample().device_class().arch());
    };
    if (std::ranges::none_of(divisions_, matches)) lacks.push_back("a worker with a " + arch);
  }
  if (lacks.empty() && divisions_.empty()) lacks.emplace_back("a worker that can run it");
  // A class that was asked for is not let off because its workers have turned the job down.
  std::set<std::string> refused;
  for (const auto& [worker, seat] : seats_) {
    if (!lacks.empty() || !seat.answer || seat.answer->refusal().empty()) continue;
    for (const pb::Answer::Device& device : seat.devices) {
      if (AsksFor(device) && !Covers(device)) refused.insert(Name(device.device_class()));
    }
  }
  for (const std::string& name : refused) lacks.push_back("a worker with a " + name);
  for (const auto& division : divisions_) {
    if (division->done() || division->cards > 0) continue;
    lacks.push_back(fmt::format("a worker with a {} and the tools that it began with",
                                Name(division->sample().device_class())));
  }
  const auto& pools = job_.options().pools();
  const bool usual = pools.empty() || (pools.size() == 1 && pools[0] == "default");
  if (lacks.empty() || usual) return fmt::to_string(fmt::join(lacks, "; "));
  return fmt::format("{}, in the pool {}", fmt::join(lacks, "; "), fmt::join(pools, " or "));
}

Status Seating::Refusal() const {
  Status refusal;
  for (const auto& [worker, seat] : seats_) {
    if (!seat.answer || IsBadInput(refusal)) continue;
    for (const pb::Answer::Device& device : seat.answer->devices()) {
      if (!device.unfit().empty()) refusal = At(seat.name, Broken("{}", Complaint(device)));
    }
    if (seat.answer->refusal().empty()) continue;
    // If others could run the job, what this worker cannot even open is not the job's fault.
    refusal = seat.answer->bad_input() && (seat.accepted || divisions_.empty())
                  ? BadInput("{}", seat.answer->refusal())
                  : At(seat.name, Broken("{}", seat.answer->refusal()));
  }
  return refusal;
}

void Seating::Assign(Seat& seat) {
  Vacate(seat);
  for (const pb::Answer::Device& device : seat.answer->devices()) {
    for (const auto& division : divisions_) {
      if (!division->Admits(device) || !device.unfit().empty()) continue;
      if (!seat.posts.try_emplace(device.card(), Post{division.get()}).second) continue;
      ++division->cards;
      ++division->roster[device.card()];
    }
  }
}

void Seating::Vacate(Seat& seat) {
  for (const auto& [card, post] : std::exchange(seat.posts, {})) {
    --post.division->cards;
    if (--post.division->roster[card] == 0) post.division->roster.erase(card);
  }
}

std::string Complaint(const pb::Answer::Device& device) {
  return fmt::format("{} {}: {}", device.card(),
                     device.quarantined() ? "is quarantined" : "has left this job", device.unfit());
}

}  // namespace winnow
