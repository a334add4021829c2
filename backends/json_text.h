// A target that includes this links simdjson::simdjson, whose flags decide the layout of a parser.
#pragma once

#include <simdjson.h>

#include <optional>
#include <string_view>

#include "core/status.h"
#include "core/value.h"
#include "os/file.h"

namespace winnow {

using JsonParser = simdjson::dom::parser;
using JsonNode = simdjson::dom::element;

// `text` begins at `first_line` of the file at `path`. The result lasts until the parser's next
// use.
StatusOr<JsonNode> ParseJson(JsonParser& parser, std::string_view text, const Path& path,
                             size_t first_line = 1);

// Nothing for null, a list, an object, an integer of over 63 bits or text with a NUL character.
std::optional<Value> ScalarOf(JsonNode node);

}  // namespace winnow
