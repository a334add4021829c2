#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/status.h"
#include "core/units.h"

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
  explicit Flags(CLI::App& app) : app_(&app) {}

  // What is declared on the result stands under this heading in the help.
  Flags Under(const std::string& heading) const;

  // `name` is an argument's ("ID"), or a flag's with what it takes ("--out FILE").
  void Required(const std::string& name, std::string& value, const std::string& help);
  void Required(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void Required(const std::string& name, int64_t& value, int64_t least, int64_t most,
                const std::string& help);
  void Required(const std::string& name, Duration& value, const std::string& help);
  void Optional(const std::string& name, std::string& value, const std::string& help);
  void Optional(const std::string& name, int64_t& value, int64_t least, int64_t most,
                const std::string& help);
  void Optional(const std::string& name, double& value, double least, double most,
                const std::string& help);
  // One that is given is never zero.
  void Optional(const std::string& name, Duration& value, const std::string& help);
  // With its unit, as in 512MiB.
  void Size(const std::string& name, uint64_t& bytes, const std::string& help);
  void Choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  // Separated by spaces, as argparse takes them: `--gpus 0 1`, or any number of arguments. If
  // there are `choices`, each must be one of them.
  void Words(const std::string& name, std::vector<std::string>& values, const std::string& help,
             const std::vector<std::string>& choices = {});
  // Separated by commas, or repeated.
  void List(const std::string& name, std::vector<std::string>& values, const std::string& help);
  // A name may list several spellings, and "!" marks one that turns it off: "-d,--debug,!-D".
  void Switch(const std::string& name, bool& value, const std::string& help);
  // --json
  void Json(bool& value);

  // Once the command line is parsed, as it is in Command::Run: whether it has this flag, under any
  // of its spellings. A command that asks keeps a copy of its Flags.
  bool Given(const std::string& name) const;

 private:
  CLI::App* app_;
  std::string heading_ = "Options";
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
  // The script that it replaces. A link to the binary under that name acts as this command, and a
  // flag that is given twice takes its last value, as the script's does.
  const char* script = nullptr;
};

// Parses the words that follow the command's name, and runs it or prints its help.
StatusOr<ExitStatus> RunCommand(const CommandEntry& entry, std::vector<std::string> arguments);

}  // namespace winnow
