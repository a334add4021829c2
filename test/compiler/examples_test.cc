#include <elf.h>

#include <cstring>

#include "backends/job_file.h"
#include "backends/kernel/read.h"
#include "proto/convert.h"
#include "test/compiler/fixture.h"

namespace winnow {
namespace {

struct Target {
  std::string arch;
  int machine;
  uint32_t chip;  // In an AMD code object's flags.
};

void PrintTo(const Target& target, std::ostream* out) { *out << target.arch; }

Draft ReadJob(const Path& directory) {
  const JobFormat formats[] = {{"kernel", ReadKernelTable}};
  Draft draft;
  EXPECT_EQ(ReadJobFile(directory / "job.toml", formats, draft), OkStatus());
  return draft;
}

const Path kGpuExamples[] = {"examples/gemm", "examples/convolution", "examples/reduction"};

TEST(GpuExamples, HaveFrom500To1000Configs) {
  for (const Path& example : kGpuExamples) {
    EXPECT_THAT(SpaceOf(ReadJob(example).job, 0).value().Count().value(),
                testing::AllOf(testing::Ge(500), testing::Le(1000)))
        << example;
  }
}

class Examples : public CompilerFixture, public testing::WithParamInterface<Target> {
 protected:
  // Compiles the job's reference and a sample of its configs.
  void Check(const Path& directory, int configs) {
    const Target& target = GetParam();
    const Draft draft = ReadJob(directory);
    for (const auto& [name, file] : draft.files)
      Write(name, ReadFile(std::get<Path>(file), 1 << 20).value());
    if (!compiler_) {
      compiler_ =
          TryOpen(target.machine == EM_CUDA ? Runtime::kCuda : Runtime::kHip, target.arch).value();
    }
    pb::Kernel kernel;
    ASSERT_TRUE(kernel.ParseFromString(draft.job.work()));
    const auto check = [&](const pb::Kernel::Program& program, Bindings scope) {
      for (Binding& variable : FromProto(draft.job.problems(0).variables()))
        scope.push_back(variable);
      SCOPED_TRACE(program.name() + " " + ToString(scope));
      const Built built = Finish(*compiler_, program, scope);
      ASSERT_TRUE(built.code) << built.step.failure->output();
      Elf64_Ehdr header;
      ASSERT_GT(built.code->image.size(), sizeof header);
      std::memcpy(&header, built.code->image.data(), sizeof header);
      EXPECT_EQ(header.e_machine, target.machine);
      EXPECT_EQ(built.code->symbol, program.name());
      if (target.machine != EM_AMDGPU) return;
      EXPECT_EQ(header.e_type, ET_DYN);
      EXPECT_EQ(header.e_flags & 0xff, target.chip);
      EXPECT_THAT(built.code->image, testing::HasSubstr(program.name() + ".kd"));
    };
    check(kernel.reference().program(), FromProto(kernel.reference().config()));
    const Space space = SpaceOf(draft.job, 0).value();
    const std::vector<Index> sample = space.Sample(configs, /*seed=*/1).value();
    for (const Index index : sample) check(kernel.program(), space.ConfigAt(index));
  }

  std::unique_ptr<Compiler> compiler_;
};

INSTANTIATE_TEST_SUITE_P(, Examples,
                         testing::Values(Target{"gfx942", EM_AMDGPU, 0x4c},
                                         Target{"gfx950", EM_AMDGPU, 0x4f},
                                         Target{"gfx1201", EM_AMDGPU, 0x4e},
                                         Target{"sm_90", EM_CUDA}));

TEST_P(Examples, CompileToCodeObjects) {
  if (GetParam().machine == EM_CUDA && !HasNvrtc()) GTEST_SKIP() << "needs NVRTC";
  for (const Path& example : kGpuExamples) Check(example, 3);
  Check("bench/kernels/salted", 7);
  Check("bench/kernels/stencil", 1);
}

}  // namespace
}  // namespace winnow
