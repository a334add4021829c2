#include "reports/signature.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

namespace winnow {
namespace {

constexpr size_t kMaxLine = 400;

// The line around `at`, without the spaces at its ends.
std::string_view LineAround(std::string_view text, size_t at) {
  const size_t begin = text.find_first_not_of(" \t\r", text.find_last_of('\n', at) + 1);
  const std::string_view line = text.substr(begin, text.find('\n', at) - begin);
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

void BlankWord(std::string_view word, std::string& text) {
  const auto joins = [&](size_t at) { return at < text.size() && absl::ascii_isalnum(text[at]); };
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) {
    if (!joins(at - 1) && !joins(at + word.size())) text.replace(at, word.size(), 1, '#');
  }
}

std::string Blanked(std::string_view line, const Bindings& config) {
  static const RE2 directories(R"(/[^\s:'"]*/)", RE2::Latin1);
  static const RE2 numbers(
      R"((?i)\b0x[0-9a-f]+|\b[0-9a-f]{8,}\b|[-+]?(\d+(\.\d+)?(e[-+]?\d+)?|\bnan\b|\binf\b))",
      RE2::Latin1);
  std::string text(line.substr(0, kMaxLine));
  for (const Binding& binding : config) {
    const std::string value = ToString(binding.value);
    // Numbers are left to the pattern, which also takes their sign and their digits after a point.
    const bool word = std::holds_alternative<std::string>(binding.value) ||
                      std::holds_alternative<bool>(binding.value);
    if (word && !value.empty()) BlankWord(value, text);
  }
  RE2::GlobalReplace(&text, directories, "/");
  RE2::GlobalReplace(&text, numbers, "#");
  return text;
}

}  // namespace

std::string_view TellingLine(const pb::Failure& failure) {
  static const RE2 trouble(
      R"((?i)error\b|\b(assert|fatal|panic|abort|fail|mismatch|fault\b)|exception\b)", RE2::Latin1);
  const std::string_view output = failure.output();
  // What a program printed before it hung is only its progress.
  if (failure.outcome() == pb::TIMEOUT) return {};
  size_t at = std::string_view::npos;
  if (re2::StringPiece word; trouble.Match(output, 0, output.size(), RE2::UNANCHORED, &word, 1)) {
    at = word.data() - output.data();
  } else if (failure.signal() == 0 && failure.exit_status() != 0) {
    at = output.find_last_not_of(" \t\r\n");
  }
  if (at == std::string_view::npos) return {};
  const std::string_view line = LineAround(output, at);
  return failure.message().find(line) == std::string::npos ? line : std::string_view();
}

std::string Signature(const pb::Failure& failure, const Bindings& config) {
  return fmt::format("{} {} {} {}\n{}\n{}", static_cast<int>(failure.outcome()),
                     failure.exit_status(), failure.signal(), failure.stage(),
                     Blanked(failure.message(), config), Blanked(TellingLine(failure), config));
}

}  // namespace winnow
