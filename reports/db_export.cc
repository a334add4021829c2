#include "reports/db_export.h"

#include <fmt/format.h>

#include <set>

#include "db/rows.h"
#include "proto/convert.h"
#include "reports/db_view.h"
#include "reports/escape.h"
#include "reports/output.h"
#include "reports/standing.h"
#include "reports/table.h"
#include "reports/wording.h"

namespace winnow {
namespace {

using Views = std::vector<std::unique_ptr<DbView>>;

Status TooUnlike(const Views& views, const ExportFormat& format) {
  std::set<std::string> subjects;
  for (const auto& view : views) subjects.insert(Printable(view->job().subject()));
  if (subjects.size() > 1) {
    return BadInput("a {} file holds one subject; choose with --subject among {}, or fetch json",
                    format.name, fmt::join(subjects, ", "));
  }
  return BadInput(
      "the rows were tuned with different parameters or variables, which a {} file cannot hold; "
      "choose some with --problem or --device, or fetch json",
      format.name);
}

// The first few, and how many more there are.
std::string Few(const std::vector<std::string>& items) {
  constexpr size_t kShown = 3;
  const std::span<const std::string> shown(items.data(), std::min(items.size(), kShown));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     items.size() > kShown ? fmt::format(" +{}", items.size() - kShown) : "");
}

std::string Blank(uint64_t count) { return count == 0 ? "" : CountText(count); }

}  // namespace

Status WriteDbJson(const pb::Db& db, const Sink& sink) {
  Output output(sink);
  Json json(output.text());
  json.Object().Key("format").Text("winnow-tuning-db").Key("version").Count(1);
  json.Key("name").Text(db.version().name()).Key("state").Text("done");
  AddVersion(db.version(), json.Key("published"));
  json.Key("problems").Array();
  for (const auto& view : DbView::Of(db)) {
    ASSIGN_OR_RETURN(const std::vector<Space> spaces, SpacesOf(view->job()));
    for (const pb::Contest& contest : view->status().contests()) {
      const pb::DbSource& source = view->SourceOf(contest);
      AddStandingMembers(view->job(), contest, spaces[contest.problem()], json.Break().Object());
      json.Key("backend").Text(source.backend()).Key("subject").Text(source.subject());
      if (source.job() != 0) json.Key("job").Text(std::to_string(source.job()));
      if (!source.toolchain().empty()) json.Key("toolchain").Text(source.toolchain());
      json.EndObject();
      RETURN_IF_ERROR(output.Spill());
    }
  }
  json.Break().EndArray().EndObject();
  output.text() += '\n';
  return output.Flush();
}

StatusOr<std::unique_ptr<JobView>> ViewToExport(const pb::Db& db, const ExportFormat& format) {
  if (format.scope == ExportFormat::kOneContest || format.scope == ExportFormat::kWholeJob) {
    return BadInput("the format {} describes a job, and a DB holds only winners; fetch json or csv",
                    format.name);
  }
  Views views = DbView::Of(db);
  if (views.size() != 1) return TooUnlike(views, format);
  return std::move(views[0]);
}

std::string VersionText(const pb::DbVersion& version) {
  std::string text = fmt::format("{}: {}; {} added, {} changed", Printable(Name(version)),
                                 Counted(version.rows(), "row"), CountText(version.added()),
                                 CountText(version.changed()));
  if (version.dropped() > 0) text += fmt::format(", {} dropped", CountText(version.dropped()));
  if (version.unverified() > 0) text += fmt::format("; {} unverified", version.unverified());
  if (version.gaps() > 0) {
    text += fmt::format("; partial, with {} lacking a config", Counted(version.gaps(), "problem"));
  }
  return text;
}

void AddVersion(const pb::DbVersion& version, Json& json) {
  json.Object().Key("db").Text(version.name()).Key("version").Count(version.number());
  json.Key("date").Text(DateText(version.published_unix_ms()));
  json.Key("publisher").Text(version.publisher()).Key("jobs").Array();
  for (const uint64_t job : version.jobs()) json.Text(std::to_string(job));
  json.EndArray().Key("files").Array();
  for (const std::string& file : version.files()) json.Text(file);
  json.EndArray().Key("toolchains").Array();
  for (const std::string& toolchain : version.toolchains()) json.Text(toolchain);
  json.EndArray().Key("rows").Count(version.rows()).Key("gaps").Count(version.gaps());
  json.Key("unverified").Count(version.unverified()).Key("added").Count(version.added());
  json.Key("changed").Count(version.changed()).Key("dropped").Count(version.dropped());
  json.EndObject();
}

Status WriteVersionsText(const pb::DbVersions& versions, const Sink& sink) {
  if (versions.versions().empty()) return sink("No DB is published.\n");
  Table table = {{"VERSION", "PUBLISHED", "BY", "ROWS", "GAPS", "UNVERIFIED", "ADDED", "CHANGED",
                  "DROPPED", "TOOLCHAIN", "FROM"}};
  for (const pb::DbVersion& version : versions.versions()) {
    std::vector<std::string> toolchains;
    for (const std::string& one : version.toolchains()) {
      toolchains.push_back(Printable(one.substr(0, 12)));
    }
    std::vector<std::string> origins;
    for (const std::string& file : version.files()) origins.push_back(Clipped(file, 60));
    for (const uint64_t job : version.jobs()) origins.push_back(fmt::format("job {}", job));
    table.push_back({Printable(Name(version)), DateText(version.published_unix_ms()),
                     Clipped(version.publisher(), 40), CountText(version.rows()),
                     Blank(version.gaps()), Blank(version.unverified()), Blank(version.added()),
                     Blank(version.changed()), Blank(version.dropped()), Few(toolchains),
                     Few(origins)});
  }
  DropEmptyColumns(table);
  return sink(Aligned(table));
}

Status WriteVersionsJson(const pb::DbVersions& versions, const Sink& sink) {
  std::string text;
  Json json(text);
  json.Object().Key("versions").Array();
  for (const pb::DbVersion& version : versions.versions()) AddVersion(version, json);
  json.EndArray().EndObject();
  return sink(text + "\n");
}

}  // namespace winnow
