#pragma once

#include <string>

#include "coordinator/bottleneck.h"
#include "coordinator/fleet.h"

namespace winnow {

// Tells people what one job is waiting for, in its status. It decides nothing.
class Diagnosis {
 public:
  // Both outlive it.
  Diagnosis(const Fleet& fleet, OpenJob& job) : fleet_(fleet), job_(job) {}

  void Add(const pb::Activity::Job& spent) { bottleneck_.Add(spent); }
  void Age(Duration elapsed);
  // A worker has answered.
  void ListRefusals();
  // The job has just said what workers it lacks; this adds what takes the whole fleet to know.
  void Annotate();

 private:
  std::string Rivals() const;

  const Fleet& fleet_;
  OpenJob& job_;
  Bottleneck bottleneck_;
  std::string behind_;  // The jobs that it is waiting for, in words.
};

}  // namespace winnow
