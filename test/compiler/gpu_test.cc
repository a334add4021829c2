// The real GPU compilers. None of this needs a GPU.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "test/compiler/fixture.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class GpuCompiler : public CompilerFixture, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (runtime_ == Runtime::kCuda && !HasNvrtc()) GTEST_SKIP() << "needs NVRTC";
    if (GetParam().starts_with("gfx942") && !HasHipRtc()) GTEST_SKIP() << "needs ./dev's hipRTC";
  }
  std::unique_ptr<Compiler> Open(Duration timeout = 2min) const {
    return TryOpen(runtime_, GetParam(), timeout).value();
  }

  const Runtime runtime_ = GetParam().starts_with("sm") ? Runtime::kCuda : Runtime::kHip;
};

INSTANTIATE_TEST_SUITE_P(, GpuCompiler,
                         testing::Values("sm_90", "gfx942:sramecc+:xnack-", "gfx950"));

TEST_P(GpuCompiler, NamesPlainMangledAndTemplatedKernels) {
  Write("src/k.cu", R"(#include "../one.h"
    extern "C" __global__ void plain(float* p) { *p = ONE; }
    __global__ void mangled(float* p) { *p = 2; }
    namespace ops { template <class T, int n> __global__ void scale(T* p) { *p *= n; } })");
  Write("one.h", "#define ONE 1\n");
  const auto compiler = Open();
  for (const auto& [name, symbol] : {std::pair("plain", "plain"),
                                     {"mangled", "_Z7mangledPf"},
                                     {"ops::scale<TYPE, N>", "_ZN3ops5scaleIdLi3EEEvPT_"}}) {
    const Built built = Finish(*compiler, ProgramOf("src/k.cu", name, {"TYPE", "N"}),
                               {{"TYPE", "double"}, {"N", 3}});
    ASSERT_TRUE(built.code) << built.step.failure->output();
    EXPECT_EQ(built.code->symbol, symbol);
    EXPECT_THAT(built.code->image,
                testing::AllOf(testing::StartsWith("\177ELF"), HasSubstr(symbol)));
  }
  EXPECT_THAT(Finish(*compiler, ProgramOf("src/k.cu", "absent")).step.failure.value().message(),
              HasSubstr("absent"));
}

TEST_P(GpuCompiler, FindsTheHeaderBesideTheSourceFirst) {
  Write("my src/k.cu", "#include \"near.h\"\n__global__ void k() {}");
  Write("my src/near.h", "");
  Write("near.h", "#error the wrong one\n");
  pb::Kernel::Program program = ProgramOf("my src/k.cu", "k");
  program.add_include_directories(".");
  const Built built = Finish(*Open(), program);
  EXPECT_TRUE(built.code) << built.step.failure->output();
}

TEST_P(GpuCompiler, ASourceMayIncludeHipsHeader) {
  Write("k.cu",
        "#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\n"
        "__global__ void k(float4* p) { atomicAdd(&p->x, expf(logf(sqrtf(p->y))) + gridDim.x * "
        "warpSize); }");
  const Built built = Finish(*Open(), ProgramOf("k.cu", "k"));
  EXPECT_TRUE(built.code) << built.step.failure->output();
}

TEST_P(GpuCompiler, CodeDoesNotDependOnWhatCameBefore) {
  Write("k.cu", "static __device__ int t[N];\n__global__ void k(int* p) { p[0] = t[p[1]]++; }");
  const pb::Kernel::Program program = ProgramOf("k.cu", "k", {"N"});
  const std::string first = Finish(*Open(), program, {{"N", 8}}).code->digest;
  remove_all(workspace_.cache);
  const auto compiler = Open();
  EXPECT_NE(Finish(*compiler, program, {{"N", 4}}).code->digest, first);
  EXPECT_EQ(Finish(*compiler, program, {{"N", 8}}).code->digest, first);
}

TEST_P(GpuCompiler, FollowsKernelTunersRuleForUnrollFactors) {
  Write("k.cu",
        "__global__ void k(float* p, int n) {\r\n  #pragma unroll loop_unroll_factor_i\r\n"
        "  for (int i = 0; i < n; ++i) p[i] *= p[i + 7];\r\n}");
  const auto compiler = Open();
  std::set<std::string> digests;
  for (const int factor : {0, 3, 5}) {
    const Built built = Finish(*compiler, ProgramOf("k.cu", "k", {"loop_unroll_factor_i"}),
                               {{"loop_unroll_factor_i", factor}});
    ASSERT_TRUE(built.code) << built.step.failure->output();
    digests.insert(built.code->digest);
  }
  EXPECT_EQ(digests.size(), 3);
}

TEST_P(GpuCompiler, AnErrorHasItsLine) {
  Write("k.cu", "__global__ void k() {}\nstatic_assert(N < 4, \"too wide\");\n");
  const pb::Failure failure =
      Finish(*Open(), ProgramOf("k.cu", "k", {"N"}), {{"N", 4}}).step.failure.value();
  EXPECT_EQ(failure.outcome(), pb::COMPILE_ERROR);
  EXPECT_THAT(failure.message(), testing::ContainsRegex("^k.cu[(:]2.*too wide"));
}

TEST_P(GpuCompiler, AHangIsATimeout) {
  // 2^40 tokens, none of which is kept.
  std::string source = "#define M0\n";
  for (int i = 1; i <= 40; ++i) source += fmt::format("#define M{} M{} M{}\n", i, i - 1, i - 1);
  Write("hang.cu", source + "M40\n__global__ void k() {}");
  const auto compiler = Open(400ms);
  EXPECT_EQ(Finish(*compiler, ProgramOf("hang.cu", "k")).step.failure.value().outcome(),
            pb::TIMEOUT);
}

using Rtc = CompilerFixture;

TEST_F(Rtc, ACrashCostsOnlyItsConfig) {
  if (!HasHipRtc()) GTEST_SKIP() << "needs ./dev's hipRTC";
  Write("k.cu", "#if CRASH\n#pragma clang __debug crash\n#endif\n__global__ void k() {}");
  const auto compiler = TryOpen(Runtime::kHip, "gfx942").value();
  const pb::Kernel::Program program = ProgramOf("k.cu", "k", {"CRASH"});
  const pb::Failure failure = Finish(*compiler, program, {{"CRASH", 1}}).step.failure.value();
  EXPECT_EQ(failure.outcome(), pb::COMPILE_ERROR);
  EXPECT_NE(failure.signal(), 0);
  EXPECT_TRUE(failure.crashed());
  EXPECT_TRUE(Finish(*compiler, program, {{"CRASH", 0}}).code);
}

// This process's descendants that have loaded hipRTC.
std::vector<pid_t> Helpers() {
  const auto read = [](const std::string& pid, const char* name) {
    return ReadFile(Path("/proc") / pid / name, 1 << 20).value_or("");
  };
  const auto parent = [&](const std::string& pid) {
    const std::string status = read(pid, "status");
    const size_t at = status.find("PPid:");
    return at == std::string::npos ? "0" : std::to_string(std::stoi(status.substr(at + 5)));
  };
  std::vector<pid_t> helpers;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string pid = entry.path().filename();
    std::string ancestor = parent(pid);
    while (ancestor != "0" && ancestor != std::to_string(getpid())) ancestor = parent(ancestor);
    if (ancestor == "0" || read(pid, "maps").find("libhiprtc") == std::string::npos) continue;
    helpers.push_back(std::stoi(pid));
  }
  return helpers;
}

TEST_F(Rtc, ANicedHelperIsKeptAndItsLossBlamesNoConfig) {
  if (!HasHipRtc()) GTEST_SKIP() << "needs ./dev's hipRTC";
  Write("k.cu", "__global__ void k(int* p) { *p = N; }");
  const auto compiler = TryOpen(Runtime::kHip, "gfx942").value();
  const pb::Kernel::Program program = ProgramOf("k.cu", "k", {"N"});
  const std::vector<pid_t> helpers = Helpers();
  ASSERT_EQ(helpers.size(), 1);
  EXPECT_EQ(getpriority(PRIO_PROCESS, helpers[0]), std::min(getpriority(PRIO_PROCESS, 0) + 10, 19));
  EXPECT_TRUE(Finish(*compiler, program, {{"N", 1}}).code);
  ASSERT_EQ(Helpers(), helpers);

  kill(helpers[0], SIGKILL);
  EXPECT_TRUE(Finish(*compiler, program, {{"N", 2}}).code);
}

TEST_F(Rtc, CudaSourcesMayUseTexturesAndTheToolkitsHeaders) {
  if (!HasNvrtc()) GTEST_SKIP() << "needs NVRTC";
  Write("k.cu",
        "#include <cuda_fp16.h>\n"
        "__global__ void k(__half* p, cudaTextureObject_t t) { *p = tex1Dfetch<float>(t, 0); }");
  const Built built = Finish(*TryOpen(Runtime::kCuda, "sm_90").value(), ProgramOf("k.cu", "k"));
  EXPECT_TRUE(built.code) << built.step.failure->output();
}

TEST_F(Rtc, AnUnknownTargetIsTheMachinesFault) {
  const Status status = TryOpen(Runtime::kHip, "gfx9999").status();
  EXPECT_FALSE(IsBadInput(status));
  EXPECT_THAT(Message(status), HasSubstr("nothing here compiles for gfx9999"));
}

}  // namespace
}  // namespace winnow
