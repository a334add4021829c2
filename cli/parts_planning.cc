// From the parts of a job file to the jobs that are submitted.
#include <algorithm>
#include <array>
#include <map>

#include "cli/parts.h"
#include "core/arch.h"
#include "core/suggestion.h"
#include "db/rows.h"
#include "os/random.h"

namespace winnow {
namespace {

// An empty list is any chip.
bool ShareAChip(const std::vector<std::string>& archs, const std::vector<std::string>& others) {
  const auto overlap = [](const std::string& one, const std::string& other) {
    return ArchMatches(one, other) || ArchMatches(other, one);
  };
  return archs.empty() || others.empty() ||
         std::ranges::find_first_of(archs, others, overlap) != archs.end();
}

}  // namespace

Status ChooseParts(const std::vector<std::string>& names, const std::vector<std::string>& archs,
                   JobParts& file) {
  std::vector<std::string> known;
  known.reserve(file.parts.size());
  for (const JobPart& part : file.parts) known.push_back(part.name);
  for (const std::string& name : names) {
    if (std::ranges::count(known, name) > 0) continue;
    return BadInput("--part {}: there is no such part; {}", name, Suggestion(name, known));
  }
  std::vector<JobPart> chosen;
  for (JobPart& part : file.parts) {
    if (!names.empty() && std::ranges::count(names, part.name) == 0) continue;
    if (part.archs.empty()) {
      part.archs = archs;
    } else if (!archs.empty()) {
      std::vector<std::string> common;
      for (const std::string& own : part.archs) {
        for (const std::string& asked : archs) {
          const std::string& narrower = ArchMatches(asked, own) ? own : asked;
          if (!ArchMatches(asked, narrower) || !ArchMatches(own, narrower)) continue;
          if (std::ranges::count(common, narrower) == 0) common.push_back(narrower);
        }
      }
      if (common.empty()) continue;
      part.archs = std::move(common);
    }
    chosen.push_back(std::move(part));
  }
  if (chosen.empty()) return BadInput("--arch: no part is for such a chip; see `arch` in the file");
  file.parts = std::move(chosen);
  return OkStatus();
}

Status CheckApart(const JobParts& file, const std::vector<Draft>& drafts) {
  // By DB, subject and problem.
  std::map<std::array<std::string_view, 3>, std::vector<size_t>> owners;
  for (size_t at = 0; at < drafts.size(); ++at) {
    const pb::Job& job = drafts[at].job;
    for (const pb::Problem& problem : job.problems()) {
      std::vector<size_t>& others = owners[{job.options().db(), DbSubjectOf(job), problem.name()}];
      for (const size_t other : others) {
        if (!ShareAChip(file.parts[at].archs, file.parts[other].archs)) continue;
        return file.parts[at].table.Error("",
                                          "the parts {} and {} both tune {} for the DB {}; give "
                                          "one a db_suffix, or leave the problem to one",
                                          file.parts[other].name, file.parts[at].name,
                                          problem.name(), job.options().db());
      }
      others.push_back(at);
    }
  }
  return OkStatus();
}

void SplitByArch(const pb::Submission& whole, std::vector<pb::Submission>& submissions) {
  const auto& archs = whole.job().options().archs();
  if (archs.empty()) submissions.push_back(whole);
  for (const std::string& arch : archs) {
    pb::Submission& one = submissions.emplace_back(whole);
    one.set_nonce(RandomId() | 1);
    one.mutable_job()->mutable_name()->append("/" + arch);
    one.mutable_job()->mutable_options()->clear_archs();
    one.mutable_job()->mutable_options()->add_archs(arch);
  }
}

}  // namespace winnow
