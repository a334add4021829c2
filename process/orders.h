#pragma once

#include "process/channel.h"
#include "process/credentials.h"

namespace winnow {

// The life of a Launcher's warden: says that it is ready, then runs one WardenOrder after another
// and answers each with a WardenReport, until the owner hangs up. Returns the exit status.
int FollowOrders(Channel& owner, const Credentials& credentials);

}  // namespace winnow
