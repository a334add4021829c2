// Kernel Tuner's two result formats: T4, and the cache file.
#pragma once

#include <string>
#include <vector>

#include "core/status.h"
#include "proto/job.pb.h"
#include "proto/records.pb.h"

namespace winnow {

struct RecordedConfig {
  pb::Outcome outcome = pb::OK;
  std::vector<double> samples_ns;  // Positive and finite. Empty only if it failed.
};

struct RecordedRun {
  std::string kernel;  // These two are empty if the file does not say.
  std::string device;
  pb::Space space;
  std::vector<RecordedConfig> configs;  // One for each of its rows, and at least one.
};

// `file` is only for errors.
StatusOr<RecordedRun> ParseRecordedRun(const std::string& file, std::string json);

}  // namespace winnow
