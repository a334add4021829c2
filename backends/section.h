#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/draft.h"
#include "core/status.h"
#include "core/units.h"
#include "core/value.h"
#include "os/file.h"

namespace winnow {

// One table of a job file. Every error is bad input, and begins with the file, the line and the
// key. Cheap to copy; it keeps the file's contents alive.
class Section {
 public:
  enum class Kind { kAbsent, kFlag, kInteger, kReal, kText, kList, kTable, kOther };

  // The top table of a TOML file.
  static StatusOr<Section> Load(const Path& path);

  // The job file's, from which its relative paths start. Absolute.
  Path directory() const;
  // In the file's order.
  std::vector<std::string> Keys() const;
  Kind KindOf(std::string_view key) const;
  // Of a list's first item; kAbsent if there is none.
  Kind ItemKindOf(std::string_view key) const;
  bool Has(std::string_view key) const { return KindOf(key) != Kind::kAbsent; }

  // Fails at the first key that is not in `known`, suggesting the nearest. Call it before the
  // getters, so that a misspelt key is not reported as a missing one.
  Status Allow(std::span<const std::string> known) const;
  Status Allow(std::initializer_list<std::string> known) const {
    return Allow(std::span(known.begin(), known.size()));
  }

  // Sets `out`, or leaves it at its default if the key is absent. T is one of
  // - bool, int64_t, double (an integer will do), std::string, Value;
  // - Duration: text such as "30s";
  // - std::vector of int64_t, std::string or Value: a single item will do for a list of one;
  // - std::vector<std::vector<std::string>>.
  template <typename T>
  Status Get(std::string_view key, T& out) const;
  Status GetWithin(std::string_view key, int64_t least, int64_t most, int64_t& out) const;
  // Sets `position` to that of the word among `choices`, which are in lower case. The word's letter
  // case, hyphens and underscores do not matter.
  Status GetChoice(std::string_view key, std::span<const std::string> choices,
                   size_t& position) const;
  // A program and its arguments. One string with spaces is refused, since no shell will split it.
  Status GetCommand(std::string_view key, std::vector<std::string>& words) const;
  // Like Get, but the key must be there.
  template <typename T>
  Status Require(std::string_view key, T& out) const {
    return Has(key) ? Get(key, out) : Missing(key);
  }

  // An absent key gives an empty table, and no tables. One table will do for a list of one.
  StatusOr<Section> Table(std::string_view key) const;
  StatusOr<std::vector<Section>> Tables(std::string_view key) const;

  // "job.toml:12: command.run", for use with At(). With an `item`, the line is that of the list's
  // item. For an empty or absent key it is the table's.
  std::string Place(std::string_view key, int item = -1) const;
  template <typename... Args>
  Status Error(std::string_view key, fmt::format_string<Args...> format, Args&&... args) const {
    return At(Place(key), BadInput(format, std::forward<Args>(args)...));
  }
  Status Missing(std::string_view key) const;

  // Makes the file at `path`, or all the files under that directory, travel with the job, and
  // returns its name there. `path` is the value of `key`; it must be inside directory().
  StatusOr<std::string> AddFile(std::string_view key, std::string_view path, Draft& draft) const;

 private:
  struct State;

  explicit Section(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace winnow
