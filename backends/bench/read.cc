#include "backends/bench/read.h"

#include <absl/strings/match.h>

#include <algorithm>

#include "core/expression.h"
#include "db/bench.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr size_t kOwnContenders = 3;

Status ReadDefault(const Section& table, Draft& draft) {
  if (!table.Has("default")) return OkStatus();
  ASSIGN_OR_RETURN(const Section values, table.Table("default"));
  std::vector<std::string> names;
  for (const pb::Parameter& parameter : draft.job.space().parameters()) {
    names.push_back(parameter.name());
  }
  RETURN_IF_ERROR(values.Allow(names));
  Bindings config;
  for (const pb::Parameter& stored : draft.job.space().parameters()) {
    const Series series = FromProto(stored).values;
    Value value = series[0];
    if (series.size() > 1 && !values.Has(stored.name())) return values.Missing(stored.name());
    RETURN_IF_ERROR(values.Get(stored.name(), value));
    const std::optional<uint64_t> position = series.Find(value);
    config.push_back({stored.name(), position ? series[*position] : value});
  }
  draft.default_config = std::move(config);
  return OkStatus();
}

// A file is named from the job file's directory.
Status ReadDb(const Section& table, std::string_view key, std::string& db) {
  RETURN_IF_ERROR(table.Get(key, db));
  std::error_code ignored;
  if (!db.empty() &&
      (db.find('/') != db.npos || is_regular_file(table.directory() / db, ignored))) {
    db = table.directory() / db;
  }
  return OkStatus();
}

Status ReadFlops(const Section& table, const pb::Job& job, std::string& flops) {
  if (!table.Has("flops")) return OkStatus();
  Value text;
  RETURN_IF_ERROR(table.Get("flops", text));
  flops = ToString(text);
  return At(table.Place("flops"), [&]() -> Status {
    ASSIGN_OR_RETURN(const Expression expression, Expression::Parse(flops));
    RETURN_IF_ERROR(expression.CheckNames(VariableNames(job)));
    for (const pb::Problem& problem : job.problems()) {
      RETURN_IF_ERROR(expression.EvaluateNumber(FromProto(problem.variables())).status());
    }
    return OkStatus();
  }());
}

Status ReadBaselines(const Section& table, Status (*read)(Section&, Draft&), Draft& draft,
                     std::vector<pb::Contender>& baselines) {
  if (table.KindOf("baselines") == Section::Kind::kList) {
    return table.Error("baselines", "give each its own table, as in [bench.baselines.cuBLAS]");
  }
  ASSIGN_OR_RETURN(const Section all, table.Table("baselines"));
  if (all.Keys().size() + kOwnContenders > kMostContenders) {
    return table.Error("baselines", "there may be {}", kMostContenders - kOwnContenders);
  }
  for (const std::string& name : all.Keys()) {
    for (const char* taken : {"", "untuned", "tuned", "quick"}) {
      if (absl::EqualsIgnoreCase(name, taken)) return all.Error(name, "choose another name for it");
    }
    ASSIGN_OR_RETURN(Section baseline, all.Table(name));
    Draft own{.files = std::move(draft.files)};
    own.job.set_name(name);
    *own.job.mutable_problems() = draft.job.problems();
    *own.job.mutable_toolchain() = draft.job.toolchain();
    RETURN_IF_ERROR(read(baseline, own));
    // Otherwise the start of its process would be compared with the time of a kernel.
    if (draft.job.backend() != own.job.backend() && !baseline.Has("metric") &&
        !baseline.Has("stages")) {
      return baseline.Error(
          "", R"(it needs a pattern for the time that it prints, as in metric = 'time_ns=(\S+)')");
    }
    draft.files = std::move(own.files);
    std::ranges::copy(own.variables, std::back_inserter(draft.variables));
    pb::Contender& contender = baselines.emplace_back();
    contender.set_name(name);
    contender.set_role(pb::Contender::BASELINE);
    contender.set_backend(own.job.backend());
    contender.set_work(own.job.work());
  }
  return OkStatus();
}

}  // namespace

Status ReadBenchTable(const Section& top, Status (*read_baseline)(Section&, Draft&), Draft& draft,
                      BenchFile& file) {
  ASSIGN_OR_RETURN(const Section table, top.Table("bench"));
  RETURN_IF_ERROR(table.Allow(
      {"default", "db", "quick_db", "max_age", "threshold_percent", "flops", "baselines"}));
  RETURN_IF_ERROR(ReadDefault(table, draft));
  RETURN_IF_ERROR(ReadDb(table, "db", file.db));
  RETURN_IF_ERROR(ReadDb(table, "quick_db", file.quick_db));
  RETURN_IF_ERROR(table.Get("max_age", file.max_age));
  RETURN_IF_ERROR(table.Get("threshold_percent", file.threshold_percent));
  if (table.Has("threshold_percent") &&
      !(file.threshold_percent >= 0.1 && file.threshold_percent <= 1000)) {
    return table.Error("threshold_percent", "it must be from 0.1 to 1000; write 5 for 5%");
  }
  RETURN_IF_ERROR(ReadFlops(table, draft.job, file.flops));
  return ReadBaselines(table, read_baseline, draft, file.baselines);
}

StatusOr<Bindings> UntunedConfig(const Draft& draft) {
  constexpr size_t kTried = 1000;
  constexpr uint64_t kEffort = 1 << 24;
  if (!draft.default_config.empty()) return draft.default_config;
  ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(draft.job));
  std::vector<Index> first;
  RETURN_IF_ERROR(spaces[0].Walk(0, kTried, kEffort, first).status());
  for (const Index index : first) {
    const auto allows = [&](const Space& space) { return space.Allows(index).value_or(false); };
    if (std::ranges::all_of(spaces, allows)) return spaces[0].ConfigAt(index);
  }
  return BadInput("none of the job's first configs suits every problem; add a default to [bench]");
}

}  // namespace winnow
