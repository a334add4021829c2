// How one kind of work is built, run and checked, as a worker sees it.
//
// A Status from any of these calls is never a candidate's fault, and ends the job: bad input if
// the job itself is wrong (its reference does not compile), infrastructure otherwise. When a stop
// token fires, the call kills what it started and returns kCancelled promptly.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/units.h"
#include "core/value.h"
#include "os/file.h"
#include "proto/job.pb.h"
#include "proto/records.pb.h"
#include "toolchain/tools.h"

namespace winnow {

// A device on which a job can run.
struct Placement {
  enum class Kind {
    kGpu,      // Locked against other winnow processes while it is in use.
    kHost,     // The cores that also run host stages, which wait while it times.
    kVirtual,  // Shares nothing.
  };

  std::string card;  // UUID or PCI address; "cpu". The same card has the same name in every job.
  Kind kind = Kind::kGpu;
  pb::DeviceClass device_class;
  std::string environment;  // Digest of all that the worker brings: tools, runtime, driver.
  std::string programs;     // Of the part in which the shards of a job must agree, if any.
  std::string method;       // How it times, in a few words.
  int shares = 1;           // How many of a sweep's cases may hold it at once.
};

// What one call did.
struct Step {
  std::optional<pb::Failure> failure;  // If set, the trial is over.
  Duration host{0};                    // Spent compiling, or in other host stages.
  Duration device{0};                  // Spent in launches, warm-up included.
  std::vector<double> samples_ns;      // From Time.
  bool verified = false;               // It matched a reference; false if there is none.
  std::string artifacts;               // An archive of what a failed case left behind.
};

// Has another worker's Workload::Help answer a request. Nothing if none did within `patience`.
using Remote = std::function<std::optional<std::string>(std::string request, Duration patience)>;

// One candidate on one card. One thread at a time uses it.
//
// In a sweep, the stages are the whole case. In a tune, they only make it ready, and Time and
// Verify are then called, in any order and any number of times, with the card held.
class Trial {
 public:
  enum class Need {
    kHost,     // The next stage needs one host slot.
    kDevice,   // The next stage needs the card.
    kPeer,     // Another trial's stage is making what this one needs: run a host stage after it.
    kNothing,  // No stage is left.
  };

  virtual ~Trial() = default;

  virtual Need need() const = 0;
  virtual StatusOr<Step> RunStage(std::stop_token stop) = 0;

  // Whether another worker could do the next stage, which is a host stage. Cheap.
  virtual bool portable() const { return false; }
  // Tries that, with no host slot. If it returns true, RunStage needs none either. If not, the
  // stage is still to be done.
  virtual bool Outsource(const Remote& /*remote*/) { return false; }

  // The measurement key: it covers all that changes the code that runs, or how it is launched,
  // timed or checked. Nothing if results may not serve another job, or if it takes a stage that
  // has not succeeded to know it. It may be asked at any time, without the card.
  virtual std::optional<uint64_t> Key() const = 0;
  // Takes `count` samples, in order, hiding no warm-up launch: the caller decides what to trust.
  // A recording that has run out gives fewer, or none, which is no failure.
  virtual StatusOr<Step> Time(int count, std::stop_token stop) = 0;
  virtual StatusOr<Step> Verify(std::stop_token stop) = 0;
  // After a final, with the card held: runs it under the job's profiler, and returns an archive of
  // what that left. Empty if the job names none.
  virtual StatusOr<std::string> Profile(std::stop_token /*stop*/) { return std::string(); }
  // Figures other than the time, such as hardware counters, that a bench keeps after its final.
  virtual Bindings counters() const { return {}; }
};

class Surveyor;

// One job on one worker. Thread-safe; outlives its trials.
class Workload {
 public:
  virtual ~Workload() = default;

  // Empty only if there is a lack(), and never changes. Trials refer to placements by position.
  virtual const std::vector<Placement>& placements() const = 0;

  // Called with the card held, before the problem's first trial reaches it, so that setting up
  // overlaps the first compiles.
  virtual Status SetUp(size_t /*problem*/, size_t /*placement*/, std::stop_token /*stop*/) {
    return OkStatus();
  }

  // Runs known-good work on a GPU, and returns what went wrong with the card, or nothing. It
  // follows each failure that is `on_card`, so it should cost little more than recovering from one
  // does.
  virtual StatusOr<std::string> Probe(size_t /*placement*/, std::stop_token /*stop*/) {
    return std::string();
  }

  // Whether a bench leaves the problem out on this card, as one that is for other chips.
  virtual bool Omits(size_t /*problem*/, size_t /*placement*/) const { return false; }

  // Cheap: the work is in the trial's stages.
  virtual std::unique_ptr<Trial> Start(size_t problem, size_t placement, Bindings config) = 0;

  // Needed for a job whose space is listed; see backends/surveyor.h.
  virtual Surveyor* surveyor() { return nullptr; }

  // Whether its trials may be portable.
  virtual bool outsources() const { return false; }
  // Why this machine has no device for the job, although it can Help.
  virtual Status lack() const { return OkStatus(); }
  // Answers the request of another worker's Trial::Outsource, in a host slot. A failure here ends
  // no job: it only means that this machine is of no use to that worker.
  virtual StatusOr<std::string> Help(const std::string& /*request*/, std::stop_token /*stop*/) {
    return Broken("it does no work for other workers");
  }
};

// What a worker lends to a job.
struct Workspace {
  Path files;     // Holds the job's files under their names. Absolute, like the others.
  Path scratch;   // Empty at first, and removed with the job.
  Path cache;     // This backend's own, kept from job to job. It bounds the size.
  int slots = 1;  // The most host stages that run at once.
  Tools tools;    // All that the backend starts runs on these.
  // It is a bench's baseline, and takes turns on the GPUs even if its job does not ask for one.
  bool beside_gpus = false;
};

// Fails, with the remedy, if this machine cannot run the job. The job outlives the workload.
using OpenWorkload =
    std::function<StatusOr<std::unique_ptr<Workload>>(const pb::Job&, const Workspace&)>;

}  // namespace winnow
