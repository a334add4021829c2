#pragma once

#include "process/role.h"

namespace winnow {

// Answers each pb::RtcRequest with a pb::RtcReply, using NVRTC or hipRTC.
extern const Role kRtcRole;

}  // namespace winnow
