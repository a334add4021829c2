#pragma once

#include <cstdint>
#include <string>

#include "core/status.h"
#include "os/file.h"

namespace winnow {

// A file that a person saved, as UTF-8 with "\n" between lines and no byte order mark. It may be
// UTF-16 with a mark, and may end its lines as any system does. Other encodings are refused.
StatusOr<std::string> ReadTextFile(const Path& path, uint64_t max_bytes);
// The same for the bytes of that file.
StatusOr<std::string> DecodeText(std::string text, const Path& path);

}  // namespace winnow
