#pragma once

#include <optional>

#include "core/survey.h"
#include "proto/records.pb.h"

namespace winnow {

// Nothing unless the candidate has a heat, and its outcome is ok.
std::optional<Survey::Entry> ToSurveyEntry(Index index, const pb::Result& result);

}  // namespace winnow
