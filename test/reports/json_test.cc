// Everything that is written as JSON, read back by a strict parser.
#include <nlohmann/json.hpp>
#include <random>

#include "core/shard.h"
#include "proto/convert.h"
#include "reports/escape.h"
#include "reports/results.h"
#include "reports/space_listing.h"
#include "reports/summary.h"
#include "reports/why.h"
#include "test/reports/fake_job.h"

namespace winnow {
namespace {

using nlohmann::json;
using testing::HasSubstr;

json Summary(const JobView& view) {
  return json::parse(Written([&](const Sink& sink) { return WriteSummaryJson(view, sink); }));
}

std::vector<json> Parsed(const std::string& text) {
  std::vector<json> lines;
  for (const std::string& line : LinesOf(text)) lines.push_back(json::parse(line));
  return lines;
}

std::string Results(const JobView& view, const ResultsOptions& options = {}) {
  return Written([&](const Sink& sink) { return WriteResults(view, options, sink); });
}

TEST(SummaryJson, HoldsTheContractsFields) {
  const FakeJob job = TypicalTune();
  const json summary = Summary(job);
  EXPECT_EQ(summary["job"], "7");
  EXPECT_EQ(summary["state"], "done");
  EXPECT_EQ(summary["reused"], 1);
  EXPECT_EQ(summary["counts"], json::parse(R"({"ok": 4, "inapplicable": 0, "compile_error": 1,
                                               "run_error": 0, "timeout": 1, "wrong_result": 1})"));
  EXPECT_EQ(summary["seconds"], json::parse(R"({"wall": 3.1, "compile": 0, "device": 0})"));
  const json& gemm = summary["problems"][0];
  EXPECT_EQ(gemm["problem"], "gemm");
  EXPECT_EQ(gemm["device_class"], "gfx942:xnack- MI300X");
  EXPECT_EQ(gemm["disqualified"], json::parse(R"([{"TILE": 64, "UNROLL": 2}])"));
  const json& winner = gemm["winner"];
  EXPECT_EQ(winner["config"], json::parse(R"({"TILE": 32, "UNROLL": 2})"));
  EXPECT_EQ(winner["time_ns"], 2000.0);
  EXPECT_EQ(winner["verified"], true);
  EXPECT_EQ(winner["samples"], 3);
  EXPECT_NEAR(winner["spread"], 0.01, 1e-6);
  EXPECT_EQ(winner["margin"], 0.04);
  EXPECT_EQ(winner["margin_interval"], json::parse("[0.03, 0.05]"));
  EXPECT_EQ(winner["tie"], false);
  EXPECT_TRUE(summary["problems"][1].at("winner").is_null());
  EXPECT_EQ(summary["findings"].size(), 1);
  EXPECT_EQ(job.results_read, 0);
}

TEST(SummaryJson, ListsAProblemThatReachedNoDevice) {
  FakeJob job = TypicalTune();
  job.mutable_status().mutable_contests()->DeleteSubrange(0, 1);
  const json problems = Summary(job)["problems"];
  ASSERT_EQ(problems.size(), 2);
  EXPECT_EQ(problems[0]["problem"], "gemm");
  EXPECT_TRUE(problems[0].at("winner").is_null());
}

TEST(SummaryJson, AnUnboundedIntervalIsNull) {
  FakeJob job = TypicalTune();
  job.contest().mutable_ranking()->set_margin_high(INFINITY);
  EXPECT_EQ(Summary(job)["problems"][0]["winner"]["margin_interval"], json::parse("[0.03, null]"));
}

TEST(SummaryJson, GroupsASweepsFailures) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(2)}});
  job.Put(0, {Passed()});
  job.Put(1, {Failed(pb::RUN_ERROR, "exited with 1", kHostileOutput)});
  const json summary = Summary(job);
  EXPECT_EQ(summary["problems"], json::array());
  EXPECT_EQ(summary["failures"][0]["shared"], json::array({"N=1"}));
  EXPECT_EQ(json::parse(Exported(job, "json")), summary);
}

TEST(JobListJson, HasAnObjectForEachJob) {
  const std::vector<pb::JobStatus> jobs(2, TypicalTune().status());
  const json list =
      json::parse(Written([&](const Sink& sink) { return WriteJobListJson(jobs, sink); }));
  EXPECT_EQ(list["jobs"].size(), 2);
  EXPECT_EQ(list["jobs"][1]["counts"]["ok"], 4);
  EXPECT_EQ(Written([&](const Sink& sink) { return WriteSubmittedJson(jobs[0].record(), sink); }),
            "{\"job\": \"7\", \"name\": \"demo\", \"state\": \"done\"}\n");
}

TEST(WhyJson, HoldsTheLinesOfTheText) {
  const FakeJob job = TypicalTune();
  const json why =
      json::parse(Written([&](const Sink& sink) { return WriteWhyJson(job, "", "", sink); }));
  EXPECT_EQ(why["why"],
            json(LinesOf(Written([&](const Sink& sink) { return WriteWhy(job, "", "", sink); }))));
}

TEST(Results, HaveALineForEachCandidate) {
  const std::vector<json> lines = Parsed(Results(TypicalTune()));
  ASSERT_EQ(lines.size(), 7);
  EXPECT_EQ(lines[0]["stopped_early"], true);
  EXPECT_EQ(lines[1]["reused_from"], "4");
  EXPECT_EQ(lines[3]["time_ns"], 2000.0);
  EXPECT_EQ(lines[3]["samples"], 3);
  EXPECT_EQ(lines[3]["winner"], true);
  EXPECT_EQ(lines[3]["summary"]["max_ns"], 2020.0);
  EXPECT_FALSE(lines[3].contains("samples_ns"));
  EXPECT_EQ(lines[5]["outcome"], "wrong_result");
  EXPECT_FALSE(lines[5].contains("time_ns"));
  EXPECT_EQ(lines[5]["failure"]["reproduce"],
            "winnow tune 'my job.toml' --problem gemm --config 'TILE=64 UNROLL=2'");
  EXPECT_EQ(lines[6]["problem"], "conv");
  EXPECT_EQ(Parsed(Results(TypicalTune(), {.only_failing = true})).size(), 3);
}

TEST(Results, GiveSamplesOnlyOfAJobThatKeptThem) {
  FakeJob job = TypicalTune();
  EXPECT_THAT(Results(job, {.samples = true}),
              testing::AllOf(testing::StartsWith("error: "), HasSubstr("--measurements full")));
  job.mutable_job().mutable_options()->set_full_measurements(true);
  const json winner = Parsed(Results(job, {.samples = true}))[3];
  EXPECT_EQ(winner["samples_ns"], json::parse("[1980, 2000, 2020]"));
  EXPECT_EQ(winner["heat_samples_ns"][1], 2040.0);
}

TEST(Results, KeepTypesAndSurviveAnyOutput) {
  FakeJob job(pb::Job::SWEEP, {{"A", List({2.0})}, {"B", List({true})}, {"C", List({"\"\\\n"})}});
  pb::Attempt crash = Failed(pb::RUN_ERROR, "killed", kHostileOutput);
  crash.mutable_failure()->set_signal(11);
  crash.mutable_failure()->set_reproduce("./a.out 2.0");
  job.Put(0, {crash});
  const std::string text = Results(job);
  EXPECT_FALSE(HasRawControls(text));
  EXPECT_THAT(text, HasSubstr(R"({"A": 2.0, "B": true, "C": "\"\\\n"})"));
  const json failure = json::parse(text)["failure"];
  EXPECT_EQ(failure["signal"], 11);
  EXPECT_EQ(failure["reproduce"], "./a.out 2.0");
  EXPECT_THAT(failure["output"].get<std::string>(), HasSubstr("\x1b[31m \xc2\x9b \uFFFD\uFFFD"));
}

TEST(Results, AreWrittenAsTheyAreRead) {
  FakeJob job(pb::Job::SWEEP, {{"N", Integers(5000)}});
  for (Index index = 0; index < 5000; ++index) job.Put(index, {Passed()});
  const Status status =
      WriteResults(job, {}, [](std::string_view) { return Broken("pipe closed"); });
  EXPECT_EQ(Message(status), "pipe closed");
  EXPECT_LT(job.results_read, 1000);
}

TEST(JsonString, IsValidForAnyBytesAndExactForUtf8) {
  const std::vector<std::string> pieces = {"a",    "\"",   "\\",   {'\0'},   "\x7f",      "\x80",
                                           "\xc0", "\xc3", "\xa9", "\xe0",   "\xed",      "\xa0",
                                           "\xf0", "\xf4", "\x90", "\u2028", "\U0001F600"};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string bytes;
    for (int size = random() % 6; size > 0; --size) bytes += pieces[random() % pieces.size()];
    std::string text;
    AppendJsonString(bytes, text);
    ASSERT_TRUE(json::accept(text)) << testing::PrintToString(bytes);
    const bool utf8 =
        json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::ignore)) == bytes;
    ASSERT_EQ(json::parse(text) == bytes, utf8) << testing::PrintToString(bytes);
  }
}

TEST(SpaceListing, FollowsConstraintsSamplesAndShards) {
  pb::Job job = FakeJob(pb::Job::SWEEP, {{"N", Integers(10)}}).job();
  const auto listed = [&] {
    std::vector<json> lines =
        Parsed(Written([&](const Sink& sink) { return WriteSpace(job, sink); }));
    EXPECT_EQ(CountSpace(job).value(), lines.size());
    return lines;
  };
  job.mutable_space()->add_constraints("N % 3 == 0");
  EXPECT_EQ(json(listed()), json::parse(R"([{"N": 0}, {"N": 3}, {"N": 6}, {"N": 9}])"));
  job.mutable_problems(0)->add_only(6);
  job.add_problems()->set_name("conv");
  EXPECT_EQ(listed()[0], json::parse(R"({"problem": "gemm", "config": {"N": 6}})"));
  job.mutable_options()->set_shards(2);
  size_t total = 0;
  for (const uint32_t shard : {1, 2}) {
    job.mutable_options()->set_shard(shard);
    for (const json& line : listed()) total += InShard(line["config"]["N"], shard, 2) ? 1 : 100;
  }
  EXPECT_EQ(total, 5);
}

TEST(TuningDb, HasTheSummarysProblemsAndReadsNoLoser) {
  const FakeJob job = TypicalTune();
  EXPECT_EQ(json::parse(Exported(job, "json"))["problems"], Summary(job)["problems"]);
  EXPECT_EQ(json::parse(Exported(job, "json", {.problem = "conv"}))["problems"].size(), 1);
  Exported(job, "csv");
  Exported(job, "header");
  EXPECT_EQ(job.results_read, 0);
}

TEST(T4, HasEveryCandidateInMilliseconds) {
  const json results = json::parse(Exported(TypicalTune(), "t4", {.problem = "gemm"}))["results"];
  ASSERT_EQ(results.size(), 6);
  EXPECT_EQ(results[3]["configuration"], json::parse(R"({"TILE": 32, "UNROLL": 2})"));
  EXPECT_EQ(results[3]["measurements"][0]["value"], 0.002);
  EXPECT_EQ(results[3]["times"]["runtimes"].size(), 3);
  EXPECT_EQ(results[3]["invalidity"], "correct");
  EXPECT_EQ(results[4]["invalidity"], "compile");
  EXPECT_EQ(results[5]["invalidity"], "correctness");
  EXPECT_EQ(results[5]["correctness"], 0);
}

TEST(KernelTunerCache, IsClosedAndKeyedAsPythonPrints) {
  FakeJob job(pb::Job::TUNE, {{"A", List({2.0})}, {"B", List({true, false})}});
  EXPECT_THAT(Exported(job, "kernel-tuner-cache"), HasSubstr("no results"));
  job.Put(0, {Timed(1e6)});
  job.Put(1, {Timed(1), Failed(pb::WRONG_RESULT, "wrong")});
  const std::string text = Exported(job, "kernel-tuner-cache");
  EXPECT_TRUE(text.ends_with("}}\n}\n"));
  const json cache = json::parse(text);
  EXPECT_EQ(cache["device_name"], "MI300X");
  EXPECT_EQ(cache["tune_params"]["B"], json::array({true, false}));
  // Kernel Tuner passes over a time that is not a float.
  EXPECT_TRUE(cache["cache"]["2.0,True"]["time"].is_number_float());
  EXPECT_EQ(cache["cache"]["2.0,False"]["__error__"], "RuntimeFailedConfig");
}

}  // namespace
}  // namespace winnow
