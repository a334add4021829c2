#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <optional>
#include <vector>

#include "backends/replay/replay.h"
#include "proto/convert.h"
#include "test/rule/driver.h"

namespace winnow {

// Removed with its contents.
struct ScratchFolder {
  ScratchFolder() {
    std::string name = testing::TempDir() + "rule_XXXXXX";
    path = mkdtemp(name.data());
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_all(path); }

  Path path;
};

// A recording as a worker has it.
class OpenedRecording {
 public:
  explicit OpenedRecording(const Path& path) {
    EXPECT_EQ(ReadRecording(path, draft_), OkStatus());
    const ScratchFolder folder;
    for (const auto& [name, bytes] : draft_.files) {
      EXPECT_EQ(WriteFile(folder.path / name, std::get<std::string>(bytes)), OkStatus());
    }
    space_ = SpaceOf(draft_.job, 0).value();
    workload_ = OpenReplay(draft_.job, {.files = folder.path}).value();
  }

  const pb::Job& job() const { return draft_.job; }
  const Space& space() const { return *space_; }
  const Placement& placement() const { return workload_->placements().at(0); }
  std::unique_ptr<Trial> Start(Index config) const {
    return workload_->Start(0, 0, space_->ConfigAt(config));
  }

  // None if the config failed.
  std::vector<double> Samples(Index config) const {
    const std::unique_ptr<Trial> trial = Start(config);
    if (trial->need() != Trial::Need::kNothing) return {};
    return trial->Time(1'000'000, {}).value().samples_ns;
  }

 private:
  Draft draft_;
  std::optional<Space> space_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace winnow
