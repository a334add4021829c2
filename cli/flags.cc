#include <absl/strings/numbers.h>

#include <CLI/CLI.hpp>

#include "backends/size.h"
#include "cli/command.h"
#include "core/duration.h"
#include "core/suggestion.h"

namespace winnow {
namespace {

// A script may spell a long flag with one dash, as argparse allows and CLI11 does not.
void DoubleDashes(const CLI::App& app, std::vector<std::string>& arguments) {
  for (std::string& argument : arguments) {
    const std::string name = argument.substr(0, argument.find('='));
    if (name.size() > 2 && name[0] == '-' && name[1] != '-' &&
        app.get_option_no_throw('-' + name) != nullptr) {
      argument.insert(0, "-");
    }
  }
}

// CLI11 would give "--flag=" the next argument for its value.
void SplitEmptyValues(std::vector<std::string>& arguments) {
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (!word->starts_with("--") || word->find('=') != word->size() - 1) continue;
    word->pop_back();
    word = arguments.emplace(word + 1);
  }
}

// A mistyped flag comes first, since it is the likely cause of any other error.
Status Explain(const CLI::App& app, const CLI::ParseError& error) {
  std::vector<std::string> known;
  std::string cause = error.what();
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    if (cause == option->get_name() + " is required") cause += ". " + option->get_description();
  }
  for (const std::string& word : app.remaining()) {
    if (word == "--") break;
    if (!word.starts_with('-') || word == "-") continue;
    const std::string flag = word.substr(0, word.find('='));
    return BadInput("`{}` has no flag {}; {}", app.get_name(), flag, Suggestion(flag, known));
  }
  return BadInput("{}\nSee `{} --help`", cause, app.get_name());
}

template <typename T>
CLI::Option* Add(CLI::App& app, const std::string& heading, const std::string& name, T& value,
                 const std::string& help) {
  const size_t space = name.find(' ');
  CLI::Option* option = app.add_option(name.substr(0, space), value, help);
  return option->type_name(space == std::string::npos ? "" : name.substr(space + 1))
      ->group(heading);
}

// For a value that is written with a unit. `parse` gives the number that is stored.
template <typename Parse>
CLI::Validator WithUnit(Parse parse) {
  const auto convert = [parse](std::string& text) {
    const auto number = parse(text);
    if (!number.ok()) return Message(number.status());
    text = std::to_string(*number);
    return std::string();
  };
  return {convert, ""};
}

CLI::Option* AddDuration(CLI::App& app, const std::string& heading, const std::string& name,
                         Duration& value, const std::string& help) {
  const auto nanoseconds = [](const std::string& text) -> StatusOr<int64_t> {
    ASSIGN_OR_RETURN(const Duration duration, ParseDuration(text));
    return duration.count();
  };
  return app
      .add_option_function<int64_t>(
          name.substr(0, name.find(' ')), [&value](int64_t count) { value = Duration(count); },
          help)
      ->transform(WithUnit(nanoseconds))
      ->type_name("TIME")
      ->group(heading);
}

// CLI::Range says of a word only that it is out of range.
auto WholeNumber(int64_t least, int64_t most) {
  return [=](const std::string& text) {
    int64_t number = 0;
    if (absl::SimpleAtoi(text, &number) && number >= least && number <= most) return std::string();
    return fmt::format("{} is not a whole number from {} to {}", text, least, most);
  };
}

}  // namespace

Flags Flags::Under(const std::string& heading) const {
  Flags flags = *this;
  flags.heading_ = heading;
  return flags;
}

void Flags::Required(const std::string& name, std::string& value, const std::string& help) {
  Add(*app_, heading_, name, value, help)->required();
}

void Flags::Required(const std::string& name, std::vector<std::string>& values,
                     const std::string& help) {
  Add(*app_, heading_, name, values, help)->required()->take_all();
}

void Flags::Required(const std::string& name, int64_t& value, int64_t least, int64_t most,
                     const std::string& help) {
  Add(*app_, heading_, name, value, help)->check(WholeNumber(least, most))->required();
}

void Flags::Required(const std::string& name, Duration& value, const std::string& help) {
  AddDuration(*app_, heading_, name, value, help)->required();
}

void Flags::Optional(const std::string& name, std::string& value, const std::string& help) {
  Add(*app_, heading_, name, value, help);
}

void Flags::Optional(const std::string& name, int64_t& value, int64_t least, int64_t most,
                     const std::string& help) {
  Add(*app_, heading_, name, value, help)->check(WholeNumber(least, most));
}

void Flags::Optional(const std::string& name, double& value, double least, double most,
                     const std::string& help) {
  // CLI::Range lets NaN through.
  const auto within = [least, most](const std::string& text) {
    const double real = std::strtod(text.c_str(), nullptr);
    if (real >= least && real <= most) return std::string();
    return fmt::format("{} is not from {} to {}", text, least, most);
  };
  Add(*app_, heading_, name, value, help)->check(within);
}

void Flags::Optional(const std::string& name, Duration& value, const std::string& help) {
  AddDuration(*app_, heading_, name, value, help);
}

void Flags::Size(const std::string& name, uint64_t& bytes, const std::string& help) {
  Add(*app_, heading_, name, bytes, help)->transform(WithUnit(ParseSize));
}

void Flags::Choice(const std::string& name, std::string& value,
                   const std::vector<std::string>& choices, const std::string& help) {
  Add(*app_, heading_, name, value, help)->check(CLI::IsMember(choices));
}

void Flags::Words(const std::string& name, std::vector<std::string>& values,
                  const std::string& help, const std::vector<std::string>& choices) {
  CLI::Option* option = Add(*app_, heading_, name, values, help)->take_all();
  if (!choices.empty()) option->check(CLI::IsMember(choices));
}

void Flags::List(const std::string& name, std::vector<std::string>& values,
                 const std::string& help) {
  Add(*app_, heading_, name, values, help)->delimiter(',')->allow_extra_args(false)->take_all();
}

void Flags::Switch(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help)->group(heading_);
}

void Flags::Json(bool& value) { Switch("--json", value, "Print the result as JSON"); }

bool Flags::Given(const std::string& name) const { return app_->count(name) > 0; }

StatusOr<ExitStatus> RunCommand(const CommandEntry& entry, std::vector<std::string> arguments) {
  CLI::App app(entry.help != nullptr ? entry.help : "", fmt::format("winnow {}", entry.name));
  if (entry.script != nullptr) app.option_defaults()->take_last();
  const std::unique_ptr<Command> command = entry.make();
  Flags flags(app);
  command->Declare(flags);
  SplitEmptyValues(arguments);
  if (entry.script != nullptr) DoubleDashes(app, arguments);
  std::ranges::reverse(arguments);  // CLI11 takes them last first.
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return ExitStatus::kSuccess;
  } catch (const CLI::ParseError& error) {
    return Explain(app, error);
  }
  return command->Run();
}

}  // namespace winnow
