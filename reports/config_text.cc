#include "reports/config_text.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "core/suggestion.h"
#include "process/shell_quote.h"
#include "proto/convert.h"
#include "proto/outcome.h"
#include "reports/escape.h"

namespace winnow {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr std::string_view kSeparators = ", \t\r\n";

template <typename Number, typename... Base>
std::optional<Number> ParseWhole(std::string_view text, Base... base) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, base...);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// What the text means without quotes, unless that is just the text.
std::optional<Value> AsLiteral(std::string_view text) {
  if (const auto integer = ParseWhole<int64_t>(text)) return *integer;
  if (const auto real = ParseWhole<double>(text)) return *real;
  if (text == "True" || text == "true") return true;
  if (text == "False" || text == "false") return false;
  return {};
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return Printable(quoted) + '"';
}

// The text, in quotes if it is empty or holds anything that the parser acts on.
std::string Word(std::string_view text, std::string_view special) {
  const bool bare = !text.empty() && text.find_first_of(special) == std::string_view::npos;
  return bare && IsPrintable(text) ? std::string(text) : Quoted(text);
}

class Parser {
 public:
  Parser(const Space& space, std::string_view text) : space_(space), rest_(text) {
    for (const Parameter& parameter : space.parameters()) names_.push_back(parameter.name);
  }

  StatusOr<Bindings> Parse() {
    std::vector<std::optional<Value>> values(names_.size());
    while (Skip(kSeparators), !rest_.empty()) {
      ASSIGN_OR_RETURN(const size_t at, TakeName());
      if (values[at]) return BadInput("{} is given twice; give it once", Printable(names_[at]));
      ASSIGN_OR_RETURN(values[at], TakeValue(space_.parameters()[at]));
    }
    Bindings config;
    for (size_t at = 0; at < names_.size(); ++at) {
      const auto& [name, series] = space_.parameters()[at];
      if (!values[at] && series.size() != 1) {
        if (const std::optional<Index> index = OnlyConfigWith(values))
          return space_.ConfigAt(*index);
        return BadInput("{} has no value; add one of {}", Printable(name), Choices(series));
      }
      config.push_back({name, values[at].value_or(series[0])});
    }
    return config;
  }

 private:
  // In an explicit list, some of the values may tell a config from all others.
  std::optional<Index> OnlyConfigWith(const std::vector<std::optional<Value>>& values) const {
    constexpr Index kLongestSearch = 1'000'000;
    std::optional<Index> only;
    if (space_.size() > kLongestSearch) return only;
    for (Index index = 0; index < space_.size(); ++index) {
      const std::vector<uint32_t> positions = space_.PositionsAt(index);
      bool matches = true;
      for (size_t at = 0; at < values.size() && matches; ++at) {
        matches = !values[at] || *values[at] == space_.parameters()[at].values[positions[at]];
      }
      if (matches && only) return std::nullopt;
      if (matches) only = index;
    }
    return only;
  }

  static std::string Choices(const Series& series) {
    constexpr uint64_t kShown = 12;
    std::string text;
    for (uint64_t at = 0; at < std::min(series.size(), kShown); ++at) {
      text += (at == 0 ? "" : ", ") + ValueText(series[at]);
    }
    return series.size() > kShown ? text + ", ..., " + ValueText(series[series.size() - 1]) : text;
  }

  void Skip(std::string_view set) { Take(rest_.find_first_not_of(set)); }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool AtQuote() const { return rest_.starts_with('"') || rest_.starts_with('\''); }

  // Between single quotes everything is literal. Double quotes take Printable's escapes.
  StatusOr<std::string> TakeQuoted() {
    const std::string_view whole = rest_;
    const char quote = Take(1)[0];
    std::string text;
    while (!rest_.empty()) {
      const char c = Take(1)[0];
      if (c == quote) return text;
      text += c == '\\' && quote == '"' ? TakeEscape() : c;
    }
    return BadInput("the quote that starts {} is not closed", Clipped(whole, 60));
  }

  // After a backslash, which stands for itself if no escape follows.
  char TakeEscape() {
    if (rest_.size() >= 3 && rest_[0] == 'x') {
      if (const auto byte = ParseWhole<uint8_t>(rest_.substr(1, 2), 16)) {
        Take(3);
        return static_cast<char>(*byte);
      }
    }
    const size_t at =
        rest_.empty() ? std::string_view::npos : std::string_view("ntr\"\\").find(rest_[0]);
    if (at == std::string_view::npos) return '\\';
    Take(1);
    return "\n\t\r\"\\"[at];
  }

  StatusOr<size_t> TakeName() {
    ASSIGN_OR_RETURN(const std::string name,
                     AtQuote() ? TakeQuoted() : std::string(Take(rest_.find_first_of("= \t\r\n"))));
    Skip(kSpaces);
    if (Take(1) != "=") {
      return BadInput("'{}' is not NAME=VALUE; put a value that has spaces in quotes",
                      Clipped(name, 60));
    }
    const size_t at = std::ranges::find(names_, name) - names_.begin();
    if (at < names_.size()) return at;
    return BadInput("there is no parameter '{}'; {}", Clipped(name, 60),
                    Printable(Suggestion(name, names_)));
  }

  StatusOr<Value> TakeValue(const Parameter& parameter) {
    const Series& series = parameter.values;
    Skip(kSpaces);
    std::string text;
    std::optional<uint64_t> found;
    if (AtQuote()) {
      ASSIGN_OR_RETURN(text, TakeQuoted());
      found = series.Find(text);
      if (!found) found = FindBare(series, text);
    } else {
      // A comma ends the value, unless the parameter has a value with that comma in it.
      std::string_view word = rest_.substr(0, rest_.find_first_of(kSpaces));
      for (found = FindBare(series, word); !found && word.find(',') != std::string_view::npos;) {
        word = word.substr(0, word.rfind(','));
        found = FindBare(series, word);
      }
      text = Take(word.size());
    }
    if (found) return series[*found];
    return BadInput("{} cannot be '{}'; its values are {}", Printable(parameter.name),
                    Clipped(text, 60), Choices(series));
  }

  static std::optional<uint64_t> FindBare(const Series& series, std::string_view text) {
    const std::optional<Value> literal = AsLiteral(text);
    const std::optional<uint64_t> found = literal ? series.Find(*literal) : std::nullopt;
    return found ? found : series.Find(std::string(text));
  }

  const Space& space_;
  std::vector<std::string> names_;
  std::string_view rest_;
};

}  // namespace

std::string ValueText(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return ToString(value);
  return AsLiteral(*text) ? Quoted(*text) : Word(*text, " ,\"'\\");
}

std::string ConfigText(const Bindings& config) {
  std::string text;
  for (const auto& [name, value] : config) {
    if (!text.empty()) text += ' ';
    text.append(Word(name, " ,\"'\\=")).append("=").append(ValueText(value));
  }
  return text;
}

StatusOr<size_t> FindProblem(const pb::Job& job, std::string_view name) {
  if (name.empty() && job.problems_size() == 1) return size_t{0};
  std::vector<std::string> names;
  for (const pb::Problem& problem : job.problems()) {
    if (problem.name() == name) return names.size();
    names.push_back(problem.name());
  }
  const std::string remedy = Clipped(Suggestion(name, names), 500);
  if (!name.empty()) return BadInput("there is no problem '{}'; {}", Clipped(name, 200), remedy);
  return BadInput("the job has {} problems, so name one with --problem, such as {}", names.size(),
                  names.empty() ? "" : Printable(ShellQuoteWord(names[0])));
}

StatusOr<Index> FindConfig(const Space& space, std::string_view text) {
  const StatusOr<Bindings> config = Parser(space, text).Parse();
  RETURN_IF_ERROR(At("--config", config.status()));
  if (const std::optional<Index> index = space.IndexOf(*config)) return *index;
  return BadInput("--config: {} is not in the job's list of configs; `winnow space` prints them",
                  ConfigText(*config));
}

StatusOr<Index> FindConfig(const pb::Job& job, size_t problem, std::string_view text) {
  ASSIGN_OR_RETURN(const Space space, SpaceOf(job, problem));
  return FindConfig(space, text);
}

Bindings ListedConfig(const pb::Job& job, std::string_view text) {
  const std::string& name = job.space().parameters(0).name();
  if (text.starts_with(name + "=")) text.remove_prefix(name.size() + 1);
  if (text.size() > 1 && text.front() == '"' && text.back() == '"')
    text = text.substr(1, text.size() - 2);
  return {{name, std::string(text)}};
}

std::string ReproduceCommand(const pb::Job& job, size_t problem, const Bindings& config) {
  if (job.source().empty()) return "";
  std::vector<std::string> argv = {"winnow", Name(job.kind()), job.source()};
  // Nothing that starts with a dash may stand alone, where it would be taken for a flag.
  if (argv.back().starts_with('-')) argv.back().insert(0, "./");
  const auto add = [&](const std::string& flag, const std::string& value) {
    if (value.starts_with('-')) {
      argv.push_back(flag + "=" + value);
    } else if (!value.empty()) {
      argv.insert(argv.end(), {flag, value});
    }
  };
  add("--problem", job.problems(problem).name());
  add("--config", ConfigText(config));
  return Printable(ShellQuote(argv));
}

}  // namespace winnow
