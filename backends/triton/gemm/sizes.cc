#include "backends/triton/gemm/sizes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "backends/text_file.h"
#include "backends/triton/gemm/config.h"

namespace winnow::gemm {
namespace {

constexpr uint64_t kMostBytes = 8 << 20;
// Each may begin a node, which costs yaml-cpp 500 bytes. A size with its config has about 35.
constexpr std::string_view kMarks = ",:?[{-";
constexpr ptrdiff_t kMostMarks = 40 * kMostSizes;
constexpr size_t kMostKeys = 100;
constexpr int kMostMerges = 16;  // Into one row. A map can be merged into itself.
constexpr std::string_view kExample =
    "- {'M': 512, 'N': 512, 'K': 512, 'rowMajorA': 'T', 'rowMajorB': 'N'}";

class Row {
 public:
  Status Load(const YAML::Node& node) {
    if (!node.IsMap() || node.size() > kMostKeys) {
      return BadInput("this is not a size; write each as {}", kExample);
    }
    std::map<std::string, std::string> own;
    for (const auto& entry : node) {
      const std::string& key = entry.first.Scalar();
      // Between braces, "M: 4,096" is M: 4 and a key 096.
      if (entry.second.IsNull()) {
        return BadInput(
            "'{:.40}' has no value; write KEY: VALUE with a space after the colon, and "
            "numbers without commas",
            key);
      }
      if (!own.emplace(absl::AsciiStrToLower(key), entry.second.Scalar()).second) {
        return BadInput("'{:.40}' is given twice; remove one, or start a new size with '- '", key);
      }
    }
    texts_.merge(own);
    return node["<<"] ? Merge(node["<<"]) : OkStatus();
  }

  Status Get(const std::string& key, int64_t& count) const {
    ASSIGN_OR_RETURN(const std::string text, Text(key));
    const StatusOr<int64_t> parsed = ParseCount(text, 1);
    count = parsed.value_or(0);
    return At(key, parsed.status());
  }

  // To the script, all but 'T' is column-major. That is kept for what can have been meant so.
  Status Get(const std::string& key, bool& row_major) const {
    static const RE2 kWord(R"(\w+)");
    static const RE2 kLikeRowMajor(R"((?i)t|true|y|yes|on|1|r|row\w*)");
    ASSIGN_OR_RETURN(const std::string text, Text(key));
    row_major = text.size() == 1 && text[0] == 'T';
    if (row_major || (RE2::FullMatch(text, kWord) && !RE2::FullMatch(text, kLikeRowMajor))) {
      return OkStatus();
    }
    return BadInput("{} is '{:.40}'; write 'T' for row-major, or 'N' for column-major", key, text);
  }

  Status GetConfig(Bindings& config) const {
    for (const Key& key : Keys()) {
      StatusOr<std::string> text = Text(key.name);
      if (!text.ok() && key.name == "schedule_hint") text = "none";  // Older files lack it.
      if (!text.ok()) {
        return BadInput("'{}' is missing; each size needs a whole config here, as tuning writes it",
                        key.name);
      }
      const StatusOr<Value> value = ParseValue(key, *text);
      RETURN_IF_ERROR(At(key.name, value.status()));
      config.push_back({key.name, *value});
    }
    return OkStatus();
  }

 private:
  // YAML's "<<: *common" or "<<: [*first, *second]". The first to give a key counts.
  Status Merge(const YAML::Node& node) {
    if (++merges_ > kMostMerges) return BadInput("it merges over {} maps with '<<'", kMostMerges);
    if (!node.IsSequence()) return Load(node);
    for (const YAML::Node& item : node) RETURN_IF_ERROR(Merge(item));
    return OkStatus();
  }

  StatusOr<std::string> Text(const std::string& key) const {
    const auto found = texts_.find(absl::AsciiStrToLower(key));
    if (found != texts_.end()) return found->second;
    return BadInput("'{}' is missing; write each size as {}", key, kExample);
  }

  std::map<std::string, std::string> texts_;  // By key in lower case. Empty for a list or a map.
  int merges_ = 0;
};

Status ReadRow(const YAML::Node& node, bool configs, Size& size) {
  Row row;
  RETURN_IF_ERROR(row.Load(node));
  RETURN_IF_ERROR(row.Get("M", size.m));
  RETURN_IF_ERROR(row.Get("N", size.n));
  RETURN_IF_ERROR(row.Get("K", size.k));
  RETURN_IF_ERROR(row.Get("rowMajorA", size.row_major_a));
  RETURN_IF_ERROR(row.Get("rowMajorB", size.row_major_b));
  return configs ? row.GetConfig(size.config) : OkStatus();
}

// At a comma outside brackets, yaml-cpp finds empty documents for ever. This throws there, and at
// more documents than any file of sizes has, before they take memory.
class DocumentWatch : public YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos) throw YAML::Exception(mark, "a stray comma");
    if (++documents_ > 2 * kMostSizes) throw YAML::Exception(mark, "too many documents");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int start_ = -1;
  size_t documents_ = 0;
};

std::vector<YAML::Node> DocumentsOf(const std::string& text) {
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  for (DocumentWatch watch; parser.HandleNextDocument(watch);) continue;
  return YAML::LoadAll(text);
}

}  // namespace

StatusOr<std::vector<Size>> ReadSizeFile(const Path& path, bool configs) {
  ASSIGN_OR_RETURN(std::string text, ReadTextFile(path, kMostBytes));
  absl::StrReplaceAll({{"\u00a0", " "}}, &text);  // Rows are pasted from web pages.
  if (std::ranges::count_if(text, [](char c) { return kMarks.find(c) != kMarks.npos; }) >
      kMostMarks) {
    return BadInput("{} has over {} of the marks {} and so more than {} sizes need; split it",
                    path.string(), kMostMarks, kMarks, kMostSizes);
  }
  const auto place = [&](const YAML::Mark& mark) {
    return fmt::format("{}:{}", path.string(), mark.line + 1);
  };
  std::vector<Size> sizes;
  const auto add = [&](const YAML::Node& node) {
    if (node.IsNull()) return OkStatus();
    if (sizes.size() == kMostSizes) {
      return BadInput("{} has more than {} sizes; split it", path.string(), kMostSizes);
    }
    Size& size = sizes.emplace_back(Size{.place = place(node.Mark())});
    return At(size.place, ReadRow(node, configs, size));
  };
  try {
    for (const YAML::Node& document : DocumentsOf(text)) {
      if (!document.IsSequence()) {
        RETURN_IF_ERROR(add(document));
        continue;
      }
      for (const YAML::Node& item : document) RETURN_IF_ERROR(add(item));
    }
  } catch (const YAML::Exception& error) {
    return BadInput("{}: this is not YAML ({}); write each size as {}", place(error.mark),
                    error.msg, kExample);
  }
  if (sizes.empty()) return BadInput("{} has no sizes; write each as {}", path.string(), kExample);
  return sizes;
}

}  // namespace winnow::gemm
