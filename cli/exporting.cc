#include "cli/exporting.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "backends/db_update.h"
#include "backends/text_file.h"
#include "cli/console.h"
#include "cli/dbs.h"
#include "cli/registry.h"
#include "reports/json.h"
#include "reports/standing.h"
#include "reports/wording.h"

namespace winnow {
namespace {

StatusOr<std::vector<ExportFile>> FilesOf(const JobView& view, const ExportFormat& format,
                                          const Selection& selection, const Path& out) {
  if (IsStream(out)) return std::vector<ExportFile>{{out, selection}};
  return FilesOfExport(view, format, selection, out);
}

Status Replace(const JobView& view, const ExportFormat& format, const ExportFile& file) {
  return WriteOutput(file.path,
                     [&](const Sink& sink) { return Export(view, format, file.selection, sink); });
}

// Null unless the format is one that winnow reads back as a tuning DB.
KeepRows KeeperOf(const ExportFormat& format) {
  if (format.name == "json") return KeepJsonRows;
  for (const Backend& backend : Backends()) {
    if (backend.db.format == format.name) return backend.db.keep_rows;
  }
  return nullptr;
}

Status Update(const JobView& view, const ExportFormat& format, const ExportFile& file,
              KeepRows keep_rows) {
  std::string text;
  RETURN_IF_ERROR(Export(view, format, file.selection, [&](std::string_view bytes) {
    text += bytes;
    return OkStatus();
  }));
  const StatusOr<size_t> kept = [&]() -> StatusOr<size_t> {
    ASSIGN_OR_RETURN(const std::string old, ReadTextFile(file.path, kMaxDbFileBytes));
    return keep_rows(old, file.path, text);
  }();
  if (!kept.ok()) {
    return BadInput("{}\nIt is left as it is; mend or remove it, and run `winnow export {}`",
                    Message(kept.status()), JobId(view.status().record()));
  }
  RETURN_IF_ERROR(WriteOutput(file.path, [&](const Sink& sink) { return sink(text); }));
  if (*kept > 0) {
    Say(fmt::format("{} keeps {} that it had; remove it first to have only this job's",
                    file.path.string(), Counted(*kept, "row")));
  }
  return OkStatus();
}

}  // namespace

StatusOr<Fd> LockDirectoryOf(const Path& file) {
  std::error_code ignored;
  const Path parent = weakly_canonical(absolute(file), ignored).parent_path();
  ASSIGN_OR_RETURN(Fd directory, OpenFile(parent, O_RDONLY));
  if (TEMP_FAILURE_RETRY(flock(directory.get(), LOCK_EX)) == 0) return directory;
  return ErrnoError("lock the directory of " + file.string());
}

StatusOr<const ExportFormat*> ChosenFormat(const std::string& format, const Path& out) {
  return format.empty() ? ExportFormatFor(out) : ExportFormatNamed(format);
}

StatusOr<std::vector<Path>> WriteExport(const JobView& view, const ExportFormat& format,
                                        const Selection& selection, const Path& out) {
  ASSIGN_OR_RETURN(const auto files, FilesOf(view, format, selection, out));
  std::vector<Path> paths;
  for (const ExportFile& file : files) {
    RETURN_IF_ERROR(Replace(view, format, file));
    paths.push_back(file.path);
  }
  return paths;
}

StatusOr<std::vector<Path>> UpdateExport(const JobView& view, const ExportFormat& format,
                                         const Selection& selection, const Path& out) {
  const KeepRows keep_rows = KeeperOf(format);
  const bool of_winners = format.kind == pb::Job::TUNE && format.scope != ExportFormat::kOneContest;
  if (IsStream(out) || (keep_rows == nullptr && !of_winners)) {
    return WriteExport(view, format, selection, out);
  }
  RETURN_IF_ERROR(CheckExportable(view.job(), format));
  ASSIGN_OR_RETURN(const auto files, FilesOf(view, format, selection, out));
  // Some network filesystems cannot lock a directory, which is no reason to write nothing.
  const StatusOr<Fd> lock = keep_rows != nullptr ? LockDirectoryOf(out) : Fd();
  std::vector<Path> paths;
  for (const ExportFile& file : files) {
    std::error_code ignored;
    if (!is_regular_file(file.path, ignored)) {
      RETURN_IF_ERROR(Replace(view, format, file));
    } else if (keep_rows != nullptr) {
      RETURN_IF_ERROR(Update(view, format, file, keep_rows));
    } else if (std::ranges::any_of(view.status().contests(), WinnerOf)) {
      RETURN_IF_ERROR(Replace(view, format, file));
    } else {
      Say(fmt::format("the job has no winner, so {} is left as it is", file.path.string()));
      continue;
    }
    paths.push_back(file.path);
  }
  return paths;
}

std::string FilesJson(const std::vector<Path>& paths) {
  const std::vector<std::string> names(paths.begin(), paths.end());
  std::string text;
  Json(text).Object().Key("files").Texts(names).EndObject();
  return text + "\n";
}

Status ListFiles(const std::vector<Path>& paths, const Path& out, bool json) {
  if (json && !IsStream(out)) return ToStdout(FilesJson(paths));
  for (const Path& path : paths) {
    if (path != out) Say("wrote " + path.string());
  }
  return OkStatus();
}

}  // namespace winnow
