// A job file of several parts, each of which is a tune of its own; see docs/weekly.md.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/section.h"

namespace winnow {

struct JobPart {
  std::string name;
  Section table;
  Path file;                       // The job file that it names. If empty, the table is the job.
  Section toolchain;               // Holds the [toolchain] for a job that has none of its own.
  std::vector<std::string> archs;  // Each is a job of its own.
  std::string db_suffix;
};

struct JobParts {
  std::string name;
  std::vector<JobPart> parts;
};

// The file's name without its extension, or for a job.toml its folder's. A DB's rows and a bench's
// history are filed under it, so it must tell jobs apart.
std::string DefaultJobName(const Path& file);

// Those of a part's table that are not a job's.
std::span<const std::string> PartKeys();

// Nothing for a file that is one job.
StatusOr<std::optional<JobParts>> ReadJobParts(const Path& path);

}  // namespace winnow
