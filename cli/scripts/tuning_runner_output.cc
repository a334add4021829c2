#include "cli/scripts/tuning_runner_output.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include <unordered_map>
#include "backends/rocmlir/expansion.h"
#include "backends/rocmlir/job.h"
#include "cli/console.h"
#include "cli/exporting.h"
#include "cli/scripts/growing_file.h"

namespace winnow {
namespace {

using namespace rocmlir;

StatusOr<std::string> TextOrNothing(const Path& path) {
  StatusOr<std::string> text = ReadFile(path, kLargestTuningDb);
  if (absl::IsNotFound(text.status())) return "";
  return text;
}

}  // namespace

TuningRunnerOutput::TuningRunnerOutput(const TuningRunnerFlags& flags, Path path, Target target,
                                       Dialect dialect)
    : flags_(flags),
      log_{flags.quiet},
      path_(std::move(path)),
      target_(std::move(target)),
      dialect_(dialect),
      generator_flags_(flags.generator_flags()),
      state_(path_.string() + ".state", target_,
             flags.space + (generator_flags_.empty() ? "" : "/" + generator_flags_)) {}

Status TuningRunnerOutput::Resume(const std::string& commit) {
  if (IsStream(path_)) return OkStatus();
  ASSIGN_OR_RETURN(failed_, state_.Read());
  std::erase_if(failed_, [&](const auto& entry) {
    return flags_.retune || std::ranges::count(flags_.retry, entry.second) > 0;
  });
  const StatusOr<TuningDb> db = ReadTuningDb(path_);
  if (absl::IsNotFound(db.status())) return OkStatus();
  RETURN_IF_ERROR(db.status());
  for (const std::string& warning : db->warnings) log_.Warning(warning + "; it is passed over");
  // A DB that runs have added to repeats its keys, so each is parsed once.
  std::unordered_map<std::string_view, std::string> names;
  std::map<std::string, const DbRow*> latest;  // By problem.
  bool warned_of_key = false;
  for (const DbRow& row : db->rows) {
    if (row.arch != target_.arch && row.arch != target_.chip()) continue;
    const auto [known, fresh] = names.try_emplace(row.key);
    std::string& name = known->second;
    if (fresh) {
      const StatusOr<Problem> problem = Problem::Parse(row.key);
      name = names_.emplace_back(problem.ok() ? problem->Name() : row.key);
      if (!problem.ok() && !IsModule(row.key) && !std::exchange(warned_of_key, true)) {
        log_.Warning(fmt::format("{}:{}: {}; such rows are passed over", path_.string(), row.line,
                                 Message(problem.status())));
      }
    }
    // rocmlirTriton's reader goes by the arch alone.
    if (!row.IsFor(target_) && dialect_.triton() && row.arch == target_.arch) foreign_[name] = row;
    // The oldest layout names no space, and the default was always the same.
    const bool same_space = (row.space.empty() ? "full" : row.space) == flags_.space;
    if (row.IsFor(target_) && same_space && !flags_.retune) latest[name] = &row;
  }
  std::set<std::string> objections;
  for (const auto& [name, row] : latest) {
    const bool stale = !commit.empty() && !row->commit.empty() && row->commit != "unknown" &&
                       row->commit != commit;
    if (row->generator_flags != generator_flags_) {
      objections.insert(
          fmt::format("with the generator flags '{}', and this run has '{}'; they are tuned again",
                      row->generator_flags, generator_flags_));
      continue;
    }
    if (!stale || flags_.allow_commit_mismatch) tuned_.insert(name);
    if (!stale) continue;
    objections.insert(fmt::format("from commit {}, and this is {}; {}", row->commit, commit,
                                  flags_.allow_commit_mismatch
                                      ? "they count as done"
                                      : "only --allow-commit-mismatch counts them as done"));
  }
  for (const std::string& objection : objections)
    log_.Warning(path_.string() + " has results " + objection);
  return OkStatus();
}

bool TuningRunnerOutput::IsPending(const std::string& name) const {
  return !tuned_.contains(name) && !failed_.contains(name);
}

std::vector<ListedProblem> TuningRunnerOutput::Pending(std::vector<ListedProblem> problems) const {
  size_t tuned = 0;
  std::map<std::string, size_t> failed;
  std::erase_if(problems, [&](const ListedProblem& listed) {
    const std::string name = listed.name();
    if (IsPending(name)) return false;
    ++(tuned_.contains(name) ? tuned : failed[failed_.at(name)]);
    return true;
  });
  if (tuned != 0) log_.Info(fmt::format("{} config(s) are already in {}", tuned, path_.string()));
  for (const auto& [state, count] : failed) {
    log_.Warning(
        fmt::format("skipping {0} config(s) that ended as {1} before; --retry {1} tries them again",
                    count, state));
  }
  return problems;
}

Status TuningRunnerOutput::MakeRoomFor(const std::vector<ListedProblem>& problems) {
  if (IsStream(path_) || problems.empty()) return OkStatus();
  RETURN_IF_ERROR(CheckWritable(path_));
  for (const ListedProblem& listed : problems) {
    const auto row = foreign_.find(listed.name());
    if (row == foreign_.end()) continue;
    return BadInput(
        "{}:{}: this row is for {} CUs and {} chiplets, and the GPUs here have {} and {}; "
        "rocmlirTriton would take either row for both, so give --output a file for each",
        path_.string(), row->second.line, row->second.compute_units, row->second.chiplets,
        target_.compute_units, target_.chiplets);
  }
  if (!flags_.writes_debug()) return OkStatus();
  for (const ListedProblem& listed : problems) names_.push_back(listed.name());
  groups_ = DifferOnlyInGroups(std::exchange(names_, {}));
  return ExtrasFor(problems[0].problem).status();
}

StatusOr<DebugExtras> TuningRunnerOutput::ExtrasFor(const Problem& problem) const {
  ASSIGN_OR_RETURN(std::string beginning, Beginning(debug_path()));
  std::erase(beginning, '\r');
  for (const bool groups : {false, true}) {
    if (beginning.empty() ||
        beginning.starts_with(DebugHeader(problem, dialect_, {flags_.debug, groups}))) {
      return DebugExtras{flags_.debug, groups || groups_};
    }
  }
  return BadInput(
      "{} has other columns than this run writes; each operation, and each of --debug and "
      "--debug-quick-tune-data, needs its own --output",
      debug_path().string());
}

Status TuningRunnerOutput::AddDebugRows(const Results& results,
                                        const std::vector<const pb::Contest*>& contests) const {
  ASSIGN_OR_RETURN(const Results::Subject first, results.SubjectOf(*contests[0]));
  ASSIGN_OR_RETURN(const DebugExtras extras, ExtrasFor(first.problem));
  const auto write = [&](const Sink& sink) {
    for (const pb::Contest* contest : contests) {
      RETURN_IF_ERROR(WriteDebugRows(results, *contest, extras, sink));
    }
    return OkStatus();
  };
  return Extend(debug_path(), write, DebugHeader(first.problem, dialect_, extras));
}

Status TuningRunnerOutput::Add(const Results& results, const std::vector<Ended>& ended) {
  Fd lock;
  std::string present;
  if (!IsStream(path_)) {
    ASSIGN_OR_RETURN(lock, LockDirectoryOf(path_));
    ASSIGN_OR_RETURN(present, TextOrNothing(path_));
  }
  std::set<std::string_view> lines;  // Those under this run's generator flags.
  std::string_view flags;
  for (const absl::string_view piece : absl::StrSplit(present, '\n')) {
    const std::string_view line(piece.data(), piece.size());
    if (line.starts_with("# arch\t")) flags = "";
    if (line.starts_with(kGeneratorFlagsNote)) flags = line.substr(kGeneratorFlagsNote.size());
    if (flags == generator_flags_) lines.insert(line);
  }
  // Another run may have added its own header since.
  if (!present.empty() && flags != generator_flags_) header_written_ = false;
  std::string rows;
  std::vector<const pb::Contest*> added;
  std::map<std::string, std::string> states;
  for (const auto& [contest, failure] : ended) {
    ASSIGN_OR_RETURN(const Results::Subject subject, results.SubjectOf(*contest));
    states[subject.key] = failure;
    if (!failure.empty()) continue;
    ASSIGN_OR_RETURN(const DbRow row, results.RowOf(*contest));
    const std::string line = FormatRow(row);
    // The same command, run twice at once, attends the same job.
    if (lines.contains({line.data(), line.size() - 1})) continue;
    if (!std::exchange(header_written_, true)) rows += FormatHeader(generator_flags_);
    rows += line;
    added.push_back(contest);
  }
  const auto write_rows = [&](const Sink& sink) { return sink(rows); };
  if (IsStream(path_)) {
    RETURN_IF_ERROR(WriteOutput(path_, write_rows));
    return std::fflush(stdout) == 0 ? OkStatus() : ErrnoError("write the output");
  }
  if (!rows.empty()) {
    if (flags_.writes_debug()) RETURN_IF_ERROR(AddDebugRows(results, added));
    RETURN_IF_ERROR(Extend(path_, write_rows));
  }
  return state_.Update(states);
}

}  // namespace winnow
