// An access file is a pb::Access as JSON.
#pragma once

#include <string>

#include "os/file.h"
#include "proto/access.pb.h"
#include "proto/endpoint.h"

namespace winnow {

// No error quotes the file, since it holds a token.
StatusOr<Endpoint> ReadAccessFile(const Path& path);

std::string AccessFileText(const pb::Access& access);

}  // namespace winnow
