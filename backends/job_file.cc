#include "backends/job_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "backends/job_cases.h"
#include "backends/job_problems.h"
#include "backends/job_toolchain.h"
#include "backends/parameters.h"
#include "core/split_mix.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxSampled = 10'000'000;
constexpr uint64_t kMaxJobBytes = 200 << 20;  // With its files' names, it travels in one message.

constexpr std::array kSettings = {"constraints", "cases",    "sample",
                                  "sample_seed", "problems", "tolerated_timeout_rate"};

// TOML gives a key to the table above it, so a setting at the end of the file would pass for a
// parameter or a variable, and be ignored.
Status RefuseSettings(const Section& table) {
  for (const std::string_view key : kSettings) {
    const bool list = table.KindOf(key) == Section::Kind::kList;
    if (!table.Has(key) || (list && key != "constraints" && key != "problems")) continue;
    return table.Error(key, "this is a setting of the job; move it above the first [table]");
  }
  return OkStatus();
}

Status RefuseStraySettings(const Section& top) {
  for (const std::string& key : top.Keys()) {
    if (top.KindOf(key) != Section::Kind::kTable && top.ItemKindOf(key) != Section::Kind::kTable) {
      continue;
    }
    ASSIGN_OR_RETURN(const std::vector<Section> tables, top.Tables(key));
    RETURN_IF_ERROR(RefuseSettings(tables.back()));
  }
  return OkStatus();
}

StatusOr<Series> ReadValues(const Section& parameters, const std::string& name) {
  std::vector<Value> values;
  RETURN_IF_ERROR(parameters.Get(name, values));
  if (parameters.KindOf(name) != Section::Kind::kText) return Series(std::move(values));
  StatusOr<Series> listed = ListValues(std::get<std::string>(values[0]));
  if (!listed.ok()) return At(parameters.Place(name), listed.status());
  return listed;
}

Status ReadParameters(const Section& top, pb::Job& job) {
  ASSIGN_OR_RETURN(const Section parameters, top.Table("parameters"));
  for (const std::string& name : parameters.Keys()) {
    ASSIGN_OR_RETURN(const Series values, ReadValues(parameters, name));
    RETURN_IF_ERROR(At(parameters.Place(name), AddParameter(name, values, job)));
  }
  if (!top.Has("cases")) return OkStatus();
  std::string file;
  RETURN_IF_ERROR(top.Get("cases", file));
  return At(top.Place("cases"), ReadCases(top.directory() / file, job));
}

Status ReadConstraints(const Section& top, pb::Job& job) {
  RETURN_IF_ERROR(At(top.Place("parameters"), SpaceOf(job, 0).status()));
  std::vector<std::string> constraints;
  RETURN_IF_ERROR(top.Get("constraints", constraints));
  for (size_t i = 0; i < constraints.size(); ++i) {
    RETURN_IF_ERROR(At(top.Place("constraints", i), AddConstraint(constraints[i], job)));
  }
  return constraints.empty() ? OkStatus()
                             : At(top.Place("constraints"), FirstConfigs(job).status());
}

Status ReadSample(const Section& top, pb::Job& job) {
  if (!top.Has("sample")) {
    if (!top.Has("sample_seed")) return OkStatus();
    return top.Error("sample_seed", "there is no sample; add 'sample = COUNT', or remove the seed");
  }
  if (job.space().listed()) {
    return top.Error("sample", "only workers know this job's configs; remove the key");
  }
  int64_t count = 0;
  int64_t seed = 0;
  RETURN_IF_ERROR(top.Get("sample", count));
  RETURN_IF_ERROR(top.Get("sample_seed", seed));
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(job));
  if (count < 1 || std::min<uint64_t>(count, spaces[0].size()) > kMaxSampled / spaces.size()) {
    return top.Error("sample", "it must be at least 1, and at most {} over all problems",
                     kMaxSampled);
  }
  SplitMix seeds(seed);
  for (size_t problem = 0; problem < spaces.size(); ++problem) {
    const auto sample = spaces[problem].Sample(count, seeds.Next());
    RETURN_IF_ERROR(At(top.Place("sample"), sample.status()));
    job.mutable_problems(problem)->mutable_only()->Assign(sample->begin(), sample->end());
  }
  return OkStatus();
}

Status ReadTimeoutRate(const Section& top, pb::Job& job) {
  double rate = 0;
  RETURN_IF_ERROR(top.Get("tolerated_timeout_rate", rate));
  if (rate < 0 || rate > 1) {
    return top.Error("tolerated_timeout_rate", "it must be from 0 to 1; write 0.02 for 2%");
  }
  job.set_tolerated_timeout_rate(rate);
  return OkStatus();
}

StatusOr<JobFormat> ChooseFormat(const Section& top, std::span<const JobFormat> formats,
                                 std::span<const std::string> other_keys) {
  if (top.Has("parts")) {
    return top.Error(
        "parts",
        "only `winnow tune` and `winnow bench` take a file of several parts, and not as a part");
  }
  std::vector<std::string> keys = {"name", "parameters", "toolchain", "bench"};
  keys.insert(keys.end(), kSettings.begin(), kSettings.end());
  keys.insert(keys.end(), other_keys.begin(), other_keys.end());
  std::vector<std::string> tables;
  std::vector<JobFormat> present;
  for (const JobFormat& format : formats) {
    keys.emplace_back(format.table);
    tables.push_back(fmt::format("[{}]", format.table));
    if (top.Has(format.table)) present.push_back(format);
  }
  RETURN_IF_ERROR(top.Allow(keys));
  if (present.size() == 1) return present[0];
  return top.Error(present.empty() ? "" : present[1].table,
                   "a job needs exactly one table that says what to run: {}",
                   fmt::join(tables, " or "));
}

// `toolchain` is the table that holds the [toolchain], if `top` has none.
Status ReadJobTable(const Section& top, const Section& toolchain,
                    std::span<const std::string> other_keys, std::span<const JobFormat> formats,
                    Draft& draft) {
  ASSIGN_OR_RETURN(const JobFormat format, ChooseFormat(top, formats, other_keys));
  RETURN_IF_ERROR(RefuseStraySettings(top));

  pb::Job& job = draft.job;
  RETURN_IF_ERROR(top.Get("name", *job.mutable_name()));
  if (job.name().empty()) return top.Error("name", "it is empty; give a name, or remove the key");
  RETURN_IF_ERROR(ReadParameters(top, job));
  RETURN_IF_ERROR(ReadToolchain(top.Has("toolchain") ? top : toolchain, draft));
  ASSIGN_OR_RETURN(Section table, top.Table(format.table));
  if (format.read_space != nullptr) RETURN_IF_ERROR(format.read_space(table, draft));
  RETURN_IF_ERROR(ReadProblems(top, job));
  RETURN_IF_ERROR(ReadConstraints(top, job));
  RETURN_IF_ERROR(ReadTimeoutRate(top, job));
  RETURN_IF_ERROR(format.read(table, draft));
  RETURN_IF_ERROR(ReadSample(top, job));
  if (job.ByteSizeLong() <= kMaxJobBytes) return OkStatus();
  return top.Error("", "its cases, problems and sample take over {} MiB to send; split the job",
                   kMaxJobBytes >> 20);
}

}  // namespace

Status ReadJobFile(const Path& path, std::span<const JobFormat> formats, Draft& draft) {
  ASSIGN_OR_RETURN(const Section top, Section::Load(path));
  draft.job.set_name(DefaultJobName(path));
  return ReadJobTable(top, top, {}, formats, draft);
}

Status ReadJobPart(const JobPart& part, std::span<const JobFormat> formats, Draft& draft) {
  if (part.file.empty())
    return ReadJobTable(part.table, part.toolchain, PartKeys(), formats, draft);
  ASSIGN_OR_RETURN(const Section top, Section::Load(part.file));
  draft.job.set_name(DefaultJobName(part.file));
  return ReadJobTable(top, part.toolchain, {}, formats, draft);
}

}  // namespace winnow
