#include "reports/results.h"

#include "core/sample_codec.h"
#include "reports/candidate.h"
#include "reports/json.h"
#include "reports/output.h"
#include "reports/standing.h"
#include "reports/wording.h"

namespace winnow {
namespace {

void AddFailure(const Candidate& candidate, Json& json) {
  const pb::Failure& failure = candidate.failure();
  json.Key("failure").Object().Key("message").Text(failure.message());
  json.Key("stage").Text(failure.stage());
  json.Key("exit_status").Any(int64_t{failure.exit_status()});
  json.Key("signal").Any(int64_t{failure.signal()});
  json.Key("out_of_memory").Flag(failure.out_of_memory());
  json.Key("output").Text(failure.output());
  json.Key("reproduce").Text(candidate.Reproduce()).EndObject();
  json.Key("flaky").Flag(IsFlaky(candidate.result));
  json.Key("artifacts").Flag(HasArtifacts(candidate.result));
}

Status AddSamples(std::string_view key, const pb::Attempt& attempt, Json& json) {
  if (attempt.samples().empty()) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<double> samples, DecodeSamples(attempt.samples()));
  json.Key(key).Reals(samples);
  return OkStatus();
}

Status AddMeasurement(const Candidate& candidate, const ResultsOptions& options, Json& json) {
  const pb::Attempt& attempt = candidate.deciding;
  const bool finalist = attempt.purpose() == pb::Attempt::FINAL;
  AddTiming(attempt.summary(), json);
  json.Key("verified").Flag(attempt.verified()).Key("stopped_early").Flag(attempt.stopped_early());
  json.Key("finalist").Flag(finalist).Key("winner").Flag(candidate.won());
  if (attempt.bias_permille() != 0) json.Key("bias").Real(attempt.bias_permille() / 1000.0);
  if (!options.samples) return OkStatus();
  RETURN_IF_ERROR(AddSamples("samples_ns", attempt, json));
  const pb::Attempt* heat = StandingHeat(candidate.result);
  return finalist && heat != nullptr ? AddSamples("heat_samples_ns", *heat, json) : OkStatus();
}

}  // namespace

Status WriteResults(const JobView& view, const ResultsOptions& options, const Sink& sink) {
  const bool sweep = view.job().kind() == pb::Job::SWEEP;
  const std::string id = JobId(view.status().record());
  if (options.samples && sweep) return BadInput("job {} is a sweep, which takes no samples", id);
  if (options.samples && !view.job().options().full_measurements()) {
    return BadInput(
        "job {} kept only a summary of each config's samples; run it again with --measurements "
        "full",
        id);
  }
  Output output(sink);
  const pb::Contest* contest = nullptr;
  std::string device_class;
  const Among among = options.only_failing ? Among::kFailing : Among::kAll;
  RETURN_IF_ERROR(ForEachCandidate(view, among, [&](const Candidate& candidate) {
    if (contest != &candidate.contest) {
      contest = &candidate.contest;
      device_class = Name(contest->device_class());
    }
    Json json(output.text());
    json.Object().Key("problem").Text(candidate.problem()).Key("device_class").Text(device_class);
    json.Key("config").Object(candidate.config()).Key("outcome").Text(Name(candidate.outcome()));
    if (candidate.timed()) RETURN_IF_ERROR(AddMeasurement(candidate, options, json));
    if (candidate.outcome() != pb::OK) AddFailure(candidate, json);
    if (sweep) json.Key("seconds").Real(candidate.deciding.host_us() / 1e6);
    if (const uint64_t job = candidate.reused_from())
      json.Key("reused_from").Text(std::to_string(job));
    json.EndObject();
    output.text() += '\n';
    return output.Spill();
  }));
  return output.Flush();
}

}  // namespace winnow
