// What a backend says of itself. Each has a description.cc that fills this in, and a line in
// cli/backends.def that names the function which does. Only `name` and `open` are needed.
#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

namespace pb {
class Db;
class Job;
}  // namespace pb
class JobView;
class Section;
class Workload;
struct Draft;
struct Examination;
struct ExportFormat;
struct Role;
struct Workspace;

// A file that a report consists of.
struct ReportFile {
  std::string name;
  std::string text;
};

// `text` is a job's export, which is to replace the `old` text of a file. Adds the rows of that for
// which the job has no winner, and returns how many. Text that is no tuning DB has none.
using KeepRows = StatusOr<size_t> (*)(std::string_view old, const Path&, std::string& text);

// The command of this binary that a profiler is given to watch. It is not for users.
inline constexpr const char* kProfiledCommand = "profiled";

struct Backend {
  // As jobs store it. Also the name of its table in a job file.
  std::string_view name;

  // In a worker. See OpenWorkload in backends/backend.h.
  StatusOr<std::unique_ptr<Workload>> (*open)(const pb::Job&, const Workspace&) = nullptr;
  // Its helper processes.
  std::span<const Role> (*roles)() = nullptr;
  // Does the work of `winnow profiled FILE`.
  Status (*launch_profiled)(const Path&) = nullptr;

  // Its table in a job file. See JobFormat in backends/job_file.h.
  Status (*read_table)(Section&, Draft&) = nullptr;
  Status (*read_space)(const Section&, Draft&) = nullptr;
  // A whole job in a format of its own, and the ending that makes a JOB one of those.
  Status (*read_file)(const Path&, Draft&) = nullptr;
  std::string_view file_ending;

  // Set if it times another backend's jobs in a bench, where that one would otherwise do so itself.
  struct Benching {
    std::string_view backend;
    Status (*adopt)(pb::Job& tune) = nullptr;  // Makes the job this backend's.
    std::string_view flops;                    // An expression over a problem's variables.
    bool omits = false;                        // See Workload::Omits.
  } benches;
  // Whether a bench's baselines are written as its table is. One backend says so.
  bool runs_baselines = false;

  std::span<const ExportFormat> (*formats)() = nullptr;
  // Set if one of those is a tuning DB that it can read back.
  struct DbFile {
    std::string_view format;
    std::string_view title;  // For messages.
    StatusOr<pb::Db> (*parse)(std::string_view text, const std::string& file) = nullptr;
    KeepRows keep_rows = nullptr;
  } db;
  // What `winnow report` writes besides a job's page. Nothing for a job that is not its own.
  StatusOr<std::vector<ReportFile>> (*report_job)(const JobView&) = nullptr;
  // What it writes for --csv and --old.
  StatusOr<std::vector<ReportFile>> (*report_csvs)(const std::vector<Path>& paths,
                                                   const std::vector<Path>& old) = nullptr;

  // For `winnow ir`: turns a job into a sweep whose cases leave their IR trees.
  Status (*ask_for_ir)(pb::Job&) = nullptr;
  // For `winnow doctor`. See backends/examination.h.
  Status (*examine)(const Examination&, const std::stop_token&) = nullptr;
};

}  // namespace winnow
