// What users write.
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "backends/bench/read.h"
#include "backends/command/command.h"
#include "backends/command/placeholders.h"
#include "backends/db_json.h"
#include "backends/job_file.h"
#include "backends/kernel/read.h"
#include "backends/replay/replay.h"
#include "backends/rocmlir/read.h"
#include "backends/sheet.h"
#include "backends/size.h"
#include "backends/triton/gemm/sizes.h"
#include "backends/triton/triton.h"
#include "coordinator/admission.h"
#include "core/arch.h"
#include "core/duration.h"
#include "core/expression.h"
#include "reports/config_text.h"
#include "reports/db_view.h"
#include "test/fuzz/reports.h"
#include "test/fuzz/targets.h"

namespace winnow::fuzz {
namespace {

const Bindings kVariables = {{"N", int64_t{48}}, {"X", 0.5}, {"ON", true}, {"MODE", "fast"}};

bool Accepted(const Status& status) {
  Expect(status.ok() || IsBadInput(status), "a refusal is bad input: " + Message(status));
  return status.ok();
}

// Reads a job that has the files of the seeds beside it, unless it could name any others.
bool ReadsJob(const char* name, const std::string& input, Status (*read)(const Path&, Draft&)) {
  static const RE2 kOutside(R"(["'\n]\s*/|\.\.|\\[uUx/])", RE2::Latin1);
  if (RE2::PartialMatch(input, kOutside)) return false;
  [[maybe_unused]] static const Path kFiles[] = {
      Saved("job/k.cu", "#include \"k.h\"\nint blocks = grid_size_x;"), Saved("job/k.h", ""),
      Saved("job/k.py", "import triton\ndef k(x): pass"), Saved("job/rows.csv", "A,B\n1,2\n4,8\n")};
  Draft draft;
  if (!read(Saved(Path("job") / name, input), draft).ok()) return false;
  pb::Submission submission;
  Expect(submission.mutable_job()->ParseFromString(draft.job.SerializeAsString()),
         "a job that was read can be sent");
  return CheckSubmission(submission).ok();
}

// Without the keys for which a reader starts programs.
Status ReadRocmlirAlone(Section& table, Draft& draft) {
  if (table.Has("build_dir") || table.Has("modules") || table.Has("test_dir")) return BadInput("");
  return rocmlir::ReadRocmlirTable(table, draft);
}

Status ReadToml(const Path& path, Draft& draft) {
  static constexpr JobFormat kFormats[] = {{"kernel", ReadKernelTable},
                                           {"triton", ReadTritonTable},
                                           {"command", ReadCommandTable},
                                           {"rocmlir", ReadRocmlirAlone}};
  ASSIGN_OR_RETURN(const std::optional<JobParts> file, ReadJobParts(path));
  if (file) return ReadJobPart(file->parts.back(), kFormats, draft);
  RETURN_IF_ERROR(ReadJobFile(path, kFormats, draft));
  BenchFile bench;
  ASSIGN_OR_RETURN(const Section top, Section::Load(path));
  return ReadBenchTable(top, ReadCommandTable, draft, bench);
}

}  // namespace

bool Expressions(const std::string& input) {
  const StatusOr<Expression> expression = Expression::Parse(input);
  if (!Accepted(expression.status())) return false;
  const StatusOr<Value> value = expression->Evaluate(kVariables);
  if (!Accepted(value.status())) return Accepted(expression->EvaluateList(kVariables).status());
  Accepted(expression->EvaluateInteger(kVariables).status());
  if (std::holds_alternative<std::string>(*value) || *value == Value(INT64_MIN)) return true;
  const StatusOr<Expression> printed = Expression::Parse(ToString(*value));
  Expect(printed.ok() && printed->Evaluate({}) == value, "a number reads back as it is printed");
  return true;
}

// Each line is a constraint.
bool Spaces(const std::string& input) {
  const StatusOr<Space> space =
      Space::Create({{"A", Series({.start = -1, .step = 1, .count = 4})},
                     {"B", Series(std::vector<Value>{INT64_MIN, INT64_MAX, 2.5, true})},
                     {"C", Series(std::vector<Value>{int64_t{8}, "a b"})}},
                    absl::StrSplit(input, '\n', absl::SkipEmpty()), kVariables);
  if (!Accepted(space.status())) return false;
  std::vector<Index> allowed;
  for (Index index = 0; index < space->size(); ++index) {
    const StatusOr<bool> allows = space->Allows(index);
    if (!Accepted(allows.status())) {
      Expect(!space->Count().ok(), "counting meets every error");
      return false;
    }
    if (*allows) allowed.push_back(index);
  }
  Expect(space->Count() == StatusOr<uint64_t>(allowed.size()), "the allowed configs are counted");
  Expect(space->Sample(space->size(), 0).value() == allowed, "a whole sample is all of them");
  Expect(std::ranges::includes(allowed, space->Sample(3, 0).value()), "a sample is allowed");
  return true;
}

bool JobFiles(const std::string& input) { return ReadsJob("job.toml", input, ReadToml); }
bool T1Files(const std::string& input) { return ReadsJob("job.json", input, ReadT1File); }
bool Recordings(const std::string& input) { return ReadsJob("run.json", input, ReadRecording); }

bool Sheets(const std::string& input) {
  const StatusOr<Sheet> sheet = ReadSheet(Saved("sheet", input));
  if (!Accepted(sheet.status())) return false;
  Expect(!sheet->lines.empty() && sheet->rows.size() == sheet->lines.size() * sheet->columns.size(),
         "a sheet has whole rows");
  for (const Sheet::Column& column : sheet->columns) {
    Expect(IsName(column.name), "a column has a name");
  }
  return true;
}

// What a flag or a setting holds.
bool Words(const std::string& input) {
  const StatusOr<Duration> duration = ParseDuration(input);
  Expect(!Accepted(duration.status()) || duration->count() > 0, "a duration is above zero");
  Accepted(ParseSize(input).status());

  ArchMatches(input, "gfx942:sramecc+:xnack-");
  if (const StatusOr<Arch> arch = ParseArch(input); Accepted(arch.status())) {
    Expect(ParseArch(arch->name).value().name == arch->name, "an arch's name reads back");
    Expect(ArchMatches(input, arch->name), "an arch asks for itself");
  }

  const Space space = Space::Create({{"A", Series(std::vector<Value>{int64_t{1}, 0.5, "a b"})},
                                     {"B", Series(std::vector<Value>{true, "1", input})}})
                          .value();
  Accepted(FindConfig(space, input).status());
  const StatusOr<Index> found = FindConfig(space, ConfigText(space.ConfigAt(2)));
  Expect(found.ok() && space.ConfigAt(*found) == space.ConfigAt(2), "a config's text reads back");

  const std::string names[] = {"A", "B"};
  const StatusOr<command::Template> text = command::Template::Parse(input, names);
  if (!Accepted(text.status())) return false;
  const std::string expanded = text->Expand([](std::string_view) { return "{A}"; });
  Expect(input.find('{') != input.npos || expanded == input, "plain text stays as it is");
  return true;
}

bool GemmSizes(const std::string& input) {
  const Path file = Saved("sizes.yaml", input);
  Accepted(gemm::ReadSizeFile(file, /*configs=*/true).status());
  return Accepted(gemm::ReadSizeFile(file, /*configs=*/false).status());
}

bool JsonDbs(const std::string& input) {
  const StatusOr<pb::Db> db = ParseDbJson(input, "db.json");
  if (!Accepted(db.status())) return false;
  for (const auto& view : DbView::Of(*db)) WriteEveryReport(*view);
  return true;
}

}  // namespace winnow::fuzz
