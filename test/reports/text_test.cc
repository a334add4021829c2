// What people read: the verdict, summaries, streamed failures and `why`.
#include <random>

#include "core/shard.h"
#include "proto/convert.h"
#include "reports/config_text.h"
#include "reports/failure_groups.h"
#include "reports/failure_line.h"
#include "reports/summary.h"
#include "reports/verdict.h"
#include "reports/why.h"
#include "test/reports/fake_job.h"

namespace winnow {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string Summary(const JobView& view) {
  return Written([&](const Sink& sink) { return WriteSummaryText(view, sink); });
}

std::string Why(const JobView& view, std::string_view config, std::string_view problem = "gemm") {
  return Written([&](const Sink& sink) { return WriteWhy(view, problem, config, sink); });
}

std::vector<std::string> Found(const JobView& view) { return Findings(view.job(), view.status()); }

// Every case passes unless `fate` gives a failure.
FakeJob Sweep(const std::vector<Parameter>& parameters,
              const std::function<std::optional<pb::Attempt>(const std::vector<uint32_t>&)>& fate) {
  FakeJob job(pb::Job::SWEEP, parameters);
  const Space space = SpaceOf(job.job(), 0).value();
  for (Index index = 0; index < space.size(); ++index)
    job.Put(index, {fate(space.PositionsAt(index)).value_or(Passed())});
  return job;
}

std::optional<pb::Attempt> CrashIf(bool fails, const std::string& output = "") {
  return fails ? std::optional(Failed(pb::RUN_ERROR, "exited with status 1", output))
               : std::nullopt;
}

TEST(Verdict, ATuneNeedsOnlyAWinnerForEachProblem) {
  FakeJob job = TypicalTune();
  EXPECT_THAT(Found(job), ElementsAre("no winner for conv on gfx942:xnack- MI300X"));
  job.Place(1, 500, 1);
  EXPECT_THAT(Found(job), IsEmpty());
  job.mutable_job().add_problems()->set_name("never placed");
  EXPECT_THAT(Found(job), ElementsAre("no winner for never placed"));
}

TEST(Verdict, AFlakyCaseFailsASweepButOverloadDoesNot) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(4)}});
  job.Put(0, {Failed(pb::TIMEOUT, "slow"), Rerun(Passed())});
  job.Put(1, {Failed(pb::INAPPLICABLE, "skipped")});
  EXPECT_THAT(Found(job), IsEmpty());
  job.Put(2, {Failed(pb::RUN_ERROR, "race"), Rerun(Passed())});
  EXPECT_THAT(Found(job), ElementsAre(HasSubstr("1 flaky case")));
  job.Put(3, {Failed(pb::WRONG_RESULT, "wrong")});
  EXPECT_THAT(Found(job), ElementsAre("1 case failed", HasSubstr("1 flaky case")));
}

TEST(Verdict, TimeoutsAreToleratedUpToTheRateExactly) {
  FakeJob job = Sweep({{"N", Integers(100)}}, [](const auto& at) {
    return at[0] < 29 ? std::optional(Failed(pb::TIMEOUT, "slow")) : std::nullopt;
  });
  job.mutable_job().set_tolerated_timeout_rate(0.29);
  EXPECT_THAT(Found(job), IsEmpty());
  job.mutable_job().set_tolerated_timeout_rate(0.28);
  EXPECT_THAT(Found(job), ElementsAre(HasSubstr("29 cases timed out")));
}

TEST(Verdict, AShardLeavesTimeoutsAndNothingPassingToTheMerge) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(4)}});
  EXPECT_THAT(Found(job), ElementsAre("no case passed"));
  job.Put(0, {Failed(pb::TIMEOUT, "slow")});
  EXPECT_EQ(Found(job).size(), 2);
  job.mutable_job().mutable_options()->set_shards(2);
  EXPECT_THAT(Found(job), IsEmpty());
  job.Put(1, {Failed(pb::COMPILE_ERROR, "broken")});
  EXPECT_THAT(Found(job), ElementsAre("1 case failed"));
  job.mutable_job().mutable_options()->set_fail_fast(true);
  EXPECT_THAT(Found(job), ElementsAre("1 case failed", HasSubstr("timed out")));
}

TEST(SummaryText, ShowsWinnersAndWhatWentWrong) {
  EXPECT_THAT(
      Summary(TypicalTune()),
      AllOf(
          HasSubstr("Job 7 (demo) is done\n  7 configs: 4 ok, 1 compile_error, 1 timeout, 1 "
                    "wrong_result; 1 reused\n"),
          HasSubstr("PROBLEM  TIME      SPREAD  SAMPLES  MARGIN (95%)          NOTE       CONFIG\n"
                    "gemm     2.000 us  1.0%    3        +4.0% (3.0% to 5.0%)             TILE=32 "
                    "UNROLL=2\n"
                    "conv                                                      no winner\n"),
          HasSubstr("disqualified: TILE=64 UNROLL=2 would have led gemm"),
          HasSubstr("C[12] is 3.5"), HasSubstr("1 config: compile_error: too much shared memory"),
          HasSubstr("FAILED: no winner for conv")));
}

TEST(SummaryText, FlagsATieAnUnverifiedWinnerAndAPartialSearch) {
  FakeJob job = TypicalTune();
  job.contest().set_partial(true);
  job.contest().mutable_ranking()->mutable_places(0)->set_verified(false);
  job.contest().mutable_ranking()->mutable_places(1)->set_tied(true);
  EXPECT_THAT(Summary(job),
              AllOf(HasSubstr("tie, unverified, partial"), HasSubstr("\nunverified: ")));
}

TEST(SummaryText, ARunningJobShowsItsLeaderAndIsNotJudged) {
  FakeJob job = TypicalTune();
  job.record().set_state(pb::JobRecord::RUNNING);
  job.mutable_status().set_expected(1200);
  job.mutable_status().set_waiting_for("a gfx950 worker");
  job.contest(1).set_phase(pb::Contest::HEATS);
  job.contest(1).set_leader(0);
  EXPECT_THAT(Summary(job),
              AllOf(HasSubstr("7 of 1,200 configs"), HasSubstr("waiting for a gfx950 worker"),
                    HasSubstr("best so far  TILE=16 UNROLL=1"), Not(HasSubstr("FAILED"))));
  EXPECT_THAT(Written([&](const Sink& sink) { return WriteJobListText({&job.status(), 1}, sink); }),
              HasSubstr("7    demo  running  7/1,200  3 "));
}

TEST(Terminal, GetsNoControlCharacterFromACase) {
  FakeJob job(pb::Job::SWEEP, {{"A", List({"\x1b]0;x\a"})}}, {"p\x1b[2J"});
  job.record().set_name("n\x1b[2J");
  pb::Attempt attempt = Failed(pb::RUN_ERROR, "m\x1b[2J\r", "error " + kHostileOutput);
  attempt.mutable_failure()->set_stage("s\x1b[2J");
  attempt.mutable_failure()->set_reproduce("./run '\x1b]0;x\a'");
  job.Put(0, {attempt});
  const std::string line = FailureLine(job.job(), 0, SpaceOf(job.job(), 0).value(), 0,
                                       job.ResultOf(job.contest(), 0).value());
  for (const std::string& text :
       {Summary(job), Why(job, R"(A="\x1b]0;x\x07")", ""), line, Exported(job, "markdown")}) {
    EXPECT_FALSE(HasRawControls(text)) << text;
    EXPECT_THAT(text, AllOf(HasSubstr("\\x1b[31m \\xc2\\x9b \\xff"), HasSubstr("\u00e9"),
                            HasSubstr("winnow sweep")));
  }
}

TEST(FailureLine, GivesTheParametersTheCauseAndTheCommand) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(3)}});
  job.Put(0, {Failed(pb::INAPPLICABLE, "skipped")});
  job.Put(2, {Failed(pb::RUN_ERROR, "exited with status 1", "start\n  check failed: 2 != 3\nbye\n"),
              Rerun(Passed())});
  const auto line = [&](Index index) {
    return FailureLine(job.job(), 0, SpaceOf(job.job(), 0).value(), index,
                       job.ResultOf(job.contest(), index).value());
  };
  EXPECT_EQ(line(0) + line(1), "");
  EXPECT_EQ(line(2),
            "FAIL N=2: flaky run_error: exited with status 1\n"
            "  | check failed: 2 != 3\n"
            "  reproduce: winnow sweep 'my job.toml' --problem gemm --config N=2\n");
}

TEST(FailureGroups, JoinFailuresThatDifferInNumbersPathsAndTheirOwnValues) {
  const Series types = List({"half", "single"});
  const FakeJob job =
      Sweep({{"T", types}, {"A", Integers(10)}, {"B", Integers(10)}}, [&](const auto& at) {
        if (at[1] == 3 || at[1] == 5) {
          return CrashIf(true, fmt::format("/tmp/x{}q/a.cc:{}: error: {} at 0x{:x}f is -{}.5e3\n",
                                           char('a' + at[2]), at[1], ToString(types[at[0]]),
                                           at[2] * 7, at[2]));
        }
        return CrashIf(at[0] == 0 && at[2] == 9, "Assertion `aligned' failed\n");
      });
  const pb::FailureGroups groups = GroupFailures(job).value();
  ASSERT_EQ(groups.largest_size(), 2);
  EXPECT_EQ(groups.largest(0).count(), 40);
  EXPECT_EQ(SharedText(job.job(), groups.largest(0)),
            "all have A in {3, 5}, which no passing case has");
  EXPECT_THAT(groups.largest(1).shared(), ElementsAre("T=half", "B=9"));
}

TEST(FailureGroups, NameARangeAndAdmitThePassesInIt) {
  const FakeJob job = Sweep({{"N", Integers(200)}, {"K", Integers(2)}},
                            [](const auto& at) { return CrashIf(at[0] >= 150 && at[0] != 170); });
  EXPECT_EQ(SharedText(job.job(), GroupFailures(job).value().largest(0)),
            "all have N from 150 to 199, as do only 2 passing cases");
}

TEST(FailureGroups, BlameNothingForScatteredFailures) {
  std::mt19937 random(2);
  const FakeJob job = Sweep({{"N", Integers(30)}, {"K", Integers(30)}},
                            [&](const auto&) { return CrashIf(random() % 10 == 0); });
  EXPECT_THAT(GroupFailures(job).value().largest(0).shared(), IsEmpty());
}

TEST(FailureGroups, NameAProblemsVariable) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(2)}}, {"a", "b", "c"});
  for (int at = 0; at < 3; ++at) {
    *job.mutable_job().mutable_problems(at)->mutable_variables() =
        ToProto(Bindings{{"M", at}, {"type", at == 1 ? "f32" : "f16"}});
    for (const Index index : {0, 1}) job.Put(index, {CrashIf(at != 1).value_or(Passed())}, at);
  }
  EXPECT_THAT(GroupFailures(job).value().largest(0).shared(), ElementsAre("type=f16"));
}

TEST(FailureGroups, CountWhatTheyDoNotShow) {
  const FakeJob job = Sweep({{"A", Integers(50)}, {"B", Integers(50)}}, [](const auto& at) {
    return CrashIf(true, "error " + std::string(at[0] + 1, 'x') + std::string(at[1] + 1, 'y'));
  });
  EXPECT_EQ(GroupFailures(job).value().others(), 2490);
}

TEST(Why, ExplainsEachFateInATune) {
  FakeJob job = TypicalTune();
  EXPECT_THAT(Why(job, "TILE=16 UNROLL=1"),
              AllOf(HasSubstr("stopped early at 8.000 us"), HasSubstr("4.000 times the 2.000 us")));
  EXPECT_THAT(Why(job, "TILE=16 UNROLL=2"),
              AllOf(HasSubstr("did not reach the final"), HasSubstr("reused from job 4")));
  EXPECT_THAT(Why(job, "TILE=32 UNROLL=1"), HasSubstr("came 2 of 2 with 2.080 us"));
  EXPECT_THAT(Why(job, "TILE=32 UNROLL=2"),
              AllOf(HasSubstr("won the final"), HasSubstr("Attempt 2: final on card-a")));
  EXPECT_THAT(Why(job, "TILE=64 UNROLL=1"),
              AllOf(HasSubstr("compile_error"), HasSubstr("Reproduce: winnow tune")));
  EXPECT_THAT(Why(job, "TILE=64 UNROLL=2"), HasSubstr("disqualified"));
  EXPECT_THAT(Why(job, "", ""), AllOf(HasSubstr("The winner is TILE=32 UNROLL=2"),
                                      HasSubstr("no config both ran and was right")));
  job.contest(1).set_partial(true);
  EXPECT_THAT(Why(job, "TILE=64 UNROLL=2", "conv"), HasSubstr("budget ran out"));
}

TEST(Why, ExplainsACaseThatHasNoOutcome) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(10)}});
  job.record().set_state(pb::JobRecord::RUNNING);
  pb::Job& spec = job.mutable_job();
  for (const char* constraint : {"12 // N > 0", "N != 0", "N < 9"})
    spec.mutable_space()->add_constraints(constraint);
  EXPECT_EQ(Why(job, "N=0"),
            "gemm on gfx942:xnack- MI300X: N=0\n  It is excluded by the constraint: N != 0\n");
  pb::Attempt retracted = Passed();
  retracted.set_retracted("the card drifted");
  job.Put(1, {retracted});
  EXPECT_THAT(Why(job, "N=1"),
              AllOf(HasSubstr("no outcome yet"), HasSubstr("retracted: the card drifted")));
  job.record().set_state(pb::JobRecord::INTERRUPTED);
  EXPECT_THAT(Why(job, "N=2"), HasSubstr("was interrupted first"));
  const uint32_t home = InShard(2, 1, 2) ? 1 : 2;
  spec.mutable_options()->set_shards(2);
  spec.mutable_options()->set_shard(3 - home);
  EXPECT_THAT(Why(job, "N=2"), HasSubstr(fmt::format("belongs to shard {}/2", home)));
  spec.mutable_problems(0)->add_only(1);
  EXPECT_THAT(Why(job, "N=2"), HasSubstr("not among the 1 case chosen"));
}

const std::vector<Value> kAwkward = {
    1,     "1",     1.5,       "1.5",         -3,        1e-7,           true,         "True",
    "",    " ",     "a b",     "a,b",         "it's",    "say \"x\"",    "$(touch x)", "`x`",
    "B=1", "x B=1", "C:\\new", "line\nbreak", "\033abc", "\u00e9\u202e", "-O2",        "nan"};

TEST(ConfigText, ReadsBackAsTheSameConfig) {
  const Space space = Space::Create({{"A", Series(kAwkward)}, {"B", Series(kAwkward)}}).value();
  for (Index index = 0; index < space.size(); ++index) {
    const std::string text = ConfigText(space.ConfigAt(index));
    ASSERT_EQ(FindConfig(space, text).value_or(-1), index) << text;
  }
}

TEST(ConfigText, IsReadAsPeopleTypeIt) {
  const Space space = Space::Create({{"A", List({1, 2})},
                                     {"B", List({"x", "-Wl,-O1"})},
                                     {"C", List({false, true})},
                                     {"D", List({0.5})}})
                          .value();
  for (const char* text :
       {"A=2 B=-Wl,-O1 C=True D=0.5", "C=true A=2 B=-Wl,-O1", "A=2,C=1,B='-Wl,-O1'",
        "A=2, B=-Wl,-O1, C=True", " A = 2.0\r\n B=\"-Wl,-O1\"\tC='True' "}) {
    EXPECT_EQ(FindConfig(space, text).value_or(-1), 7) << text;
  }
  const auto error = [&](const char* text) { return Message(FindConfig(space, text).status()); };
  EXPECT_THAT(error("A=3"), HasSubstr("A cannot be '3'; its values are 1, 2"));
  EXPECT_THAT(error("A=1 C=1"), HasSubstr("B has no value"));
  EXPECT_THAT(error("A=1 A=2"), HasSubstr("twice"));
  EXPECT_THAT(error("a=1"), HasSubstr("did you mean 'A'"));
  EXPECT_THAT(error("B=x y"), HasSubstr("'y' is not NAME=VALUE"));
  EXPECT_THAT(error("B=\"x\\"), HasSubstr("not closed"));
}

using Reproduce = ScratchTest;

TEST_F(Reproduce, PassesThroughAShellIntact) {
  FakeJob job(pb::Job::SWEEP, {{"A", Series(kAwkward)}}, {"-t f16 'x'"});
  job.mutable_job().set_source("-job $HOME.toml");
  std::string script = "winnow() { printf '%s\\n' \"$@\"; }";
  for (const Value& value : kAwkward)
    script += "\n" + ReproduceCommand(job.job(), 0, {{"A", value}});
  const std::vector<std::string> words = LinesOf(Shell(script));
  ASSERT_EQ(words.size(), 5 * kAwkward.size());
  EXPECT_EQ(words[1], "./-job $HOME.toml");
  EXPECT_EQ(words[2], "--problem=-t f16 'x'");
  for (Index index = 0; index < kAwkward.size(); ++index) {
    EXPECT_EQ(FindConfig(job.job(), 0, words[5 * index + 4]).value_or(-1), index);
  }
}

}  // namespace
}  // namespace winnow
