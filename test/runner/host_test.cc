// What does not depend on the device, tried on the host.
#include <cmath>
#include <csignal>
#include <limits>
#include <numeric>
#include <set>

#include "backends/kernel/element_type.h"
#include "backends/kernel/elements.h"
#include "core/split_mix.h"
#include "proto/convert.h"
#include "test/runner/fixture.h"

namespace winnow {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

using Host = RunnerFixture;

std::string Bytes(const std::vector<float>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)};
}

TEST_F(Host, WithNothingExpectedAConfigIsUnverified) {
  kernel_.clear_reference();
  EXPECT_EQ(Verify({kMiscalculates}), "unverified");
}

TEST_F(Host, ComparesWithAFileWithinTheTolerance) {
  kernel_.clear_reference();
  AddFile("in.bin", Bytes(std::vector<float>(1000, 4)));
  AddFile("out.bin", Bytes(std::vector<float>(1000, 8)));
  Buffer(kIn).mutable_fill()->mutable_files()->add_names("in.bin");
  Buffer(kOut).mutable_expected()->mutable_files()->add_names("out.bin");
  EXPECT_EQ(Verify(), "verified");
  EXPECT_THAT(Verify({kMiscalculates}), HasSubstr("out[5] is 9, expected 8"));

  Buffer(kOut).mutable_tolerance()->set_absolute(std::numeric_limits<double>::infinity());
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_EQ(Verify({kMiscalculates}), "verified");
  EXPECT_THAT(Verify({kSkips}), HasSubstr("is NaN"));

  AddFile("out.bin", "short");
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_THAT(Verify(), AllOf(StartsWith("INVALID_ARGUMENT"), HasSubstr("out.bin has 5 bytes")));
}

TEST_F(Host, AToleranceMayDependOnTheConfig) {
  Buffer(kOut).set_absolute_tolerance("1.5 if BLOCK == 64 else 0.5");
  EXPECT_EQ(Verify({.misdeed = kMiscalculates, .block = 64}), "verified");
  EXPECT_THAT(Verify({.misdeed = kMiscalculates, .block = 128}), StartsWith("wrong_result"));
}

TEST_F(Host, AnUnwrittenFnuzElementIsNan) {
  kernel_.mutable_arguments(kOut)->set_type(pb::Kernel::FLOAT8_E4M3FNUZ);
  Buffer(kOut).mutable_tolerance();
  UseSource(R"(void salted(unsigned char* out, float*, int n, int, int, int) {
    for (int i = 0; i < n; ++i) if (!MISDEED || i != 9) out[i] = 0xff; })");
  EXPECT_EQ(Verify(), "verified");
  EXPECT_THAT(Verify({kSkips}), HasSubstr("out[9] is NaN, expected -240"));
}

TEST_F(Host, EachConfigFindsEveryRotatingCopyWithItsFirstContents) {
  kernel_.set_rotating_buffers(5);
  Buffer(kOut).set_access(pb::Kernel::Buffer::IN_OUT);
  Buffer(kOut).mutable_fill()->set_constant("7");
  UseSource(R"(#include <unistd.h>
    void salted(float* out, float*, int, int, int, int) {
      if (out[0]++ != 7) __builtin_trap();
      usleep(100);
    })");
  for (const int launches : {3, 4, 5, 1, 5}) {
    const auto trial = Ready();
    EXPECT_THAT(trial->Time(launches, {}).value().samples_ns, SizeIs(launches));
    EXPECT_EQ(Verdict(trial->Verify({})), "verified");
  }
  EXPECT_TRUE(Ready()->Time(6, {}).value().failure);
}

TEST_F(Host, ABadReferenceIsBadInput) {
  for (const auto& [misdeed, cause] : {std::pair(kSkips, "the expected out[5] is NaN"),
                                       {kFaults, "the reference failed"},
                                       {kChangesInput, "it changed in[7]"}}) {
    *kernel_.mutable_reference()->mutable_config() = ToProto(ConfigOf({misdeed}));
    ASSERT_EQ(Open(), OkStatus());
    EXPECT_THAT(workload_->SetUp(0, 0, {}).ToString(),
                AllOf(StartsWith("INVALID_ARGUMENT"), HasSubstr(cause)));
  }
  kernel_.mutable_reference()->mutable_program()->set_name("absent");
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_THAT(Message(workload_->SetUp(0, 0, {})), HasSubstr("reference: it does not compile"));
}

TEST_F(Host, AnUnwrittenIntegerFailsEvenIfThePoisonIsRight) {
  kernel_.mutable_arguments(kOut)->set_type(pb::Kernel::UINT8);
  UseSource(R"(void salted(unsigned char* out, float*, int n, int, int, int) {
    for (int i = 0; i < n; ++i) if (!MISDEED || i != 0xa5) out[i] = i; })");
  EXPECT_EQ(Verify(), "verified");
  EXPECT_THAT(Verify({kSkips}), HasSubstr("out[165] is 90, expected 165"));
}

TEST_F(Host, AnAccumulatingKernelIsVerifiedFromItsFirstContents) {
  Buffer(kOut).set_access(pb::Kernel::Buffer::IN_OUT);
  UseSource(
      "void salted(float* out, float* in, int n, int, int, int) { while (n--) out[n] += in[n]; }");
  const auto trial = Ready();
  EXPECT_THAT(trial->Time(3, {}).value().samples_ns, SizeIs(3));
  EXPECT_EQ(Verdict(trial->Verify({})), "verified");
}

TEST_F(Host, ACrashKeepsItsSignalAndOutputAndIsNotBlamedOnTheNextConfig) {
  UseSource(R"(#include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    void salted(float* out, float*, int n, int, int, int) {
      if (MISDEED == 1) setenv("DAMAGE", "", 1);
      if (MISDEED == 2 || (MISDEED == 0 && getenv("DAMAGE"))) puts("last words"), raise(SIGILL);
      while (n--) out[n] = 1;
    })");
  EXPECT_EQ(Verify({1}), "verified");
  EXPECT_EQ(Verify({0}), "verified");
  const pb::Failure failure = Ready({2})->Time(1, {}).value().failure.value();
  EXPECT_EQ(failure.signal(), SIGILL);
  EXPECT_THAT(failure.output(), HasSubstr("last words"));
}

TEST_F(Host, CodeThatCannotBeUnloadedIsNotTakenForTheNext) {
  UseSource(
      "void salted(float* out, float*, int n, int, int, int) { while (n--) out[n] = MISDEED; }");
  kernel_.mutable_program()->add_options("-Wl,-z,nodelete");
  EXPECT_EQ(Verify({0}), "verified");
  EXPECT_THAT(Verify({1}), StartsWith("wrong_result"));
}

TEST_F(Host, FastMathInOneConfigDoesNotReachAnother) {
  UseSource(R"(#include <fenv.h>
    __attribute__((constructor)) static void load() { if (MISDEED) fesetround(FE_UPWARD); }
    void salted(float* out, float*, int n, int, int, int) { while (n--) out[n] = fegetround(); })");
  const auto neighbour = Ready({0});
  EXPECT_EQ(Verdict(neighbour->Verify({})), "verified");
  EXPECT_THAT(Verify({1}), StartsWith("wrong_result"));
  EXPECT_EQ(Verdict(neighbour->Verify({})), "verified");
}

TEST_F(Host, TheDeadlineIsForEachLaunch) {
  kernel_.mutable_deadlines()->set_run_ns(1e9);
  UseSource(
      "#include <unistd.h>\nvoid salted(float*, float*, int, int, int, int) { usleep(50000); }");
  EXPECT_THAT(Ready()->Time(25, {}).value().samples_ns, SizeIs(25));
}

TEST_F(Host, ArgumentsMustFitTheKernelAndTheirTypes) {
  kernel_.clear_reference();
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_THAT(Verdict(workload_->Start(0, 0, ConfigOf({.ticks = int64_t{1} << 31}))->RunStage({})),
              StartsWith("run_error: ticks: INT32 cannot hold 2147483648"));
  kernel_.mutable_arguments(kCount)->set_type(pb::Kernel::INT64);
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_EQ(Verify(), "run_error: the argument n has 8 bytes, but the kernel takes 4 there");
  kernel_.mutable_arguments()->RemoveLast();
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_EQ(Verify(), "run_error: the kernel takes 6 arguments, but the job gives 5");
}

TEST_F(Host, ASweepsCaseEndsWithOneVerifiedLaunch) {
  job_.set_kind(pb::Job::SWEEP);
  const auto trial = Ready({kMiscalculates});
  ASSERT_EQ(trial->need(), Trial::Need::kDevice);
  EXPECT_THAT(Verdict(trial->RunStage({})), StartsWith("wrong_result"));
  EXPECT_EQ(trial->need(), Trial::Need::kNothing);
}

TEST_F(Host, TheKeyFollowsAllThatChangesAMeasurement) {
  const auto key = [&](const Salt& salt = {}) {
    EXPECT_EQ(Open(), OkStatus());
    return Ready(salt)->Key().value();
  };
  std::set<uint64_t> keys = {key()};
  const auto is_new = [&](const Salt& salt = {}) { return keys.insert(key(salt)).second; };
  job_.mutable_problems(0)->set_name("renamed");
  kernel_.mutable_deadlines()->set_run_ns(1);
  EXPECT_FALSE(is_new());
  EXPECT_TRUE(is_new({.ticks = 1}));
  Buffer(kIn).mutable_fill()->mutable_random()->set_seed(2);
  EXPECT_TRUE(is_new());
  kernel_.mutable_tolerances(pb::Kernel::FLOAT32)->set_relative(0.5);
  EXPECT_TRUE(is_new());
  kernel_.set_flush_data_cache(true);
  EXPECT_TRUE(is_new());
  kernel_.mutable_program()->add_options("-O1");
  EXPECT_TRUE(is_new());
  kernel_.mutable_reference()->mutable_program()->set_source("reference.cc");
  Buffer(kIn).mutable_fill()->mutable_files()->add_names("in.bin");
  AddFile("in.bin", "");
  for (const char* file : {"reference.cc", "in.bin", "reference.cc"}) {
    AddFile(file, std::to_string(keys.size()));
    EXPECT_TRUE(is_new());
  }
}

uint16_t Bits(pb::Kernel::Type type, double value) {
  const std::string bytes = EncodeElement(type, value).value();
  return static_cast<uint8_t>(bytes[0]) | static_cast<uint8_t>(bytes[1]) << 8;
}

TEST(Elements, SmallFloatsRoundToNearestEven) {
  for (const auto& [value, bits] : {std::pair(1.0, 0x3c00),
                                    {-2.0, 0xc000},
                                    {65504.0, 0x7bff},
                                    {0x1p-24, 1},
                                    {0x1p-25, 0},
                                    {1 + 0x1p-11, 0x3c00},
                                    {1 + 0x3p-11, 0x3c02}}) {
    EXPECT_EQ(Bits(pb::Kernel::FLOAT16, value), bits) << value;
  }
  EXPECT_EQ(Bits(pb::Kernel::BFLOAT16, 3.140625), 0x4049);
  EXPECT_EQ(FormatElement(pb::Kernel::BFLOAT16, "\x49\xc0", 0), "-3.1406");
  EXPECT_EQ(FormatElement(pb::Kernel::FLOAT16, "\xff\xff", 0), "NaN");
  EXPECT_FALSE(EncodeElement(pb::Kernel::FLOAT16, 65520.0).ok());
}

TEST(Elements, EachFp8FlavourHasItsOwnRangeAndNan) {
  struct Flavour {
    pb::Kernel::Type type;
    char one;
    char largest_bits;
    double largest;
    double smallest;
    int nans;
  };
  for (const Flavour& flavour : {Flavour{pb::Kernel::FLOAT8_E4M3, 0x38, 0x7e, 448, 0x1p-9, 2},
                                 {pb::Kernel::FLOAT8_E5M2, 0x3c, 0x7b, 57344, 0x1p-16, 6},
                                 {pb::Kernel::FLOAT8_E4M3FNUZ, 0x40, 0x7f, 240, 0x1p-10, 1},
                                 {pb::Kernel::FLOAT8_E5M2FNUZ, 0x40, 0x7f, 57344, 0x1p-17, 1}}) {
    SCOPED_TRACE(NameOf(flavour.type));
    const auto encode = [&](double value) { return EncodeElement(flavour.type, value).value()[0]; };
    EXPECT_EQ(encode(1), flavour.one);
    EXPECT_EQ(encode(-1), static_cast<char>(flavour.one | 0x80));
    EXPECT_EQ(encode(flavour.largest), flavour.largest_bits);
    EXPECT_EQ(encode(flavour.smallest), 1);
    EXPECT_EQ(encode(-flavour.smallest / 4), flavour.nans == 1 ? '\0' : '\x80');
    EXPECT_FALSE(EncodeElement(flavour.type, flavour.largest * 1.2).ok());
    EXPECT_EQ(std::stod(FormatElement(flavour.type, {&flavour.largest_bits, 1}, 0)),
              flavour.largest);
    std::string all(256, 0);
    std::iota(all.begin(), all.end(), 0);
    EXPECT_EQ(Compare(flavour.type, all, all, {}).count, flavour.nans);
    EXPECT_EQ(FormatElement(flavour.type, all, NanByte(flavour.type)), "NaN");
  }
}

TEST(Elements, NormalValuesHaveTheirDeviationAndSinesTheirIndex) {
  std::vector<double> numbers(100'001);
  const std::span bytes(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(double));
  FillNormal(pb::Kernel::FLOAT64, 7, 3, bytes);
  EXPECT_NEAR(std::reduce(numbers.begin(), numbers.end()) / 1e5, 0, 0.05);
  EXPECT_NEAR(std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) / 1e5, 9,
              0.3);
  EXPECT_NEAR(std::ranges::count_if(numbers, [](double x) { return std::abs(x) < 3; }), 68'270,
              1000);
  FillSine(pb::Kernel::FLOAT64, 2, bytes);
  for (const int i : {0, 1, 1023, 1024, 100'000}) EXPECT_NEAR(numbers[i], 2 * std::sin(i), 1e-12);

  numbers.resize(300'000);  // More than one thread's part.
  FillSine(pb::Kernel::FLOAT64, 2,
           {reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(double)});
  EXPECT_NEAR(numbers.back(), 2 * std::sin(299'999), 1e-12);
}

TEST(Elements, ALargeBufferIsFilledInOneSequenceAndItsFirstMismatchFound) {
  constexpr size_t kCount = 1'000'003;
  std::string bytes(kCount, 0);
  FillRandom(pb::Kernel::UINT8, 7, 0, 256, bytes);
  std::string expected;
  for (SplitMix random(7); expected.size() < kCount;) {
    expected += static_cast<char>(random.Next() >> 56);
  }
  EXPECT_EQ(Compare(pb::Kernel::UINT8, bytes, expected, {}).count, 0);
  for (const size_t at : {kCount - 1, size_t{300'000}, size_t{600'000}}) ++bytes[at];
  const Mismatches found = Compare(pb::Kernel::UINT8, bytes, expected, {});
  EXPECT_EQ(found.count, 3);
  EXPECT_EQ(found.first, 300'000);
}

TEST(Elements, LargeBuffersAreFilledCopiedAndComparedWhole) {
  std::string bytes(5'000'002, 0);
  FillWith("ab", bytes);
  EXPECT_EQ(std::ranges::count(bytes, 'b'), bytes.size() / 2);
  EXPECT_TRUE(bytes.ends_with("abab"));
  std::string copy(bytes.size(), 0);
  CopyBytes(bytes, copy.data());
  EXPECT_EQ(FirstDifference(bytes, copy), std::nullopt);
  for (const size_t at : {5'000'001, 2'100'000, 3}) {
    ++copy[at];
    EXPECT_EQ(FirstDifference(bytes, copy), at);
  }
}

TEST(Elements, ComparesInfinitiesAndWideIntegersExactly) {
  const float infinity = std::numeric_limits<float>::infinity();
  pb::Kernel::Tolerance loose;
  loose.set_relative(0.1);
  const Mismatches found = Compare(pb::Kernel::FLOAT32, Bytes({infinity, 1.05, 1, -infinity}),
                                   Bytes({infinity, 1, infinity, infinity}), loose);
  EXPECT_EQ(found.count, 2);
  EXPECT_EQ(found.first, 2);
  const auto wide = [](int64_t n) { return EncodeElement(pb::Kernel::INT64, n).value(); };
  EXPECT_EQ(Compare(pb::Kernel::INT64, wide(INT64_MAX), wide(INT64_MAX - 1), {}).count, 1);
}

TEST(Elements, RandomIntegersCoverTheirRangeWithoutItsEnd) {
  std::vector<char> bytes(1000);
  FillRandom(pb::Kernel::INT8, 1, -2, 2, bytes);
  EXPECT_THAT(std::set<int8_t>(bytes.begin(), bytes.end()), testing::ElementsAre(-2, -1, 0, 1));
}

}  // namespace
}  // namespace winnow
