#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <string_view>

#include "backends/kernel/toolchain.h"
#include "process/launcher.h"

namespace winnow {

// A GCC-like compiler that is started for each unit.
class CommandToolchain : public Toolchain {
 public:
  explicit CommandToolchain(ToolchainOptions options) : options_(std::move(options)) {}

  // Compiles `unit`, and watches which programs, libraries and directories that takes. `machine`
  // is whatever else decides the code.
  Status Probe(const Unit& unit, std::string_view machine);

  StatusOr<pb::Compiled> Compile(const Unit& unit, const std::stop_token& stop) final;

 protected:
  virtual std::string SymbolIn(std::string_view image) const = 0;

  const ToolchainOptions options_;

 private:
  // `adjust` sees the launch just before it starts.
  StatusOr<pb::Compiled> Run(const Unit& unit, const std::function<void(Launch&)>& adjust,
                             const std::stop_token& stop);

  Launcher launcher_;
  std::atomic<uint64_t> serial_ = 0;
};

}  // namespace winnow
