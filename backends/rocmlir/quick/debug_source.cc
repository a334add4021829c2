#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "backends/rocmlir/debug_file.h"
#include "backends/rocmlir/quick/sources.h"

namespace winnow::rocmlir {
namespace {

// What only this operation's files have all of. Every column that is not a result tells problems
// apart, so that newer ones are not lost.
std::vector<std::string_view> OwnColumns(Operation operation) {
  switch (operation) {
    case Operation::kGemm:
      return {"transa", "transb", "g", "m", "k", "n"};
    case Operation::kConv:
      return {"direction", "filterlayout", "n", "c", "h", "w", "k", "y", "x"};
    case Operation::kAttention:
      return {"transq", "g", "seqlenq", "seqlenk", "headdimqk", "headdimv"};
    case Operation::kGemmGemm:
      return {"transa", "transb", "transc", "g", "m", "k", "n", "o"};
    case Operation::kConvGemm:
      return {"filterlayout", "transc", "n", "c", "h", "w", "k", "y", "x", "o"};
  }
  return {};
}

// More than a spreadsheet has. The rest of a line is one more.
constexpr size_t kMostCells = 20'000;

constexpr std::string_view kNotOfTheProblem[] = {
    "chip",         "datatype",        "perfconfig", "tflops",        "",
    "perfpriority", "ldsbankconflict", "status",     "measurementsms"};

std::string_view Bare(std::string_view cell) {
  while (!cell.empty() && (cell.back() == ' ' || cell.back() == '"')) cell.remove_suffix(1);
  while (!cell.empty() && (cell[0] == ' ' || cell[0] == '"')) cell.remove_prefix(1);
  return cell;
}

std::string Lower(std::string_view cell) { return absl::AsciiStrToLower(std::string(cell)); }

class DebugReader {
 public:
  explicit DebugReader(NearBest& near_best) : near_best_(near_best) {}

  uint64_t line() const { return line_ + 1; }

  Status Feed(std::string_view piece) {
    if (line_ == 0 && partial_.empty()) {
      if (piece.starts_with("\xef\xbb\xbf")) piece.remove_prefix(3);
      if (piece.substr(0, 4).find('\0') != std::string_view::npos) {
        return BadInput("this is UTF-16 or not text; save the file as UTF-8");
      }
      if (piece.find('\n') == std::string_view::npos &&
          piece.find('\r') != std::string_view::npos) {
        ending_ = '\r';
      }
    }
    for (size_t end = 0; (end = piece.find(ending_)) != std::string_view::npos; ++line_) {
      RETURN_IF_ERROR(
          Read(partial_.empty() ? piece.substr(0, end) : partial_.append(piece.substr(0, end))));
      partial_.clear();
      piece.remove_prefix(end + 1);
    }
    if (partial_.append(piece).size() <= kLongestDebugLine) return OkStatus();
    return BadInput("the line is over {} MiB; is this a .debug file?", kLongestDebugLine >> 20);
  }

  Status Finish() {
    RETURN_IF_ERROR(Read(partial_));
    if (!names_.empty() || line_ + partial_.size() == 0) return OkStatus();
    line_ = 0;
    return BadInput(
        "no line has the headings Chip, DataType, PerfConfig and TFlops with tabs between them; "
        "give a file that tuning-runner --debug-quick-tune-data wrote");
  }

 private:
  Status Read(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    // Most rows repeat the last one's problem, so only their ends need to be looked at.
    const bool same = !prefix_.empty() && line.starts_with(prefix_);
    const size_t first = same ? config_at_ : 0;
    Split(line.substr(same ? prefix_.size() : 0), first);
    if (!same) {
      prefix_.clear();
      if (std::ranges::all_of(cells_, &std::string_view::empty)) return OkStatus();
      if (std::ranges::count(cells_, "perfconfig", Lower) > 0) return ReadHeader();
      if (names_.empty() || cells_[0].starts_with('#')) return OkStatus();
    }
    // An editor may have trimmed the tab before an empty TFlops.
    if (cells_.size() < tflops_at_ || cells_.size() <= config_at_ ||
        std::any_of(cells_.begin() + std::min(names_.size(), cells_.size()), cells_.end(),
                    std::not_fn(&std::string_view::empty))) {
      return BadInput("the row has {} cells and the header {}; remove the row if it was cut off",
                      cells_.size(), names_.size());
    }
    cells_.resize(names_.size());
    if (groups_at_ < names_.size() && groups_at_ >= first && groups_ != cells_[groups_at_]) {
      groups_ = cells_[groups_at_];
      prefix_.clear();
      if (same) return Read(line);
    }
    if (!same) {
      RETURN_IF_ERROR(FindProblem());
      size_t end = 0;
      for (size_t at = 0; problem_first_ && at < config_at_; ++at) end = line.find('\t', end) + 1;
      prefix_ = line.substr(0, end);
    }
    if (priority_at_ < names_.size() && priority_at_ >= first) {
      entry_->RaisePriority(Number(cells_[priority_at_]).value_or(0));
    }
    return AddTime();
  }

  // Into cells_, from position `first` on.
  void Split(std::string_view text, size_t first) {
    cells_.resize(first);
    for (size_t end = 0; cells_.size() < kMostCells && (end = text.find('\t')) != text.npos;) {
      cells_.push_back(Bare(text.substr(0, end)));
      text.remove_prefix(end + 1);
    }
    cells_.push_back(Bare(text));
  }

  static std::optional<double> Number(std::string_view cell) {
    double number = 0;
    const auto [end, error] = std::from_chars(cell.begin(), cell.end(), number);
    if (error != std::errc() || end != cell.end() || !(std::abs(number) < 1e9)) return std::nullopt;
    return number;
  }

  Status AddTime() {
    const std::string_view cell = cells_[tflops_at_];
    if (const std::optional<double> tflops = Number(cell)) {
      if (*tflops > 0 && !cells_[config_at_].empty()) entry_->Add(cells_[config_at_], *tflops);
      return OkStatus();
    }
    if (cell == kWrongTFlops) entry_->AddWrong(cells_[config_at_]);
    if (cell.empty() || !absl::ascii_isdigit(cell[0])) return OkStatus();  // N/A, NaN and the like.
    return BadInput("TFlops is '{:.40}'; write a number, with a point before its decimals", cell);
  }

  Status ReadHeader() {
    names_.clear();
    std::ranges::transform(cells_, std::back_inserter(names_), Lower);
    std::ranges::replace(names_, std::string("numcus"), std::string("numcu"));
    const auto position = [this](std::string_view name) -> size_t {
      return std::ranges::find(names_, name) - names_.begin();
    };
    const Operation operation = near_best_.rules().operation;
    std::vector<std::string_view> needed = OwnColumns(operation);
    const bool fused = std::ranges::count(needed, "transc") > 0;
    needed.insert(needed.end(), {"chip", "datatype", "tflops"});
    for (const std::string_view name : needed) {
      if (position(name) < names_.size()) continue;
      return BadInput("there is no column '{}'; is --op {} right?", name, Name(operation));
    }
    if (!fused && position("transc") < names_.size()) {
      return BadInput("these are the columns of a fused operation; is --op {} right?",
                      Name(operation));
    }
    config_at_ = position("perfconfig");
    tflops_at_ = position("tflops");
    chip_at_ = position("chip");
    type_at_ = position("datatype");
    priority_at_ = position("perfpriority");
    groups_at_ = position("groups");
    identity_.clear();
    problem_first_ = std::max(chip_at_, type_at_) < config_at_ && config_at_ < tflops_at_;
    for (size_t at = 0; at < names_.size(); ++at) {
      if (std::ranges::count(kNotOfTheProblem, names_[at]) > 0) continue;
      identity_.emplace(names_[at], at);
      if (at > config_at_ && at != groups_at_) problem_first_ = false;
    }
    return OkStatus();
  }

  // A column that is off is left out, so that a file without it names the same problem.
  Status FindProblem() {
    std::string problem;
    for (const auto& [name, at] : identity_) {
      const std::string value = Lower(cells_[at]);
      if (value.empty() || value == "false" || value == "0" || value == "-1") continue;
      problem += fmt::format("{}={}\t", name, value == "true" ? "1" : value);
    }
    ASSIGN_OR_RETURN(entry_, near_best_.Of(cells_[chip_at_], cells_[type_at_], std::move(problem)));
    return OkStatus();
  }

  NearBest& near_best_;
  char ending_ = '\n';
  uint64_t line_ = 0;    // How many have been read.
  std::string partial_;  // A line that a piece ended in.
  std::vector<std::string> names_;
  std::multimap<std::string, size_t> identity_;
  bool problem_first_ = false;  // Its columns come before PerfConfig, and TFlops after.
  size_t config_at_ = 0, tflops_at_ = 0, chip_at_ = 0, type_at_ = 0, priority_at_ = 0,
         groups_at_ = 0;
  std::vector<std::string_view> cells_;
  std::string prefix_;  // The last row up to its PerfConfig.
  std::string groups_;  // Its group count, which comes after that.
  NearBest::Entry* entry_ = nullptr;
};

}  // namespace

Status AddDebugFile(const Path& path, NearBest& near_best) {
  DebugReader reader(near_best);
  const auto placed = [&](const Status& status) {
    return status.ok() ? status : At(fmt::format("{}:{}", path.string(), reader.line()), status);
  };
  RETURN_IF_ERROR(
      ReadPieces(path, [&](std::string_view piece) { return placed(reader.Feed(piece)); }));
  return placed(reader.Finish());
}

}  // namespace winnow::rocmlir
