// How a command gets hold of a tuning DB. db/rows.h finds rows in it, and db/needs.h checks it.
#pragma once

#include <string>

#include "cli/session.h"
#include "proto/db.pb.h"

namespace winnow {

inline constexpr uint64_t kMaxDbFileBytes = uint64_t{512} << 20;

// What a user's word for a DB stands for. A kName is a published DB's, or a job's id or name.
enum class DbPlace { kVersion, kFile, kName };
DbPlace PlaceOf(const std::string& text);

// A published version: "mlir", "mlir@latest" or "mlir@7". One that does not exist is kNotFound,
// with a list of those that do. It opens the session to read.
StatusOr<pb::Db> FetchDb(Session& session, const std::string& ref);

// Whatever `text` names: a version with its @, a DB file, a published DB, or a tune's id or name,
// in that order. Only a version has a number; the others have `text` for their name.
StatusOr<pb::Db> LoadDb(Session& session, const std::string& text);

// A tuning DB that winnow exported as JSON, or one in a backend's own format.
StatusOr<pb::Db> ReadDbFile(const Path& path);

}  // namespace winnow
