#include "cli/parts.h"

#include <map>
#include <mutex>
#include <set>

#include "cli/attend.h"
#include "cli/console.h"
#include "cli/signals.h"
#include "os/parallel.h"
#include "proto/outcome.h"
#include "reports/db_export.h"
#include "reports/escape.h"
#include "reports/evidence.h"
#include "reports/summary.h"
#include "reports/table.h"
#include "reports/verdict.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr size_t kAtOnce = 60;  // A connection carries 64 calls.
constexpr std::chrono::seconds kBetweenLines{30};
constexpr size_t kFindingsShown = 5;

struct Part {
  const pb::Submission& submission;
  pb::JobStatus status;
  Status error;  // Of submitting or following it.

  const pb::JobRecord& record() const { return status.record(); }
  const std::string& name() const { return submission.job().name(); }
  bool ended() const { return record().state() != pb::JobRecord::RUNNING; }
};

struct Failed {
  Status status;
  std::string parts;  // That failed so.
};

class Parts {
 public:
  Parts(Session& session, const std::vector<pb::Submission>& submissions) : session_(session) {
    for (const pb::Submission& submission : submissions) parts_.push_back({submission});
  }

  Status Follow() {
    const SignalWatch signals;
    RETURN_IF_ERROR(ForEachInParallel(parts_.size(), kAtOnce, [&](size_t at) {
      Part& part = parts_[at];
      if (signals.token().stop_requested()) return OkStatus();
      const auto show = [&](const pb::Progress& progress) { Show(part, progress.status()); };
      part.error = session_.client().Submit(part.submission, show, signals.token());
      return OkStatus();
    }));
    for (const Part& part : parts_) {
      if (part.error.ok()) continue;
      if (signals.signal() == 0) {
        if (absl::IsUnavailable(part.error)) return session_.Lost(part.error);
        continue;
      }
      const auto stopped = Interrupt(session_, &part.submission, part.record(), signals.signal());
      if (!stopped.ok() && part.record().id() != 0) Say(Message(stopped.status()));
    }
    if (signals.signal() == 0) return OkStatus();
    return absl::CancelledError("interrupted, and nothing is published; the same command goes on");
  }

  void Publish(const Publishing& publishing) {
    std::map<std::string, std::vector<uint64_t>> jobs;
    std::set<std::string> begun;  // For the others, their jobs' failures say it all.
    for (const Part& part : parts_) {
      if (!part.error.ok() && publishing.drops()) {
        Say("nothing is published, since --drop-others would drop the rows of " + part.name());
        return;
      }
      if (!part.error.ok()) continue;
      const std::string& db = part.submission.job().options().db();
      jobs[db].push_back(part.record().id());
      if (part.record().state() == pb::JobRecord::DONE || Total(part.status.tally()) > 0)
        begun.insert(db);
    }
    for (const auto& [db, ids] : jobs) {
      if (!begun.contains(db)) continue;
      const StatusOr<pb::DbVersion> version = publishing.Publish(session_.client(), db, ids);
      version.ok() ? published_.push_back(*version) : unpublished_.push_back(version.status());
    }
  }

  StatusOr<ExitStatus> Conclude(const std::string& name, std::span<const Conclusion> conclusions) {
    std::string jobs;
    for (const Part& part : parts_) {
      if (!part.error.ok()) {
        table_.push_back({"", Printable(part.name()), "refused", "", "", "", "", ""});
        Fail(part.error, part.name());
        continue;
      }
      ASSIGN_OR_RETURN(const auto view, session_.View(JobId(part.record())));
      Judge(part, *view);
      if (!conclusions.empty()) Fail(conclusions[&part - parts_.data()].WriteFiles(*view));
      // A bench's times are all that it is run for.
      if (!session_.json() && view->job().kind() == pb::Job::BENCH &&
          Total(part.status.tally()) > 0) {
        RETURN_IF_ERROR(WriteSummaryText(*view, ToStdout));
        RETURN_IF_ERROR(ToStdout("\n"));
      }
      if (!session_.json()) continue;
      if (!jobs.empty()) jobs += ',';
      RETURN_IF_ERROR(WriteSummaryJson(*view, [&](std::string_view bytes) {
        jobs += bytes;
        return OkStatus();
      }));
    }
    for (const Status& failure : unpublished_) Fail(failure);
    DropEmptyColumns(table_);
    RETURN_IF_ERROR(ToStdout(session_.json() ? JsonText(name, jobs) : Aligned(table_) + findings_));
    std::fflush(stdout);
    RETURN_IF_ERROR(Failure());
    return findings_.empty() ? ExitStatus::kSuccess : ExitStatus::kFound;
  }

 private:
  void Show(Part& part, const pb::JobStatus& status) {
    const std::lock_guard lock(mutex_);
    const bool waits = status.waiting_for() != part.status.waiting_for();
    part.status = status;
    if (part.ended()) Say(StateText(part.submission.job(), part.record()));
    if (waits && !status.waiting_for().empty()) {
      Say(fmt::format("{} is waiting for {}", part.name(), status.waiting_for()));
    }
    const auto now = std::chrono::steady_clock::now();
    if (now < next_line_) return;
    next_line_ = now + kBetweenLines;
    uint64_t done = 0;
    uint64_t expected = 0;
    for (const Part& one : parts_) {
      done += Total(one.status.tally());
      expected += std::max(Total(one.status.tally()), one.status.expected());
    }
    Say(fmt::format("{} of {} ended; {} of about {}", std::ranges::count_if(parts_, &Part::ended),
                    Counted(parts_.size(), "job"), CountText(done), Counted(expected, "config")));
  }

  void Judge(const Part& part, const JobView& view) {
    const pb::JobStatus& status = view.status();
    const pb::JobRecord& record = status.record();
    const auto count = [&](const auto& which) {
      return CountText(std::ranges::count_if(status.contests(), which));
    };
    const auto won = [](const pb::Contest& one) { return !one.ranking().places().empty(); };
    const auto replaced = [&](const pb::Contest& one) {
      return won(one) && one.has_incumbent() && !KeptIncumbent(one);
    };
    table_.push_back({JobId(record), Printable(part.name()), StateName(record),
                      count(won) + "/" + CountText(status.contests_size()), count(replaced),
                      CountText(Total(status.tally())), CountText(status.tally().reused()),
                      TimeText(record.wall_ns())});
    if (view.job().kind() == pb::Job::BENCH) std::fill(&table_.back()[3], &table_.back()[7], "");
    if (record.state() == pb::JobRecord::DONE) {
      const std::vector<std::string> findings = Findings(view.job(), status);
      for (size_t at = 0; at < std::min(findings.size(), kFindingsShown); ++at) {
        findings_ += fmt::format("FAILED: {}: {}\n", Printable(part.name()), findings[at]);
      }
    } else if (record.state() != pb::JobRecord::RUNNING) {
      const std::string error =
          record.error().empty() ? "it was " + Name(record.state()) : record.error();
      Fail(record.bad_input() ? BadInput("{}", error) : Broken("{}", error), part.name());
    }
  }

  void Fail(const Status& failure, const std::string& part = "") {
    if (failure.ok()) return;
    const auto same = std::ranges::find(failures_, failure, &Failed::status);
    if (same == failures_.end()) {
      failures_.push_back({failure, part});
    } else if (!part.empty()) {
      same->parts += ", " + part;
    }
  }

  // The first decides the exit status.
  Status Failure() const {
    std::string text;
    for (const auto& [status, parts] : failures_) {
      text += (text.empty() ? "" : "\n") + Message(parts.empty() ? status : At(parts, status));
    }
    return failures_.empty() ? OkStatus() : Status(failures_[0].status.code(), text);
  }

  std::string JsonText(const std::string& name, const std::string& jobs) const {
    const bool detached = parts_[0].submission.detached();
    std::string text;
    Json json(text);
    json.Object().Key("name").Text(name);
    json.Key("state").Text(!failures_.empty() ? "failed" : detached ? "running" : "done");
    json.Key("published").Array();
    for (const pb::DbVersion& version : published_) AddVersion(version, json);
    json.EndArray().Key("jobs").Array();
    return text + jobs + "]}\n";
  }

  Session& session_;
  std::mutex mutex_;  // Guards the parts' statuses and `next_line_` while they are followed.
  std::vector<Part> parts_;
  std::chrono::steady_clock::time_point next_line_ =
      std::chrono::steady_clock::now() + kBetweenLines;
  std::vector<pb::DbVersion> published_;
  Table table_ = {{"JOB", "PART", "STATE", "WINNERS", "REPLACED", "CONFIGS", "REUSED", "TIME"}};
  std::string findings_;
  std::vector<Status> unpublished_;
  std::vector<Failed> failures_;
};

}  // namespace

StatusOr<ExitStatus> RunParts(Session& session, const std::string& name,
                              const std::vector<pb::Submission>& submissions,
                              const Publishing& publishing,
                              std::span<const Conclusion> conclusions) {
  Parts parts(session, submissions);
  RETURN_IF_ERROR(parts.Follow());
  if (publishing.publishes()) parts.Publish(publishing);
  return parts.Conclude(name, conclusions);
}

}  // namespace winnow
