// A file that is added to by replacing it with a longer copy, so that it is whole at every moment.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "os/file.h"
#include "reports/job_view.h"

namespace winnow {

// Up to 4 KiB of the file; nothing if it is absent.
StatusOr<std::string> Beginning(const Path& path);

// Replaces the file by its contents and then what `write` gives. A `first_line`, with its line end,
// takes the place of the file's. The directory is locked.
Status Extend(const Path& given, const std::function<Status(const Sink&)>& write,
              std::string_view first_line = "");

}  // namespace winnow
