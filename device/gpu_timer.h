// Times launches with device events, so that the host's speed does not count.
//
// Three things would otherwise be timed along with a short kernel. The device waiting for the host:
// a gate holds the stream until both events and all between them are queued. The gaps between
// launches: several go as one graph. The cost of the events themselves: it is measured once, on a
// kernel that does nothing, and taken off.
#pragma once

#include <functional>
#include <memory>

#include "core/status.h"
#include "device/device.h"
#include "device/gpu_api.h"
#include "device/instrument.h"

namespace winnow {

// Its events and its gate last as long as the process.
class GpuTimer {
 public:
  // Queues one launch on the stream.
  using Enqueue = std::function<Status()>;

  // The graph that a kernel was last timed with.
  struct Batch {
    int launches = 1;
    std::shared_ptr<std::remove_pointer_t<hipGraphExec_t>> graph;
  };

  GpuTimer(const GpuApi& api, hipStream_t stream) : api_(api), stream_(stream) {}

  Status Calibrate(hipFunction_t instrument);

  // Nanoseconds for each launch.
  StatusOr<double> Time(const Enqueue& launch, int launches, Batch& batch);

  Status Instruct(InstrumentTask task, unsigned blocks = 1, unsigned threads = 1);

 private:
  struct Gate {
    unsigned opened;
    unsigned gave_way;
    unsigned unused;
  };

  Status Capture(const Enqueue& launch, int launches, Batch& batch);
  StatusOr<double> Span(const Enqueue& launch, int launches, Batch& batch);
  StatusOr<double> GatedSpan(const Enqueue& work);
  StatusOr<double> IdleSpan(int launches);

  const GpuApi& api_;
  hipStream_t stream_;
  hipFunction_t instrument_ = nullptr;
  hipEvent_t start_ = nullptr;
  hipEvent_t end_ = nullptr;
  volatile Gate* gate_ = nullptr;
  void* device_gate_ = nullptr;
  unsigned ticket_ = 0;

  double idle_kernel_ns_ = 0;
  double single_overhead_ns_ = 0;
  double graph_overhead_ns_ = 0;
};

}  // namespace winnow
