#include "device/gpu_timer.h"

#include <algorithm>
#include <array>

#include "core/statistics.h"

namespace winnow {
namespace {

// A span whose gate gave way includes a wait for the host, and is taken again unless it is so long
// that the wait cannot matter. Under a debugger the gate always gives way.
constexpr int kTries = 3;
constexpr double kTooLongToRepeatNs = 1e9;

}  // namespace

Status GpuTimer::Calibrate(hipFunction_t instrument) {
  instrument_ = instrument;
  const unsigned flags =
      hipHostMallocMapped | (api_.runtime == Runtime::kHip ? hipHostMallocCoherent : 0);
  void* gate = nullptr;
  RETURN_IF_ERROR(api_.Check(api_.HostAlloc(&gate, sizeof(Gate), flags), "pin host memory"));
  gate_ = new (gate) Gate{};
  RETURN_IF_ERROR(api_.Check(api_.HostGetDevicePointer(&device_gate_, gate, 0), "map host memory"));
  for (hipEvent_t* event : {&start_, &end_}) {
    RETURN_IF_ERROR(api_.Check(api_.EventCreate(event, hipEventDefault), "create an event"));
  }

  constexpr int kFew = 8;
  constexpr int kMany = 32;
  ASSIGN_OR_RETURN(const double one, IdleSpan(1));
  ASSIGN_OR_RETURN(const double few, IdleSpan(kFew));
  ASSIGN_OR_RETURN(const double many, IdleSpan(kMany));
  idle_kernel_ns_ = std::max(1.0, (many - few) / (kMany - kFew));
  single_overhead_ns_ = std::max(0.0, one - idle_kernel_ns_);
  graph_overhead_ns_ = std::max(0.0, few - kFew * idle_kernel_ns_);
  return OkStatus();
}

StatusOr<double> GpuTimer::Time(const Enqueue& launch, int launches, Batch& batch) {
  ASSIGN_OR_RETURN(const double span_ns, Span(launch, launches, batch));
  const double overhead_ns = launches == 1 ? single_overhead_ns_ : graph_overhead_ns_;
  return std::max(idle_kernel_ns_ / 2, (span_ns - overhead_ns) / launches);
}

Status GpuTimer::Instruct(InstrumentTask task, unsigned blocks, unsigned threads) {
  std::array<void*, 3> arguments = {&task, static_cast<void*>(&device_gate_), &ticket_};
  return api_.Check(api_.LaunchKernel(instrument_, blocks, 1, 1, threads, 1, 1, 0, stream_,
                                      arguments.data(), nullptr),
                    "launch the timer's kernel");
}

Status GpuTimer::Capture(const Enqueue& launch, int launches, Batch& batch) {
  RETURN_IF_ERROR(
      api_.Check(api_.StreamBeginCapture(stream_, hipStreamCaptureModeGlobal), "begin a graph"));
  Status queued;
  for (int i = 0; i < launches && queued.ok(); ++i) queued = launch();
  hipGraph_t graph = nullptr;
  queued.Update(api_.Check(api_.StreamEndCapture(stream_, &graph), "end a graph"));
  RETURN_IF_ERROR(queued);
  hipGraphExec_t executable = nullptr;
  RETURN_IF_ERROR(api_.Check(api_.GraphInstantiate(&executable, graph, 0), "instantiate a graph"));
  batch.launches = launches;
  batch.graph = {executable, [&api = api_, graph](hipGraphExec_t done) {
                   std::ignore = api.GraphExecDestroy(done);
                   std::ignore = api.GraphDestroy(graph);
                 }};
  // A graph's first launch also uploads it.
  return api_.Check(api_.GraphLaunch(executable, stream_), "launch a graph");
}

StatusOr<double> GpuTimer::Span(const Enqueue& launch, int launches, Batch& batch) {
  if (launches > 1 && launches != batch.launches) RETURN_IF_ERROR(Capture(launch, launches, batch));
  const Enqueue replay = [&] {
    return api_.Check(api_.GraphLaunch(batch.graph.get(), stream_), "launch a graph");
  };
  for (int tries = 1;; ++tries) {
    ASSIGN_OR_RETURN(const double span_ns, GatedSpan(launches == 1 ? launch : replay));
    if (gate_->gave_way != ticket_ || tries == kTries || span_ns > kTooLongToRepeatNs) {
      return span_ns;
    }
  }
}

StatusOr<double> GpuTimer::GatedSpan(const Enqueue& work) {
  ++ticket_;
  Status queued = Instruct(InstrumentTask::kHoldGate);
  if (queued.ok()) queued = api_.Check(api_.EventRecord(start_, stream_), "record an event");
  if (queued.ok()) queued = work();
  if (queued.ok()) queued = api_.Check(api_.EventRecord(end_, stream_), "record an event");
  gate_->opened = ticket_;
  RETURN_IF_ERROR(api_.Check(api_.StreamSynchronize(stream_), "finish the kernel"));
  RETURN_IF_ERROR(queued);
  float milliseconds = 0;
  RETURN_IF_ERROR(api_.Check(api_.EventElapsedTime(&milliseconds, start_, end_), "read an event"));
  return milliseconds * 1e6;
}

// The median, for so many launches of a kernel that does nothing.
StatusOr<double> GpuTimer::IdleSpan(int launches) {
  Batch batch;
  std::array<double, 31> spans_ns{};
  for (double& span_ns : spans_ns) {
    ASSIGN_OR_RETURN(span_ns,
                     Span([this] { return Instruct(InstrumentTask::kNothing); }, launches, batch));
  }
  return Median(spans_ns);
}

}  // namespace winnow
