#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "backends/draft.h"
#include "backends/kernel/kernel.pb.h"
#include "os/file.h"

namespace winnow {

// Reads jobs from a directory of its own.
class ReaderTest : public testing::Test {
 protected:
  ReaderTest();
  ~ReaderTest() override;

  Path Write(const std::string& name, std::string_view contents) const;
  // Reads `text` as job.toml, or as job.json, into draft_. Returns the error without the
  // directory's name, or "ok". The [command] table may hold anything.
  std::string Read(std::string_view text);
  std::string ReadT1(std::string_view text);
  std::string Describe(const Status& status) const;

  std::vector<std::string> Configs(size_t problem = 0) const;
  std::vector<std::string> FileNames() const;
  pb::Kernel Kernel() const;

  Path directory_;
  Draft draft_;
};

}  // namespace winnow
