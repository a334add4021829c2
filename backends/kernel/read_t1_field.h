#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/json_text.h"
#include "core/status.h"
#include "core/value.h"
#include "os/file.h"

namespace winnow {

struct T1File {
  Path path;
  std::string text;
  JsonParser parser;
  JsonNode json;
};

// A place in a T1 file, whether or not anything is there. null counts as nothing.
class T1Field {
 public:
  explicit T1Field(const T1File& file) : file_(&file), json_(file.json) {}

  // Letter case does not matter.
  T1Field operator[](const std::string& key) const;
  explicit operator bool() const { return json_ && !json_->is_null(); }
  bool is_list() const { return *this && json_->is_array(); }
  // None if nothing is here; anything but a list is a list of one.
  std::vector<T1Field> Items() const;

  StatusOr<Value> Scalar() const;
  // Text, or a number written out; so either can be an expression.
  StatusOr<std::string> Text() const;
  // The text in lower case, for the words that the format defines. Empty if there is none.
  std::string Word() const;

  Path directory() const { return absolute(file_->path).parent_path(); }
  // "gemm.json:40: KernelSpecification.Arguments[2].Size". The parser keeps no positions, so there
  // is a line only for text that the file holds once.
  std::string Place() const;
  Status Blame(const Status& status) const { return status.ok() ? status : At(Place(), status); }
  template <typename... Args>
  Status Error(fmt::format_string<Args...> format, Args&&... args) const {
    return Blame(BadInput(format, std::forward<Args>(args)...));
  }

 private:
  const T1File* file_;
  std::optional<JsonNode> json_;
  std::string name_;
};

}  // namespace winnow
