// Between the core's types and the messages that store them.
#pragma once

#include <string>
#include <vector>

#include "core/series.h"
#include "core/space.h"
#include "core/status.h"
#include "core/value.h"
#include "proto/job.pb.h"

namespace winnow {

using BindingsProto = google::protobuf::RepeatedPtrField<pb::Binding>;

pb::Value ToProto(const Value& value);
BindingsProto ToProto(const Bindings& bindings);
pb::Parameter ToProto(const Parameter& parameter);

Value FromProto(const pb::Value& value);
Bindings FromProto(const BindingsProto& bindings);
Parameter FromProto(const pb::Parameter& parameter);

// The space of one problem, which ignores Problem.only. It costs as much as copying the job's
// values and rows, which SpacesOf does once for all problems.
StatusOr<Space> SpaceOf(const pb::Job& job, size_t problem);
StatusOr<std::vector<Space>> SpacesOf(const pb::Job& job);

// What a job's expressions may use: the problems' variables, which all problems have alike; and
// the parameters followed by those.
std::vector<std::string> VariableNames(const pb::Job& job);
std::vector<std::string> AllNames(const pb::Job& job);

}  // namespace winnow
