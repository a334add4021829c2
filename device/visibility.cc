#include "device/visibility.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

namespace winnow {
namespace {

constexpr const char* kRocr = "ROCR_VISIBLE_DEVICES";
constexpr const char* kHip = "HIP_VISIBLE_DEVICES";
constexpr const char* kCuda = "CUDA_VISIBLE_DEVICES";

// Without repeats. A runtime stops at an invalid entry, so no ordinal reaches beyond one.
std::vector<std::string> Entries(const Environment& environment, const char* name) {
  std::vector<std::string> entries;
  const auto found = environment.find(name);
  if (found == environment.end()) return entries;
  for (const auto piece : absl::StrSplit(found->second, ',', absl::SkipWhitespace())) {
    std::string entry(absl::StripAsciiWhitespace(piece));
    if (std::ranges::find(entries, entry) == entries.end()) entries.push_back(std::move(entry));
  }
  return entries;
}

// What an index means outside the list that it counts in. A UUID means the same everywhere.
std::string Through(const std::vector<std::string>& list, const std::string& entry) {
  size_t index = 0;
  return absl::SimpleAtoi(entry, &index) && index < list.size() ? list[index] : entry;
}

}  // namespace

std::string DescribeVisibility(Runtime runtime, const Environment& environment) {
  std::vector<std::string> settings;
  for (const std::string name : {kRocr, kHip, kCuda}) {
    if (environment.contains(name) && (runtime == Runtime::kHip || name == kCuda)) {
      settings.push_back(fmt::format("{}='{}'", name, environment.at(name)));
    }
  }
  return absl::StrJoin(settings, ", ");
}

EnvironmentChanges OnlyAmdGpu(size_t ordinal, const Environment& inherited) {
  std::vector<std::string> hip = Entries(inherited, kHip);
  if (hip.empty()) hip = Entries(inherited, kCuda);
  return {{kRocr, Through(Entries(inherited, kRocr), Through(hip, std::to_string(ordinal)))},
          {kHip, std::nullopt},
          {kCuda, std::nullopt},
          {"GPU_DEVICE_ORDINAL", std::nullopt}};
}

EnvironmentChanges OnlyNvidiaGpu(const std::string& uuid) { return {{kCuda, uuid}}; }

}  // namespace winnow
