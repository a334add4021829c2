#include "backends/db_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/time/time.h>

#include <cmath>
#include <map>

#include "backends/json_text.h"
#include "core/statistics.h"
#include "proto/convert.h"
#include "proto/measurement.h"

namespace winnow {
namespace {

// Reads members of any type, and remembers the first that has the wrong one.
class Members {
 public:
  using Node = simdjson::simdjson_result<JsonNode>;

  Members(const Node& node, Status& status) : node_(node), status_(status) {}

  bool Has(const char* key) const {
    const Node found = node_[key];
    return found.error() == simdjson::SUCCESS && !found.is_null();
  }

  Members Object(const char* key) const {
    Get(key, "an object", simdjson::dom::object());
    return {node_[key], status_};
  }

  std::string Text(const char* key, std::string_view otherwise = "") const {
    return std::string(Get(key, "text", otherwise));
  }
  double Real(const char* key) const { return Get(key, "a number", 0.0); }
  uint32_t Count(const char* key) const { return Get(key, "a count", uint64_t{0}); }
  bool Flag(const char* key) const { return Get(key, "true or false", false); }

  Interval Bounds(const char* key) const {
    Get(key, "a list", simdjson::dom::array());
    const auto bound = [&](size_t at, double otherwise) {
      const Node found = node_[key].at(at);
      return found.is_number() ? found.get_double().value() : otherwise;
    };
    return {bound(0, -1), bound(1, INFINITY)};
  }

  BindingsProto Values() const {
    Bindings bindings;
    if (!node_.is_object()) return {};
    for (const auto [name, node] : simdjson::dom::object(Node(node_).value())) {
      const std::optional<Value> value = ScalarOf(node);
      if (!value) status_.Update(BadInput("\"{}\" must be a number, text, true or false", name));
      bindings.push_back({std::string(name), value.value_or(false)});
    }
    return ToProto(bindings);
  }

 private:
  template <typename T>
  T Get(const char* key, const char* type, T value) const {
    if (node_[key].get(value) != simdjson::SUCCESS && Has(key)) {
      status_.Update(BadInput("\"{}\" must be {}", key, type));
    }
    return value;
  }

  const Node node_;
  Status& status_;
};

pb::DbSource SourceOf(const Members& top, const Members& entry) {
  pb::DbSource source;
  if (uint64_t job = 0; absl::SimpleAtoi(entry.Text("job", top.Text("job")), &job)) {
    source.set_job(job);
  }
  source.set_name(top.Text("name"));
  source.set_backend(entry.Text("backend", top.Text("backend")));
  source.set_subject(entry.Text("subject", top.Text("subject")));
  source.set_toolchain(entry.Text("toolchain", top.Text("toolchain")));
  pb::DeviceClass& device_class = *source.mutable_device_class();
  device_class.set_arch(entry.Text("arch"));
  device_class.set_product(entry.Text("product"));
  device_class.set_compute_units(entry.Count("compute_units"));
  device_class.set_chiplets(entry.Count("chiplets"));
  source.set_environment(entry.Text("environment"));
  source.set_method(entry.Text("method"));
  return source;
}

void ReadWinner(const Members& winner, pb::DbRow& row) {
  *row.mutable_config() = winner.Object("config").Values();
  row.set_partial(winner.Flag("partial"));
  pb::Ranking::Place& place = *row.mutable_ranking()->add_places();
  const Members figures = winner.Object("summary");
  const double median = std::max(winner.Real("time_ns"), 0.0);
  const auto figure = [&](const char* key) {
    return figures.Has(key) ? std::max(figures.Real(key), 0.0) : median;
  };
  *place.mutable_summary() =
      ToProto(Summary{.count = winner.Count("samples"),
                      .min = std::min(figure("min_ns"), median),
                      .median = median,
                      .mean = figure("mean_ns"),
                      .max = std::max(figure("max_ns"), median),
                      .deviation = std::max(figures.Real("deviation_ns"), 0.0)});
  place.set_verified(winner.Flag("verified"));
  place.set_tied(winner.Flag("tie"));
}

void ReadIncumbent(const Members& members, pb::DbRow& row) {
  pb::Incumbent& incumbent = *row.mutable_incumbent();
  *incumbent.mutable_config() = members.Object("config").Values();
  if (members.Flag("in_space")) incumbent.set_index(0);
  const std::string from = members.Text("from");
  const size_t mark = from.find_last_of("@ ");
  if (uint32_t number = 0; mark != from.npos && absl::SimpleAtoi(from.substr(mark + 1), &number)) {
    if (from[mark] == '@') incumbent.set_db(from.substr(0, mark));
    from[mark] == '@' ? incumbent.set_version(number) : incumbent.set_job(number);
  }
  if (pb::Outcome outcome = pb::OK;
      pb::Outcome_Parse(absl::AsciiStrToUpper(members.Text("outcome")), &outcome)) {
    incumbent.mutable_failure()->set_outcome(outcome);
    incumbent.mutable_failure()->set_stage(members.Text("stage"));
    incumbent.mutable_failure()->set_message(members.Text("message"));
  }
  if (!members.Has("gain")) return;
  *row.mutable_ranking()->mutable_challenge() =
      ToProto(Challenge{members.Real("gain"), members.Bounds("gain_interval")});
}

}  // namespace

StatusOr<pb::Db> ParseDbJson(std::string_view text, const Path& path) {
  JsonParser parser;
  ASSIGN_OR_RETURN(const JsonNode document, ParseJson(parser, text, path));
  Status status;
  const Members top = {JsonNode(document), status};
  simdjson::dom::array problems;
  if (top.Text("format") != "winnow-tuning-db" ||
      document["problems"].get(problems) != simdjson::SUCCESS) {
    return BadInput("{} is no tuning DB; write one with `winnow export ID --format json`",
                    path.string());
  }
  if (top.Count("version") != 1) {
    RETURN_IF_ERROR(At(path.string(), status));
    return BadInput("{} is a tuning DB of another version; upgrade winnow", path.string());
  }
  pb::Db db;
  std::map<std::string, int> sources;
  for (const JsonNode node : problems) {
    const Members entry = {JsonNode(node), status};
    pb::DbRow& row = *db.add_rows();
    pb::DbSource source = SourceOf(top, entry);
    const auto [found, is_new] = sources.try_emplace(source.SerializeAsString(), sources.size());
    if (is_new) db.add_sources()->Swap(&source);
    row.set_source(found->second);
    if (absl::Time time; absl::ParseTime(absl::RFC3339_full, entry.Text("tuned", top.Text("tuned")),
                                         &time, nullptr)) {
      row.set_tuned_unix_ms(absl::ToUnixMillis(time));
    }
    row.set_problem(entry.Text("problem"));
    *row.mutable_variables() = entry.Object("variables").Values();
    if (entry.Has("winner")) {
      ReadWinner(entry.Object("winner"), row);
    } else {
      row.set_gap(fmt::format("it has no winner in {}", path.filename().string()));
    }
    if (entry.Has("incumbent")) ReadIncumbent(entry.Object("incumbent"), row);
    if (row.problem().empty()) status.Update(BadInput("\"problem\" is missing"));
    if (status.ok()) continue;
    return At(fmt::format("{}: entry {} of \"problems\"", path.string(), db.rows_size()), status);
  }
  return db;
}

}  // namespace winnow
