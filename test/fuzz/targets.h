// A target gives any bytes to one of winnow's readers. It may refuse them; it may not crash, hang,
// throw or break a promise.
#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "os/file.h"

namespace winnow::fuzz {

struct Target {
  const char* name;
  // Returns whether the reader accepted the input, as it must each seed.
  bool (*run)(const std::string& input);
};

std::span<const Target> Targets();

// From test/fuzz/seeds/NAME.txt, where lines of "%%" separate them. A target without that file has
// one seed, which is empty.
std::vector<std::string> SeedsOf(const Target& target);

// Makes one change that random bytes seldom would: an extreme number, a long repetition, a cut.
void Mutate(std::string& input, std::mt19937& random);

// For the targets. Throws if the promise is broken.
void Expect(bool kept, std::string_view promise);
// The file is in a directory that lasts as long as the process.
Path Saved(const Path& name, std::string_view contents);

// In jobs.cc.
bool Expressions(const std::string& input);
bool Spaces(const std::string& input);
bool JobFiles(const std::string& input);
bool T1Files(const std::string& input);
bool Sheets(const std::string& input);
bool Words(const std::string& input);
bool Recordings(const std::string& input);
bool GemmSizes(const std::string& input);
bool JsonDbs(const std::string& input);

// In rocmlir.cc.
bool ProblemLines(const std::string& input);
bool ConfigsFiles(const std::string& input);
bool TuningDbs(const std::string& input);
bool DebugFiles(const std::string& input);
bool StateFiles(const std::string& input);
bool QuickTables(const std::string& input);
bool PerfCsvs(const std::string& input);
bool ToolOutput(const std::string& input);
bool IrDumps(const std::string& input);
bool Bundles(const std::string& input);

// In records.cc.
bool Samples(const std::string& input);
bool Listings(const std::string& input);
bool Outboxes(const std::string& input);
bool Manifests(const std::string& input);
bool Messages(const std::string& input);
bool Shards(const std::string& input);

}  // namespace winnow::fuzz
