// One case of each kind of fault that fuzzing has found in a reader.
#include <gmock/gmock.h>

#include "backends/rocmlir/perf/profile.h"
#include "backends/rocmlir/quick/table_file.h"
#include "backends/rocmlir/reading.h"
#include "backends/sheet.h"
#include "backends/triton/gemm/sizes.h"
#include "core/sample_codec.h"
#include "proto/protocol.pb.h"
#include "test/fuzz/conversation.h"
#include "test/fuzz/targets.h"

namespace winnow::fuzz {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;

// Changes each message of one type.
template <typename Type>
Meddler Changing(std::function<void(Type&)> change) {
  return {[change = std::move(change)](google::protobuf::Message& message) {
    if (auto* one = dynamic_cast<Type*>(&message)) change(*one);
  }};
}

TEST(Messages, AListedSpaceIsOfText) {
  EXPECT_FALSE(Converse(
      JobKind::kListed, Changing<pb::Submission>([](pb::Submission& one) {
        one.mutable_job()->mutable_space()->mutable_parameters(0)->mutable_values(0)->set_integer(
            1);
      })));
}

TEST(Messages, AFinalThatAConfigOutsideTheSpaceWonIsRunAgain) {
  int finals = 0;
  const auto job = Converse(JobKind::kTune, Changing<pb::Entry>([&](pb::Entry& entry) {
                              if (entry.has_ranking() && ++finals == 1)
                                entry.mutable_ranking()->mutable_places(0)->set_index(3);
                            }));
  EXPECT_EQ(finals, 2);
  EXPECT_LT(job.value().status().contests(0).ranking().places(0).index(), 3);
}

TEST(GemmSizes, ACommaAfterARowIsRefusedAtOnce) {
  const Path file = Saved("sizes.yaml", "# pasted from a Python list\n{M: 1},\n{M: 2},\n");
  EXPECT_THAT(Message(gemm::ReadSizeFile(file, /*configs=*/false).status()),
              HasSubstr("sizes.yaml:2: this is not YAML (a stray comma)"));
}

TEST(Json, CommentsDoNotHideNesting) {
  const std::string deep = std::string(100'000, '[') + std::string(100'000, ']');
  for (const std::string comment : {"/* \" */", "/*/ \" */", "// \"\n"}) {
    const Path file = Saved("rows.json", "[" + comment + deep + "]");
    EXPECT_THAT(Message(ReadSheet(file).status()), HasSubstr("not valid JSON")) << comment;
  }
  EXPECT_THAT(Message(ReadSheet(Saved("rows.json", deep)).status()),
              HasSubstr("nested over 1023 deep"));
  EXPECT_FALSE(Bundles(R"({"configs": [{"blob": "a"}], "other": )" + deep + "}"));
}

TEST(Json, AnObjectOfVeryManyKeysIsRefused) {
  std::string row = "{";
  for (int key = 0; key < 16'384; ++key) row += fmt::format("\"k{}\": 1, ", key);
  EXPECT_THAT(Message(ReadSheet(Saved("rows.json", row + "\"last\": 1}")).status()),
              HasSubstr("rows.json:1: a row can have at most 16384 cells"));
}

TEST(Profiles, ColumnsAreFoundWithoutQuotesAndAfterUnnamedOnes) {
  EXPECT_EQ(rocmlir::KernelTimeNs(",Name,Calls,AverageNs\n,a,7,1500\n,b,7,20\n"), 1520);
  EXPECT_EQ(rocmlir::BankConflicts("Counter_Name,Counter_Value\nLDSBankConflict,3\n"), 3);
}

TEST(Readings, NoSampleIsTooLongToCount) {
  EXPECT_THAT(rocmlir::ParseReading("c\t[1,1,1e308]\t1000000")->samples_ns, ElementsAre(1e6));
  EXPECT_FALSE(rocmlir::ParseReading("c\t1e300"));
}

TEST(QuickTables, AnEntryThatIsCutShortDoesNotTakeTheNextAlong) {
  rocmlir::TableFile table("{\"gfx942_gemm_f16\", {A, B},\n{\"gfx90a_gemm_f16\", {C, D}},\n");
  EXPECT_THAT(Message(table.Put(rocmlir::Operation::kGemm, {"gfx942", "f16", {"v3:1"}})),
              HasSubstr("line 1: '{\"gfx942_gemm_f16\"' has no '}}'"));
}

TEST(Samples, DamageMakesNoneNegative) {
  const std::string sound = EncodeSamples(std::vector<double>{0, 900, 1000, 1100});
  for (size_t bit = 0; bit < 8 * sound.size(); ++bit) {
    std::string bytes = sound;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] ^ 1 << bit % 8);
    EXPECT_THAT(DecodeSamples(bytes).value_or(std::vector<double>()), Each(Ge(0))) << bit;
  }
}

}  // namespace
}  // namespace winnow::fuzz
