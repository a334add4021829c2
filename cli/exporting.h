// How exports reach their files.
#pragma once

#include <string>
#include <vector>

#include "os/file.h"
#include "reports/export.h"

namespace winnow {

// Keeps other commands from replacing the file between our reading and our replacing of it.
StatusOr<Fd> LockDirectoryOf(const Path& file);

// The format of --format, or else the one that --out ends in.
StatusOr<const ExportFormat*> ChosenFormat(const std::string& format, const Path& out);

// Writes an export to `out`, or where each device class has a file of its own to those, and returns
// their paths. Each file is replaced.
StatusOr<std::vector<Path>> WriteExport(const JobView& view, const ExportFormat& format,
                                        const Selection& selection, const Path& out);

// The same for a job's results, which never cost an existing file its configs. A tuning DB keeps
// the rows for which the job has no winner. A job with no winner at all replaces no file that is
// made of winners, and its path is then left out.
StatusOr<std::vector<Path>> UpdateExport(const JobView& view, const ExportFormat& format,
                                         const Selection& selection, const Path& out);

// What --json prints for a command whose result is files.
std::string FilesJson(const std::vector<Path>& paths);

// Ends a command whose --out was `out`: says which files it chose itself, or lists all as JSON.
Status ListFiles(const std::vector<Path>& paths, const Path& out, bool json);

}  // namespace winnow
