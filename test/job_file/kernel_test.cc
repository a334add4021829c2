#include <absl/strings/str_replace.h>

#include <string>
#include <utility>

#include "backends/kernel/element_type.h"
#include "backends/kernel/read.h"
#include "core/expression.h"
#include "proto/convert.h"
#include "test/job_file/fixture.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Buffer = pb::Kernel::Buffer;
using Texts = std::vector<std::pair<std::string, std::string>>;

int64_t Evaluate(const std::string& text, const Bindings& bindings) {
  return Expression::Parse(text).value().EvaluateInteger(bindings).value();
}

std::vector<std::string> Defines(const pb::Kernel::Program& program) {
  std::vector<std::string> defines;
  for (const auto& define : program.defines()) defines.push_back(define.name());
  return defines;
}

class KernelTable : public ReaderTest {
 protected:
  // `more` begins on line 8.
  std::string ReadWith(const std::string& more) {
    Write("src/k.cu", source_);
    return Read(
        "parameters = { B = [32, 64], U = [1, 2] }\n"
        "problems = [{ N = 4, T = 'half' }, { N = 8, T = 'int8' }]\n"
        "[kernel]\nsource = 'src/k.cu'\nname = 'k'\ngrid = 'ceil(N / B)'\nblock = ['B', 2]\n" +
        more);
  }

  std::string source_;
};

TEST_F(KernelTable, FillsInEveryDefault) {
  ASSERT_EQ(
      ReadWith("arguments = [{type='T', size='N'}, {type='T', size='N'},"
               "{type='float', size=1, access='In-Out', fill=0}, {type='int', value='N * B'}]"),
      "ok");
  const pb::Kernel kernel = Kernel();
  EXPECT_EQ(draft_.job.backend(), "kernel");
  EXPECT_THAT(Defines(kernel.program()), ElementsAre("B", "U"));
  EXPECT_THAT(kernel.launch().block(), ElementsAre("B", "2", "1"));
  EXPECT_EQ(kernel.launch().shared_bytes(), "0");
  EXPECT_GT(kernel.deadlines().run_ns(), 0);
  EXPECT_EQ(kernel.tolerances(pb::Kernel::INT32).relative(), 0);
  EXPECT_FALSE(kernel.has_reference());

  const auto& random = kernel.arguments(0).buffer().fill().random();
  const Bindings second = FromProto(draft_.job.problems(1).variables());
  EXPECT_NE(random.seed(), kernel.arguments(1).buffer().fill().random().seed());
  EXPECT_EQ(Evaluate(random.high(), FromProto(draft_.job.problems(0).variables())), 1);
  EXPECT_EQ(Evaluate(random.high(), second), 100);
  EXPECT_EQ(*TypeOf(kernel.arguments(0), second), pb::Kernel::INT8);
  EXPECT_EQ(kernel.arguments(2).buffer().access(), Buffer::IN_OUT);
  EXPECT_EQ(kernel.arguments(2).buffer().fill().constant(), "0");
  EXPECT_EQ(kernel.arguments(3).scalar(), "N * B");
}

TEST_F(KernelTable, ReadsItsSettings) {
  ASSERT_EQ(ReadWith("defines = { N = 'N', W = 'B * U' }\ntimeout = { run = '2s' }\n"
                     "tolerance.half = { absolute = 0.5 }\nflush_data_cache = true\n"
                     "rotating_buffers = 3\nshared_bytes = 'B * 4'"),
            "ok");
  const pb::Kernel kernel = Kernel();
  EXPECT_THAT(Defines(kernel.program()), ElementsAre("B", "U", "N", "W"));
  EXPECT_EQ(kernel.deadlines().run_ns(), 2e9);
  EXPECT_EQ(kernel.deadlines().compile_ns(), 120e9);
  EXPECT_EQ(kernel.tolerances(pb::Kernel::FLOAT16).absolute(), 0.5);
  EXPECT_EQ(kernel.tolerances(pb::Kernel::FLOAT16).relative(), 2e-3);
  EXPECT_TRUE(kernel.flush_data_cache());
  EXPECT_FALSE(kernel.flush_instruction_cache());
  EXPECT_EQ(kernel.rotating_buffers(), 3);
  EXPECT_EQ(kernel.launch().shared_bytes(), "B * 4");
}

TEST_F(KernelTable, LocalHeadersTravel) {
  source_ =
      "\xef\xbb\xbf#include \"a.h\"\r\n#include <cstdio>\r\n#if U\r\n # include <lib/c.h>\r\n";
  Write("src/a.h", "#include \"../common/b.h\"\n// caf\xe9\n#include \"a.h\"\n");
  Write("common/b.h", "#include \"../src/a.h\"");
  Write("third/lib/c.h", "#include \"d.h\"");
  Write("third/lib/d.h", "");
  Write("third/lib/unused.h", "");
  ASSERT_EQ(ReadWith("options = ['-O3', '-I', 'third/', '-Iabsent']"), "ok");
  EXPECT_THAT(FileNames(),
              ElementsAre("common/b.h", "src/a.h", "src/k.cu", "third/lib/c.h", "third/lib/d.h"));
  const pb::Kernel::Program program = Kernel().program();
  EXPECT_EQ(program.source(), "src/k.cu");
  EXPECT_EQ(program.headers_size(), 4);
  EXPECT_THAT(program.include_directories(), ElementsAre("third"));
  EXPECT_THAT(program.options(), ElementsAre("-O3"));

  source_ = fmt::format("\n#include \"{}/src/a.h\"", directory_.string());
  EXPECT_THAT(ReadWith(""), HasSubstr("src/k.cu:2: src/a.h is included by its absolute path"));
}

TEST_F(KernelTable, AReferenceInheritsWhatItDoesNotSet) {
  const std::string output = "arguments = [{type='float', size='N', access='output'}]\n";
  ASSERT_EQ(ReadWith(output + "reference.config = { U = 1, B = 1 }"), "ok");
  EXPECT_EQ(ToString(FromProto(Kernel().reference().config())), "B=1 U=1");
  EXPECT_EQ(Kernel().reference().program().DebugString(), Kernel().program().DebugString());

  Write("naive/k.cu", "");
  ASSERT_EQ(ReadWith(output + "reference = { source = 'naive/k.cu', block = 256 }"), "ok");
  const pb::Kernel::Reference reference = Kernel().reference();
  EXPECT_EQ(std::get<Path>(draft_.files.at(reference.program().source())),
            directory_ / "naive/k.cu");
  EXPECT_EQ(std::get<Path>(draft_.files.at(Kernel().program().source())), directory_ / "src/k.cu");
  EXPECT_THAT(reference.launch().block(), ElementsAre("256", "1", "1"));
  EXPECT_EQ(reference.launch().grid(0), "ceil(N / B)");

  EXPECT_THAT(ReadWith(output + "reference.config = { B = 1 }"), HasSubstr("'U' is missing"));
}

TEST_F(KernelTable, EachProblemHasItsOwnDataFile) {
  const std::string more =
      "arguments = [{type='uint8', size='N', access='output', expected_file='out{N}.bin'}]";
  Write("out4.bin", "1234");
  Write("out8.bin", "12345678");
  ASSERT_EQ(ReadWith(more), "ok");
  const std::string name = Kernel().arguments(0).buffer().expected().files().names(1);
  EXPECT_EQ(std::get<Path>(draft_.files.at(name)), directory_ / "out8.bin");
  Write("out8.bin", "123");
  EXPECT_THAT(ReadWith(more), HasSubstr("out8.bin has 3 bytes, but the buffer has 8"));
}

TEST_F(KernelTable, MistakesNameTheirLineAndRemedy) {
  for (const auto& [text, error] :
       Texts{{"shared_byte = 1", "job.toml:8: kernel.shared_byte: unknown key; did you mean"},
             {"shared_bytes = 'BB'", "job.toml:8: kernel.shared_bytes: in \"BB\": unknown name"},
             {"shared_bytes = 'N / B'", "the float 0.125, not an integer"},
             {"language = 'host'", "job.toml:6: kernel.grid: only a GPU kernel has this"},
             {"defines = ['M']", "'M' is not a variable"},
             {"timeout = 30", "expected a duration with its unit"},
             {"options = ['-include', 'x.h']", "would not travel"},
             {"reference.name = 'r'", "there is nothing to compare"},
             {"arguments = [{type='flaot', size=1}]", "did you mean 'float'?"},
             {"arguments = [{type='float'}]", "either 'value', for a scalar, or 'size'"},
             {"arguments = [{type='float', size='N * B'}]", "a size cannot use a parameter"},
             {"arguments = [{type='float', size='8 - N'}]", "0 elements"},
             {"arguments = [{type='int', value=0.5}]", "not an integer"},
             {"arguments = [{type='float', size=1, low=5}]", "must be above low"},
             {"arguments = [{type='float', size=1, expected=1}]", "only outputs are compared"},
             {"arguments = [{type='float', size=1, access='output', fill=0}]", "use \"inout\""}}) {
    EXPECT_THAT(ReadWith(text), HasSubstr(error));
  }
}

constexpr std::string_view kT1 = R"json({"ConfigurationSpace": {
  "TuningParameters": [
    {"Name": "block_size_x", "Type": "int", "Values": "[16*i for i in range(1, 4)]"},
    {"Name": "tile", "Type": "int", "Values": "[1, 3]"},
    {"Name": "loop_unroll_factor_k", "Type": "int", "Values": "[0]"}],
  "Conditions": [{"Expression": "tile == 1 or block_size_x > 16", "Parameters": []}]},
 "Budget": [{"Type": "ConfigurationCount", "BudgetValue": 4}],
 "KernelSpecification": {
  "Language": "HIP", "KernelName": "k", "KernelFile": "k.hip", "CompilerOptions": ["-O3", "-DX"],
  "LocalSize": {"X": "block_size_x"}, "GlobalSize": {"X": "100"},
  "ProblemSize": [4096, 5], "GridDivX": ["block_size_x", "tile"], "Stream": null,
  "Arguments": [
    {"Name": "out", "Type": "float4", "MemoryType": "Vector", "AccessType": "WriteOnly",
     "Size": "ProblemSize[0] + max(tile)", "FillType": "Constant", "FillValue": 0.0},
    {"Name": "taps", "Type": "float", "MemoryType": "Vector", "MemType": "Constant", "Size": 9,
     "FillType": "Random"},
    {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": 7}],
  "ReferenceArguments": [{"Name": "r", "TargetName": "out", "FillType": "Constant", "FillValue": 2,
     "ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.01}]}})json";

class T1 : public ReaderTest {
 protected:
  T1() { Write("k.hip", "int blocks = grid_size_x;"); }
  std::string ReadChanged(const Texts& changes) {
    return ReadT1(absl::StrReplaceAll(std::string(kT1), changes));
  }
};

TEST_F(T1, IsLoweredAsKernelTunerRunsIt) {
  ASSERT_EQ(ReadT1(kT1), "ok");
  ASSERT_EQ(Describe(draft_.unrunnable), "ok");
  EXPECT_EQ(Configs().size(), 5);
  EXPECT_EQ(draft_.job.options().budget_configs(), 4);
  const pb::Kernel kernel = Kernel();
  const Bindings config = SpaceOf(draft_.job, 0)->ConfigAt(5);
  EXPECT_EQ(Evaluate(kernel.launch().grid(0), config), 29);
  EXPECT_EQ(Evaluate(kernel.launch().grid(1), config), 5);
  EXPECT_EQ(Evaluate(kernel.launch().block(0), config), 48);
  EXPECT_THAT(Defines(kernel.program()),
              ElementsAre("grid_size_x", "block_size_y", "block_size_z", "block_size_x", "tile",
                          "loop_unroll_factor_k", "kernel_tuner"));
  EXPECT_TRUE(kernel.program().defines(5).unroll_factor());
  EXPECT_THAT(kernel.program().options(), ElementsAre("-DX"));
  EXPECT_THAT(kernel.program().hip_options(), ElementsAre("-O3"));

  const Buffer& out = kernel.arguments(0).buffer();
  EXPECT_EQ(out.size(), std::to_string(4099 * 4));
  EXPECT_EQ(out.access(), Buffer::OUTPUT);
  EXPECT_EQ(out.expected().constant(), "2");
  EXPECT_EQ(out.tolerance().absolute(), 0.01);
  EXPECT_EQ(kernel.arguments(1).buffer().symbol(), "taps");
  EXPECT_EQ(kernel.arguments(2).scalar(), "7");
}

TEST_F(T1, GlobalSizeServesWithoutAProblemSize) {
  for (const auto& [type, blocks] : {std::pair{"CUDA", 100}, {"OpenCL", 7}}) {
    ASSERT_EQ(ReadChanged(
                  {{"\"ProblemSize\": [4096, 5]", fmt::format("\"GlobalSizeType\": \"{}\"", type)},
                   {"ProblemSize[0]", "1"}}),
              "ok");
    EXPECT_EQ(Evaluate(Kernel().launch().grid(0), SpaceOf(draft_.job, 0)->ConfigAt(0)), blocks);
  }
}

TEST_F(T1, AnUnusableKernelLeavesTheSpace) {
  for (const auto& [change, error] : std::vector<std::pair<Texts::value_type, std::string>>{
           {{"k.hip", "gone.hip"}, "job.json:9: KernelSpecification.KernelFile: cannot find"},
           {{"HIP", "Vulkan"}, "only CUDA and HIP"},
           {{"max(tile)", "max(tiles)"}, "job.json:14: KernelSpecification.Arguments[0].Size: in"},
           {{"Random", "Script"}, "use Constant, Random or BinaryRaw"}}) {
    ASSERT_EQ(ReadChanged({change}), "ok");
    EXPECT_THAT(Describe(draft_.unrunnable), HasSubstr(error));
    EXPECT_EQ(Configs().size(), 5);
  }
}

TEST_F(T1, ABadSpaceIsAnError) {
  EXPECT_THAT(ReadChanged({{"tile == 1", "tlie == 1"}}),
              HasSubstr("job.json:6: ConfigurationSpace.Conditions[0].Expression: in"));
  EXPECT_THAT(ReadChanged({{"[1, 3]", "open('x')"}}), HasSubstr("job.json:4: "));
  EXPECT_THAT(ReadChanged({{"\"[0]\"}", "\"[0]\"},"}}), HasSubstr("job.json:5: this is not valid"));
  EXPECT_THAT(ReadT1("[]"), HasSubstr("TuningParameters: it is missing"));
}

TEST_F(T1, PublishedFilesGiveTheirRecordedSpaces) {
  for (const auto& [name, count] : {std::pair{"convolution", 4362}, {"dedispersion", 11130}}) {
    const Path path = fmt::format("../shared/data/recorded-spaces/{}_T1.json", name);
    if (!exists(path)) GTEST_SKIP() << path << " is absent";
    ASSERT_EQ(ReadT1(ReadFile(path, 1 << 20).value()), "ok");
    EXPECT_EQ(*SpaceOf(draft_.job, 0)->Count(), count);
    EXPECT_THAT(Describe(draft_.unrunnable), HasSubstr("cannot find the kernel"));
  }
}

}  // namespace
}  // namespace winnow
