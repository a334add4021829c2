#include "test/simulation/scenario.h"

#include <algorithm>

#include "test/model/cluster.h"
#include "test/model/scratch.h"
#include "test/simulation/auditor.h"
#include "test/simulation/truth.h"

namespace winnow {
namespace {

using namespace std::chrono_literals;

constexpr Duration kStorm = 8s;  // Jobs arrive and faults happen within this time.
constexpr Duration kDeadline = 10min;

class Simulation {
 public:
  Simulation(const Scenario& scenario, MemoryDatabase& database)
      : scenario_(scenario),
        database_(database),
        timeline_(scenario.seed),
        auditor_(database),
        workers_(1 + timeline_.Below(3)),
        cluster_(timeline_, database, DrawCluster()) {
    clients_.resize(1 + timeline_.Below(3));
    for (Client& client : clients_) {
      client.submission = DrawSubmission();
      timeline_.After(timeline_.UpTo(kStorm / 3), [&] { Attend(client); });
    }
    for (uint64_t faults = scenario.faults ? timeline_.Below(16) : 0; faults > 0; --faults) {
      timeline_.After(timeline_.UpTo(kStorm), [this] { Strike(); });
    }
  }

  Status Run() {
    while (!std::ranges::all_of(clients_, &Client::satisfied) || !cluster_.workers_at_rest()) {
      if (!timeline_.RunNext() || timeline_.now() > kDeadline) return Stuck();
      RETURN_IF_ERROR(cluster_.status());
      RETURN_IF_ERROR(auditor_.Check());
    }
    if (auditor_.statuses().size() != clients_.size()) {
      return Broken("a submission that was retried became two jobs");
    }
    for (const Client& client : clients_) {
      if (auditor_.statuses().at(client.job).record().state() == pb::JobRecord::DONE) {
        RETURN_IF_ERROR(auditor_.CheckEnding(client.job));
      } else if (!client.cancelled) {
        return Broken("job {} was cancelled by nobody", client.job);
      }
    }
    return OkStatus();
  }

  Duration now() const { return timeline_.now(); }

 private:
  struct Client {
    pb::Submission submission;
    uint64_t job = 0;  // Once it is acknowledged.
    bool cancelled = false;
    bool satisfied = false;
  };

  Cluster::Settings DrawCluster() {
    Cluster::Settings settings;
    for (size_t worker = 0; worker < workers_; ++worker) {
      std::vector<Placement> cards(1 + timeline_.Below(2));
      for (size_t card = 0; card < cards.size(); ++card) {
        cards[card] = DrawCard(fmt::format("card-{}-{}", worker, card));
      }
      const std::string name = fmt::format("worker-{}", worker);
      settings.workers.push_back(
          {.name = name,
           .directory = scratch_.path() / name,
           .slots = 1 + timeline_.Below(3),
           .open = [cards](const pb::Job& job,
                           Meter& meter) { return InventedWorkload(job, cards, meter); },
           .stamp = [this](pb::Entry& entry) { auditor_.Stamp(entry); }});
    }
    settings.latency = [this] {
      return timeline_.UpTo(scenario_.faults && timeline_.OneIn(50) ? 1500ms : 2ms);
    };
    settings.round = [this] { return timeline_.UpTo(20ms); };
    settings.intercept = [this](pb::FromWorker& message) {
      if (message.has_delivery()) auditor_.Delivered(message.delivery());
      scenario_.tamper(message);
    };
    settings.observe = [this](const Scheduler::Output& output) { auditor_.Promised(output); };
    return settings;
  }

  Placement DrawCard(std::string name) {
    constexpr std::pair<const char*, int> kClasses[] = {
        {"gfx942", 304}, {"gfx942", 304}, {"gfx942", 304}, {"gfx942", 80}, {"gfx950", 256}};
    const auto [arch, compute_units] = kClasses[timeline_.Below(std::size(kClasses))];
    Placement card{.card = std::move(name),
                   .kind = timeline_.OneIn(8) ? Placement::Kind::kHost : Placement::Kind::kVirtual};
    card.device_class.set_arch(arch);
    card.device_class.set_compute_units(compute_units);
    archs_.insert(arch);
    return card;
  }

  pb::Submission DrawSubmission() {
    pb::Submission submission;
    submission.set_submitter(timeline_.OneIn(2) ? "ci" : "weekly");
    submission.set_priority(timeline_.OneIn(4) ? 1 : 0);
    submission.set_detached(true);
    submission.set_nonce(timeline_.Id());
    pb::Job& job = *submission.mutable_job();
    job.set_name(fmt::format("job-{}", timeline_.Id()));
    job.set_backend("invented");
    // Jobs with one subject reuse each other's results.
    job.set_subject(fmt::format("{}-{}", scenario_.seed, timeline_.Below(2)));
    job.set_kind(timeline_.OneIn(3) ? pb::Job::SWEEP : pb::Job::TUNE);
    pb::Parameter& parameter = *job.mutable_space()->add_parameters();
    parameter.set_name("N");
    parameter.mutable_range()->set_step(1);
    parameter.mutable_range()->set_count(1 + timeline_.Below(kMostConfigs));
    if (timeline_.OneIn(3)) job.mutable_space()->add_constraints("N % 4 != 2");
    for (int64_t problem = timeline_.Below(2); problem >= 0; --problem) {
      pb::Binding& variable = *job.add_problems()->add_variables();
      variable.set_name("P");
      variable.mutable_value()->set_integer(job.problems_size());
    }
    pb::Options& options = *job.mutable_options();
    options.set_seed(timeline_.Id());
    for (const std::string& arch : archs_) {
      if (timeline_.OneIn(2)) options.add_archs(arch);
    }
    if (job.kind() == pb::Job::SWEEP) {
      options.set_fail_fast(timeline_.OneIn(8));
    } else if (timeline_.OneIn(5)) {
      options.set_budget_configs(1 + timeline_.Below(12));
    } else if (timeline_.OneIn(10)) {
      options.set_budget_ns(1 + timeline_.UpTo(2s).count());
    }
    return submission;
  }

  // Submits until that is acknowledged, and again whenever the job is found interrupted.
  void Attend(Client& client) {
    const auto stored = auditor_.statuses().find(client.job);
    client.satisfied = stored != auditor_.statuses().end() && !IsResumable(stored->second.record());
    if (client.satisfied) return;
    timeline_.After(timeline_.UpTo(600ms), [&] { Attend(client); });
    // A planted bug may have lost the job.
    if (stored == auditor_.statuses().end()) client.job = 0;
    if (client.job != 0 && stored->second.record().state() == pb::JobRecord::RUNNING) return;
    const auto job = std::make_shared<uint64_t>(client.job);
    const auto submit = [this, &client, job](Scheduler& scheduler) {
      if (*job != 0) {
        const pb::JobStatus* status = scheduler.book().WithId(*job);
        if (status == nullptr || status->record().state() != pb::JobRecord::INTERRUPTED) return;
        client.submission.set_nonce(timeline_.Id());
      }
      const auto submitted = scheduler.Submit(client.submission, timeline_.now() / 1ms);
      if (submitted.ok()) *job = submitted->job;
    };
    cluster_.Call(submit, [&client, job] { client.job = std::max(client.job, *job); });
  }

  void Strike() {
    const size_t worker = timeline_.Below(workers_);
    const Duration time = timeline_.UpTo(timeline_.OneIn(3) ? 3s : 300ms);
    switch (timeline_.Below(9)) {
      case 0:
      case 1:
        return cluster_.KillCoordinator(time);
      case 2:
        return cluster_.KillWorker(worker, time, /*power_cut=*/timeline_.OneIn(2));
      case 3:
        return cluster_.FreezeCoordinator(time);
      case 4:
        return cluster_.FreezeWorker(worker, time);
      case 5:
      case 6:
        return cluster_.Partition(worker, time);
      case 7:
        return FailWrites(time);
      default:
        return Steer(clients_[timeline_.Below(clients_.size())]);
    }
  }

  void FailWrites(Duration time) {
    using Fault = MemoryDatabase::Fault;
    database_.fault = timeline_.OneIn(2) ? Fault::kRefuses : Fault::kUnsure;
    if (timeline_.OneIn(2)) {
      timeline_.After(timeline_.UpTo(time), [this, time] { cluster_.KillCoordinator(time); });
    }
    timeline_.After(time, [this] { database_.fault = Fault::kNone; });
  }

  void Steer(Client& client) {
    if (client.job == 0) return;
    pb::Control control;
    control.mutable_job()->set_id(std::to_string(client.job));
    control.set_action(timeline_.OneIn(6) ? pb::Control::CANCEL : pb::Control::INTERRUPT);
    client.cancelled |= control.action() == pb::Control::CANCEL;
    cluster_.Call([control](Scheduler& scheduler) { scheduler.Steer(control).IgnoreError(); });
  }

  Status Stuck() const {
    std::string jobs;
    for (const auto& [id, status] : auditor_.statuses()) jobs += "\n" + status.ShortDebugString();
    return Broken("it never ends{}", jobs);
  }

  const Scenario& scenario_;
  MemoryDatabase& database_;
  const Scratch scratch_;
  Timeline timeline_;
  Auditor auditor_;
  const size_t workers_;
  std::set<std::string> archs_;
  std::vector<Client> clients_;
  Cluster cluster_;
};

}  // namespace

Status Simulate(const Scenario& scenario, MemoryDatabase& database) {
  Simulation simulation(scenario, database);
  const Status status = simulation.Run();
  return At(fmt::format("seed {}, at {:.3f} s", scenario.seed, Seconds(simulation.now())), status);
}

}  // namespace winnow
