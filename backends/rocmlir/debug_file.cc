#include "backends/rocmlir/debug_file.h"

#include <fmt/format.h>

#include <charconv>
#include <unordered_map>

#include "core/sample_codec.h"
#include "proto/outcome.h"
#include "reports/output.h"
#include "reports/standing.h"

namespace winnow::rocmlir {
namespace {

std::string Python(double real) { return winnow::ToString(Value(real)); }

// To the seven digits that the driver prints, which is all that the store is sure to keep.
std::string Milliseconds(double sample_ns) {
  const std::string digits = fmt::format("{:.6e}", sample_ns / 1e6);
  double rounded = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), rounded);
  return Python(rounded);
}

Status AppendSamples(const pb::Attempt& heat, std::string& text) {
  if (heat.samples().empty()) return OkStatus();
  ASSIGN_OR_RETURN(const std::vector<double> samples, DecodeSamples(heat.samples()));
  text += '[';
  for (size_t i = 0; i < samples.size(); ++i) {
    text.append(i == 0 ? "" : ", ").append(Milliseconds(samples[i]));
  }
  text += ']';
  return OkStatus();
}

}  // namespace

bool DifferOnlyInGroups(std::span<const std::string> names) {
  std::unordered_map<std::string, std::string_view> by_rest;
  for (const std::string& name : names) {
    const size_t groups = name.find(" -g ");
    if (groups == name.npos || name.find(" -H ") == name.npos) continue;
    std::string rest = name;
    rest.erase(groups, name.find(" -", groups + 1) - groups);
    if (by_rest.try_emplace(std::move(rest), name).first->second != name) return true;
  }
  return false;
}

std::string DebugHeader(const Problem& problem, const Dialect& dialect, DebugExtras extras) {
  std::string header;
  for (const Column& column : problem.Columns({}, dialect)) header.append(column.name) += '\t';
  header += "PerfConfig\t";
  if (HasBankConflictColumn(problem.operation())) header += "LDSBankConflict\t";
  header += "TFlops";
  if (extras.samples) header += dialect.triton() ? "\tMeasurementsMs\tStatus" : "\tMeasurementsMs";
  if (extras.groups) header += "\tGroups";
  return header + '\n';
}

Status WriteDebugRows(const Results& results, const pb::Contest& contest, DebugExtras extras,
                      const Sink& sink) {
  ASSIGN_OR_RETURN(const Results::Subject subject, results.SubjectOf(contest));
  std::string start;
  for (const Column& column : subject.problem.Columns(subject.target, subject.dialect)) {
    start.append(column.value) += '\t';
  }
  const char* gap = HasBankConflictColumn(subject.problem.operation()) ? "\tNaN\t" : "\t";
  const std::string end = extras.groups ? fmt::format("\t{}\n", subject.problem.Text("g")) : "\n";
  Output output(sink);
  std::string& text = output.text();
  RETURN_IF_ERROR(
      results.ForEachConfig(contest, [&](const std::string& config, const pb::Result& result) {
        // Heats, so that all of a problem's rows were timed in one way.
        const pb::Attempt* heat = StandingHeat(result);
        const bool measured = OutcomeOf(*Deciding(result)) == pb::OK && heat != nullptr &&
                              heat->summary().count() > 0;
        text.append(start).append(config).append(gap);
        if (measured) text += Python(TFlopsOf(subject.problem, heat->summary()));
        if (OutcomeOf(*Deciding(result)) == pb::WRONG_RESULT) text += kWrongTFlops;
        if (extras.samples) {
          text += '\t';
          if (measured) RETURN_IF_ERROR(AppendSamples(*heat, text));
          if (subject.dialect.triton()) text += measured ? "\tMeasured" : "\tN/A";
        }
        text += end;
        return output.Spill();
      }));
  return output.Flush();
}

}  // namespace winnow::rocmlir
