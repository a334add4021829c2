#include "test/reports/fake_job.h"

#include <algorithm>
#include <sstream>

#include "core/sample_codec.h"
#include "process/shell_quote.h"
#include "proto/convert.h"
#include "proto/measurement.h"
#include "proto/outcome.h"

namespace winnow {

pb::Attempt Passed() {
  pb::Attempt attempt;
  attempt.set_purpose(pb::Attempt::CHECK);
  attempt.set_host_us(1500);
  return attempt;
}

pb::Attempt Timed(double ns, pb::Attempt::Purpose purpose) {
  const std::vector<double> samples = {ns * 0.99, ns, ns * 1.01};
  pb::Attempt attempt;
  attempt.set_purpose(purpose);
  *attempt.mutable_summary() = ToProto(Summarize(samples));
  attempt.set_samples(EncodeSamples(samples));
  return attempt;
}

pb::Attempt Failed(pb::Outcome outcome, const std::string& message, const std::string& output) {
  pb::Attempt attempt = Passed();
  pb::Failure& failure = *attempt.mutable_failure();
  failure.set_outcome(outcome);
  failure.set_message(message);
  failure.set_output(output);
  if (outcome == pb::RUN_ERROR) failure.set_exit_status(1);
  return attempt;
}

pb::Attempt Rerun(pb::Attempt attempt) {
  attempt.set_purpose(pb::Attempt::RERUN);
  return attempt;
}

Series Integers(uint64_t count) { return Series(Series::Range{0, 1, count}); }

FakeJob::FakeJob(pb::Job::Kind kind, const std::vector<Parameter>& parameters,
                 const std::vector<std::string>& problems) {
  job_.set_name("demo");
  job_.set_subject("demo_kernel");
  job_.set_source("my job.toml");
  job_.set_kind(kind);
  for (const Parameter& parameter : parameters)
    *job_.mutable_space()->add_parameters() = ToProto(parameter);
  for (const std::string& name : problems) {
    job_.add_problems()->set_name(name);
    AddContest(job_.problems_size() - 1, "gfx942:xnack-", "MI300X");
  }
  record().set_id(7);
  record().set_name("demo");
  record().set_state(pb::JobRecord::DONE);
  record().set_wall_ns(3'100'000'000);
}

int FakeJob::AddContest(uint32_t problem, const std::string& arch, const std::string& product) {
  pb::Contest& contest = *status_.add_contests();
  contest.set_id(100 + status_.contests_size());
  contest.set_problem(problem);
  contest.set_phase(pb::Contest::DONE);
  contest.mutable_device_class()->set_arch(arch);
  contest.mutable_device_class()->set_product(product);
  contest.add_cards("card-a");
  return status_.contests_size() - 1;
}

void FakeJob::Put(Index index, const std::vector<pb::Attempt>& attempts, int at) {
  pb::Result& result = results_[contest(at).id()][index];
  const auto count = [&](int sign) {
    Count(result, sign, *contest(at).mutable_tally());
    Count(result, sign, *status_.mutable_tally());
  };
  count(-1);
  result.mutable_attempts()->Add(attempts.begin(), attempts.end());
  count(1);
}

pb::Ranking::Place& FakeJob::Place(Index index, double ns, int at) {
  Put(index, {Timed(ns * 1.02), Timed(ns, pb::Attempt::FINAL)}, at);
  pb::Ranking::Place& place = *contest(at).mutable_ranking()->add_places();
  place.set_index(index);
  place.set_verified(true);
  *place.mutable_summary() = Timed(ns).summary();
  return place;
}

Status FakeJob::ForEachResult(const pb::Contest& contest, const Visit& visit) const {
  if (!results_.contains(contest.id())) return OkStatus();
  for (const auto& [index, result] : results_.at(contest.id())) {
    ++results_read;
    if (Deciding(result) != nullptr) RETURN_IF_ERROR(visit(index, result));
  }
  return OkStatus();
}

StatusOr<pb::Result> FakeJob::ResultOf(const pb::Contest& contest, Index index) const {
  ++results_read;
  const bool known = results_.contains(contest.id()) && results_.at(contest.id()).contains(index);
  return known ? results_.at(contest.id()).at(index) : pb::Result();
}

StatusOr<std::string> FakeJob::ArtifactsOf(const pb::Contest&, Index index) const {
  return archives_.at(index);
}

FakeJob TypicalTune() {
  FakeJob job(pb::Job::TUNE, {{"TILE", List({16, 32, 64})}, {"UNROLL", List({1, 2})}},
              {"gemm", "conv"});
  pb::Attempt hopeless = Timed(8000);
  hopeless.set_stopped_early(true);
  hopeless.set_reference_ps(2'000'000);
  job.Put(0, {hopeless});
  pb::Attempt reused = Timed(3000);
  reused.set_reused_from(4);
  job.Put(1, {reused});
  job.Place(3, 2000);
  job.Place(2, 2080);
  pb::Ranking& ranking = *job.contest().mutable_ranking();
  ranking.set_margin(0.04);
  ranking.set_margin_low(0.03);
  ranking.set_margin_high(0.05);
  job.Put(4, {Failed(pb::COMPILE_ERROR, "too much shared memory")});
  job.Put(5, {Timed(100), Failed(pb::WRONG_RESULT, "C[12] is 3.5, expected 4")});
  job.contest().add_disqualified(5);
  job.Put(0, {Failed(pb::TIMEOUT, "ran for over 30s")}, 1);
  return job;
}

std::string Written(const std::function<Status(const Sink&)>& write) {
  std::string text;
  const Status status = write([&](std::string_view bytes) {
    text += bytes;
    return OkStatus();
  });
  return status.ok() ? text : (IsBadInput(status) ? "error: " : "broken: ") + Message(status);
}

std::string Exported(const JobView& view, std::string_view name, const Selection& selection) {
  return Written([&](const Sink& sink) -> Status {
    ASSIGN_OR_RETURN(const ExportFormat* format, ExportFormatNamed(name));
    return Export(view, *format, selection, sink);
  });
}

std::vector<std::string> LinesOf(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

bool HasRawControls(const std::string& text) {
  return text.find("\xc2\x9b") != std::string::npos ||
         std::ranges::any_of(text, [](unsigned char c) {
           return (c < ' ' && c != '\n' && c != '\t') || c == 0x7F || c >= 0xFE;
         });
}

ScratchTest::ScratchTest() {
  std::string name = testing::TempDir() + "winnow-reports-XXXXXX";
  scratch_ = mkdtemp(name.data());
}

Path ScratchTest::Saved(const std::string& name, std::string_view bytes) const {
  EXPECT_TRUE(WriteFile(scratch_ / name, bytes).ok());
  return scratch_ / name;
}

std::string ScratchTest::Shell(const std::string& command) const {
  const std::string script = fmt::format("cd {} && {{ ({}) || echo exit $?; }} >printed 2>&1",
                                         ShellQuoteWord(scratch_.native()), command);
  EXPECT_EQ(std::system(script.c_str()), 0);
  return ReadFile(scratch_ / "printed", 1 << 20).value();
}

}  // namespace winnow
