#include "device/gpu_api.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>
#include <vector>

#include "device/visibility.h"

#define WINNOW_QUOTE_(name) #name
#define WINNOW_SYMBOL(name) WINNOW_QUOTE_(name)

namespace winnow {
namespace {

// The newest first: a distribution's old HIP often lies beside the ROCm that knows the GPU.
std::vector<std::string> LibraryNames(Runtime runtime) {
  if (runtime == Runtime::kCuda) return {"libcuda.so.1"};
  std::vector<std::string> names;
  const char* rocm = std::getenv("ROCM_PATH");
  for (const char* version : {".7", ".6", ".5", ""}) {
    names.push_back(fmt::format("libamdhip64.so{}", version));
    names.push_back(fmt::format("{}/lib/libamdhip64.so{}", rocm ? rocm : "/opt/rocm", version));
  }
  return names;
}

// `passed_over` gets the reason for each library that is there but does not load.
StatusOr<void*> OpenLibrary(Runtime runtime, std::string& passed_over) {
  for (const std::string& name : LibraryNames(runtime)) {
    if (void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
    const std::string error = dlerror();
    if (!error.starts_with(name + ": cannot open")) passed_over += fmt::format(" [{}]", error);
  }
  return absl::NotFoundError(
      (runtime == Runtime::kCuda
           ? "libcuda.so.1 cannot be loaded; for an NVIDIA GPU, install its driver, and start a "
             "container with --gpus all"
           : "libamdhip64.so cannot be loaded; for an AMD GPU, install ROCm, and set ROCM_PATH if "
             "it is not in /opt/rocm") +
      passed_over);
}

std::string FileName(void* library) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  std::error_code ignored;
  return std::filesystem::canonical(map->l_name, ignored).filename();
}

// Returns the name of a function that the library lacks, or nothing.
std::string_view Bind(void* library, GpuApi& api) {
  std::string_view missing;
  const auto bind = [&]<typename Function>(Function& member, const char* name) {
    member = reinterpret_cast<Function>(dlsym(library, name));
    if (member == nullptr) missing = name;
  };
  const bool is_hip = api.runtime == Runtime::kHip;
#define WINNOW_BIND(member, hip, cuda) bind(api.member, is_hip ? WINNOW_SYMBOL(hip) : #cuda);
  WINNOW_GPU_FUNCTIONS(WINNOW_BIND)
#undef WINNOW_BIND
  if (is_hip) {
    bind(api.hip.GetErrorName, "hipGetErrorName");
    bind(api.hip.GetProperties, WINNOW_SYMBOL(hipGetDeviceProperties));
    return missing;
  }
  bind(api.cuda.GetErrorName, "cuGetErrorName");
  bind(api.cuda.DeviceGetAttribute, "cuDeviceGetAttribute");
  bind(api.cuda.PartitionGetUuid, "cuDeviceGetUuid_v2");
  bind(api.cuda.PrimaryContextRetain, "cuDevicePrimaryCtxRetain");
  bind(api.cuda.ContextSetCurrent, "cuCtxSetCurrent");
  bind(api.cuda.FunctionSetAttribute, "cuFuncSetAttribute");
  const std::string_view required = missing;
  bind(api.cuda.FunctionGetParameter, "cuFuncGetParamInfo");
  return required;
}

std::string RemedyForNoGpu(Runtime runtime) {
  std::string remedy =
      runtime == Runtime::kCuda
          ? "check that nvidia-smi shows one, and start a container with --gpus all"
          : "check that the amdgpu driver is loaded and that you may open /dev/kfd and "
            "/dev/dri/renderD* (join the group 'render'; give a container both with --device)";
  const std::string limits = DescribeVisibility(runtime, OwnEnvironment());
  return limits.empty() ? remedy : fmt::format("correct or unset {}, or {}", limits, remedy);
}

}  // namespace

StatusOr<GpuApi> GpuApi::Load(Runtime runtime) {
  std::string passed_over;
  ASSIGN_OR_RETURN(void* library, OpenLibrary(runtime, passed_over));
  GpuApi api;
  api.runtime = runtime;
  api.library = FileName(library);
  if (const std::string_view missing = Bind(library, api); !missing.empty()) {
    return absl::NotFoundError(
        fmt::format("{} has no {}; upgrade to {} or later", api.library, missing,
                    runtime == Runtime::kCuda ? "a driver for CUDA 11.4" : "ROCm 5.2"));
  }
  int count = 0;
  Status status = api.Check(api.Init(0), "start");
  if (status.ok()) status = api.Check(api.GetDeviceCount(&count), "count them");
  if (count > 0) return api;
  return absl::NotFoundError(fmt::format("{} finds no {} GPU{}; {}{}", api.library,
                                         runtime == Runtime::kCuda ? "NVIDIA" : "AMD",
                                         status.ok() ? "" : fmt::format(" ({})", Message(status)),
                                         RemedyForNoGpu(runtime), passed_over));
}

Status GpuApi::Check(hipError_t result, std::string_view action) const {
  if (result == hipSuccess) return OkStatus();
  const char* name = nullptr;
  if (runtime == Runtime::kHip) {
    name = hip.GetErrorName(result);
  } else {
    std::ignore = cuda.GetErrorName(result, &name);
  }
  return {result == hipErrorOutOfMemory ? absl::StatusCode::kResourceExhausted
                                        : absl::StatusCode::kUnavailable,
          fmt::format("cannot {}: {}", action,
                      name != nullptr ? name : fmt::format("error {}", static_cast<int>(result)))};
}

}  // namespace winnow
