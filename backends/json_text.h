#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>

#include "core/status.h"
#include "core/value.h"
#include "os/file.h"

namespace winnow {

// `text` begins at `first_line` of the file at `path`. Comments are allowed.
StatusOr<nlohmann::ordered_json> ParseJson(std::string_view text, const Path& path,
                                           size_t first_line = 1);

// Nothing for null, a list, an object, an integer of over 64 bits or text with a NUL character.
std::optional<Value> ScalarOf(const nlohmann::ordered_json& json);

}  // namespace winnow
