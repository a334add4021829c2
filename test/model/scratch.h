#pragma once

#include <fmt/core.h>

#include "os/file.h"
#include "os/random.h"

namespace winnow {

// A directory under TMPDIR that lasts as long as this does.
class Scratch {
 public:
  Scratch() { create_directories(path_); }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }

  const Path& path() const { return path_; }

 private:
  const Path path_ =
      std::filesystem::temp_directory_path() / fmt::format("winnow-test-{:016x}", RandomId());
};

}  // namespace winnow
