// The one table of GPU functions. It has HIP's types, and is filled from HIP or from CUDA's driver
// API, whose functions take the same arguments. Only for child processes.
//
// The runtime may be newer than the headers. So nothing here uses HIP's attribute enums, and its
// one struct is safe because HIP gives each layout its own symbol, which the header's name for the
// function expands to.
#pragma once

#include <hip/hip_runtime_api.h>

#include <string>
#include <string_view>

#include "core/status.h"
#include "device/discovery.h"

// The member, then its function in HIP and in CUDA.
#define WINNOW_GPU_FUNCTIONS(X)                                                  \
  X(Init, hipInit, cuInit)                                                       \
  X(DriverGetVersion, hipDriverGetVersion, cuDriverGetVersion)                   \
  X(GetDeviceCount, hipGetDeviceCount, cuDeviceGetCount)                         \
  X(DeviceGet, hipDeviceGet, cuDeviceGet)                                        \
  X(DeviceGetName, hipDeviceGetName, cuDeviceGetName)                            \
  X(DeviceGetUuid, hipDeviceGetUuid, cuDeviceGetUuid)                            \
  X(DeviceGetPCIBusId, hipDeviceGetPCIBusId, cuDeviceGetPCIBusId)                \
  X(MemAlloc, hipMalloc, cuMemAlloc_v2)                                          \
  X(MemFree, hipFree, cuMemFree_v2)                                              \
  X(HostAlloc, hipHostMalloc, cuMemHostAlloc)                                    \
  X(HostGetDevicePointer, hipHostGetDevicePointer, cuMemHostGetDevicePointer_v2) \
  X(MemcpyHtoDAsync, hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2)                   \
  X(MemcpyDtoHAsync, hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2)                   \
  X(MemcpyDtoDAsync, hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2)                   \
  X(MemsetD8Async, hipMemsetD8Async, cuMemsetD8Async)                            \
  X(ModuleLoadData, hipModuleLoadData, cuModuleLoadData)                         \
  X(ModuleUnload, hipModuleUnload, cuModuleUnload)                               \
  X(ModuleGetFunction, hipModuleGetFunction, cuModuleGetFunction)                \
  X(ModuleGetGlobal, hipModuleGetGlobal, cuModuleGetGlobal_v2)                   \
  X(LaunchKernel, hipModuleLaunchKernel, cuLaunchKernel)                         \
  X(StreamCreate, hipStreamCreateWithFlags, cuStreamCreate)                      \
  X(StreamSynchronize, hipStreamSynchronize, cuStreamSynchronize)                \
  X(StreamBeginCapture, hipStreamBeginCapture, cuStreamBeginCapture_v2)          \
  X(StreamEndCapture, hipStreamEndCapture, cuStreamEndCapture)                   \
  X(GraphInstantiate, hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags) \
  X(GraphLaunch, hipGraphLaunch, cuGraphLaunch)                                  \
  X(GraphDestroy, hipGraphDestroy, cuGraphDestroy)                               \
  X(GraphExecDestroy, hipGraphExecDestroy, cuGraphExecDestroy)                   \
  X(EventCreate, hipEventCreateWithFlags, cuEventCreate)                         \
  X(EventRecord, hipEventRecord, cuEventRecord)                                  \
  X(EventElapsedTime, hipEventElapsedTime, cuEventElapsedTime)

namespace winnow {

// Picks a function's C declaration from among the templates that overload it.
template <typename... Arguments>
auto PlainFunction(hipError_t (*function)(Arguments...)) -> decltype(function);
auto PlainFunction(hipError_t (*function)(void**, size_t)) -> decltype(function);
auto PlainFunction(hipError_t (*function)(void**, size_t, unsigned)) -> decltype(function);

struct GpuApi {
  // Finds the library, which then stays loaded, and initialises it. If there is no library or no
  // GPU, the error is kNotFound and gives the remedy.
  static StatusOr<GpuApi> Load(Runtime runtime);

  // An error says "cannot `action`: " and the runtime's name for the result.
  Status Check(hipError_t result, std::string_view action) const;

  Runtime runtime = Runtime::kHip;
  std::string library;  // The file's own name, which holds its version.

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define WINNOW_DECLARE(member, hip, cuda) decltype(PlainFunction(&hip)) member = nullptr;
  WINNOW_GPU_FUNCTIONS(WINNOW_DECLARE)
#undef WINNOW_DECLARE

  // What has no counterpart. The other runtime's are null.
  struct {
    decltype(&hipGetErrorName) GetErrorName = nullptr;
    decltype(&hipGetDeviceProperties) GetProperties = nullptr;
  } hip;
  struct {
    hipError_t (*GetErrorName)(hipError_t, const char**) = nullptr;
    hipError_t (*DeviceGetAttribute)(int*, int attribute, hipDevice_t) = nullptr;
    hipError_t (*PartitionGetUuid)(hipUUID*, hipDevice_t) = nullptr;
    hipError_t (*PrimaryContextRetain)(hipCtx_t*, hipDevice_t) = nullptr;
    hipError_t (*ContextSetCurrent)(hipCtx_t) = nullptr;
    hipError_t (*FunctionSetAttribute)(hipFunction_t, int attribute, int value) = nullptr;
    // Null before CUDA 12.4.
    hipError_t (*FunctionGetParameter)(hipFunction_t, size_t index, size_t* offset,
                                       size_t* size) = nullptr;
  } cuda;
};

// Values from CUdevice_attribute and CUfunction_attribute.
namespace cuda {
inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kL2CacheSize = 38;
inline constexpr int kCapabilityMajor = 75;
inline constexpr int kCapabilityMinor = 76;
inline constexpr int kMaxDynamicSharedBytes = 8;
}  // namespace cuda

}  // namespace winnow
