// Whatever came from a job or a case is written as code, which Markdown does not interpret.
#include <fmt/format.h>

#include <algorithm>

#include "reports/escape.h"
#include "reports/formats.h"
#include "reports/overview.h"
#include "reports/wording.h"

namespace winnow {
namespace {

// GitHub drops a step's summary of over 1 MiB. These keep ours below half of that.
constexpr size_t kMaxTableBytes = 256 << 10;
constexpr size_t kMaxTextBytes = 1000;
constexpr size_t kMaxCommandBytes = 8000;

// Longer than any run of backticks in the text.
std::string Fence(std::string_view text, size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

std::string Code(std::string_view whole) {
  if (whole.empty()) return "";
  const std::string text = Clipped(whole, kMaxTextBytes);
  const std::string fence = Fence(text, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", text);
}

std::string Bullets(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "- " + Code(line) + "\n";
  return text.empty() ? text : text + "\n";
}

std::string TableText(const Table& table) {
  std::string text = fmt::format("| {} |\n|", fmt::join(table[0], " | "));
  for (size_t column = 0; column < table[0].size(); ++column) text += "---|";
  size_t row = 1;
  for (; row < table.size() && text.size() < kMaxTableBytes; ++row) {
    text += "\n|";
    for (const std::string& cell : table[row]) {
      text += ' ';
      // A table is split at its bars before code is recognised.
      for (const char c : Code(cell)) text += c == '|' ? "\\|" : std::string_view(&c, 1);
      text += " |";
    }
  }
  if (row < table.size())
    text += "\n\n" + Counted(table.size() - row, "more row") + " did not fit.";
  return text + "\n\n";
}

std::string GroupText(const pb::Job& job, const pb::FailureGroup& group) {
  std::string text =
      fmt::format("### {}: {}\n\n", Counted(group.count(), CandidateNoun(job)), Code(group.what()));
  const auto add = [&](std::string_view label, const std::string& line) {
    if (!line.empty()) text += fmt::format("- {}: {}\n", label, Code(line));
  };
  add("Output", group.telling_line());
  add("Shared", SharedText(job, group));
  add("First", group.example());
  // A command that was cut short would do something else.
  if (group.reproduce().empty() || group.reproduce().size() > kMaxCommandBytes) return text + "\n";
  return text +
         fmt::format("\n{0}sh\n{1}\n{0}\n\n", Fence(group.reproduce(), 3), group.reproduce());
}

}  // namespace

Status WriteMarkdown(const JobView& view, const Sink& sink) {
  ASSIGN_OR_RETURN(const Overview overview, OverviewOf(view));
  const pb::JobRecord& record = view.status().record();
  const std::string_view verdict = record.state() != pb::JobRecord::DONE ? "Unfinished"
                                   : overview.findings.empty()           ? "Passed"
                                                                         : "Failed";
  std::string text = fmt::format("## {}: {}\n\n", verdict, Code(JobLabel(view.job(), record)));
  std::vector<std::string> lines = overview.findings;
  if (record.state() != pb::JobRecord::DONE) lines.push_back(overview.state);
  lines.insert(lines.end(), overview.facts.begin(), overview.facts.end());
  text += Bullets(lines);
  if (!overview.winners.empty()) text += TableText(overview.winners);
  text += Bullets(overview.notes);
  for (const pb::FailureGroup& group : overview.failures.largest())
    text += GroupText(view.job(), group);
  if (overview.failures.others() > 0) text += OthersText(view.job(), overview.failures) + ".\n";
  return sink(text);
}

}  // namespace winnow
