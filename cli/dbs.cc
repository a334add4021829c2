#include "cli/dbs.h"

#include "backends/db_json.h"
#include "backends/text_file.h"
#include "cli/registry.h"
#include "db/rows.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

StatusOr<pb::Db> RowsOfJob(const JobView& view) {
  const uint64_t id = view.status().record().id();
  if (view.job().kind() != pb::Job::TUNE) {
    return BadInput("job {} is no tune, so it has no winners", id);
  }
  pb::Db db = RowsOf(view.job(), view.status());
  db.mutable_version()->set_name(fmt::format("job {}", id));
  return db;
}

StatusOr<pb::Db> ParseDb(const std::string& text, const Path& path) {
  const size_t first = text.find_first_not_of(" \t\n");
  if (first == std::string::npos) return BadInput("{} is empty, and no tuning DB", path.string());
  if (text[first] == '{' || text[first] == '[') return ParseDbJson(text, path);
  std::string causes;
  std::string kinds = "winnow's JSON";
  for (const Backend& backend : Backends()) {
    if (backend.db.parse == nullptr) continue;
    StatusOr<pb::Db> db = backend.db.parse(text, path.string());
    if (db.ok()) return db;
    causes += Message(db.status()) + "\n";
    kinds += fmt::format(" or {}", backend.db.title);
  }
  return BadInput("{}A DB file is {}", causes, kinds);
}

}  // namespace

DbPlace PlaceOf(const std::string& text) {
  if (text.find('@') != std::string::npos && ParseDbRef(text).ok()) return DbPlace::kVersion;
  std::error_code ignored;
  // Jobs are often named after the directories that hold them.
  const bool file = exists(Path(text), ignored) && !is_directory(Path(text), ignored);
  return file || text.ends_with(".json") || text.ends_with(".tsv") ? DbPlace::kFile
                                                                   : DbPlace::kName;
}

StatusOr<pb::Db> FetchDb(Session& session, const std::string& ref) {
  const StatusOr<pb::DbRef> parsed = ParseDbRef(ref);
  RETURN_IF_ERROR(At(ref, parsed.status()));
  RETURN_IF_ERROR(At("the DB " + ref, session.OpenToRead()));
  ASSIGN_OR_RETURN(pb::Db db, session.client().Fetch(*parsed));
  RETURN_IF_ERROR(CheckWellFormed(db));
  return db;
}

StatusOr<pb::Db> LoadDb(Session& session, const std::string& text) {
  const DbPlace place = PlaceOf(text);
  if (place == DbPlace::kFile) return ReadDbFile(text);
  if (place == DbPlace::kVersion) return FetchDb(session, text);
  if (!session.exists()) return At(text + " is no file", session.OpenToRead());
  StatusOr<pb::Db> db = FetchDb(session, text);
  if (!IsBadInput(db.status())) return db;
  const StatusOr<std::unique_ptr<JobView>> view = session.View(text);
  if (view.ok()) return RowsOfJob(**view);
  if (!absl::IsNotFound(view.status())) return view.status();
  return absl::NotFoundError(fmt::format(
      "\"{}\" is no file, published DB or job; `winnow versions` and `winnow status` list those",
      text));
}

StatusOr<pb::Db> ReadDbFile(const Path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, kMaxDbFileBytes));
  ASSIGN_OR_RETURN(pb::Db db, ParseDb(text, path));
  db.mutable_version()->set_name(path.string());
  return db;
}

}  // namespace winnow
