// Plain clang, for AMD targets that the hipRTC at hand does not know. It needs no part of ROCm.
#include <re2/re2.h>

#include "backends/kernel/command_toolchain.h"

namespace winnow {
namespace {

// The part of HIP's language that needs no device library. docs/compiling.md lists it.
constexpr std::string_view kPrelude = R"(#line 1 "<HIP for clang>"
#define HIP_INCLUDE_HIP_HIP_RUNTIME_H
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(n, ...) __attribute__((amdgpu_flat_work_group_size(1, n) __VA_OPT__(, amdgpu_waves_per_eu(__VA_ARGS__))))
#define WINNOW_INLINE __device__ __forceinline__
typedef __SIZE_TYPE__ size_t;
struct dim3 { unsigned x, y, z; };
#define WINNOW_XYZ(f) dim3{__builtin_amdgcn_##f##_x(), __builtin_amdgcn_##f##_y(), __builtin_amdgcn_##f##_z()}
#define threadIdx (WINNOW_XYZ(workitem_id))
#define blockIdx (WINNOW_XYZ(workgroup_id))
#define blockDim (WINNOW_XYZ(workgroup_size))
WINNOW_INLINE dim3 winnow_grid() { dim3 g = WINNOW_XYZ(grid_size), b = blockDim; return {g.x / b.x, g.y / b.y, g.z / b.z}; }
#define gridDim (winnow_grid())
#define warpSize (int(__builtin_amdgcn_wavefrontsize()))
WINNOW_INLINE void __threadfence() { __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent"); }
WINNOW_INLINE void __syncthreads() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#define WINNOW_VECTORS(T) \
  struct alignas(2 * sizeof(T)) T##2 { T x, y; }; struct alignas(16) T##4 { T x, y, z, w; }; \
  WINNOW_INLINE T##2 make_##T##2(T x, T y) { return {x, y}; } \
  WINNOW_INLINE T##4 make_##T##4(T x, T y, T z, T w) { return {x, y, z, w}; }
WINNOW_VECTORS(int) WINNOW_VECTORS(float) WINNOW_VECTORS(double)
template <class A, class B> WINNOW_INLINE auto min(A a, B b) -> decltype(a + b) { return b < a || a != a ? b : a; }
template <class A, class B> WINNOW_INLINE auto max(A a, B b) -> decltype(a + b) { return a < b || a != a ? b : a; }
WINNOW_INLINE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
WINNOW_INLINE float fminf(float a, float b) { return __builtin_fminf(a, b); }
WINNOW_INLINE float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
WINNOW_INLINE float fabsf(float a) { return __builtin_fabsf(a); }
WINNOW_INLINE float sqrtf(float a) { return __builtin_sqrtf(a); }
WINNOW_INLINE float expf(float a) { return __builtin_expf(a); }
WINNOW_INLINE float logf(float a) { return __builtin_logf(a); }
template <class T> WINNOW_INLINE T __ldg(const T* p) { return *p; }
template <class T, class V> WINNOW_INLINE T atomicAdd(T* p, V v) {
  return __hip_atomic_fetch_add(p, T(v), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}
WINNOW_INLINE int __lane_id() { return __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)); }
template <class T> WINNOW_INLINE T __shfl(T v, int lane, int width = warpSize) {
  const int from = (__lane_id() & -width) + (lane & (width - 1));
  return __builtin_bit_cast(T, __builtin_amdgcn_ds_bpermute(from * 4, __builtin_bit_cast(int, v)));
}
template <class T> WINNOW_INLINE T __shfl_down(T v, int step, int width = warpSize) {
  const int own = __lane_id() & (width - 1);
  return __shfl(v, own + step < width ? own + step : own, width);
}
template <class T> WINNOW_INLINE T __shfl_xor(T v, int mask, int width = warpSize) {
  return __shfl(v, __lane_id() ^ mask, width);
}
)";

// Instantiates the kernel, and has the assembler spell its symbol in a section that is not loaded.
constexpr std::string_view kNaming = R"(
#line 1 "<name of the kernel>"
__device__ __attribute__((used)) void winnow_name() {{
  asm volatile(".pushsection .winnow\n.asciz \"winnow kernel %c0\"\n.popsection" : : "i"(&{}));
}}
)";

class AmdClang final : public CommandToolchain {
 public:
  AmdClang(Path clang, ToolchainOptions options)
      : CommandToolchain(std::move(options)), clang_(std::move(clang)) {}

  Invocation Invoke(const Unit& unit, const Path& input, const Path& output) const override {
    std::vector<std::string> command = {clang_,
                                        "-x",
                                        "hip",
                                        "--offload-arch=" + options_.arch,
                                        "--offload-device-only",
                                        "--no-gpu-bundle-output",
                                        "-nogpulib",
                                        "-nogpuinc",
                                        "-fuse-cuid=none",
                                        "-std=c++17",
                                        "-O3",
                                        input,
                                        "-o",
                                        output};
    command.insert(command.end(), unit.options.begin(), unit.options.end());
    return {.before = std::string(kPrelude) + unit.defines,
            .after = fmt::format(kNaming, unit.kernel),
            .command = std::move(command)};
  }

 private:
  std::string SymbolIn(std::string_view image) const override {
    static const RE2 name(R"(winnow kernel ([\w$.]+))", RE2::Latin1);
    std::string symbol;
    RE2::PartialMatch(image, name, &symbol);
    return symbol;
  }

  const Path clang_;
};

StatusOr<Path> FindNewestClang(const Tools& tools) {
  constexpr int kNewest = 30;
  constexpr int kOldest = 17;
  if (const auto named = tools.variables.find("HIP_CLANG_PATH"); named != tools.variables.end()) {
    return Path(named->second) / "clang++";
  }
  std::vector<std::string> names;
  for (int version = kNewest; version >= kOldest; --version) {
    names.push_back(fmt::format("clang++-{}", version));
  }
  names.emplace_back("clang++");
  if (!tools.root.empty()) {
    return FindInToolDirectory(tools, {"bin", "llvm/bin", "lib/llvm/bin"}, names, "HIP_CLANG_PATH");
  }
  if (!tools.wrapper.empty()) return Path("clang++");
  const std::string search_path = tools.Over(OwnEnvironment())["PATH"];
  for (const std::string& name : names) {
    if (auto found = FindProgram(name, search_path)) return *found;
  }
  return Broken("there is no clang++ on PATH");
}

}  // namespace

StatusOr<std::unique_ptr<Toolchain>> OpenAmdClang(const ToolchainOptions& options) {
  ASSIGN_OR_RETURN(const Path clang, FindNewestClang(options.workspace.tools));
  auto toolchain = std::make_unique<AmdClang>(clang, options);
  RETURN_IF_ERROR(
      toolchain->Probe({.source = "__global__ void probe() {}", .kernel = "probe"}, ""));
  return toolchain;
}

}  // namespace winnow
