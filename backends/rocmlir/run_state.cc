#include "backends/rocmlir/run_state.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "backends/rocmlir/tuning_db.h"
#include "backends/text_file.h"

namespace winnow::rocmlir {
namespace {

constexpr uint64_t kLargestFile = 64 << 20;
// Each costs the parser many times its bytes. A state file has one for each context or problem.
constexpr ptrdiff_t kMostValues = 1'000'000;

// By context and key.
using Contexts = std::map<std::string, std::map<std::string, std::string>>;

StatusOr<Contexts> Load(const Path& file) {
  const StatusOr<std::string> text = ReadTextFile(file, kLargestFile);
  if (absl::IsNotFound(text.status()) || (text.ok() && text->empty())) return Contexts();
  RETURN_IF_ERROR(text.status());
  Status damaged = BadInput(
      "{} is no state file; remove it, and problems that failed are tried again", file.string());
  const auto opens = [](char c) { return c == '{' || c == '[' || c == ','; };
  if (std::ranges::count_if(*text, opens) > kMostValues) return damaged;
  try {
    return nlohmann::json::parse(*text).at("contexts").get<Contexts>();
  } catch (const nlohmann::json::exception&) {
    return damaged;
  }
}

}  // namespace

const std::vector<std::string>& FailedStates() {
  static const std::vector<std::string> kStates = {"failed", "timed_out", "gpu_timed_out",
                                                   "crashed"};
  return kStates;
}

RunState::RunState(Path file, const Target& target, const std::string& space)
    : file_(std::move(file)) {
  const std::string rest = fmt::format("/{}/{}/{}", target.compute_units, target.chiplets, space);
  context_ = target.chip() + rest;
  older_context_ = target.arch + rest;
}

StatusOr<std::map<std::string, std::string>> RunState::Read() const {
  ASSIGN_OR_RETURN(Contexts contexts, Load(file_));
  std::map<std::string, std::string> states;
  for (const std::string& context : {older_context_, context_}) {
    for (const auto& [key, state] : contexts[context]) {
      if (std::ranges::count(FailedStates(), state) > 0) states[NameOfKey(key)] = state;
    }
  }
  return states;
}

Status RunState::Update(const std::map<std::string, std::string>& states) const {
  ASSIGN_OR_RETURN(const Contexts before, Load(file_));
  Contexts contexts = before;
  std::set<std::string> names;
  for (const auto& [key, state] : states) names.insert(NameOfKey(key));
  for (const std::string& context : {older_context_, context_}) {
    std::erase_if(contexts[context],
                  [&](const auto& entry) { return names.contains(NameOfKey(entry.first)); });
  }
  for (const auto& [key, state] : states) {
    if (!state.empty()) contexts[context_][key] = state;
  }
  std::erase_if(contexts, [](const auto& context) { return context.second.empty(); });
  if (contexts == before) return OkStatus();
  if (contexts.empty()) {
    return std::remove(file_.c_str()) == 0 ? OkStatus() : ErrnoError("remove " + file_.string());
  }
  return WriteFile(file_, nlohmann::json({{"contexts", contexts}}).dump(2), 0666);
}

}  // namespace winnow::rocmlir
