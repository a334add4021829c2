// The problems that a script's flags name, and the tools on this machine that some of them need.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backends/draft.h"
#include "backends/rocmlir/expansion.h"

namespace winnow::rocmlir {

class Installation;

// Named for the flags. Exactly one of configs_file, config and test_dir is set.
struct SourceFlags {
  std::string operation;
  std::string configs_file;
  std::string config;
  std::string test_dir;
  std::vector<std::string> data_types;
  std::vector<std::string> scale_types;
  std::string build_dir;
  std::string dialect;
};

class ProblemSource {
 public:
  // Reads and checks all that needs no tools.
  static StatusOr<ProblemSource> Read(SourceFlags flags);

  // Finds the build on this machine. The next two need that.
  Status OpenTools();
  Path build_dir() const;
  Dialect dialect() const;

  // Has the tools name the problems of an .mlir file, which then travels with the draft, or those
  // of fusion tests, and returns warnings. `chip` is only needed for the tests.
  StatusOr<std::vector<std::string>> ReadMlir(const std::string& chip, Draft& draft);
  // The text of the configs file, or what the fusion tests came to.
  const std::string& configs() const { return configs_; }

  // Without a target and a dialect, those of every machine.
  StatusOr<std::vector<ListedProblem>> ProblemsOn(std::optional<Target> target = {},
                                                  std::optional<Dialect> dialect = {}) const;

 private:
  explicit ProblemSource(SourceFlags flags) : flags_(std::move(flags)) {}

  SourceFlags flags_;
  std::shared_ptr<const Installation> tools_;
  Operation operation_ = Operation::kGemm;
  std::optional<ListedProblem> single_;
  std::string configs_;
};

}  // namespace winnow::rocmlir
