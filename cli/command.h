#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/status.h"

// NOLINTNEXTLINE: the library's name.
namespace CLI {
class App;
}

namespace winnow {

// The statuses of the command-line contract.
enum class ExitStatus { kSuccess = 0, kFound = 1, kBadInput = 2, kBroken = 3, kInterrupted = 130 };

// Where a command declares its arguments and flags. It keeps the parser's headers in one file.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Required(const std::string& name, std::string& value, const std::string& help);
  void Required(const std::string& name, std::vector<std::string>& values, const std::string& help);
  // `name` is an argument's ("ID"), or a flag's with what it takes ("--out FILE").
  void Optional(const std::string& name, std::string& value, const std::string& help);
  void Optional(const std::string& name, int64_t& value, int64_t least, int64_t most,
                const std::string& help);
  // Separated by commas, or repeated.
  void List(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void Switch(const std::string& name, bool& value, const std::string& help);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Flags& flags) = 0;
  // An error's code decides the exit status, as core/status.h says.
  virtual StatusOr<ExitStatus> Run() = 0;
};

struct CommandEntry {
  const char* name;
  const char* help;  // Null hides it.
  std::unique_ptr<Command> (*make)();
};

// Parses the command line, runs the command that it names, and returns the exit status.
int RunCommandLine(int argc, char** argv, std::span<const CommandEntry> commands);

}  // namespace winnow
