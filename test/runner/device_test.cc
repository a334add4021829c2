// What holds on each kind of device. The tests for a real GPU are skipped where there is none.
#include <algorithm>
#include <csignal>
#include <set>
#include <thread>

#include "test/runner/fixture.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Ge;
using testing::HasSubstr;
using testing::SizeIs;
using testing::StartsWith;

double Median(Trial& trial, int count) {
  std::vector<double> samples_ns = trial.Time(count, {}).value().samples_ns;
  std::ranges::sort(samples_ns);
  return samples_ns.at(count / 2);
}

class AnyDevice : public RunnerFixture, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (!Use(GetParam())) GTEST_SKIP() << "needs a GPU";
  }
};
class AnyGpu : public AnyDevice {};

const auto kName = [](const auto& info) { return info.param; };
INSTANTIATE_TEST_SUITE_P(, AnyDevice, testing::Values("host", "stand_in", "gpu"), kName);
INSTANTIATE_TEST_SUITE_P(, AnyGpu, testing::Values("stand_in", "gpu"), kName);

TEST_P(AnyDevice, TimesAndVerifies) {
  const auto trial = Ready({.ticks = 100'000});
  EXPECT_EQ(workload_->SetUp(0, 0, {}), OkStatus());
  const Step step = trial->Time(5, {}).value();
  EXPECT_THAT(step.samples_ns, AllOf(SizeIs(5), Each(Ge(30'000))));
  EXPECT_GT(step.device, 0ns);
  EXPECT_EQ(Verdict(trial->Verify({})), "verified");
}

TEST_P(AnyDevice, SaysWhatAWrongKernelDid) {
  EXPECT_THAT(Verify({kMiscalculates}), AllOf(StartsWith("wrong_result: out[5] is "),
                                              EndsWith("(1 of 1000 elements differ)")));
  EXPECT_EQ(Verify(), "verified");
  EXPECT_THAT(Verify({kSkips}), StartsWith("wrong_result: out[5] is NaN, expected"));
  EXPECT_EQ(Verify({kChangesInput}), "wrong_result: it changed in[7], which is an input");
  EXPECT_EQ(Verify({kOverruns}),
            "wrong_result: it wrote out[1002], past the end of its 1000 elements");
  EXPECT_EQ(Verify(), "verified");
}

TEST_P(AnyDevice, ChecksABufferThatComesInSeveralPieces) {
  constexpr int kElements = 5'000'001;
  AddProblem(kElements);
  const auto verify = [&](Misdeed misdeed) { return Verdict(Ready({misdeed}, 1)->Verify({})); };
  EXPECT_EQ(verify(kBehaves), "verified");
  EXPECT_THAT(verify(kMiscalculatesLast), StartsWith("wrong_result: out[5000000] is "));
  EXPECT_EQ(verify(kChangesLastInput), "wrong_result: it changed in[5000000], which is an input");
}

TEST_P(AnyDevice, ChangedInputsReachNoOtherConfig) {
  const auto witness = Ready({kTrapsIfInputChanged});
  const auto vandal = Ready({kChangesInput});
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(Verdict(vandal->Time(2, {})), "unverified");
    EXPECT_EQ(Verdict(witness->Time(2, {})), "unverified");
  }
}

TEST_P(AnyDevice, AFaultCostsOnlyItsConfig) {
  const auto neighbour = Ready();
  EXPECT_EQ(Verdict(neighbour->Verify({})), "verified");
  const pb::Failure failure = Ready({kFaults})->Time(1, {}).value().failure.value();
  EXPECT_EQ(failure.outcome(), pb::RUN_ERROR) << failure.message();
  EXPECT_EQ(failure.stage(), "run");
  EXPECT_TRUE(failure.crashed());
  if (GetParam() == "stand_in") {
    EXPECT_EQ(failure.signal(), SIGABRT);
    EXPECT_THAT(failure.output(), HasSubstr("Memory access fault"));
  } else if (workload_->placements()[0].device_class.arch().starts_with("sm")) {
    EXPECT_EQ(failure.message(), "cannot finish the kernel: CUDA_ERROR_ILLEGAL_ADDRESS");
  }
  EXPECT_THAT(neighbour->Time(3, {}).value().samples_ns, SizeIs(3));
  EXPECT_EQ(Verdict(neighbour->Verify({})), "verified");
}

TEST_P(AnyDevice, AHangCostsOnlyItsConfig) {
  kernel_.mutable_deadlines()->set_run_ns(1e9);
  const auto neighbour = Ready();
  EXPECT_EQ(Verdict(Ready({kHangs})->Time(1000, {})), "timeout: timed out after 1 s");
  EXPECT_EQ(Verdict(neighbour->Verify({})), "verified");
}

TEST_P(AnyDevice, AStopEndsAHang) {
  const auto trial = Ready({kHangs});
  ASSERT_EQ(workload_->SetUp(0, 0, {}), OkStatus());
  std::stop_source stop;
  const std::jthread stopper([&] {
    std::this_thread::sleep_for(50ms);
    stop.request_stop();
  });
  EXPECT_TRUE(absl::IsCancelled(trial->Time(1, stop.get_token()).status()));
  EXPECT_EQ(Verify(), "verified");
}

TEST_P(AnyDevice, KeepsManyProblemsApart) {
  for (int i = 1; i < 20; ++i) AddProblem(100 + i);
  const auto first = Ready();
  for (size_t problem = 0; problem < 20; ++problem) {
    EXPECT_EQ(Verdict((problem == 0 ? *first : *Ready({}, problem)).Verify({})), "verified");
  }
  EXPECT_EQ(Verdict(first->Verify({})), "verified");
}

TEST_P(AnyGpu, ARefusedLaunchIsTheConfigsOutcome) {
  const Step step = Ready({.block = 2048})->Time(1, {}).value();
  EXPECT_THAT(Verdict(step),
              StartsWith("run_error: cannot launch 1x1x1 blocks of 2048x1x1 threads"));
  EXPECT_FALSE(step.failure.value().crashed());
  EXPECT_THAT(Verify({.shared_floats = 1 << 18}),
              AllOf(StartsWith("run_error"), HasSubstr("1048576 bytes of dynamic shared memory")));
  EXPECT_EQ(Verify({.shared_floats = 15'000}), "verified");
}

TEST_P(AnyGpu, FillsConstantMemory) {
  kernel_.clear_reference();
  Buffer(kIn).mutable_fill()->set_constant("5");
  Buffer(kOut).mutable_expected()->set_constant("15");
  pb::Kernel::Argument& argument = *kernel_.add_arguments();
  argument.set_name("factor");
  pb::Kernel::Buffer& factor = *argument.mutable_buffer();
  factor.set_size("1");
  factor.mutable_fill()->set_constant("3");
  factor.set_symbol("factor");
  factor.set_symbol_only(true);
  EXPECT_EQ(Verify(), "verified");

  factor.set_symbol("absent");
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_THAT(Verify(), HasSubstr("no __constant__ or __device__ variable absent"));
  factor.set_symbol_optional(true);
  ASSERT_EQ(Open(), OkStatus());
  EXPECT_THAT(Verify(), HasSubstr("out[0] is 10, expected 15"));
}

// Short kernels are timed in graphs and long ones alone, and overheads would bend the line.
TEST_P(AnyGpu, TimeIsLinearInTheKernelsWork) {
  std::vector<double> ns;
  for (const int ticks : {2'000, 4'000, 22'000, 202'000}) {
    ns.push_back(Median(*Ready({.ticks = ticks}), 31));
    fmt::print("{} ticks: {:.0f} ns\n", ticks, ns.back());
  }
  const double step_ns = (ns[3] - ns[0]) / 100;
  EXPECT_NEAR(ns[1] - ns[0], step_ns, step_ns / 10);
  EXPECT_NEAR(ns[2] - ns[0], 10 * step_ns, step_ns / 5);
  EXPECT_LT(ns[0] - step_ns, 1500);
}

TEST_P(AnyGpu, ResolvesOnePercentOfAShortKernel) {
  const auto fast = Ready({.ticks = 4000});
  const auto slow = Ready({.ticks = 4040});
  for (int round = 0; round < 5; ++round) {
    const double fast_ns = Median(*fast, 11);
    const double slow_ns = Median(*slow, 11);
    fmt::print("{:.0f} ns against {:.0f} ns\n", fast_ns, slow_ns);
    EXPECT_LT(fast_ns, slow_ns);
  }
}

TEST_P(AnyGpu, FlushesAndRotationStayOutsideTheTiming) {
  const double warm_ns = Median(*Ready({.ticks = 20'000}), 11);
  kernel_.set_flush_data_cache(true);
  kernel_.set_flush_instruction_cache(true);
  kernel_.set_rotating_buffers(3);
  ASSERT_EQ(Open(), OkStatus());
  const double cold_ns = Median(*Ready({.ticks = 20'000}), 11);
  fmt::print("warm: {:.0f} ns, cold: {:.0f} ns\n", warm_ns, cold_ns);
  EXPECT_NEAR(cold_ns, warm_ns, 4000);
  EXPECT_EQ(Verify(), "verified");
}

class StandIn : public RunnerFixture {
 protected:
  void SetUp() override { Use("stand_in"); }

  std::vector<std::string> LogOf(Trial& trial, int samples) {
    TakeLog();
    EXPECT_THAT(trial.Time(samples, {}).value().samples_ns, SizeIs(samples));
    return TakeLog();
  }
};

TEST_F(StandIn, OverheadsAreTakenOffShortKernels) {
  for (const int ns : {2000, 2020, 60'000}) {
    EXPECT_THAT(Ready({.ticks = ns})->Time(4, {}).value().samples_ns, Each(DoubleNear(ns, 1)));
  }
}

TEST_F(StandIn, ASlowConfigCostsOneLaunchASample) {
  EXPECT_THAT(LogOf(*Ready({.ticks = 60'000}), 3), Contains(HasSubstr("salted")).Times(3));
}

TEST_F(StandIn, EachLaunchFollowsBothFlushesAndTakesTheNextBuffers) {
  kernel_.set_flush_data_cache(true);
  kernel_.set_flush_instruction_cache(true);
  kernel_.set_rotating_buffers(3);
  const auto trial = Ready({.ticks = 10'000});
  LogOf(*trial, 1);
  const std::vector<std::string> log = LogOf(*trial, 1);
  ASSERT_THAT(log, SizeIs(8 * 3));
  for (size_t at = 0; at < log.size(); at += 3) {
    EXPECT_THAT(std::vector(&log[at], &log[at] + 3),
                ElementsAre("1 flush instructions", "1 fill 536870912", log[at % 9 + 2]));
  }
  EXPECT_THAT((std::set{log[2], log[5], log[8]}), SizeIs(3));
}

TEST_F(StandIn, AsManyCopiesRotateAsFitAndTheNextConfigGoesOnFromThere) {
  kernel_.set_rotating_bytes(5 * 8000 + 7999);
  std::vector<std::string> launches;
  for (int config = 0; config < 5; ++config) {
    for (const std::string& line : LogOf(*Ready({.ticks = 60'000}), 2)) {
      if (line.find("salted") != std::string::npos) launches.push_back(line);
    }
  }
  ASSERT_THAT(launches, SizeIs(10));
  EXPECT_THAT(std::set(launches.begin(), launches.begin() + 5), SizeIs(5));
  EXPECT_EQ(std::vector(&launches[0], &launches[5]),
            std::vector(launches.begin() + 5, launches.end()));
}

TEST_F(StandIn, CodeStaysLoadedAsLongAsItsTrial) {
  const auto kept = Ready({.ticks = 60'000});
  auto dropped = Ready({.ticks = 60'000});
  LogOf(*kept, 1);
  EXPECT_THAT(LogOf(*dropped, 1), ElementsAre("1 load", HasSubstr("salted")));
  EXPECT_THAT(LogOf(*kept, 1), ElementsAre(HasSubstr("salted")));
  dropped.reset();
  EXPECT_THAT(LogOf(*kept, 1), ElementsAre("1 unload", HasSubstr("salted")));
}

TEST_F(StandIn, EachPlacementRunsOnItsOwnPhysicalGpu) {
  variables_.Set("STAND_IN_HIP_GPUS", "gfx942,=,gfx1201,gfx942");
  variables_.Set("HIP_VISIBLE_DEVICES", "2,0,1");
  ASSERT_EQ(Open(), OkStatus());
  ASSERT_THAT(workload_->placements(), SizeIs(2));
  EXPECT_EQ(workload_->placements()[0].device_class.arch(), "gfx1201");
  EXPECT_THAT(LogOf(*Ready({}, 0, 0), 1), AllOf(Each(StartsWith("3 ")), SizeIs(Ge(1))));
  EXPECT_THAT(LogOf(*Ready({}, 0, 1), 1), AllOf(Each(StartsWith("1 ")), SizeIs(Ge(1))));
}

TEST_F(StandIn, NoGpuAndNoRoomAreNotAConfigsFault) {
  Buffer(kIn).set_size("2 ** 30");
  EXPECT_THAT(Verify(), AllOf(StartsWith("UNAVAILABLE"), HasSubstr("hipErrorOutOfMemory")));
  variables_.Set("STAND_IN_HIP_GPUS", "");
  EXPECT_THAT(Message(Open()), AllOf(HasSubstr("needs a GPU"), HasSubstr("/dev/kfd")));
}

}  // namespace
}  // namespace winnow
