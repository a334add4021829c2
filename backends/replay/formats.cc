#include "backends/replay/formats.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <simdjson.h>

#include <algorithm>
#include <bitset>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "core/sample_codec.h"
#include "proto/config_list.h"

namespace winnow {
namespace {

namespace json = simdjson::ondemand;

constexpr size_t kMostParameters = 1000;
constexpr double kLongestSampleNs = 1e15;  // Old cache files mark a failure with a time of 1e20.
constexpr std::string_view kExpected = "replay takes T4 results or a Kernel Tuner cache file";

template <typename T>
using Words = std::map<std::string, T, std::less<>>;

const Words<pb::Outcome> kInvalidities = {{"correct", pb::OK},
                                          {"constraints", pb::INAPPLICABLE},
                                          {"compile", pb::COMPILE_ERROR},
                                          {"runtime", pb::RUN_ERROR},
                                          {"timeout", pb::TIMEOUT},
                                          {"correctness", pb::WRONG_RESULT}};

const Words<pb::Outcome> kErrorMarkers = {{"InvalidConfig", pb::INAPPLICABLE},
                                          {"CompilationFailedConfig", pb::COMPILE_ERROR},
                                          {"RuntimeFailedConfig", pb::RUN_ERROR},
                                          {"ErrorConfig", pb::RUN_ERROR}};

// The published recordings spell it "miliseconds".
const Words<double> kUnitsNs = {{"seconds", 1e9},     {"s", 1e9},         {"milliseconds", 1e6},
                                {"miliseconds", 1e6}, {"ms", 1e6},        {"microseconds", 1e3},
                                {"us", 1e3},          {"nanoseconds", 1}, {"ns", 1}};

std::string Text(json::value value) { return std::string(value.get_string().value()); }
std::string Lowered(json::value value) { return absl::AsciiStrToLower(Text(value)); }

// A time, or 0 for whatever stands in for one: an error marker, null, Python's NaN.
double Time(json::value value) {
  double time = 0;
  if (value.get(time) == simdjson::SUCCESS) return time;
  return value.get_double_in_string().get(time) == simdjson::SUCCESS ? time : 0;
}

std::vector<double> Times(json::value value) {
  std::vector<double> times;
  if (value.is_null()) return times;
  for (json::value time : value.get_array()) times.push_back(Time(time));
  return times;
}

Value ParameterValue(json::value value) {
  switch (value.type().value()) {
    case json::json_type::string:
      return Text(value);
    case json::json_type::boolean:
      return value.get_bool().value();
    case json::json_type::number:
      if (int64_t integer = 0; value.get(integer) == simdjson::SUCCESS) return integer;
      return value.get_double().value();
    default:
      return std::string(
          absl::StripAsciiWhitespace(std::string(simdjson::to_json_string(value).value())));
  }
}

// One pass over one document. simdjson's errors are thrown, and caught in Read.
class Reader {
 public:
  Reader(const std::string& file, std::string& text) : file_(file), text_(text) {
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  }

  StatusOr<RecordedRun> Read() {
    try {
      document_ = parser_.iterate(text_).value();
      started_ = true;
      RETURN_IF_ERROR(ReadDocument());
    } catch (const simdjson::simdjson_error& error) {
      if (error.error() == simdjson::MEMALLOC) return Broken("{}: out of memory", file_);
      return Error(fmt::format("not the JSON expected ({}); {}, whole", error.what(), kExpected));
    }
    if (run_.configs.empty()) return BadInput("{}: it records no config; {}", file_, kExpected);
    for (RecordedConfig& config : run_.configs) {
      for (double& sample : config.samples_ns) sample *= unit_ns_;
      const auto possible = [](double ns) { return ns >= 0.001 && ns < kLongestSampleNs; };
      if (config.outcome == pb::OK && !std::ranges::all_of(config.samples_ns, possible)) {
        config.outcome = pb::RUN_ERROR;
      }
      if (config.outcome != pb::OK) config.samples_ns.clear();
    }
    run_.space = list_.ToSpace(parameters_);
    return std::move(run_);
  }

 private:
  Status Error(const std::string& message) {
    const char* at = nullptr;
    if (!started_ || document_.current_location().get(at) != simdjson::SUCCESS) {
      return BadInput("{}: {}", file_, message);
    }
    return BadInput("{}:{}: {}", file_, 1 + std::count(std::as_const(text_).data(), at, '\n'),
                    message);
  }

  Status ReadDocument() {
    // A cache's entries need these names, which come last if the keys were sorted.
    if (json::value names;
        document_.find_field("tune_params_keys").get(names) == simdjson::SUCCESS) {
      for (json::value name : names.get_array()) RETURN_IF_ERROR(AddParameter(Text(name)));
    }
    document_ = parser_.iterate(text_).value();  // After an error, it cannot be rewound.
    for (json::field field : document_.get_object()) {
      const std::string_view key = field.unescaped_key();
      json::value value = field.value();
      if (key == "results") {
        for (json::object result : value.get_array()) RETURN_IF_ERROR(ReadResult(result));
      } else if (key == "metadata") {
        RETURN_IF_ERROR(ReadUnit(value.get_object()));
      } else if (key == "kernel_name") {
        run_.kernel = Text(value);
      } else if (key == "device_name") {
        run_.device = Text(value);
      } else if (key == "cache") {
        if (parameters_.empty()) return Error("a cache file needs `tune_params_keys`");
        for (json::field entry : value.get_object()) {
          RETURN_IF_ERROR(ReadCacheEntry(entry.value().get_object()));
        }
      }
    }
    if (document_.current_location().error() == simdjson::SUCCESS) {
      return Error("more follows the end of the recording; replay one file at a time");
    }
    return OkStatus();
  }

  Status ReadUnit(json::object metadata) {
    for (json::field field : metadata) {
      if (field.unescaped_key().value() != "timeunit") continue;
      const std::string name = Lowered(field.value());
      const auto unit = kUnitsNs.find(name);
      if (unit == kUnitsNs.end()) {
        return Error(fmt::format(
            "unknown timeunit '{}'; use seconds, milliseconds, microseconds or nanoseconds", name));
      }
      unit_ns_ = unit->second;
    }
    return OkStatus();
  }

  Status AddParameter(const std::string& name) {
    if (!run_.configs.empty()) {
      return Error(fmt::format("'{}' is not a parameter of the first config", name));
    }
    if (parameters_.size() == kMostParameters) {
      return Error(fmt::format("a recording may have at most {} parameters", kMostParameters));
    }
    if (positions_.emplace(name, parameters_.size()).second) parameters_.push_back(name);
    return OkStatus();
  }

  // An element of T4's `results`.
  Status ReadResult(json::object result) {
    Entry entry;
    for (json::field field : result) {
      const std::string_view key = field.unescaped_key();
      json::value value = field.value();
      if (key == "configuration") {
        for (json::field binding : value.get_object()) {
          const std::string_view name = binding.unescaped_key();
          if (!positions_.contains(name)) RETURN_IF_ERROR(AddParameter(std::string(name)));
          entry.Set(positions_.find(name)->second, ParameterValue(binding.value()));
        }
      } else if (key == "times") {
        for (json::field times : value.get_object()) {
          if (times.unescaped_key().value() == "runtimes") entry.samples = Times(times.value());
        }
      } else if (key == "measurements") {
        for (json::object measurement : value.get_array()) ReadMeasurement(measurement, entry);
      } else if (key == "correctness") {
        double correctness = 1;
        entry.wrong = value.get(correctness) == simdjson::SUCCESS && correctness == 0;
      } else if (key == "invalidity") {
        // Kernel Tuner has also written its own markers here.
        const std::string word = Text(value);
        if (const auto known = kInvalidities.find(absl::AsciiStrToLower(word));
            known != kInvalidities.end()) {
          entry.outcome = known->second;
        } else if (!NoteMarker(word, entry)) {
          return Error(
              fmt::format("unknown invalidity '{}'; T4 has correct, timeout, compile, "
                          "runtime, correctness and constraints",
                          word));
        }
      }
    }
    return Add(std::move(entry));
  }

  Status ReadCacheEntry(json::object fields) {
    Entry entry;
    for (json::field field : fields) {
      const std::string_view key = field.unescaped_key();
      json::value value = field.value();
      if (const auto position = positions_.find(key); position != positions_.end()) {
        entry.Set(position->second, ParameterValue(value));
      } else if (std::string_view word; value.get(word) == simdjson::SUCCESS) {
        if (double time = 0; key == "time" && absl::SimpleAtod(std::string(word), &time)) {
          entry.mean = time;
        } else if (!NoteMarker(word, entry) && (key == "time" || key == "__error__")) {
          entry.outcome = pb::RUN_ERROR;
        }
      } else if (key == "times") {
        entry.samples = Times(value);
      } else if (key == "time") {
        entry.mean = Time(value);
      }
    }
    return Add(std::move(entry));
  }

  struct Entry {
    void Set(size_t position, Value value) {
      if (values.size() <= position) values.resize(position + 1);
      values[position] = std::move(value);
      given.set(position);
    }

    std::vector<Value> values;
    std::bitset<kMostParameters> given;
    pb::Outcome outcome = pb::OK;
    bool wrong = false;
    std::vector<double> samples;  // In the file's unit.
    std::optional<double> mean;
  };

  static void ReadMeasurement(json::object measurement, Entry& entry) {
    bool is_time = false;
    double time = 0;
    for (json::field field : measurement) {
      const std::string_view key = field.unescaped_key();
      if (key == "name") is_time = Text(field.value()) == "time";
      if (key == "value") time = Time(field.value());
    }
    if (is_time) entry.mean = time;
  }

  static bool NoteMarker(std::string_view word, Entry& entry) {
    const auto marker = kErrorMarkers.find(word);
    if (marker != kErrorMarkers.end()) entry.outcome = marker->second;
    return marker != kErrorMarkers.end();
  }

  Status Add(Entry entry) {
    ++entries_;
    const auto error = [&](const std::string& what) {
      return Error(fmt::format("config {} {}", entries_, what));
    };
    if (parameters_.empty()) return error("has no `configuration`, or an empty one");
    RecordedConfig config{.outcome = entry.outcome, .samples_ns = std::move(entry.samples)};
    for (size_t position = 0; position < parameters_.size(); ++position) {
      if (!entry.given[position]) {
        return error(fmt::format("has no value for '{}'", parameters_[position]));
      }
    }
    if (config.outcome == pb::OK && entry.wrong) config.outcome = pb::WRONG_RESULT;
    if (config.samples_ns.empty() && entry.mean) config.samples_ns = {*entry.mean};
    if (config.outcome == pb::OK && config.samples_ns.empty()) {
      return error("has neither a time nor a failure");
    }
    if (config.samples_ns.size() > kMostSamples) {
      return error(fmt::format("has more than {} samples", kMostSamples));
    }
    // A search strategy may visit a config again, and then repeats its first result.
    if (list_.Add(entry.values) == run_.configs.size()) run_.configs.push_back(std::move(config));
    return OkStatus();
  }

  const std::string& file_;
  std::string& text_;
  json::parser parser_;
  json::document document_;
  bool started_ = false;
  RecordedRun run_;
  std::vector<std::string> parameters_;
  Words<size_t> positions_;  // Among those.
  ConfigList list_;
  size_t entries_ = 0;
  double unit_ns_ = 1e6;
};

void TrimEnd(std::string& text) { text.erase(text.find_last_not_of(" \t\r\n") + 1); }

}  // namespace

StatusOr<RecordedRun> ParseRecordedRun(const std::string& file, std::string json) {
  StatusOr<RecordedRun> whole = Reader(file, json).Read();
  if (whole.ok() || json.find("\"tune_params_keys\"") == std::string::npos) return whole;

  // A cache file that is still open lacks its last two braces, and may end in half a line.
  Status open;
  for (int lines_dropped = 0; lines_dropped < 2; ++lines_dropped) {
    TrimEnd(json);
    if (json.ends_with(',')) json.pop_back();
    json += "}}";
    StatusOr<RecordedRun> closed = Reader(file, json).Read();
    if (closed.ok()) return closed;
    if (open.ok()) open = closed.status();
    json.erase(json.rfind('\n') + 1);
  }
  return open;
}

}  // namespace winnow
