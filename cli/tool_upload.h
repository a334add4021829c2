#pragma once

#include "backends/draft.h"
#include "cli/client.h"

namespace winnow {

// Gives the draft's toolchain its fingerprint and, if the directory travels, sends what the
// coordinator lacks of it. What arrived before a cut is not sent again.
Status UploadTools(Client& client, Draft& draft);

}  // namespace winnow
