#include "db/rows.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include <algorithm>
#include <map>

#include "core/arch.h"
#include "proto/convert.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kLongestName = 64;

// Gathers a job's rows, with a source for each device class.
class Collector {
 public:
  Collector(const pb::Job& job, const pb::JobRecord& record) : job_(job), record_(record) {}

  void Add(const pb::Contest& contest, bool with_skipped) {
    const bool done = contest.phase() == pb::Contest::DONE;
    if (contest.listing().omitted()) {
      if (with_skipped) Row(contest).set_gap(kNotForThisChip);
      return;
    }
    pb::DbRow& row = Row(contest);
    if (contest.has_incumbent()) *row.mutable_incumbent() = contest.incumbent();
    if (!done) {
      row.set_gap(Unfinished());
    } else if (contest.ranking().places().empty()) {
      row.set_gap(fmt::format("no config worked in job {}", record_.id()));
    } else {
      pb::Ranking& ranking = *row.mutable_ranking() = contest.ranking();
      const bool tie = std::ranges::any_of(ranking.places(), &pb::Ranking::Place::tied);
      ranking.mutable_places()->DeleteSubrange(1, ranking.places_size() - 1);
      ranking.mutable_places(0)->clear_index();
      ranking.mutable_places(0)->set_tied(tie);
      *row.mutable_config() = contest.winner();
      row.set_partial(contest.partial());
      row.set_facts(contest.listing().facts());
    }
  }

  void AddUnreached(const std::string& arch) {
    pb::Contest contest;
    contest.mutable_device_class()->set_arch(arch);
    for (int problem = 0; problem < job_.problems_size(); ++problem) {
      contest.set_problem(problem);
      Row(contest).set_gap(Unfinished());
    }
  }

  pb::Db Take() { return std::move(db_); }

 private:
  std::string Unfinished() const { return fmt::format("job {} did not finish it", record_.id()); }

  pb::DbRow& Row(const pb::Contest& contest) {
    const auto [found, is_new] =
        sources_.try_emplace(contest.device_class().SerializeAsString(), db_.sources_size());
    if (is_new) {
      pb::DbSource& source = *db_.add_sources();
      source.set_job(record_.id());
      source.set_name(record_.name());
      source.set_backend(job_.backend());
      source.set_subject(DbSubjectOf(job_));
      source.set_work(job_.work());
      source.set_toolchain(job_.toolchain().fingerprint());
      *source.mutable_device_class() = contest.device_class();
      source.set_environment(contest.environment());
      source.set_method(contest.method());
    }
    pb::DbRow& row = *db_.add_rows();
    row.set_source(found->second);
    row.set_tuned_unix_ms(contest.ended_unix_ms() != 0 ? contest.ended_unix_ms()
                                                       : TunedAt(record_));
    row.set_device_ns(contest.tally().device_ns());
    row.set_problem(job_.problems(contest.problem()).name());
    *row.mutable_variables() = job_.problems(contest.problem()).variables();
    return row;
  }

  const pb::Job& job_;
  const pb::JobRecord& record_;
  pb::Db db_;
  std::map<std::string, int> sources_;
};

}  // namespace

Status CheckDbName(std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
  };
  if (!name.empty() && name.size() <= kLongestName && absl::ascii_isalpha(name[0]) &&
      std::ranges::all_of(name, allowed)) {
    return OkStatus();
  }
  return BadInput("a DB's name is a letter and up to {} more letters, digits and . _ -",
                  kLongestName - 1);
}

StatusOr<pb::DbRef> ParseDbRef(std::string_view text) {
  const size_t at = text.find('@');
  pb::DbRef ref;
  RETURN_IF_ERROR(CheckDbName(text.substr(0, at)));
  ref.set_name(std::string(text.substr(0, at)));
  if (at == std::string_view::npos || text.substr(at + 1) == "latest") return ref;
  uint32_t number = 0;
  if (!absl::SimpleAtoi(std::string(text.substr(at + 1)), &number) || number == 0) {
    return BadInput("a version is {0}@latest, or has a number from 1, as in {0}@3", ref.name());
  }
  ref.set_number(number);
  return ref;
}

std::string Name(const pb::DbVersion& version) {
  return version.number() == 0 ? version.name()
                               : fmt::format("{}@{}", version.name(), version.number());
}

const std::string& DbSubjectOf(const pb::Job& job) {
  return job.db_subject().empty() ? job.subject() : job.db_subject();
}

pb::Db RowsOf(const pb::Job& job, const pb::JobStatus& status, bool with_skipped) {
  Collector collector(job, status.record());
  // A job that is done has reached every chip, even if all that it had was omitted there.
  const bool reached_all = status.record().state() == pb::JobRecord::DONE;
  for (const pb::Contest& contest : status.contests()) collector.Add(contest, with_skipped);
  if (reached_all) return collector.Take();
  for (const std::string& arch : job.options().archs()) {
    const auto matches = [&](const pb::Contest& contest) {
      return ArchMatches(arch, contest.device_class().arch());
    };
    if (std::ranges::none_of(status.contests(), matches)) collector.AddUnreached(arch);
  }
  if (status.contests().empty() && job.options().archs().empty()) collector.AddUnreached("");
  return collector.Take();
}

pb::Db Subset(const pb::Db& db, const std::vector<int>& rows) {
  pb::Db subset;
  *subset.mutable_version() = db.version();
  std::vector<int> places(db.sources_size(), -1);
  for (const int at : rows) {
    pb::DbRow& row = *subset.add_rows() = db.rows(at);
    int& place = places[row.source()];
    if (place < 0) {
      place = subset.sources_size();
      *subset.add_sources() = db.sources(row.source());
    }
    row.set_source(place);
  }
  return subset;
}

std::string DateText(int64_t unix_ms) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMillis(unix_ms), absl::UTCTimeZone());
}

std::string RowText(const pb::Db& db, const pb::DbRow& row) {
  const pb::DbSource& source = db.sources(row.source());
  std::string text = row.problem();
  if (!source.subject().empty() && source.subject() != row.problem()) {
    text += " of " + source.subject();
  }
  if (!source.device_class().arch().empty()) text += " on " + Name(source.device_class());
  return text;
}

bool SameBindings(const BindingsProto& one, const BindingsProto& other) {
  return std::ranges::is_permutation(FromProto(one), FromProto(other));
}

Bindings OutdatedVariables(const pb::DbRow& row, const BindingsProto& now) {
  const Bindings current = FromProto(now);
  Bindings variables = FromProto(row.variables());
  std::erase_if(variables, [&](const Binding& then) {
    const auto found = std::ranges::find(current, then.name, &Binding::name);
    const std::string text = ToString(then.value);
    return found == current.end() || text.empty() || text == ToString(found->value);
  });
  return variables;
}

Status CheckWellFormed(const pb::Db& db) {
  for (const pb::DbRow& row : db.rows()) {
    const bool won = !row.ranking().places().empty();
    if (std::cmp_greater_equal(row.source(), db.sources_size()) ||
        (!won && (IsUsable(row) || !row.config().empty()))) {
      return BadInput("the DB has a row without a source, or without a winner");
    }
  }
  return OkStatus();
}

bool MayBeSame(const pb::DeviceClass& one, const pb::DeviceClass& other) {
  const auto agree = [](uint32_t a, uint32_t b) { return a == b || a == 0 || b == 0; };
  if (!agree(one.compute_units(), other.compute_units()) ||
      !agree(one.chiplets(), other.chiplets())) {
    return false;
  }
  if (!one.product().empty() && !other.product().empty()) {
    return one.product() == other.product() && one.arch() == other.arch();
  }
  return one.arch().empty() || other.arch().empty() || ArchMatches(one.arch(), other.arch()) ||
         ArchMatches(other.arch(), one.arch());
}

RowIndex::RowIndex(const pb::Db& db) : db_(db) {
  for (int at = 0; at < db.rows_size(); ++at) by_problem_[db.rows(at).problem()].push_back(at);
}

std::vector<int> RowIndex::Of(std::string_view subject, std::string_view problem) const {
  const auto found = by_problem_.find(problem);
  if (found == by_problem_.end()) return {};
  std::vector<int> rows = found->second;
  std::erase_if(rows, [&](int at) {
    const std::string& its = db_.sources(db_.rows(at).source()).subject();
    return !subject.empty() && !its.empty() && its != subject;
  });
  return rows;
}

std::vector<int> RowIndex::Of(std::string_view subject, std::string_view problem,
                              const pb::DeviceClass& device_class) const {
  const auto class_of = [&](int at) -> const pb::DeviceClass& {
    return db_.sources(db_.rows(at).source()).device_class();
  };
  std::vector<int> rows = Of(subject, problem);
  std::erase_if(rows, [&](int at) { return !MayBeSame(class_of(at), device_class); });
  std::ranges::stable_sort(rows, {}, [&](int at) {
    return std::pair(ClassKey(class_of(at)) != ClassKey(device_class), !IsUsable(db_.rows(at)));
  });
  return rows;
}

const pb::DbRow* RowIndex::Find(std::string_view subject, std::string_view problem,
                                const pb::DeviceClass& device_class) const {
  const std::vector<int> rows = Of(subject, problem, device_class);
  return rows.empty() ? nullptr : &db_.rows(rows[0]);
}

}  // namespace winnow
