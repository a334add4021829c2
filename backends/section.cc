#include "backends/section.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <re2/re2.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <system_error>

#include "backends/text_file.h"
#include "core/duration.h"
#include "core/suggestion.h"

namespace winnow {
namespace {

constexpr uint64_t kMaxBytes = 16 << 20;
constexpr size_t kMaxKeys = 10'000;
constexpr size_t kMaxFiles = 100'000;

Section::Kind KindOfNode(const toml::node* node) {
  using enum Section::Kind;
  if (node == nullptr) return kAbsent;
  if (node->is_boolean()) return kFlag;
  if (node->is_integer()) return kInteger;
  if (node->is_floating_point()) return kReal;
  if (node->is_string()) return kText;
  if (node->is_array()) return kList;
  return node->is_table() ? kTable : kOther;
}

Status Expected(std::string_view wanted, const toml::node& node) {
  constexpr std::array kFound = {"nothing", "true or false", "an integer", "a fraction",
                                 "text",    "a list",        "a table",    "a date or a time"};
  return BadInput("expected {}, but found {}", wanted,
                  kFound[static_cast<size_t>(KindOfNode(&node))]);
}

template <typename T>
Status Exactly(std::string_view wanted, const toml::node& node, T& out) {
  if (!node.is<T>()) return Expected(wanted, node);
  out = node.as<T>()->get();
  return OkStatus();
}

Status Read(const toml::node& node, bool& out) {
  return Exactly("true or false, with no quotes", node, out);
}

Status Read(const toml::node& node, int64_t& out) { return Exactly("an integer", node, out); }

Status Read(const toml::node& node, std::string& out) {
  RETURN_IF_ERROR(Exactly("text in quotes", node, out));
  if (out.find('\0') != std::string::npos) return BadInput("text cannot hold a NUL character");
  return OkStatus();
}

Status Read(const toml::node& node, double& out) {
  if (!node.is_number()) return Expected("a number", node);
  out = node.is_integer() ? node.as_integer()->get() : node.as_floating_point()->get();
  return std::isfinite(out) ? OkStatus() : BadInput("expected a finite number");
}

Status Read(const toml::node& node, Value& out) {
  if (node.is_integer()) return Read(node, out.emplace<int64_t>());
  if (node.is_floating_point()) return Read(node, out.emplace<double>());
  if (node.is_boolean()) return Read(node, out.emplace<bool>());
  if (node.is_string()) return Read(node, out.emplace<std::string>());
  return Expected("a number, true, false or text in quotes", node);
}

Status Read(const toml::node& node, Duration& out) {
  std::string text;
  RETURN_IF_ERROR(Exactly("a duration with its unit, such as \"30s\"", node, text));
  ASSIGN_OR_RETURN(out, ParseDuration(text));
  return OkStatus();
}

template <typename T>
Status Read(const toml::node& node, std::vector<T>& out) {
  out.clear();
  if (!node.is_array()) return Read(node, out.emplace_back());
  for (const toml::node& item : *node.as_array()) {
    const Status status = Read(item, out.emplace_back());
    if (!status.ok()) return At(fmt::format("item {}", out.size()), status);
  }
  return OkStatus();
}

}  // namespace

struct Section::State {
  Path path;
  std::shared_ptr<const toml::table> root;
  const toml::table* table = nullptr;
  std::string name;   // "kernel.reference"; empty at the top.
  uint32_t line = 0;  // 0 if the table is not in the file.

  std::string NameOf(std::string_view key) const {
    return fmt::format("{}{}{}", name, name.empty() || key.empty() ? "" : ".", key);
  }
  StatusOr<Section> Child(std::string_view key, const toml::table& child) const {
    Section section(
        std::make_shared<State>(State{path, root, &child, NameOf(key), child.source().begin.line}));
    if (child.size() <= kMaxKeys) return section;
    return section.Error("", "a table can have at most {} keys", kMaxKeys);
  }
};

StatusOr<Section> Section::Load(const Path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxBytes));
  // toml++ bounds the nesting of brackets, but would overflow the stack on that of dots.
  static const RE2 deep_key(R"((\.[ \t]*([\w-]+|"(\\.|[^"\\\n])*"|'[^'\n]*')[ \t]*){32}[=\]])");
  if (RE2::PartialMatch(text, deep_key)) {
    return BadInput("{}: a key has over 32 parts with dots between them", path.string());
  }
  try {
    const auto root = std::make_shared<const toml::table>(toml::parse(text));
    return Section(std::make_shared<State>(State{path, root, root.get()}));
  } catch (const toml::parse_error& error) {
    const bool escape = error.description().find("escape") != std::string_view::npos;
    return BadInput("{}:{}:{}: this is not valid TOML: {}{}", path.string(),
                    error.source().begin.line, error.source().begin.column, error.description(),
                    escape ? "; put text with backslashes between single quotes" : "");
  }
}

Path Section::directory() const { return absolute(state_->path).parent_path(); }

std::vector<std::string> Section::Keys() const {
  std::vector<const toml::key*> keys;
  for (const auto& [key, node] : *state_->table) keys.push_back(&key);
  std::ranges::sort(keys, [](const toml::key* a, const toml::key* b) {
    return a->source().begin < b->source().begin;
  });
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const toml::key* key : keys) names.emplace_back(key->str());
  return names;
}

Section::Kind Section::KindOf(std::string_view key) const {
  return KindOfNode(state_->table->get(key));
}

Section::Kind Section::ItemKindOf(std::string_view key) const {
  return KindOfNode((*state_->table)[key][0].node());
}

Status Section::Allow(std::span<const std::string> known) const {
  for (const std::string& key : Keys()) {
    if (std::ranges::find(known, key) != known.end()) continue;
    return Error(key, "unknown key; {}", Suggestion(key, known));
  }
  return OkStatus();
}

template <typename T>
Status Section::Get(std::string_view key, T& out) const {
  const toml::node* node = state_->table->get(key);
  const Status status = node == nullptr ? OkStatus() : Read(*node, out);
  return status.ok() ? status : At(Place(key), status);
}

template Status Section::Get(std::string_view, bool&) const;
template Status Section::Get(std::string_view, int64_t&) const;
template Status Section::Get(std::string_view, double&) const;
template Status Section::Get(std::string_view, std::string&) const;
template Status Section::Get(std::string_view, Value&) const;
template Status Section::Get(std::string_view, Duration&) const;
template Status Section::Get(std::string_view, std::vector<int64_t>&) const;
template Status Section::Get(std::string_view, std::vector<std::string>&) const;
template Status Section::Get(std::string_view, std::vector<Value>&) const;
template Status Section::Get(std::string_view, std::vector<std::vector<std::string>>&) const;

Status Section::GetWithin(std::string_view key, int64_t least, int64_t most, int64_t& out) const {
  RETURN_IF_ERROR(Get(key, out));
  if (!Has(key) || (out >= least && out <= most)) return OkStatus();
  return Error(key, "it must be from {} to {}", least, most);
}

Status Section::GetChoice(std::string_view key, std::span<const std::string> choices,
                          size_t& position) const {
  if (!Has(key)) return OkStatus();
  std::string word;
  RETURN_IF_ERROR(Get(key, word));
  const std::string plain =
      absl::StrReplaceAll(absl::AsciiStrToLower(word), {{"-", ""}, {"_", ""}});
  position = std::ranges::find(choices, plain) - choices.begin();
  if (position < choices.size()) return OkStatus();
  return Error(key, "'{:.60}' is unknown; use one of {}", word, fmt::join(choices, ", "));
}

Status Section::GetCommand(std::string_view key, std::vector<std::string>& words) const {
  RETURN_IF_ERROR(Get(key, words));
  if (KindOf(key) != Kind::kText || words[0].find(' ') == std::string::npos) return OkStatus();
  return Error(key, R"(there is no shell; list the words, as in ["cc", "--version"])");
}

StatusOr<Section> Section::Table(std::string_view key) const {
  static const toml::table empty;
  const toml::node* node = state_->table->get(key);
  if (node != nullptr && !node->is_table()) return At(Place(key), Expected("a table", *node));
  return state_->Child(key, node == nullptr ? empty : *node->as_table());
}

StatusOr<std::vector<Section>> Section::Tables(std::string_view key) const {
  std::vector<Section> tables;
  const toml::node* node = state_->table->get(key);
  if (node == nullptr) return tables;
  if (node->is_table()) {
    ASSIGN_OR_RETURN(const Section table, Table(key));
    return std::vector{table};
  }
  if (!node->is_array()) return At(Place(key), Expected("a list of tables", *node));
  for (const toml::node& item : *node->as_array()) {
    if (!item.is_table()) return At(Place(key, tables.size()), Expected("a table", item));
    ASSIGN_OR_RETURN(Section table, state_->Child(key, *item.as_table()));
    tables.push_back(std::move(table));
  }
  return tables;
}

std::string Section::Place(std::string_view key, int item) const {
  const auto value = (*state_->table)[key];
  const toml::node* node = item >= 0 && value[item] ? value[item].node() : value.node();
  std::string place = state_->path.string();
  if (const uint32_t line = node != nullptr ? node->source().begin.line : state_->line) {
    place += fmt::format(":{}", line);
  }
  const std::string name = state_->NameOf(key);
  return name.empty() ? place : fmt::format("{}: {}", place, name);
}

Status Section::Missing(std::string_view key) const {
  return Error("", "'{}' is missing; add a line '{} = ...'", key, key);
}

StatusOr<std::string> Section::AddFile(std::string_view key, std::string_view path,
                                       Draft& draft) const {
  namespace fs = std::filesystem;
  const Path base = directory().lexically_normal();
  const Path name = (base / path).lexically_normal().lexically_relative(base);
  if (path.empty() || *name.begin() == "..") {
    return Error(key, "'{}' is not inside the job file's directory; move it there or link to it",
                 path);
  }
  const Path found = directory() / name;
  if (IsFile(found)) {
    draft.files[name] = found;
    return name.string();
  }
  std::error_code error;
  fs::recursive_directory_iterator entry(found, fs::directory_options::follow_directory_symlink,
                                         error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    // The default store changes with every run, and holds the keys to a cluster.
    if (entry->path().filename() == ".winnow") entry.disable_recursion_pending();
    if (std::error_code dangling; !entry->is_regular_file(dangling)) continue;
    if (draft.files.size() >= kMaxFiles) {
      return Error(key, "the job has over {} files; name only those that it needs", kMaxFiles);
    }
    draft.files[(name / entry->path().lexically_relative(found)).lexically_normal()] =
        entry->path();
  }
  if (error) {
    return Error(key, "cannot read {}: {}; {}", found.string(), error.message(),
                 path.find('*') != path.npos ? "there are no wildcards, so name files or a folder"
                                             : "paths start from the job file's directory");
  }
  return name.string();
}

}  // namespace winnow
