// A HIP runtime with no GPU behind it, defined against the real headers.
//
//   STAND_IN_HIP_GPUS  The arch of each GPU, with commas between; "=" is one more partition of the
//                      GPU before it. One gfx942 if unset. The visibility variables apply.
//   STAND_IN_HIP_HOST  A number of up to nine digits that goes into the UUIDs. Tests that differ in
//                      it do not wait for each other's cards.
//   STAND_IN_HIP_LOG   A file that gets a line for each load, unload, fill and kernel.
//   STAND_IN_HIP_WARD  A directory that says which GPUs are sick; see ailment.h.
//   STAND_IN_HIP_SPOIL "THREADS:N". An unknown kernel with so many threads in a block is the
//                      fastest of all, and writes nonsense to the start of its argument N.
//                      "THREADS:N:BYTE" says which byte it writes there.
//
// It loads real code objects but cannot run them. It computes `salted` (see salted.cu), whose ticks
// are nanoseconds here. Any other kernel writes nothing, and takes 2 to 20 us by its code. Time is
// made up, and includes the costs of events, of launches and of a stream that waits for its host.
#include <elf.h>
#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "test/hip_stand_in/ailment.h"
#include "test/hip_stand_in/salted.cu"

using Work = std::vector<std::function<void()>>;

struct ihipStream_t {};
struct ihipEvent_t {
  double ns = -1;
};
struct ihipModuleSymbol_t {
  std::string name;
  ihipModule_t* module;
};
struct ihipModule_t {
  std::string image;
  ihipModuleSymbol_t function;
  float factor = 2;
};
struct ihipGraph {
  Work work;
};
struct hipGraphExec {
  Work work;
};

namespace {

constexpr double kEventNs = 1200;
constexpr double kLaunchNs = 1000;  // Of a kernel or of a graph.
constexpr double kHostLagNs = 5000;
constexpr double kIdleKernelNs = 900;
constexpr size_t kMemoryBytes = size_t{1} << 30;

struct Gpu {
  std::string arch;
  std::string uuid;
  int bus = 0;
  int partition = 0;
};

std::vector<Gpu> gpus;
std::map<const char*, size_t> allocations;
Work queue;
ihipGraph* capture = nullptr;
double clock_ns = 0;
std::function<bool()> gate_is_shut = [] { return false; };

std::vector<std::string> Split(const char* text) {
  std::vector<std::string> entries;
  std::istringstream stream(text);
  for (std::string entry; std::getline(stream, entry, ',');) entries.push_back(entry);
  return entries;
}

void KeepListed(const char* list) {
  std::vector<Gpu> kept;
  for (const std::string& entry : Split(list)) {
    size_t i = 0;
    while (i < gpus.size() && entry != std::to_string(i) && entry != "GPU-" + gpus[i].uuid) ++i;
    if (i == gpus.size()) break;
    kept.push_back(gpus[i]);
  }
  gpus = kept;
}

void Log(const std::string& line) {
  if (const char* path = std::getenv("STAND_IN_HIP_LOG")) {
    std::ofstream(path, std::ios::app) << gpus.at(0).bus << ' ' << line << '\n';
  }
}

Ailment OwnAilment() { return Ailment(gpus.at(0).bus - 1); }

bool IsOnDevice(const void* pointer, size_t bytes) {
  const char* start = static_cast<const char*>(pointer);
  const auto next = allocations.upper_bound(start);
  if (next == allocations.begin()) return false;
  const auto& [base, size] = *std::prev(next);
  return start + bytes <= base + size;
}

hipError_t Enqueue(double cost_ns, const std::function<void()>& work) {
  if (capture != nullptr) {
    capture->work.push_back(work);
    return hipSuccess;
  }
  if (!gate_is_shut()) cost_ns += kHostLagNs;
  queue.emplace_back([=] {
    clock_ns += cost_ns;
    work();
  });
  return hipSuccess;
}

hipError_t Copy(void* to, const void* from, size_t bytes, bool to_device, bool from_device) {
  if (IsOnDevice(to, bytes) != to_device || IsOnDevice(from, bytes) != from_device) {
    return hipErrorInvalidValue;
  }
  return Enqueue(0, [=] {
    std::memcpy(to, from, bytes);
    if (!to_device && OwnAilment().Is("corrupts")) static_cast<char*>(to)[bytes / 2] ^= 0x40;
  });
}

template <typename T>
T Argument(void** arguments, int i) {
  return *static_cast<T*>(arguments[i]);
}

hipError_t LaunchInstrument(void** arguments) {
  const int task = Argument<int>(arguments, 0);
  auto* const gate = Argument<volatile unsigned*>(arguments, 1);
  const auto ticket = Argument<unsigned>(arguments, 2);
  if (task == 1) gate_is_shut = [=] { return gate[0] != ticket; };
  return Enqueue(kLaunchNs, [=] {
    clock_ns += kIdleKernelNs;
    if (task == 1 && gate[0] != ticket) gate[1] = ticket;
    if (task == 2) Log("flush instructions");
  });
}

hipError_t LaunchSalted(const ihipModule_t& module, int threads, void** arguments) {
  auto* const out = Argument<float*>(arguments, 0);
  auto* const in = Argument<float*>(arguments, 1);
  const int n = Argument<int>(arguments, 2);
  const int ticks = Argument<int>(arguments, 3);
  const int misdeed = Argument<int>(arguments, 4);
  return Enqueue(kLaunchNs, [=, &module] {
    if (misdeed == kFaults || !IsOnDevice(out, n * sizeof *out) ||
        !IsOnDevice(in, n * sizeof *in)) {
      std::fputs("Memory access fault by GPU node-1\n", stderr);
      std::abort();
    }
    Log("salted " + std::to_string(reinterpret_cast<uintptr_t>(in)));
    for (int i = 0; i < std::min(n, threads); ++i) {
      SaltedElement(out, in, n, misdeed, module.factor, i);
    }
    if (misdeed == kBreaksCard) OwnAilment().Become("faults");
    if (OwnAilment().Is("miscalculates")) out[3] += 1;
    OwnAilment().CountKernel();
    clock_ns += std::max<double>(ticks, kIdleKernelNs);
  });
}

hipError_t LaunchUnknown(const ihipModuleSymbol_t& function, unsigned grid_x, unsigned grid_y,
                         unsigned threads, void** arguments) {
  double ns = 2000 + std::hash<std::string>()(function.module->image) % 18000;
  char* spoiled = nullptr;
  int nonsense = 0x55;
  if (const char* spoil = std::getenv("STAND_IN_HIP_SPOIL")) {
    char* rest = nullptr;
    if (std::strtoul(spoil, &rest, 10) == threads) {
      spoiled = Argument<char*>(arguments, std::strtol(rest + 1, &rest, 10));
      if (*rest == ':') nonsense = std::stoi(rest + 1);
      ns = 1000;
    }
  }
  std::ostringstream line;
  line << "launch " << function.name << ' ' << grid_x << 'x' << grid_y << ' ' << threads;
  return Enqueue(kLaunchNs, [=, line = line.str()] {
    Log(line);
    if (spoiled != nullptr) std::memset(spoiled, nonsense, 4);
    clock_ns += ns;
  });
}

hipError_t WithGpu(int device, const std::function<void(const Gpu&)>& read) {
  if (static_cast<size_t>(device) >= gpus.size()) return hipErrorInvalidDevice;
  read(gpus[device]);
  return hipSuccess;
}

template <typename T>
hipError_t Give(T* result, T value) {
  *result = value;
  return hipSuccess;
}

template <typename T>
hipError_t Delete(T* object) {
  delete object;
  return hipSuccess;
}

}  // namespace

hipError_t hipInit(unsigned) {
  const char* archs = std::getenv("STAND_IN_HIP_GPUS");
  const char* host = std::getenv("STAND_IN_HIP_HOST");
  const int64_t first_uuid = 1000000000000000 + 1000 * std::strtoll(host ? host : "0", nullptr, 10);
  for (const std::string& arch : Split(archs ? archs : "gfx942:sramecc+:xnack-")) {
    const int number = gpus.size();
    gpus.push_back(arch == "=" ? gpus.back()
                               : Gpu{arch, std::to_string(first_uuid + number), number + 1});
    if (arch == "=") ++gpus.back().partition;
  }
  if (const char* list = std::getenv("ROCR_VISIBLE_DEVICES")) KeepListed(list);
  for (const char* name : {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"}) {
    const char* list = std::getenv(name);
    if (list == nullptr || *list == 0) continue;
    KeepListed(list);
    break;
  }
  return gpus.empty() ? hipErrorNoDevice : hipSuccess;
}

const char* hipGetErrorName(hipError_t error) {
  switch (error) {
    case hipErrorNoDevice:
      return "hipErrorNoDevice";
    case hipErrorOutOfMemory:
      return "hipErrorOutOfMemory";
    case hipErrorInvalidValue:
      return "hipErrorInvalidValue";
    default:
      return "hipErrorUnknown";
  }
}

hipError_t hipDriverGetVersion(int* version) { return Give(version, 70000000); }
hipError_t hipGetDeviceCount(int* count) { return Give<int>(count, gpus.size()); }
hipError_t hipDeviceGet(hipDevice_t* device, int ordinal) {
  return WithGpu(ordinal, [=](const Gpu&) { *device = ordinal; });
}
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t device) {
  return WithGpu(device, [=](const Gpu&) { std::snprintf(name, size, "Stand-in GPU"); });
}
hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return WithGpu(device, [=](const Gpu& gpu) { gpu.uuid.copy(uuid->bytes, sizeof uuid->bytes); });
}
hipError_t hipDeviceGetPCIBusId(char* address, int size, int device) {
  return WithGpu(device, [=](const Gpu& gpu) {
    std::snprintf(address, size, "ffff:%02x:00.%x", gpu.bus, gpu.partition);
  });
}
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return WithGpu(device, [=](const Gpu& gpu) {
    *properties = {};
    gpu.arch.copy(properties->gcnArchName, sizeof properties->gcnArchName - 1);
    properties->multiProcessorCount = 304;
    properties->totalGlobalMem = kMemoryBytes;
  });
}

hipError_t hipMalloc(void** memory, size_t bytes) {
  size_t used = 0;
  for (const auto& [start, size] : allocations) used += size;
  if (used + bytes > kMemoryBytes) return hipErrorOutOfMemory;
  *memory = std::malloc(bytes);
  allocations[static_cast<char*>(*memory)] = bytes;
  return hipSuccess;
}
hipError_t hipFree(void* memory) {
  std::ignore = hipStreamSynchronize(nullptr);
  if (allocations.erase(static_cast<char*>(memory)) == 0) return hipErrorInvalidValue;
  std::free(memory);
  return hipSuccess;
}
// A kernel sees the host's writes to no other kind while it runs.
static void* coherent = nullptr;
hipError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
  const hipError_t result = Give(memory, std::malloc(bytes));
  if (flags == (hipHostMallocMapped | hipHostMallocCoherent)) coherent = *memory;
  return result;
}
hipError_t hipHostGetDevicePointer(void** device, void* host, unsigned) {
  if (host != coherent) return hipErrorInvalidValue;
  return Give(device, host);
}
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t bytes, hipStream_t) {
  return Copy(to, from, bytes, true, false);
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t bytes, hipStream_t) {
  return Copy(to, from, bytes, false, true);
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t) {
  return Copy(to, from, bytes, true, true);
}
hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char byte, size_t bytes, hipStream_t) {
  if (!IsOnDevice(to, bytes)) return hipErrorInvalidValue;
  return Enqueue(0, [=] {
    Log("fill " + std::to_string(bytes));
    // Nothing reads a buffer that is there to flush the caches.
    if (bytes < kMemoryBytes / 2) std::memset(to, byte, bytes);
    clock_ns += bytes / 1000.0;
  });
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  const auto& header = *static_cast<const Elf64_Ehdr*>(image);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_machine != EM_AMDGPU ||
      OwnAilment().Is("rejects")) {
    return hipErrorInvalidImage;
  }
  *module = new ihipModule_t{.image = {static_cast<const char*>(image), header.e_shoff}};
  allocations[reinterpret_cast<char*>(&(*module)->factor)] = sizeof(float);
  Log("load");
  return hipSuccess;
}
hipError_t hipModuleUnload(hipModule_t module) {
  Log("unload");
  allocations.erase(reinterpret_cast<char*>(&module->factor));
  return Delete(module);
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  if (module->image.find(std::string(name) + ".kd") == std::string::npos) return hipErrorNotFound;
  module->function = {name, module};
  return Give(function, &module->function);
}
hipError_t hipModuleGetGlobal(hipDeviceptr_t* address, size_t* bytes, hipModule_t module,
                              const char* name) {
  if (std::strcmp(name, "factor") != 0) return hipErrorNotFound;
  *bytes = sizeof module->factor;
  return Give<void*>(address, &module->factor);
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned,
                                 unsigned block_x, unsigned block_y, unsigned block_z,
                                 unsigned shared_bytes, hipStream_t, void** arguments, void**) {
  if (block_x * block_y * block_z > 1024 || shared_bytes > 65536) return hipErrorInvalidValue;
  if (function->name == "winnow_instrument") return LaunchInstrument(arguments);
  if (function->name == "salted")
    return LaunchSalted(*function->module, grid_x * block_x, arguments);
  return LaunchUnknown(*function, grid_x, grid_y, block_x, arguments);
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned) {
  if (OwnAilment().Is("dead")) return hipErrorUnknown;
  return Give(stream, new ihipStream_t);
}
hipError_t hipStreamSynchronize(hipStream_t) {
  if (capture != nullptr) return hipErrorStreamCaptureUnsupported;
  for (const auto& work : std::exchange(queue, {})) work();
  OwnAilment().FaultOrHang();
  return hipSuccess;
}
hipError_t hipStreamBeginCapture(hipStream_t, hipStreamCaptureMode) {
  return Give(&capture, new ihipGraph);
}
hipError_t hipStreamEndCapture(hipStream_t, hipGraph_t* graph) {
  return Give(graph, std::exchange(capture, nullptr));
}
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long) {
  return Give(executable, new hipGraphExec{graph->work});
}
hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t) {
  return Enqueue(2 * kLaunchNs, [executable] {
    for (const auto& work : executable->work) work();
  });
}
hipError_t hipGraphDestroy(hipGraph_t graph) { return Delete(graph); }
hipError_t hipGraphExecDestroy(hipGraphExec_t executable) { return Delete(executable); }

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
  return Give(event, new ihipEvent_t);
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  event->ns = -1;
  return Enqueue(kEventNs, [event] { event->ns = clock_ns; });
}
hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  if (start->ns < 0 || end->ns < 0) return hipErrorNotReady;
  return Give<float>(milliseconds, (end->ns - start->ns) / 1e6);
}
