#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "os/file.h"
#include "reports/job_view.h"

namespace winnow {

// Narrows an export to some contests. Empty means all.
struct Selection {
  std::string problem;       // `--problem`: a name.
  std::string device_class;  // `--device`: any part of a name, such as "gfx942".
};

struct ExportFormat {
  enum Scope {
    kAnyPart,
    kOneContest,
    kWholeJob,  // It carries the verdict, and a part could pass where the whole does not.
  };

  std::string_view name;
  std::string_view description;
  std::string_view endings;           // Of the file names that choose it, separated by spaces.
  std::optional<pb::Job::Kind> kind;  // The only kind of job that it can hold, if not both.
  Scope scope;
  Status (*write)(const JobView&, const Sink&);
};

std::span<const ExportFormat> ExportFormats();

// These two list the choices when they fail. Call them before the job runs.
StatusOr<const ExportFormat*> ExportFormatNamed(std::string_view name);
// JSON, unless the name's ending is another format's, or promises one that winnow does not write.
StatusOr<const ExportFormat*> ExportFormatFor(const Path& file);

// Fails if exporting the whole job is bound to, so that nobody learns it after hours of tuning.
Status CheckExportable(const pb::Job& job, const ExportFormat& format);

Status Export(const JobView& view, const ExportFormat& format, const Selection& selection,
              const Sink& sink);

}  // namespace winnow
