// Adds a finished job with made-up, seeded results to a store, far sooner than running one would.
#include <random>

#include "coordinator/history.h"
#include "core/shard.h"
#include "os/clock.h"
#include "proto/convert.h"
#include "proto/measurement.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr Index kConfigsOfAVariant = 100;
constexpr Index kResultsOfAWrite = 20'000;
constexpr Index kFinalists = 8;

pb::Job JobOf(bool sweep, int64_t problems, Index configs) {
  pb::Job job;
  job.set_name(sweep ? "sweep" : "tune");
  job.set_subject(job.name());
  job.set_kind(sweep ? pb::Job::SWEEP : pb::Job::TUNE);
  job.set_backend("command");
  job.set_source("job.toml");
  for (const Parameter& parameter : std::vector<Parameter>{
           {"VARIANT", Series(Series::Range{0, 1, configs / kConfigsOfAVariant})},
           {"TILE", Series(Series::Range{32, 32, 5})},
           {"UNROLL", Series(Series::Range{1, 1, 5})},
           {"LAYOUT", Series(std::vector<Value>{"row", "column", "blocked", "swizzled"})}}) {
    *job.mutable_space()->add_parameters() = ToProto(parameter);
  }
  for (int64_t number = 0; number < problems; ++number) {
    const Bindings variables = {{"M", 64 + number}, {"N", 512 << number % 5}, {"dtype", "f16"}};
    pb::Problem& problem = *job.add_problems();
    problem.set_name(ToString(variables));
    *problem.mutable_variables() = ToProto(variables);
  }
  return job;
}

class Maker {
 public:
  Maker(Store& store, pb::Job job)
      : store_(store), job_(std::move(job)), id_(store.JobStatuses().size() + 1), random_(id_) {}

  Status Make() {
    pb::JobStatus status;
    ASSIGN_OR_RETURN(const Space space, SpaceOf(job_, 0));
    for (int problem = 0; problem < job_.problems_size(); ++problem) {
      ASSIGN_OR_RETURN(const pb::Contest contest, Hold(problem, space));
      Merge(contest.tally(), *status.mutable_tally());
      store_.Add(contest, LineageOf(job_, contest));
    }
    pb::JobRecord& record = *status.mutable_record();
    record.set_id(id_);
    record.set_name(job_.name());
    record.set_state(pb::JobRecord::DONE);
    record.set_submitted_unix_ms(NowUnixMs());
    record.set_ended_unix_ms(NowUnixMs());
    status.set_expected(Total(status.tally()));
    store_.PutJob(id_, job_);
    store_.Put(status);
    return store_.Commit();
  }

 private:
  bool sweep() const { return job_.kind() == pb::Job::SWEEP; }

  StatusOr<pb::Contest> Hold(int problem, const Space& space) {
    pb::Contest contest;
    contest.set_id(random_());
    contest.set_job(id_);
    contest.set_problem(problem);
    contest.mutable_device_class()->set_arch("gfx942:sramecc+:xnack-");
    contest.mutable_device_class()->set_product("made up");
    contest.mutable_device_class()->set_compute_units(304);
    contest.set_environment(std::string(64, 'e'));
    contest.set_method("events, warm");
    contest.add_cards("node0/gpu0");
    contest.set_phase(pb::Contest::DONE);
    pb::Result result;
    for (Index index = 0; index < space.size(); ++index) {
      if (!InShard(index, job_.options().shard(), job_.options().shards())) continue;
      result.Clear();
      Run(index, *result.add_attempts());
      if (!sweep() && index < kFinalists) Place(index, *result.add_attempts(), contest);
      Count(result, +1, *contest.mutable_tally());
      store_.Put(contest.id(), index, result);
      if (++results_ % kResultsOfAWrite == 0) RETURN_IF_ERROR(store_.Commit());
    }
    if (!sweep()) *contest.mutable_winner() = ToProto(space.ConfigAt(0));
    return contest;
  }

  // One config in 50 fails, and one case in 1,000.
  void Run(Index index, pb::Attempt& attempt) {
    attempt.set_host_us(random_() % 3'000'000);
    if (sweep()) attempt.set_purpose(pb::Attempt::CHECK);
    if (index % (sweep() ? 1000 : 50) == 49) {
      pb::Failure& failure = *attempt.mutable_failure();
      failure.set_outcome(sweep() ? pb::RUN_ERROR : pb::COMPILE_ERROR);
      failure.set_exit_status(1);
      failure.set_message("exited with status 1");
      failure.set_output(fmt::format("gemm.cc:12: error: needs {} bytes\n", random_() % 99'999));
    } else if (!sweep()) {
      attempt.set_key(random_());
      attempt.set_stopped_early(true);
      attempt.set_reference_ps(1'000'000'000);
      attempt.mutable_summary()->set_count(1);
      attempt.mutable_summary()->set_median_ps(1'200'000'000 + random_() % 30'000'000'000);
    }
  }

  void Place(Index index, pb::Attempt& attempt, pb::Contest& contest) {
    const double ns = 1e6 * (1 + 0.02 * index) + random_() % 1000;
    attempt.set_purpose(pb::Attempt::FINAL);
    *attempt.mutable_summary() = ToProto(Summary{40, 0.99 * ns, ns, 1.001 * ns, 1.1 * ns, ns / 99});
    pb::Ranking::Place& place = *contest.mutable_ranking()->add_places();
    place.set_index(index);
    place.set_verified(true);
    *place.mutable_summary() = attempt.summary();
  }

  Store& store_;
  const pb::Job job_;
  const uint64_t id_;
  std::mt19937_64 random_;
  uint64_t results_ = 0;
};

Status Make(const Path& directory, pb::Job job) {
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  ASSIGN_OR_RETURN(const auto database, OpenRocksDatabase(directory / "db"));
  Store store(*database);
  RETURN_IF_ERROR(store.CheckFormat());
  return Maker(store, std::move(job)).Make();
}

}  // namespace
}  // namespace winnow

int main(int argc, char** argv) try {
  if (argc != 5 && argc != 7) throw std::invalid_argument("wrong number of arguments");
  winnow::pb::Job job =
      winnow::JobOf(std::string_view(argv[2]) == "sweep", std::stol(argv[3]), std::stoul(argv[4]));
  if (argc == 7) {
    job.mutable_options()->set_shard(std::stoul(argv[5]));
    job.mutable_options()->set_shards(std::stoul(argv[6]));
  }
  const winnow::Status status = winnow::Make(argv[1], std::move(job));
  if (!status.ok()) throw std::runtime_error(winnow::Message(status));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\nusage: made_store STORE tune|sweep PROBLEMS CONFIGS [SHARD SHARDS]\n",
             error.what());
  return 2;
}
