#include <absl/strings/match.h>

#include "backends/rocmlir/quick/sources.h"
#include "backends/rocmlir/quick/table_file.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/session.h"
#include "reports/escape.h"
#include "reports/json.h"
#include "reports/wording.h"

namespace winnow {
namespace {

using namespace rocmlir;

std::string ListsText(const std::vector<QuickList>& lists) {
  std::string text;
  std::string_view chip;
  for (const QuickList& list : lists) {
    if (std::exchange(chip, list.chip) != list.chip) text += fmt::format("\n=== {} ===\n", chip);
    text += fmt::format("\n{}: {} configs\n", list.data_type, list.configs.size());
    for (size_t at = 0; at < list.configs.size(); ++at) {
      text += fmt::format("{:4}: {}\n", at + 1, Printable(list.configs[at]));
    }
  }
  return text;
}

std::string ListsJson(const std::vector<QuickList>& lists) {
  std::string out;
  Json json(out);
  json.Array();
  for (const QuickList& list : lists) {
    json.Break().Object().Key("chip").Text(list.chip).Key("data_type").Text(list.data_type);
    json.Key("problems").Count(list.problems).Key("uncovered").Count(list.uncovered);
    json.Key("configs").Texts(list.configs).EndObject();
  }
  json.EndArray();
  return out + "\n";
}

// In the checkout that the working directory is in.
StatusOr<Path> FindTableFile() {
  std::error_code ignored;
  for (Path at = std::filesystem::current_path(ignored); at.has_relative_path();
       at = at.parent_path()) {
    Path file = at / kTableFile;
    if (std::filesystem::is_directory(file.parent_path(), ignored)) return file;
  }
  return BadInput("this is no rocMLIR checkout; run it in one, or name the file with --inc-file");
}

class QuickTuningGen : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Words("FILE", files_, ".debug files (default: stdin, unless there is a --job)");
    flags.List("--job LIST", jobs_, "Take the times of these jobs in the store");
    flags.Choice("--op OP", operation_, OperationNames(/*with_fusion=*/false),
                 "The operation to make lists for");
    flags.Optional("--th THRESHOLD", rules_.threshold, 0.05, 1,
                   "A config covers a problem at this share of the best speed (default: 0.93)");
    flags.Switch("--no-splitk", rules_.no_split_k, "Leave out the configs that use split-K");
    flags.Switch("--update", update_, "Put the lists into QuickTuningPerfconfigs.inc");
    flags.Words("--alias FROM TO", alias_, "Let the type FROM use TO's lists where it has none");
    flags.Optional("--inc-file FILE", table_, "That file (default: the one in this checkout)");
    session_.Declare(flags);
  }

  StatusOr<ExitStatus> Run() override {
    if (operation_.empty() && (alias_.empty() || update_ || !files_.empty() || !jobs_.empty())) {
      return BadInput("give --op to make lists, or only --alias");
    }
    if (!alias_.empty() && alias_.size() != 2) {
      return BadInput("--alias takes two data types, after any files: --alias bf16 f16");
    }
    const bool edits = update_ || !alias_.empty();
    if (edits && table_.empty()) {
      ASSIGN_OR_RETURN(table_, FindTableFile());
    }
    if (edits) RETURN_IF_ERROR(CheckWritable(table_));
    std::vector<QuickList> lists;
    if (!operation_.empty()) {
      ASSIGN_OR_RETURN(rules_.operation, ParseOperation(operation_));
      ASSIGN_OR_RETURN(lists, MakeLists());
      RETURN_IF_ERROR(ToStdout(session_.json() ? ListsJson(lists) : ListsText(lists)));
    }
    if (edits) RETURN_IF_ERROR(At(table_, Edit(update_ ? lists : std::vector<QuickList>())));
    return ExitStatus::kSuccess;
  }

 private:
  StatusOr<std::vector<QuickList>> MakeLists() {
    for (const std::string& file : files_) {
      if (absl::EndsWithIgnoreCase(file, ".debug")) continue;
      return BadInput("{} is not a .debug file; give the one beside the tuning DB", file);
    }
    if (files_.empty() && jobs_.empty()) files_ = {"/dev/stdin"};
    NearBest near_best(rules_);
    for (const std::string& file : files_) RETURN_IF_ERROR(AddDebugFile(file, near_best));
    for (const std::string& id : jobs_) {
      ASSIGN_OR_RETURN(const auto view, session_.View(id));
      RETURN_IF_ERROR(AddJob(*view, near_best));
    }
    ASSIGN_OR_RETURN(std::vector<QuickList> lists, near_best.Lists());
    if (lists.empty()) return BadInput("the input has no time of any {} problem", operation_);
    for (const QuickList& list : lists) {
      if (list.configs.empty()) {
        return BadInput(
            "{} {}: each near-best config failed verification on some problem; tune "
            "into a new file once the compiler is mended",
            list.chip, list.data_type);
      }
      if (list.barred != 0) {
        Say(fmt::format("{} {}: the list leaves out {} that failed verification on some problem",
                        list.chip, list.data_type, Counted(list.barred, "near-best config")));
      }
      if (list.uncovered == 0) continue;
      const std::string cause =
          list.configs.size() < kLongestQuickList && list.barred != 0
              ? "that"
              : fmt::format("a list has at most {} configs, which", kLongestQuickList);
      Say(fmt::format("{} {}: {} leaves {} of {} below {}", list.chip, list.data_type, cause,
                      list.uncovered, Counted(list.problems, "problem"), rules_.threshold));
    }
    return lists;
  }

  Status Edit(const std::vector<QuickList>& lists) const {
    StatusOr<std::string> old = ReadFile(table_, 256 << 20);
    if (absl::IsNotFound(old.status()) && update_) old = std::string();
    RETURN_IF_ERROR(old.status());
    TableFile table(*std::move(old));
    for (const QuickList& list : lists) RETURN_IF_ERROR(table.Put(rules_.operation, list));
    if (!alias_.empty()) {
      ASSIGN_OR_RETURN(const std::vector<std::string> keys, table.Alias(alias_[0], alias_[1]));
      for (const std::string& key : keys) Say(fmt::format("added {} -> {}", key, alias_[1]));
      if (keys.empty()) Say(fmt::format("no list of {} lacks one of {}", alias_[1], alias_[0]));
    }
    RETURN_IF_ERROR(WriteOutput(table_, [&](const Sink& sink) { return sink(table.text()); }));
    Say("updated " + table_);
    return OkStatus();
  }

  Session session_;
  QuickRules rules_;
  std::vector<std::string> files_;
  std::vector<std::string> jobs_;
  std::vector<std::string> alias_;
  std::string operation_;
  std::string table_;
  bool update_ = false;
};

}  // namespace

std::unique_ptr<Command> QuickTuningGenCommand() { return std::make_unique<QuickTuningGen>(); }

}  // namespace winnow
