#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>
#include "backends/rocmlir/debug_file.h"
#include "backends/rocmlir/job.h"

namespace winnow::rocmlir {
namespace {

using enum Operation;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

const Target kMi300x{"gfx942:sramecc+:xnack-", 304, 8};
const Target kMi350{"gfx950", 256, 8};
const Target kNavi{"gfx1201", 32, 1};
const Dialect kR;
const Dialect kT = *ParseDialect("triton");
const Dialect kNewestT = *ParseDialect("triton,supportsSplitK");
const std::string kMachine = "--arch gfx942:sramecc+:xnack- --num_cu 304 --num_chiplets 8";
const std::string kConvSizes =
    " -n 1 -c 128 -H 80 -W 80 -k 128 -y 3 -x 3 -p 1 -q 1 -u 2 -v 2 -l 1 -j 1";
const std::string kAttentionSizes =
    "-g 12 -seq_len_q 384 -seq_len_k 384 -head_dim_qk 64 -head_dim_v 64";

std::vector<ListedProblem> Expand(const std::string& text, Expansion expansion) {
  const auto problems = ExpandConfigs(text, "list", expansion);
  EXPECT_TRUE(problems.ok()) << problems.status();
  return problems.value_or(std::vector<ListedProblem>());
}

std::vector<Problem> Expand(Operation operation, const std::string& text,
                            const Dialect& dialect = kR, const Target& target = kMi300x) {
  std::vector<Problem> problems;
  for (auto& listed : Expand(text, {operation, {}, {}, target, dialect})) {
    problems.push_back(listed.problem);
  }
  return problems;
}

std::vector<std::string> Each(const std::vector<Problem>& problems, std::string_view flag) {
  std::vector<std::string> values;
  for (const Problem& problem : problems) values.emplace_back(problem.Text(flag));
  return values;
}

std::string Argv(const Problem& problem, const Dialect& dialect = kR) {
  return fmt::format("{}", fmt::join(problem.GeneratorArguments(kMi300x, dialect), " "));
}

std::string TFlops(const Problem& problem, double ns) {
  return winnow::ToString(Value(problem.TFlops(ns)));
}

std::string Cells(const Problem& problem, const Dialect& dialect = kR) {
  std::string text;
  for (const Column& column : problem.Columns(kMi300x, dialect)) text += column.value + '\t';
  return text;
}

std::string Complaint(Operation operation, const std::string& text, const Dialect& dialect = kR) {
  return Message(ExpandConfigs(text, "list", {operation, {}, {}, kMi300x, dialect}).status());
}

TEST(WorkedExamples, Gemm) {
  const auto problems = Expand(kGemm, "-transA false -transB false -g 1 -m 384 -k 768 -n 2304");
  const std::string rest = " -transA false -transB false -g 1 -m 384 -n 2304 -k 768";
  ASSERT_EQ(problems.size(), 3);
  EXPECT_EQ(problems[0].Key(kR), "-t f32 -out_datatype f32" + rest);
  EXPECT_EQ(problems[1].Key(kR), "-t f16 -out_datatype f16" + rest);
  EXPECT_EQ(problems[2].Key(kR), "-t i8 -out_datatype i32" + rest);
  const Problem& half = problems[1];
  EXPECT_EQ(Argv(half),
            "-operation gemm -t f16 -out_datatype f16 " + kMachine +
                " -g 1 -m 384 -k 768 -n 2304 -transA=False -transB=False --perf_config=");
  EXPECT_EQ(half.Flops(), 1'358'954'496);
  EXPECT_EQ(TFlops(half, 14320), "94.89905698324021");
  EXPECT_EQ(FormatRow({kMi300x.arch, 304, 8, half.Key(kR), "v4:64,128,4,32,64,16,8,1,1,2,0,0,1,1",
                       half.TFlops(12480), "full", "", "2026-09-01T12:00:00Z", 412.7}),
            "gfx942:sramecc+:xnack-\t304\t8\t-t f16 -out_datatype f16" + rest +
                "\tv4:64,128,4,32,64,16,8,1,1,2,0,0,1,1\t108.89058461538461\tfull\tunknown\t"
                "2026-09-01T12:00:00Z\t412.7\n");
  EXPECT_EQ(DebugHeader(half, kR, {}),
            "DataType\tOutDataType\tChip\tnumCU\tnumChiplets\tTransA\tTransB\tG\tM\tK\tN\t"
            "ScaledGemm\tScaleADtype\tScaleBDtype\tTransScaleA\tTransScaleB\tPerfConfig\t"
            "LDSBankConflict\tTFlops\n");
  EXPECT_EQ(Cells(half),
            "f16\tf16\tgfx942\t304\t8\tFalse\tFalse\t1\t384\t768\t2304\tFalse\t\t\tFalse\tFalse\t");
}

TEST(WorkedExamples, GemmInTriton) {
  const auto problems = Expand(kGemm, "-transA false -transB false -g 1 -m 384 -k 768 -n 2304", kT);
  EXPECT_THAT(Each(problems, "t"), ElementsAre("f32", "f32", "f16", "f16", "i8", "i8"));
  EXPECT_EQ(problems.at(3).Text("transO"), "true");
  const std::string key =
      "-t f16 -out_datatype f16 -transA false -transB false -transO false -g 1 -m 384 -n 2304 -k "
      "768";
  EXPECT_EQ(problems[2].Key(kT), key);
  EXPECT_EQ(problems[2].Key(kNewestT), key + " -supportsSplitK true");
  EXPECT_EQ(Argv(problems[2], kT),
            "-operation gemm -t f16 -out_datatype f16 " + kMachine +
                " -g 1 -m 384 -k 768 -n 2304 -transA=False -transB=False -transO=False "
                "--perf_config=");
  const Problem small = Expand(kGemm, "-g 12 -m 1 -n 1 -k 64").at(0);
  EXPECT_EQ(TFlops(small, 20000), "7.68e-05");
  EXPECT_EQ(TFlops(small, 5120), "0.0003");
}

TEST(WorkedExamples, GroupedConv) {
  const std::string start = "-F 1 -f G0NC1 -I G0NC1 -O NGC01" + kConvSizes;
  const auto problems = Expand(kConv, start + " -g 128");
  EXPECT_THAT(Each(problems, "token"), ElementsAre("conv", "convfp16", "convbfp16", "convint8"));
  EXPECT_THAT(Each(Expand(kConv, start + " -g 128", kT), "token"),
              ElementsAre("conv", "convbfp16", "convfp16", "convint8"));
  const Problem& half = problems.at(1);
  EXPECT_EQ(half.Key(kR), "convfp16 " + start + " -m conv -g 128 -t 1");
  EXPECT_EQ(Argv(half),
            "--operation conv -t f16 " + kMachine +
                " --fil_layout g0kc1 --in_layout g0nc1 --out_layout ngk01 --batchsize 1 "
                "--in_channels 128 --in_h 80 --in_w 80 --out_channels 128 --fil_h 3 --fil_w 3 "
                "--dilation_h 1 --dilation_w 1 --conv_stride_h 2 --conv_stride_w 2 --padding_h 1 "
                "--padding_w 1 --groupsize 128 --perf_config=");
  EXPECT_EQ(half.Flops(), 3'686'400);
  EXPECT_EQ(TFlops(half, 9600), "0.38399999999999995");
  EXPECT_EQ(Cells(half),
            "fwd\tf16\tgfx942\t304\t8\tg0kc1\tg0nc1\tngk01\t1\t128\t80\t80\t128\t3\t3\t1\t1\t2\t2\t"
            "1\t1\t");
}

TEST(WorkedExamples, Attention) {
  const std::string start = "-t f16 -transQ false -transK true -transV false -transO false ";
  for (const Dialect& dialect : {kR, kT}) {
    const auto problems = Expand(kAttention, start + kAttentionSizes, dialect);
    ASSERT_EQ(problems.size(), 1);
    EXPECT_EQ(problems[0].Key(dialect),
              start +
                  "-causal false -return_lse false -split_kv 1 -g 12 -seq_len_q 384 -seq_len_k 384 "
                  "-num_heads_q 1 -num_heads_kv 1 -head_dim_qk 64 -head_dim_v 64 -with-attn-scale "
                  "false -with-attn-bias false -transBias false");
    EXPECT_EQ(Argv(problems[0], dialect),
              "-operation attention -t f16 " + kMachine +
                  " -g 12 -seq_len_q 384 -seq_len_k 384 -num_heads_q 1 -num_heads_kv 1 "
                  "-head_dim_qk 64 -head_dim_v 64 -with-attn-scale=False -with-attn-bias=False "
                  "-transBias=False -transQ=False -transK=True -transV=False -transO=False "
                  "-causal=False -return_lse=False -split_kv=1 --perf_config=");
    EXPECT_EQ(problems[0].Flops(), 452'984'832);
    EXPECT_EQ(TFlops(problems[0], 18760), "24.14631300639659");
    EXPECT_THAT(problems[0].Key(kNewestT), EndsWith("-transBias false -supportsSplitK false"));
    EXPECT_THAT(Argv(problems[0], kNewestT),
                EndsWith("-disable-split-k-for-tuning --perf_config="));
  }
}

TEST(WorkedExamples, GemmGemm) {
  const std::string start = "-t f16 -transA false -transB false -transC false -transO false -g 1 ";
  const auto problems = Expand(kGemmGemm, start + "-m 384 -n 3072 -k 768 -gemmO 768");
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0].Key(kR), start + "-m 384 -k 768 -n 3072 -gemmO 768");
  EXPECT_EQ(problems[0].CompilerKey(kR), start + "-m 384 -n 3072 -k 768 -gemmO 768");
  EXPECT_EQ(Argv(problems[0]), "-operation gemm_gemm -t f16 " + kMachine +
                                   " -g 1 -m 384 -k 768 -n 3072 -gemmO 768 -transA=False "
                                   "-transB=False -transC=False -transO=False --perf_config=");
  EXPECT_EQ(problems[0].Flops(), 3'623'878'656);
  EXPECT_EQ(TFlops(problems[0], 251360), "14.417085677912159");
}

TEST(WorkedExamples, ConvGemm) {
  const auto problems =
      Expand(kConvGemm,
             "-t f16 -f NCHW -n 1 -c 64 -H 14 -W 14 -k 128 -y 3 -x 3 -gemmO 64 -p "
             "1 -q 1 -u 1 -v 1 -l 1 -j 1 -g 1 -transC false -transO false");
  ASSERT_THAT(Each(problems, "I"), ElementsAre("NHWC", "NCHW"));
  EXPECT_EQ(problems[1].Key(kR),
            "-t f16 -f NCHW -I NCHW -transC false -transO false -n 1 -c 64 -H 14 -W 14 -k 128 -y 3 "
            "-x 3 -p 1 -q 1 -u 1 -v 1 -l 1 -j 1 -g 1 -gemmO 64");
  EXPECT_EQ(Argv(problems[1]),
            "-operation conv_gemm -t f16 --arch gfx942:sramecc+:xnack- --num_cu=304 "
            "--num_chiplets=8 --fil_layout=kcyx --in_layout=nchw --transC=False --transO=False "
            "--batchsize=1 --in_channels=64 --in_h=14 --in_w=14 --out_channels=128 --fil_h=3 "
            "--fil_w=3 --dilation_h=1 --dilation_w=1 --conv_stride_h=1 --conv_stride_w=1 "
            "--padding_h=1 --padding_w=1 --groupsize=1 --gemmO=64 --perf_config=");
  EXPECT_EQ(problems[1].Flops(), 32'112'640);
  EXPECT_EQ(TFlops(problems[1], 30800), "1.0426181818181817");
  EXPECT_THAT(Cells(problems[1]), EndsWith("\t3\t3\t1\t1\t1\t1\t1\t1\t64\t"));
}

TEST(Expansion, GivesTheScriptsCounts) {
  EXPECT_EQ(Expand(kGemm, "-g 1 -m 2 -n 3 -k 4").size(), 12);
  EXPECT_EQ(Expand(kGemm, "-g 1 -m 2 -n 3 -k 4", kT).size(), 24);
  EXPECT_EQ(Expand(kConv, kConvSizes + " -g 1").size(), 20);
  EXPECT_EQ(Expand(kConv, kConvSizes + " -g 1", kR, kMi350).size(), 22);
  EXPECT_EQ(Expand(kConv, "convfp16 -g1" + kConvSizes).size(), 6);
  EXPECT_EQ(Expand(kConv, "convint8 -g1" + kConvSizes).size(), 2);
  EXPECT_EQ(Expand(kAttention, kAttentionSizes).size(), 64);
  EXPECT_EQ(Expand(kAttention, kAttentionSizes, kR, kNavi).size(), 48);
  EXPECT_EQ(Expand(kAttention, kAttentionSizes, kT, kNavi).size(), 64);
  EXPECT_EQ(Expand(kAttention, "-t f32 " + kAttentionSizes, kR, kNavi).size(), 0);
  EXPECT_EQ(Expand(kGemmGemm, "-g 1 -m 2 -n 3 -k 4 -gemmO 5").size(), 48);
}

TEST(Expansion, FillsInOnlyWhatSuitsTheLine) {
  const std::string gemm = " -transA 0 -transB 0 -g 1 -m 2 -n 3 -k 4\n";
  EXPECT_THAT(
      Each(Expand(kGemm, "-t f16" + gemm + "-t i8" + gemm + "-t bf16" + gemm), "out_datatype"),
      ElementsAre("f16", "i32", "bf16"));
  const auto narrow = Expand("-t i8" + gemm, {kGemm, {"f32", "i8_i8"}, {}, kMi300x, kR});
  ASSERT_EQ(narrow.size(), 1);
  EXPECT_EQ(narrow[0].problem.Text("out_datatype"), "i8");
  const std::string backward = "-F 2 -f NCHW -I NCHW -O NCHW -g 1" + kConvSizes;
  EXPECT_THAT(Each(Expand(kConv, backward, kR, kMi350), "token"),
              ElementsAre("conv", "convfp16", "convbfp16"));
  EXPECT_EQ(Expand(kConv, "convint8 " + backward).size(), 1);
}

TEST(Expansion, TakesEachChipsTypesFromTheTable) {
  const std::pair<const char*, Needs> chips[] = {
      {"gfx906", kNeedsF32Attention},
      {"gfx908", kNeedsF32Attention},
      {"gfx90a", kNeedsF32Attention},
      {"gfx942", kNeedsF32Attention},
      {"gfx950", kNeedsF32Attention | kNeedsFp8 | kNeedsFp4},
      {"gfx1030", 0},
      {"gfx1100", 0},
      {"gfx1101", 0},
      {"gfx1201", kNeedsFp8},
      {"gfx1250", kNeedsFp8 | kNeedsFp4},
      {"gfx1310", kNeedsFp8}};
  for (const auto& [chip, needs] : chips) EXPECT_EQ(NeedsMetBy({chip, 1, 1}, kR), needs) << chip;
}

TEST(Expansion, NestsTheLinesInsideTheTypesOnlyForGemmAndConv) {
  const std::string gemm = "-transA 0 -transB 0 -n 3 -k 4 -g 1 -m ";
  EXPECT_THAT(Each(Expand(kGemm, gemm + "1\n" + gemm + "2"), "m"),
              ElementsAre("1", "2", "1", "2", "1", "2"));
  const std::string fused = "-transC 0 -transO 0 -gemmO 5 " + gemm;
  EXPECT_THAT(Each(Expand(kGemmGemm, fused + "1\n" + fused + "2"), "m"),
              ElementsAre("1", "1", "1", "2", "2", "2"));
}

TEST(Expansion, TakesTypesInTheirFixedOrderAndScalesLast) {
  const std::string line = "-transA 0 -transB 0 -g 1 -m 2 -n 3 -k 4";
  Expansion expansion{kGemm, {"f4E2M1FN", "fp8", "i8", "i8_i8"}, {}, kMi350, kR};
  const auto problems = Expand(line, expansion);
  ASSERT_EQ(problems.size(), 3);
  EXPECT_THAT(problems[0].name(), StartsWith("-t i8 -out_datatype i8 "));
  EXPECT_THAT(problems[1].name(), StartsWith("-t fp8 -out_datatype f32 "));
  EXPECT_THAT(problems[2].name(), StartsWith("-t f4E2M1FN -out_datatype f4E2M1FN "));
  expansion.target = kMi300x;
  EXPECT_EQ(Expand(line, expansion).size(), 1);
  const auto scaled = Expand(line + " -scaledGemm -transScaleB TRUE", expansion);
  ASSERT_EQ(scaled.size(), 4);
  EXPECT_THAT(
      scaled[1].name(),
      EndsWith("-scaledGemm -scale_a_dtype f32 -scale_b_dtype f8E8M0FNU -transScaleB true"));
  EXPECT_THAT(Argv(scaled[1].problem),
              EndsWith("--perf_config= -scaledGemm -scale_a_dtype f32 -scale_b_dtype f8E8M0FNU "
                       "-transScaleB=True"));
  EXPECT_THAT(scaled[1].problem.CompilerKey(kR),
              EndsWith("-transScaleA false -transScaleB true -g 1 -m 2 -n 3 -k 4"));
}

TEST(Expansion, KeepsOneOfTwoSpellingsWithTheHigherPriority) {
  const auto problems =
      Expand(kGemm,
             "-t f32 -out_datatype f32 -transA false -transB true -g 1 -m 2 -n 3 -k 4\n"
             "\t-k 04 -n 3 -m 9 -m 2 -g 1 --transB 1 -transA False -transO false "
             "-out_datatype F32 -t f32 -perf_priority 7 -perf_config v4:1");
  ASSERT_EQ(problems.size(), 1);
  EXPECT_EQ(problems[0].priority(), 7);
}

TEST(Expansion, NamesTheLineAndTheRemedy) {
  const auto gemm = [](const std::string& flags) {
    return Complaint(kGemm, "# a\n\n-g 1 -m 2 -n 3 " + flags);
  };
  EXPECT_EQ(gemm("-k 4 -transA ture"), "list:3: -transA ture: give true or false");
  EXPECT_EQ(gemm(""), "list:3: this gemm lacks -k");
  EXPECT_EQ(gemm("-k"), "list:3: -k lacks its value");
  EXPECT_THAT(gemm("-k=4"), HasSubstr("write '-k 4'"));
  EXPECT_THAT(gemm("-k 0"), HasSubstr("from 1 to"));
  EXPECT_THAT(gemm("-k 99999999999999999999"), HasSubstr("from 1 to"));
  EXPECT_THAT(gemm("-k 4 -trnsA true"), HasSubstr("did you mean '-transA'"));
  EXPECT_THAT(gemm("-k 4 -t f64"), HasSubstr("choose one of f32"));
  EXPECT_THAT(gemm("-k 4 # bert"), HasSubstr("a line of its own"));
  EXPECT_THAT(gemm("-k 4 -gemmO 4"), HasSubstr("this line is for gemm_gemm"));
  EXPECT_THAT(gemm("-k 4 -transO true"), HasSubstr("these tools (rocmlir) have no such flag"));
  EXPECT_THAT(gemm("-k 4 -supportsSplitK maybe"), HasSubstr("true or false"));
  EXPECT_THAT(Complaint(kConv, kConvSizes + " -g 3"), HasSubstr("multiples of -g 3"));
  EXPECT_THAT(Complaint(kConv, kConvSizes + " -g 1 -y 99"), HasSubstr("larger than"));
  EXPECT_THAT(Complaint(kConv, kConvSizes + " -g 1 -f NCHX"), HasSubstr("a layout has"));
  EXPECT_THAT(Complaint(kConv, kConvSizes + " -g 1 -transA 1"), HasSubstr("no flag '-transA'"));
  EXPECT_THAT(Complaint(kConv, "convbf8_bf8 -g 1" + kConvSizes), HasSubstr("choose one of conv,"));
  EXPECT_THAT(Complaint(kAttention, "-transBias 1 " + kAttentionSizes),
              HasSubstr("-with-attn-bias"));
  EXPECT_THAT(Complaint(kAttention, "-supportsSplitK 1 " + kAttentionSizes),
              HasSubstr("no split-K"));
}

TEST(Job, WantsOnEachMachineWhatTheScriptExpandsThere) {
  const std::pair<Operation, std::string> lines[] = {
      {kGemm, "-g 1 -m 2 -n 3 -k 4"}, {kConv, kConvSizes + " -g 1"}, {kAttention, kAttentionSizes}};
  for (const auto& [operation, line] : lines) {
    const Expansion any{operation, {"f16", "fp8", "f4E2M1FN"}};
    for (const Target& target : {kMi300x, kMi350, kNavi}) {
      for (const Dialect& dialect : {kR, kT}) {
        std::vector<std::string> wanted;
        std::vector<std::string> expanded;
        for (const ListedProblem& listed : Expand(line, any)) {
          const pb::Problem problem = ToJobProblem(listed);
          EXPECT_EQ(TaskOf(problem)->problem, listed.problem);
          EXPECT_FALSE(Wanted(ToJobProblem(listed, {&target, 1}), target, dialect));
          if (Wanted(problem, target, dialect)) wanted.push_back(problem.name());
        }
        for (const auto& listed : Expand(line, {operation, any.data_types, {}, target, dialect})) {
          expanded.push_back(listed.name());
        }
        EXPECT_THAT(wanted, testing::UnorderedElementsAreArray(expanded));
      }
    }
  }
}

TEST(TierOneLists, ParseAndSoDoTheirKeys) {
  const Path data = "../shared/data/rocmlir";
  if (!exists(data)) GTEST_SKIP();
  const Dialect newest = *ParseDialect("triton,sliding_window_size");
  const std::tuple<const char*, Operation, size_t> lists[] = {{"gemm", kGemm, 36},
                                                              {"conv", kConv, 63},
                                                              {"attention", kAttention, 20},
                                                              {"gemmgemm", kGemmGemm, 14}};
  for (const auto& [name, operation, count] : lists) {
    const auto text = ReadConfigsFile(data / fmt::format("tier1-{}-configs", name));
    const auto problems = Expand(operation, text.value(), newest);
    EXPECT_EQ(problems.size(), count) << name;
    for (const Problem& problem : problems) {
      for (const Dialect& dialect : {kR, kNewestT}) {
        EXPECT_EQ(Problem::Parse(problem.Key(dialect)).value(), problem);
      }
      EXPECT_EQ(Problem::Parse(problem.CompilerKey(newest)).value().Flops(), problem.Flops());
    }
  }
  const TuningDb db = ReadTuningDb(data / "fixture-tuning-db.tsv").value();
  EXPECT_EQ(db.rows.size(), 3);
  std::set<std::string> names;
  for (const DbRow& row : db.rows) {
    if (row.IsFor({"gfx900", 64, 1})) names.insert(NameOfKey(row.key));
  }
  EXPECT_EQ(names.size(), 1);
  EXPECT_THAT(ReadFile(data / "fixture-attention.debug", 4096).value(),
              StartsWith(DebugHeader(Expand(kAttention, kAttentionSizes)[0], kR, {})));
}

TEST(TuningDb, ReadsEveryLayoutInOneFile) {
  const TuningDb db =
      ParseTuningDb(
          "gfx908\ta\tv1\n"
          "# arch\tnumCUs\ttestVector\tperfConfig (quick)\tTFlops\n"
          "gfx908\t120\tb\tv2\t1.5\n"
          "### an error\n\n"
          "gfx908\t120\tc\tNone\t\n"
          "gfx908\t120\t1\td\tv4\n"
          "# arch\tnumCUs\tnumChiplets\ttestVector\tperfConfig (exhaustive)\n"
          "gfx942\t304\t8\te\t\"v3:1,2\"\n"
          "gfx942\t304\n" +
              std::string(kTuningDbHeader) +
              "gfx942\t304\t8\tf\tv4:1\t7.68e-05\tfull\tabc\t2026-09-01T12:00:00Z\t4.0\n"
              "gfx942\t304\t8\tg\tv4:",
          "db")
          .value();
  std::string rows;
  for (const DbRow& row : db.rows) rows += FormatRow(row);
  EXPECT_EQ(rows,
            "gfx908\ta\tv1\n"
            "gfx908\t120\t0\tb\tv2\t1.5\tquick\tunknown\t\t0.0\n"
            "gfx908\t120\t1\td\tv4\t\t\tunknown\t\t0.0\n"
            "gfx942\t304\t8\te\tv3:1,2\t\texhaustive\tunknown\t\t0.0\n"
            "gfx942\t304\t8\tf\tv4:1\t7.68e-05\tfull\tabc\t2026-09-01T12:00:00Z\t4.0\n");
  EXPECT_THAT(db.warnings, ElementsAre(StartsWith("db:10: "), "db:13: the row was cut short"));
  EXPECT_THAT(Message(ParseTuningDb("-g 1 -m 2\n", "db").status()), HasSubstr("no tuning DB"));
}

}  // namespace
}  // namespace winnow::rocmlir
