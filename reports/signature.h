// What makes two failures the same failure.
#pragma once

#include <string>
#include <string_view>

#include "core/value.h"
#include "proto/records.pb.h"

namespace winnow {

// The line of its output that best says what went wrong: the first that speaks of an error, or for
// a program that chose to exit, the last. Empty if there is none, or if the message holds it.
std::string_view TellingLine(const pb::Failure& failure);

// Equal for failures whose message and telling line differ only in numbers, in directories and in
// the config's own values. The outcome, stage, exit status and signal must be the same.
std::string Signature(const pb::Failure& failure, const Bindings& config);

}  // namespace winnow
