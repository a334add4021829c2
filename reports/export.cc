#include "reports/export.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "core/digest.h"
#include "core/suggestion.h"
#include "proto/outcome.h"
#include "reports/config_text.h"
#include "reports/escape.h"
#include "reports/formats.h"
#include "reports/shard_file.h"
#include "reports/standing.h"

namespace winnow {
namespace {

using enum ExportFormat::Scope;
constexpr auto kTune = pb::Job::TUNE;
constexpr auto kSweep = pb::Job::SWEEP;

constexpr ExportFormat kFormats[] = {
    {"json", "the tuning DB of winners; a sweep's summary", ".json", {}, kAnyPart, WriteTuningDb},
    {"csv",
     "a row for each winner; for each case of a sweep",
     ".csv",
     {},
     kAnyPart,
     WriteWinnersCsv},
    {"results-csv", "a row for each candidate", ".results.csv", {}, kAnyPart, WriteResultsCsv},
    {"header", "C++ that looks a winner up", ".h .hh .hpp .hxx .cuh .inc", kTune, kAnyPart,
     WriteCppHeader},
    {"triton", "a Python module that gives a Triton kernel its winners", ".py", kTune, kAnyPart,
     WriteTritonModule},
    {"t4", "every candidate, as T4 results", ".t4.json", kTune, kOneContest, WriteT4},
    {"kernel-tuner-cache", "every candidate, as a Kernel Tuner cache", ".kt.json", kTune,
     kOneContest, WriteKernelTunerCache},
    {"junit", "JUnit XML for Jenkins and GitLab", ".xml", {}, kWholeJob, WriteJunit},
    {"markdown", "a summary for GitHub Actions", ".md", {}, kWholeJob, WriteMarkdown},
    {"shard", "a sweep's results, for `winnow merge`", ".shard", kSweep, kWholeJob, WriteShardFile},
};

std::vector<ExportFormat>& Formats() {
  static std::vector<ExportFormat> formats(std::begin(kFormats), std::end(kFormats));
  return formats;
}

// JSON under such a name would mislead whoever opens it.
constexpr std::string_view kForeignEndings = ".tsv .yaml .yml .toml .xlsx .gz .zst .zip .cc .cpp";

// The length of the longest of `endings` that `name` has, or 0.
size_t EndingLength(const std::string& name, std::string_view endings) {
  size_t length = 0;
  const std::vector<std::string> list = absl::StrSplit(std::string(endings), ' ');
  for (const std::string& ending : list) {
    if (name.ends_with(ending)) length = std::max(length, ending.size());
  }
  return length;
}

bool TakesBackend(const ExportFormat& format, const pb::Job& job) {
  return format.backend.empty() || format.backend == job.backend();
}

bool Holds(const ExportFormat& format, const pb::Job& job) {
  return format.kind.value_or(job.kind()) == job.kind() && TakesBackend(format, job);
}

Status CheckKind(const pb::Job& job, const ExportFormat& format) {
  if (Holds(format, job)) return OkStatus();
  std::vector<std::string_view> names;
  for (const ExportFormat& other : Formats()) {
    if (Holds(other, job)) names.push_back(other.name);
  }
  if (!TakesBackend(format, job)) {
    return BadInput("the format {} is only for {} jobs; use one of {}", format.name, format.backend,
                    fmt::join(names, ", "));
  }
  return BadInput("the format {} cannot hold a {}; use one of {}", format.name, Name(job.kind()),
                  fmt::join(names, ", "));
}

Status TooManyProblems(const pb::Job& job, const ExportFormat& format) {
  return BadInput(
      "a {0} file holds one problem, and the job has {1}; write a file for each with `winnow "
      "export "
      "ID --format {0} --problem NAME`, where NAME is such as '{2}'",
      format.name, job.problems_size(), Printable(job.problems(0).name()));
}

// A job with only some of its contests.
class SelectedView : public JobView {
 public:
  SelectedView(const JobView& whole, const EveryContest& contests) : whole_(whole) {
    *status_.mutable_record() = whole.status().record();
    status_.set_expected(whole.status().expected());
    for (const pb::Contest& contest : contests) {
      Merge(contest.tally(), *status_.mutable_tally());
      *status_.add_contests() = contest;
    }
  }

  const pb::Job& job() const override { return whole_.job(); }
  const pb::JobStatus& status() const override { return status_; }
  const std::string& WorkOf(const pb::Contest& contest) const override {
    return whole_.WorkOf(contest);
  }
  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override {
    return whole_.ForEachResult(contest, visit);
  }
  Status ForEachFailure(const pb::Contest& contest, const Visit& visit) const override {
    return whole_.ForEachFailure(contest, visit);
  }
  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override {
    return whole_.ResultOf(contest, index);
  }
  StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const override {
    return whole_.ArtifactsOf(contest, index);
  }
  StatusOr<std::string> ConfigsOf(const pb::Contest& contest) const override {
    return whole_.ConfigsOf(contest);
  }

 private:
  const JobView& whole_;
  pb::JobStatus status_;
};

std::vector<pb::DeviceClass> ClassesOf(const EveryContest& contests) {
  std::map<std::string, const pb::DeviceClass*> named;
  for (const pb::Contest& contest : contests) {
    if (!contest.has_device_class()) continue;
    named.emplace(Name(contest.device_class()), &contest.device_class());
  }
  std::vector<pb::DeviceClass> classes;
  classes.reserve(named.size());
  for (const auto& [name, device_class] : named) classes.push_back(*device_class);
  return classes;
}

std::string DeviceNames(const EveryContest& contests) {
  std::vector<std::string> names;
  for (const pb::DeviceClass& device_class : ClassesOf(contests)) {
    names.push_back("'" + Printable(Name(device_class)) + "'");
  }
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

// Ever longer names for a class in a file's name. The last is as distinct as the class.
std::array<std::string, 3> Labels(const pb::DeviceClass& device_class) {
  const std::string chip = device_class.arch().substr(0, device_class.arch().find(':'));
  const std::string sized = fmt::format("{}-{}cu", chip, device_class.compute_units());
  std::array labels = {chip, sized,
                       fmt::format("{}-{:.8}", sized, Digest().Add(Name(device_class)).Hex())};
  for (std::string& label : labels) {
    std::ranges::replace_if(label, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; }, '-');
  }
  return labels;
}

StatusOr<EveryContest> Select(const JobView& view, const Selection& selection) {
  EveryContest contests(view.job(), view.status());
  if (!selection.problem.empty()) {
    ASSIGN_OR_RETURN(const size_t problem, FindProblem(view.job(), selection.problem));
    std::erase_if(contests,
                  [&](const pb::Contest& contest) { return contest.problem() != problem; });
  }
  if (selection.device_class.empty() && !contests.empty()) return contests;
  const std::string known = DeviceNames(contests);
  const std::string part = absl::AsciiStrToLower(selection.device_class);
  std::erase_if(contests, [&](const pb::Contest& contest) {
    return absl::AsciiStrToLower(Name(contest.device_class())).find(part) == std::string::npos;
  });
  if (!contests.empty()) return contests;
  return BadInput("no device class has '{}' in its name; the job ran on {}",
                  Printable(selection.device_class), known);
}

}  // namespace

void AddExportFormats(std::span<const ExportFormat> formats) {
  Formats().insert(Formats().end(), formats.begin(), formats.end());
}

std::span<const ExportFormat> ExportFormats() { return Formats(); }

StatusOr<const ExportFormat*> ExportFormatNamed(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  std::vector<std::string> names;
  for (const ExportFormat& format : Formats()) {
    if (format.name == lower) return &format;
    names.emplace_back(format.name);
  }
  return BadInput("there is no format '{}'; {}", Printable(name), Suggestion(name, names));
}

StatusOr<const ExportFormat*> ExportFormatFor(const Path& file) {
  const std::string name = absl::AsciiStrToLower(file.filename().string());
  const auto length = [&](const ExportFormat& format) {
    return EndingLength(name, format.endings);
  };
  const ExportFormat& best = *std::ranges::max_element(Formats(), {}, length);
  if (length(best) >= EndingLength(name, kForeignEndings)) return &best;
  std::vector<std::string_view> endings;
  for (const ExportFormat& format : Formats()) {
    if (!format.endings.empty()) endings.push_back(format.endings);
  }
  return BadInput("{}: winnow writes no such format; end the name in one of {}",
                  Printable(file.string()), fmt::join(endings, " "));
}

Status CheckExportable(const pb::Job& job, const ExportFormat& format) {
  RETURN_IF_ERROR(CheckKind(job, format));
  return format.scope == kOneContest && job.problems_size() > 1 ? TooManyProblems(job, format)
                                                                : OkStatus();
}

Status Export(const JobView& view, const ExportFormat& format, const Selection& selection,
              const Sink& sink) {
  RETURN_IF_ERROR(CheckKind(view.job(), format));
  const bool whole = selection.problem.empty() && selection.device_class.empty();
  if (format.scope == kWholeJob) {
    if (whole) return format.write(view, sink);
    return BadInput("the format {} covers the whole job; leave out --problem and --device",
                    format.name);
  }
  ASSIGN_OR_RETURN(const EveryContest contests, Select(view, selection));
  if (format.scope == kOneContest &&
      contests.front().get().problem() != contests.back().get().problem()) {
    return TooManyProblems(view.job(), format);
  }
  if (format.scope != kAnyPart && ClassesOf(contests).size() > 1) {
    return BadInput("a {} file holds one device class; choose with --device among {}", format.name,
                    DeviceNames(contests));
  }
  if (whole && std::ssize(contests) == view.status().contests_size())
    return format.write(view, sink);
  return format.write(SelectedView(view, contests), sink);
}

Path FileOfClass(const Path& file, const pb::DeviceClass& device_class,
                 std::span<const pb::DeviceClass> classes) {
  const auto own = Labels(device_class);
  size_t level = 0;
  for (const pb::DeviceClass& other : classes) {
    if (Name(other) == Name(device_class)) continue;
    const auto theirs = Labels(other);
    while (level + 1 < own.size() && theirs[level] == own[level]) ++level;
  }
  std::string named = absl::StrReplaceAll(file.string(), {{"{chip}", own[level]}});
  if (named != file.string() || classes.size() < 2) return named;
  return Path(file).replace_filename(
      fmt::format("{}-{}{}", file.stem().string(), own[level], file.extension().string()));
}

StatusOr<std::vector<ExportFile>> FilesOfExport(const JobView& view, const ExportFormat& format,
                                                const Selection& selection, const Path& file) {
  std::vector<ExportFile> files;
  if (format.scope == kOneDeviceClass) {
    ASSIGN_OR_RETURN(const EveryContest contests, Select(view, selection));
    const std::vector<pb::DeviceClass> classes = ClassesOf(contests);
    for (const pb::DeviceClass& device_class : classes) {
      files.push_back(
          {FileOfClass(file, device_class, classes), {selection.problem, Name(device_class)}});
    }
  }
  if (files.empty()) files.push_back({file, selection});
  return files;
}

}  // namespace winnow
