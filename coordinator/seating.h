#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/division.h"
#include "proto/protocol.pb.h"

namespace winnow {

using WorkerId = uint64_t;  // One connection of a worker.
using Divisions = std::vector<std::unique_ptr<Division>>;

// The workers that one job has been offered to: what each answered, which division each card
// serves, and so what the job lacks.
class Seating {
 public:
  struct Post {
    Division* division = nullptr;
    Division::Turns turns;
  };

  // Both outlive it.
  Seating(const pb::Job& job, const Divisions& divisions) : job_(job), divisions_(divisions) {}

  void Offered(WorkerId worker, const pb::Hello& hello);
  // Null unless the worker was offered the job.
  const std::string* NameOf(WorkerId worker) const;
  // The worker was offered the job.
  void Answered(WorkerId worker, const pb::Answer& answer);
  // False if the worker had not been offered the job.
  bool Lost(WorkerId worker);
  // The divisions have changed, and every worker has answered.
  void Reseat();

  // Null if the card serves no division.
  Post* PostOf(WorkerId worker, const std::string& card);
  bool awaits_answers() const { return unanswered_ > 0; }
  bool all_heard() const { return unanswered_ == 0 && !seats_.empty(); }

  // Whether the job names the device's arch, and whether it has a division of its class.
  bool AsksFor(const pb::Answer::Device& device) const;
  bool Covers(const pb::Answer::Device& device) const;
  // It has a card of a class that the job runs on, but not the tools that the job began with.
  bool ToolsDiffer(WorkerId worker) const;
  // Such a card for a division that has no other, or null.
  const pb::Answer::Device* SuccessorFor(const Division& division) const;

  // The workers without which the job cannot end, in words. Empty if there are none.
  std::string Lacking() const;
  // The most telling reason that a worker has given for not running it.
  Status Refusal() const;

 private:
  struct Seat {
    std::string name;
    std::vector<pb::Answer::Device> devices;  // All that it has.
    std::optional<pb::Answer> answer;
    bool accepted = false;              // Even if it has refused since.
    std::map<std::string, Post> posts;  // By card.
  };

  void Assign(Seat& seat);
  static void Vacate(Seat& seat);

  const pb::Job& job_;
  const Divisions& divisions_;
  std::map<WorkerId, Seat> seats_;
  size_t unanswered_ = 0;
};

// Why an unfit card takes no work.
std::string Complaint(const pb::Answer::Device& device);

}  // namespace winnow
