#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace winnow {

using LogFields = std::vector<std::pair<std::string_view, std::variant<std::string, int64_t>>>;

// Where a service tells its operator what happens. Thread-safe.
using Log = std::function<void(std::string_view event, const LogFields& fields)>;

inline void NoLog(std::string_view, const LogFields&) {}

}  // namespace winnow
