// A GPU, through HIP or CUDA.
#include <algorithm>
#include <climits>

#include "device/device.h"
#include "device/gpu_api.h"
#include "device/gpu_list.h"
#include "device/gpu_timer.h"

namespace winnow {
namespace {

// HIP reports one chiplet's L2, and nothing of the Infinity Cache behind it, of up to 256 MiB.
constexpr size_t kAmdLastLevelCacheBytes = size_t{256} << 20;
constexpr size_t kWindowBytes = 16 << 20;

class Gpu final : public Device {
 public:
  Gpu(GpuApi api, hipDevice_t device, hipStream_t stream)
      : api_(std::move(api)), device_(device), stream_(stream), timer_(api_, stream) {}

  Status Prepare(const Preparation& preparation) override;
  Status LaunchNothing() override { return timer_.Instruct(InstrumentTask::kNothing); }

  StatusOr<DeviceMemory> Allocate(size_t bytes) override {
    void* memory = nullptr;
    RETURN_IF_ERROR(api_.Check(api_.MemAlloc(&memory, bytes),
                               fmt::format("allocate {} bytes on the GPU", bytes)));
    return DeviceMemory(static_cast<char*>(memory),
                        [this](char* done) { std::ignore = api_.MemFree(done); });
  }
  Status Upload(char* to, std::string_view from) override {
    return Finish(api_.MemcpyHtoDAsync(to, const_cast<char*>(from.data()), from.size(), stream_),
                  "copy to the GPU");
  }
  StatusOr<std::string_view> Fetch(const char* from, size_t bytes) override {
    if (window_ == nullptr) {
      RETURN_IF_ERROR(api_.Check(api_.HostAlloc(&window_, kWindowBytes, hipHostMallocDefault),
                                 "pin host memory"));
    }
    bytes = std::min(bytes, kWindowBytes);
    RETURN_IF_ERROR(Finish(api_.MemcpyDtoHAsync(window_, const_cast<char*>(from), bytes, stream_),
                           "copy from the GPU"));
    return std::string_view(static_cast<const char*>(window_), bytes);
  }
  Status Copy(char* to, const char* from, size_t bytes) override {
    return api_.Check(api_.MemcpyDtoDAsync(to, const_cast<char*>(from), bytes, stream_),
                      "copy on the GPU");
  }
  Status Fill(char* to, uint8_t byte, size_t bytes) override {
    return api_.Check(api_.MemsetD8Async(to, byte, bytes, stream_), "fill memory on the GPU");
  }

  StatusOr<std::unique_ptr<Module>> Load(const Code& code, const Geometry& geometry) override;

 private:
  class Kernel;

  Status Finish(hipError_t queued, std::string_view action) {
    RETURN_IF_ERROR(api_.Check(queued, action));
    return api_.Check(api_.StreamSynchronize(stream_), action);
  }

  // For a call that only checks its arguments, and starts nothing if they are wrong.
  Status Accepts(hipError_t result, std::string_view action) const {
    return result == hipSuccess ? OkStatus() : Refused(Message(api_.Check(result, action)));
  }

  Status AllocateFlushBuffer();
  Status Flush();

  GpuApi api_;
  hipDevice_t device_;
  hipStream_t stream_;
  GpuTimer timer_;
  std::unique_ptr<Module> instrument_;
  void* window_ = nullptr;  // Pinned, so that the GPU writes it directly. Never freed.
  DeviceMemory flush_buffer_;
  size_t flush_bytes_ = 0;
  unsigned flush_blocks_ = 0;  // Of the kernel that flushes the instruction caches.
};

class Gpu::Kernel final : public Module {
 public:
  Kernel(Gpu& gpu, const Code& code, const Geometry& geometry)
      : gpu_(gpu), api_(gpu.api_), image_(code.image), geometry_(geometry) {}
  ~Kernel() override {
    batch_ = {};
    if (module_ != nullptr) std::ignore = api_.ModuleUnload(module_);
  }

  Status Load(const std::string& symbol) {
    RETURN_IF_ERROR(gpu_.Accepts(api_.ModuleLoadData(&module_, image_.c_str()), "load the code"));
    RETURN_IF_ERROR(gpu_.Accepts(api_.ModuleGetFunction(&function_, module_, symbol.c_str()),
                                 fmt::format("load the kernel {}", symbol)));
    // Under CUDA a kernel must ask for more than 48 KiB, static shared memory included.
    if (api_.runtime != Runtime::kCuda || geometry_.shared_bytes == 0) return OkStatus();
    return gpu_.Accepts(
        api_.cuda.FunctionSetAttribute(function_, cuda::kMaxDynamicSharedBytes,
                                       std::min<uint32_t>(geometry_.shared_bytes, INT_MAX)),
        fmt::format("have {} bytes of dynamic shared memory", geometry_.shared_bytes));
  }

  hipFunction_t function() const { return function_; }

  std::optional<std::vector<size_t>> ParameterSizes() const override {
    if (api_.cuda.FunctionGetParameter == nullptr) return std::nullopt;
    std::vector<size_t> sizes;
    for (size_t offset = 0, size = 0;; sizes.push_back(size)) {
      const hipError_t result =
          api_.cuda.FunctionGetParameter(function_, sizes.size(), &offset, &size);
      if (result == hipErrorInvalidValue) return sizes;
      if (result != hipSuccess) return std::nullopt;
    }
  }

  Status SetVariable(const std::string& name, std::string_view bytes) override {
    hipDeviceptr_t address = nullptr;
    size_t size = 0;
    if (api_.ModuleGetGlobal(&address, &size, module_, name.c_str()) != hipSuccess) {
      return absl::NotFoundError(
          fmt::format("the code has no __constant__ or __device__ variable {}", name));
    }
    if (bytes.size() > size) {
      return Refused(fmt::format("{} holds {} bytes, too few for {}", name, size, bytes.size()));
    }
    return gpu_.Upload(static_cast<char*>(address), bytes);
  }

  Status Run(void** arguments) override {
    Status queued = Enqueue(arguments);
    RETURN_IF_ERROR(gpu_.Finish(hipSuccess, "finish the kernel"));
    return queued;
  }

  StatusOr<double> Time(void** arguments, int launches) override {
    RETURN_IF_ERROR(gpu_.Flush());
    return gpu_.timer_.Time([&] { return Enqueue(arguments); }, launches, batch_);
  }

 private:
  Status Enqueue(void** arguments) {
    const auto& [grid, block, shared_bytes] = geometry_;
    const hipError_t result =
        api_.LaunchKernel(function_, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                          shared_bytes, gpu_.stream_, arguments, nullptr);
    if (result == hipSuccess) return OkStatus();
    return gpu_.Accepts(
        result,
        fmt::format("launch {}x{}x{} blocks of {}x{}x{} threads with {} bytes of dynamic shared "
                    "memory",
                    grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes));
  }

  Gpu& gpu_;
  const GpuApi& api_;
  std::string image_;  // A runtime may read it as long as the module is loaded.
  Geometry geometry_;
  hipModule_t module_ = nullptr;
  hipFunction_t function_ = nullptr;
  GpuTimer::Batch batch_;
};

Status Gpu::Prepare(const Preparation& preparation) {
  ASSIGN_OR_RETURN(const pb::GpuList list, ListGpus(api_));
  const pb::GpuList::Gpu& gpu = list.gpus(0);
  if (list.gpus_size() != 1 || gpu.pci_address() != preparation.pci_address) {
    return Broken(
        "a runner meant for the GPU at {} sees {}, the first at {}; name GPUs by UUID in the "
        "visibility variables",
        preparation.pci_address, list.gpus_size(), gpu.pci_address());
  }
  auto instrument = std::make_unique<Kernel>(*this, preparation.instrument, Geometry{});
  RETURN_IF_ERROR(instrument->Load(preparation.instrument.symbol));
  RETURN_IF_ERROR(timer_.Calibrate(instrument->function()));
  instrument_ = std::move(instrument);
  // Enough blocks that every compute unit gets one.
  if (preparation.flush_instruction_cache) flush_blocks_ = 8 * gpu.device_class().compute_units();
  return preparation.flush_data_cache ? AllocateFlushBuffer() : OkStatus();
}

Status Gpu::AllocateFlushBuffer() {
  size_t cache_bytes = kAmdLastLevelCacheBytes;
  if (api_.runtime == Runtime::kCuda) {
    int l2_bytes = 0;
    RETURN_IF_ERROR(api_.Check(api_.cuda.DeviceGetAttribute(&l2_bytes, cuda::kL2CacheSize, device_),
                               "describe the GPU"));
    cache_bytes = l2_bytes;
  }
  flush_bytes_ = 2 * cache_bytes;
  ASSIGN_OR_RETURN(flush_buffer_, Allocate(flush_bytes_));
  return OkStatus();
}

Status Gpu::Flush() {
  if (flush_blocks_ > 0) {
    RETURN_IF_ERROR(timer_.Instruct(InstrumentTask::kFlushInstructions, flush_blocks_, 64));
  }
  return flush_buffer_ ? Fill(flush_buffer_.get(), 0, flush_bytes_) : OkStatus();
}

StatusOr<std::unique_ptr<Module>> Gpu::Load(const Code& code, const Geometry& geometry) {
  auto kernel = std::make_unique<Kernel>(*this, code, geometry);
  const Status loaded = kernel->Load(code.symbol);
  // A GPU that has stopped working refuses everything, through no fault of this kernel.
  if (!loaded.ok()) RETURN_IF_ERROR(Finish(hipSuccess, "use the GPU"));
  RETURN_IF_ERROR(loaded);
  return kernel;
}

}  // namespace

StatusOr<std::unique_ptr<Device>> OpenGpu(Runtime runtime) {
  ASSIGN_OR_RETURN(GpuApi api, GpuApi::Load(runtime));
  hipDevice_t device = 0;
  RETURN_IF_ERROR(api.Check(api.DeviceGet(&device, 0), "find the GPU"));
  if (runtime == Runtime::kCuda) {
    hipCtx_t context = nullptr;
    RETURN_IF_ERROR(api.Check(api.cuda.PrimaryContextRetain(&context, device), "create a context"));
    RETURN_IF_ERROR(api.Check(api.cuda.ContextSetCurrent(context), "enter the context"));
  }
  hipStream_t stream = nullptr;
  RETURN_IF_ERROR(api.Check(api.StreamCreate(&stream, hipStreamNonBlocking), "create a stream"));
  return std::make_unique<Gpu>(std::move(api), device, stream);
}

}  // namespace winnow
