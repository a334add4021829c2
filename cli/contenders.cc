#include "cli/contenders.h"

#include <absl/strings/ascii.h>
#include <fmt/chrono.h>
#include <sys/stat.h>

#include <algorithm>

#include "cli/dbs.h"
#include "db/needs.h"
#include "db/rows.h"
#include "os/clock.h"

namespace winnow {
namespace {

std::string SourceText(const pb::Db& db) {
  if (db.version().number() == 0) return db.version().name();
  return fmt::format("{} of {:%F}", Name(db.version()),
                     fmt::gmtime(db.version().published_unix_ms() / 1000));
}

// Rows of an older layout have no date, and are at least as old as their file or their version.
void DateUndated(const std::string& text, pb::Db& db) {
  int64_t unix_ms = db.version().published_unix_ms();
  if (struct stat file{}; db.version().number() == 0 && stat(text.c_str(), &file) == 0) {
    unix_ms = file.st_mtime * 1000;
  }
  for (pb::DbRow& row : *db.mutable_rows()) {
    if (row.tuned_unix_ms() == 0) row.set_tuned_unix_ms(unix_ms);
  }
}

// Puts each config in the order of the job's parameters, and drops what a bench does not use.
Status Trim(const pb::Space& space, pb::Db& db) {
  for (pb::DbSource& source : *db.mutable_sources()) source.clear_work();
  for (pb::DbRow& row : *db.mutable_rows()) {
    google::protobuf::RepeatedPtrField<pb::Binding> config;
    for (const pb::Parameter& parameter : space.parameters()) {
      const auto found = std::ranges::find(row.config(), parameter.name(), &pb::Binding::name);
      if (found == row.config().end()) {
        return BadInput(
            "the row for {} has no value for {}, so it is of another job or an older one; tune "
            "again",
            row.problem(), parameter.name());
      }
      *config.Add() = *found;
    }
    row.mutable_config()->Swap(&config);
    row.clear_variables();
    row.clear_incumbent();
  }
  return OkStatus();
}

}  // namespace

void BenchFlags::Declare(Flags& flags) {
  flags.Optional("--max-age TIME", max_age_,
                 "Refuse rows that were tuned longer ago (default: 30d)");
  flags.Switch("--allow-untuned", allow_untuned_,
               "Go on without what a DB lacks, and say so in the report");
  flags.Optional("--series NAME", series_, "Whose history to compare with (default: the job's)");
  flags.Optional("--threshold PERCENT", threshold_percent_, 0.1, 1000,
                 "The least slowdown that is a regression (default: 2.5)");
  flags.Switch("--accept", accept_, "Make these times the usual ones, even where they are slower");
  flags.Switch("--no-record", no_record_, "Compare with the history, and do not add to it");
}

void BenchFlags::Default(Duration max_age, double threshold_percent) {
  if (max_age_ == Duration(0)) max_age_ = max_age;
  if (threshold_percent_ == 0) threshold_percent_ = threshold_percent;
}

void BenchFlags::SetGate(pb::Bench& bench) const {
  bench.set_allow_untuned(allow_untuned_);
  bench.set_threshold(threshold_percent_ / 100);
  bench.set_accept(accept_);
  bench.set_unrecorded(no_record_);
}

Status BenchFlags::LoadRows(Session& session, const std::string& db, const WantedRows& wanted,
                            pb::Bench& bench, pb::Contender& contender) const {
  const DbNeeds needs{.subject = DbSubjectOf(wanted.subject),
                      .problems = wanted.problems,
                      .devices = {wanted.options.archs().begin(), wanted.options.archs().end()},
                      .max_age = max_age_ > Duration(0) ? max_age_ : std::chrono::days(30),
                      .allow_partial = allow_untuned_ || wanted.some_omitted,
                      .allow_old = allow_untuned_};

  contender.mutable_db();
  contender.set_source(db);
  Status loaded = [&]() -> Status {
    ASSIGN_OR_RETURN(pb::Db whole, LoadDb(session, db));
    DateUndated(db, whole);
    contender.set_source(SourceText(whole));
    ASSIGN_OR_RETURN(pb::Db rows, SelectRowsOfAnyDevice(whole, needs, NowUnixMs()));
    RETURN_IF_ERROR(At(contender.source(), Trim(wanted.subject.space(), rows)));
    if (const auto cut = std::ranges::count_if(rows.rows(), &pb::DbRow::partial); cut > 0) {
      bench.add_notes(fmt::format("a budget cut short the tuning of {} of the rows of {}", cut,
                                  contender.source()));
    }
    *contender.mutable_db() = std::move(rows);
    return OkStatus();
  }();
  if (!IsBadInput(loaded)) return loaded;
  if (!allow_untuned_) {
    return BadInput(
        "{}\nTune with --publish to make or renew a DB, or give --allow-untuned to run without the "
        "{} configs",
        Message(loaded), contender.name());
  }
  bench.add_notes(
      fmt::format("UNTUNED: there are no {} times, because {}", contender.name(), Message(loaded)));
  return OkStatus();
}

pb::Contender& AddContender(pb::Contender::Role role, pb::Bench& bench) {
  pb::Contender& contender = *bench.add_contenders();
  contender.set_role(role);
  contender.set_name(absl::AsciiStrToLower(pb::Contender::Role_Name(role)));
  return contender;
}

}  // namespace winnow
