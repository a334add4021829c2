#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/digest.h"
#include "proto/outcome.h"
#include "reports/escape.h"
#include "reports/merged_view.h"
#include "reports/shard_file.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr std::array kAspects = {"number of shards",
                                 "parameters or constraints",
                                 "problems or sample",
                                 "files",
                                 "command or its settings",
                                 "options",
                                 "programs",
                                 "architectures"};

// What the shards of one job have in common: a digest for each aspect.
using Identity = std::array<uint64_t, kAspects.size()>;

Identity IdentityOf(const pb::Job& job, const pb::JobStatus& status) {
  std::set<std::string> programs;
  std::set<std::string> archs;
  for (const pb::Contest& contest : status.contests()) {
    programs.insert(contest.programs());
    archs.insert(contest.device_class().arch());
  }
  const auto digest_of_all = [](const std::set<std::string>& texts) {
    return Digest().Add(fmt::to_string(fmt::join(texts, " "))).Short();
  };
  const auto digest_of = [](const auto& messages) {
    Digest digest;
    for (const auto& message : messages) digest.Add(message.SerializeAsString());
    return digest.Short();
  };
  // The others change how a shard got its results, and not what they are.
  const pb::Options& options = job.options();
  Digest rest;
  for (const std::string& arch : options.archs()) rest.Add(arch);
  rest.Add(fmt::format("{} {} {}", options.budget_configs(), options.budget_ns(),
                       job.tolerated_timeout_rate()));
  // A job's only problem is named after the job, and so may be after the folder that a shard ran
  // in.
  auto problems = job.problems();
  if (problems.size() == 1 && problems[0].variables().empty()) problems[0].clear_name();
  return {ShardNumberOf(job).shards,
          Digest().Add(job.space().SerializeAsString()).Short(),
          digest_of(problems),
          digest_of(job.files()),
          Digest().Add(job.backend()).Add(job.work()).Short(),
          rest.Short(),
          digest_of_all(programs),
          digest_of_all(archs)};
}

std::string Differences(const Identity& one, const Identity& other) {
  std::vector<std::string_view> aspects;
  for (size_t at = 0; at < one.size(); ++at) {
    if (one[at] != other[at]) aspects.emplace_back(kAspects[at]);
  }
  return fmt::format("{}", fmt::join(aspects, "; "));
}

// Empty if the shard ran all of its cases.
std::string WhyUnfinished(const pb::JobStatus& status) {
  if (status.record().state() != pb::JobRecord::DONE)
    return "its state is " + Name(status.record().state());
  const bool ended = std::ranges::all_of(status.contests(), [](const pb::Contest& contest) {
    return contest.phase() == pb::Contest::DONE && !contest.partial();
  });
  return ended ? "" : "it stopped before its last case, as under --fail-fast";
}

struct File {
  std::string name;
  std::optional<ShardNumber> number;
  StatusOr<ShardReader> reader;
  Identity identity{};

  std::string Label() const {
    return number ? fmt::format("{} (shard {}/{})", name, number->shard, number->shards) : name;
  }
};

// "2, 5-9", for shards that have no file.
std::string Missing(const std::map<uint32_t, std::vector<File*>>& by_shard, uint32_t shards) {
  std::vector<std::string> runs;
  uint32_t next = 1;
  const auto reach = [&](uint32_t present) {
    if (present == next + 1) runs.push_back(fmt::format("{}", next));
    if (present > next + 1) runs.push_back(fmt::format("{}-{}", next, present - 1));
    next = present + 1;
  };
  for (const auto& [shard, files] : by_shard) reach(shard);
  reach(shards + 1);
  return fmt::format("{}", fmt::join(runs, ", "));
}

}  // namespace

StatusOr<std::unique_ptr<JobView>> MergeShardFiles(std::span<const Path> paths) {
  if (paths.empty()) return BadInput("name the result file of each shard");
  std::vector<File> files;
  std::map<Identity, std::pair<size_t, pb::Job>> jobs;  // With how many files have it.
  for (const Path& path : paths) {
    pb::Job job;
    File& file =
        files.emplace_back(File{Printable(path.native()), {}, ShardReader::Open(path, job)});
    if (const StatusOr<ShardNumber> number = ReadShardNumber(path); number.ok())
      file.number = *number;
    if (!file.reader.ok()) continue;
    file.identity = IdentityOf(job, file.reader->status());
    ++jobs.try_emplace(file.identity, 0, std::move(job)).first->second.first;
  }

  // The job is the one that most of the files are from; in a tie, the first named.
  const File& model = *std::ranges::max_element(files, {}, [&](const File& file) {
    return file.reader.ok() ? 1 + jobs[file.identity].first : size_t{file.number.has_value()};
  });
  const uint32_t shards = model.number ? model.number->shards : 0;
  std::vector<std::string> faults;
  std::map<uint32_t, std::vector<File*>> by_shard;
  for (File& file : files) {
    if (!file.reader.ok()) {
      faults.push_back(
          fmt::format("{}: {}", file.Label(), Printable(Message(file.reader.status()))));
    } else if (file.identity != model.identity && !file.reader->status().contests().empty()) {
      faults.push_back(fmt::format("{} is from another job than {}: they differ in their {}",
                                   file.Label(), model.name,
                                   Differences(file.identity, model.identity)));
      continue;
    } else if (const std::string why = WhyUnfinished(file.reader->status()); !why.empty()) {
      faults.push_back(fmt::format("{} is unfinished: {}, after {}; run it again", file.Label(),
                                   why, Counted(Total(file.reader->status().tally()), "case")));
    }
    if (file.number && file.number->shards == shards) by_shard[file.number->shard].push_back(&file);
  }
  for (const auto& [shard, same] : by_shard) {
    for (size_t at = 1; at < same.size(); ++at) {
      faults.push_back(fmt::format("shard {}/{} is repeated, in {} and {}; name one of them", shard,
                                   shards, same[0]->name, same[at]->name));
    }
  }
  if (by_shard.size() < shards) {
    const bool one = by_shard.size() + 1 == shards;
    faults.push_back(
        one ? fmt::format("shard {}/{} is missing", Missing(by_shard, shards), shards)
            : fmt::format("shards {} of {} are missing", Missing(by_shard, shards), shards));
  }
  if (!faults.empty()) return BadInput("cannot merge the shards:\n  {}", fmt::join(faults, "\n  "));

  std::vector<ShardReader> readers;
  readers.reserve(shards);
  for (const auto& [shard, same] : by_shard) readers.push_back(*std::move(same[0]->reader));
  return std::make_unique<MergedView>(std::move(jobs[model.identity].second), std::move(readers));
}

}  // namespace winnow
