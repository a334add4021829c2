#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/command/placeholders.h"

namespace winnow::command {

inline constexpr size_t kMostSpellings = 4096;

// What each placeholder can stand for, as far as that may name a program or a file.
class Choices {
 public:
  Choices(const pb::Job& job, std::span<const Placement> placements, const Tools& tools);

  // Every way to fill in the placeholders; nothing if there are over kMostSpellings.
  std::vector<std::string> Spellings(const Template& text) const;

  // The values that are text.
  const std::set<std::string>& texts() const { return texts_; }

 private:
  std::map<std::string, std::set<std::string>, std::less<>> values_;
  std::set<std::string> texts_;
};

}  // namespace winnow::command
