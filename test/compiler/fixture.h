#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "backends/kernel/compiler.h"
#include "os/file.h"

namespace winnow {

struct Built {
  Step step;
  std::shared_ptr<const CodeObject> code;
};

// A workspace in a temporary directory.
class CompilerFixture : public testing::Test {
 protected:
  CompilerFixture();
  ~CompilerFixture() override;

  void Write(const std::string& name, std::string_view text, mode_t mode = 0600) const;
  // Sets a variable until the test ends.
  void SetVariable(const std::string& name, const std::string& value);
  StatusOr<std::unique_ptr<Compiler>> TryOpen(Runtime runtime, const std::string& arch,
                                              Duration timeout = std::chrono::minutes(2)) const;
  std::unique_ptr<Compiler> OpenHost() const { return TryOpen(Runtime::kHost, "cpu").value(); }

  // Each of `defines` takes its value from the scope.
  static pb::Kernel::Program ProgramOf(const std::string& source, const std::string& name,
                                       const std::vector<std::string>& defines = {});
  static Built Finish(Compiler& compiler, const pb::Kernel::Program& program,
                      const Bindings& scope = {});
  static bool HasNvrtc();
  static bool HasHipRtc();

  Path root_;
  Workspace workspace_;

 private:
  Environment original_ = OwnEnvironment();
  std::vector<std::string> changed_;
};

}  // namespace winnow
