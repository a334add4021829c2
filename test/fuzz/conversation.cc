#include "test/fuzz/conversation.h"

#include <google/protobuf/text_format.h>

#include "coordinator/admission.h"
#include "coordinator/scheduler.h"
#include "proto/bench.pb.h"
#include "proto/listing.h"
#include "test/fuzz/targets.h"
#include "test/model/memory_database.h"

namespace winnow::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr int kRounds = 16;

template <typename Message>
Message Parsed(const std::string& text) {
  Message message;
  Expect(google::protobuf::TextFormat::ParseFromString(text, &message), "this parses: " + text);
  return message;
}

pb::Job JobOf(JobKind kind, const Meddler& meddler) {
  static const auto kJob = Parsed<pb::Job>(R"(
      name: "job" backend: "command" subject: "k" options {}
      space { parameters { name: "A" range { start: 1 step: 1 count: 3 } } }
      problems { name: "p" variables { name: "N" value { integer: 4 } } })");
  pb::Job job = kJob;
  if (kind == JobKind::kSweep) job.set_kind(pb::Job::SWEEP);
  if (kind == JobKind::kListed) SetListedSpace("A", job);
  if (kind == JobKind::kTune) {
    for (const uint32_t position : {1, 0, 2}) job.mutable_space()->add_rows(position);
  }
  if (kind != JobKind::kBench) return job;
  auto bench = Parsed<pb::Bench>(R"(
      flops: "2 * N" contenders { name: "untuned" } contenders { name: "tuned" role: TUNED }
      contenders { name: "other" role: BASELINE })");
  *bench.mutable_subject() = job;
  meddler.change(bench);
  job.set_kind(pb::Job::BENCH);
  job.set_work(bench.SerializeAsString());
  return job;
}

// What a sound worker would report. The third config is wrong.
pb::Entry EntryFor(const pb::Lease& lease) {
  pb::Entry entry;
  entry.set_contest(lease.contest());
  entry.set_lease(lease.id());
  entry.set_ends_lease(true);
  entry.set_pace_ns(1'000'000);
  if (lease.purpose() == pb::Lease::LIST) {
    entry.mutable_listing()->set_batch(4);
    entry.set_configs(PackConfigs(std::vector<std::string>{"1", "2", "3"}));
  }
  for (const Index index : lease.indices()) {
    pb::Entry::Finding& finding = *entry.add_findings();
    finding.set_index(index);
    pb::Attempt& attempt = *finding.add_attempts();
    attempt.set_card(lease.card_number());
    if (lease.purpose() == pb::Lease::CASES) attempt.set_purpose(pb::Attempt::CHECK);
    if (index == 2) {
      attempt.mutable_failure()->set_outcome(pb::WRONG_RESULT);
      continue;
    }
    attempt.set_verified(true);
    attempt.mutable_summary()->set_count(5);
    attempt.mutable_summary()->set_median_ps(1'000'000 + 1000 * index);
    if (lease.purpose() != pb::Lease::FINAL) continue;
    attempt.set_purpose(pb::Attempt::FINAL);
    pb::Ranking::Place& place = *entry.mutable_ranking()->add_places();
    place.set_index(index);
    *place.mutable_summary() = attempt.summary();
  }
  return entry;
}

// One life of the scheduler, with two workers.
class Session {
 public:
  Session(Database& database, const Meddler& meddler, uint64_t seed)
      : store_(database), scheduler_(store_, {.seed = seed}), meddler_(meddler), origin_(seed) {
    Expect(scheduler_.Recover().ok(), "the scheduler starts on what it has stored");
  }

  bool Submit(const pb::Submission& submission) {
    return CheckSubmission(submission).ok() && scheduler_.Submit(submission, 0).ok();
  }

  // Returns the last lease, if the scheduler is to be restarted while a worker holds that.
  std::optional<pb::Lease> Run(const std::optional<pb::Lease>& held) {
    static const auto kHello = Parsed<pb::FromWorker>("hello { protocol: 1 name: 'w' slots: 2 }");
    pb::FromWorker holding = kHello;
    if (held) *holding.mutable_hello()->add_held() = *held;
    Say(1, holding);
    Say(2, kHello);
    if (held) Report(1, *held);
    for (int round = 1; round <= kRounds; ++round) {
      const StatusOr<Scheduler::Output> output = scheduler_.Advance(round * 200ms);
      Expect(output.ok(), "the scheduler goes on: " + Message(output.status()));
      for (const auto& [worker, message] : output->messages) {
        if (message.has_offer()) Accept(worker, message.offer().id());
        if (!message.has_lease()) continue;
        if (!held && meddler_.restarts()) return message.lease();
        Report(worker, message.lease());
      }
    }
    return std::nullopt;
  }

 private:
  void Say(WorkerId worker, pb::FromWorker message) {
    if (!message.has_want() && !message.has_delivery()) meddler_.change(message);
    if (!scheduler_.Receive(worker, message).ok()) scheduler_.Lost(worker);
  }

  void Accept(WorkerId worker, uint64_t job) {
    static const auto kAnswer = Parsed<pb::FromWorker>(R"(
        answer { devices { device_class { arch: "gfx942" } environment: "e" method: "m" } })");
    pb::FromWorker message = kAnswer;
    message.mutable_answer()->set_job(job);
    message.mutable_answer()->mutable_devices(0)->set_card(std::to_string(worker));
    Say(worker, message);
    message.set_want(std::to_string(worker));
    Say(worker, message);
  }

  void Report(WorkerId worker, const pb::Lease& lease) {
    pb::Entry entry = EntryFor(lease);
    meddler_.change(entry);
    pb::FromWorker message;
    message.mutable_delivery()->set_origin(origin_);
    message.mutable_delivery()->set_first(++entries_);
    message.mutable_delivery()->add_entries(entry.SerializeAsString());
    Say(worker, message);
    message.set_want(lease.card());
    Say(worker, message);
    message.mutable_activity()->add_cards()->set_card(lease.card());
    message.mutable_activity()->add_jobs()->set_job(lease.job());
    Say(worker, message);
  }

  Store store_;
  Scheduler scheduler_;
  const Meddler& meddler_;
  const uint64_t origin_;
  uint64_t entries_ = 0;
};

JobCopy CopyOfFirstJob(Store store) {
  JobCopy copy;
  copy.submitted = store.Job(1);
  copy.state = store.JobStatus(1).value();
  for (const pb::Contest& contest : store.Contests(1)) {
    if (contest.listing().omitted()) continue;
    *copy.state.add_contests() = contest;
    if (contest.listing().size() > 0) {
      copy.configs[contest.id()] = store.Configs(contest.listing().digest());
    }
    store.ForEachResult(contest.id(), [&](Index index, const pb::Result& result) {
      copy.results[{contest.id(), index}] = result;
    });
  }
  return copy;
}

}  // namespace

Status JobCopy::ForEachResult(const pb::Contest& contest, const Visit& visit) const {
  for (const auto& [place, result] : results) {
    if (place.first == contest.id()) RETURN_IF_ERROR(visit(place.second, result));
  }
  return OkStatus();
}

StatusOr<pb::Result> JobCopy::ResultOf(const pb::Contest& contest, Index index) const {
  const auto found = results.find({contest.id(), index});
  return found == results.end() ? pb::Result() : found->second;
}

StatusOr<std::string> JobCopy::ConfigsOf(const pb::Contest& contest) const {
  return configs.contains(contest.id()) ? configs.at(contest.id()) : "";
}

std::optional<JobCopy> Converse(JobKind kind, const Meddler& meddler) {
  pb::Submission submission;
  *submission.mutable_job() = JobOf(kind, meddler);
  meddler.change(submission);
  MemoryDatabase database;
  Session first(database, meddler, 1);
  if (!first.Submit(submission)) return std::nullopt;
  const std::optional<pb::Lease> held = first.Run(std::nullopt);
  Session second(database, meddler, 2);
  if (held) second.Run(held);
  return CopyOfFirstJob(Store(database));
}

}  // namespace winnow::fuzz
