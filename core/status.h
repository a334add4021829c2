// The one result type. A candidate that fails is data (an outcome), never a Status.
//
// The code decides the exit status: kInvalidArgument and kNotFound are the user's to fix (2),
// kCancelled is an interruption (130), and all others are infrastructure (3).
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <string>
#include <string_view>
#include <utility>

namespace winnow {

using absl::OkStatus;
using absl::Status;
using absl::StatusOr;

// Bad usage or input. The message gives the place, the cause and the remedy.
template <typename... Args>
Status BadInput(fmt::format_string<Args...> format, Args&&... args) {
  return absl::InvalidArgumentError(fmt::format(format, std::forward<Args>(args)...));
}

// The machine, a tool or the store failed, through no fault of the job or of a candidate.
template <typename... Args>
Status Broken(fmt::format_string<Args...> format, Args&&... args) {
  return absl::UnavailableError(fmt::format(format, std::forward<Args>(args)...));
}

inline bool IsBadInput(const Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status);
}

inline std::string Message(const Status& status) { return std::string(status.message()); }

// Puts "`place`: " in front of an error's message.
inline Status At(std::string_view place, const Status& status) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", place, Message(status))};
}

}  // namespace winnow

#define RETURN_IF_ERROR(expression)                                        \
  do {                                                                     \
    if (::absl::Status failed = (expression); !failed.ok()) return failed; \
  } while (false)

#define WINNOW_JOIN_(a, b) a##b
#define WINNOW_JOIN(a, b) WINNOW_JOIN_(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define WINNOW_ASSIGN_(result, target, expression) \
  auto result = (expression);                      \
  if (!result.ok()) return result.status();        \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define ASSIGN_OR_RETURN(target, expression) \
  WINNOW_ASSIGN_(WINNOW_JOIN(result_, __LINE__), target, expression)
