#include "reports/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/statistics.h"
#include "db/rows.h"
#include "proto/convert.h"
#include "proto/outcome.h"
#include "reports/config_text.h"
#include "reports/escape.h"
#include "reports/evidence.h"
#include "reports/json.h"
#include "reports/output.h"
#include "reports/wording.h"

namespace winnow {
namespace {

constexpr std::array<std::string_view, 6> kChanges = {"changed", "added",   "dropped",
                                                      "broken",  "lacking", "kept"};

bool HasConfig(const pb::DbRow* row) { return row != nullptr && IsUsable(*row); }

double TimeOf(const pb::DbRow& row) { return ToNanoseconds(WinnerOf(row).summary().median_ps()); }

void AppendSide(std::string_view label, const pb::DbRow* row, std::string& text) {
  if (!HasConfig(row)) return;
  text += fmt::format("  {}{}", label, ConfigText(FromProto(row->config())));
  if (TimeOf(*row) > 0) text += ", " + TimeText(TimeOf(*row));
  text += '\n';
}

void AddSide(const pb::DbRow* row, Json& json) {
  if (!HasConfig(row)) {
    json.Null();
    return;
  }
  json.Object().Key("config").Object(FromProto(row->config())).Key("time_ns");
  TimeOf(*row) > 0 ? json.Real(TimeOf(*row)) : json.Null();
  json.Key("verified").Flag(WinnerOf(*row).verified()).EndObject();
}

}  // namespace

Diff::Diff(const pb::Db& before, const pb::Db& after) : before_(before), after_(after) {
  const RowIndex index(before);
  std::vector<bool> matched(before.rows_size());
  for (const pb::DbRow& row : after.rows()) {
    const pb::DbSource& source = after.sources(row.source());
    const std::vector<int> found = index.Of(source.subject(), row.problem(), source.device_class());
    // Where a file says little of the device, several rows may be the counterpart.
    const auto unmatched = std::ranges::find_if(found, [&](int at) { return !matched[at]; });
    const auto counterpart = unmatched != found.end() ? unmatched : found.begin();
    if (!found.empty()) matched[*counterpart] = true;
    rows_.push_back(Compare(found.empty() ? nullptr : &before.rows(*counterpart), row));
  }
  const std::string absent = Printable(Name(after.version())) + " has no such row";
  for (int at = 0; at < before.rows_size(); ++at) {
    const pb::DbRow& row = before.rows(at);
    if (!matched[at] && IsUsable(row)) rows_.push_back({&row, nullptr, kDropped, absent});
  }
  std::ranges::stable_sort(rows_, {}, &Row::change);
}

Diff::Row Diff::Compare(const pb::DbRow* before, const pb::DbRow& after) const {
  if (!IsUsable(after)) {
    return {before, &after, HasConfig(before) ? kBroken : kLacking, Printable(after.gap())};
  }
  if (!HasConfig(before)) {
    return {before, &after, kAdded,
            before == nullptr ? Printable(Name(before_.version())) + " has no such row"
                              : "it had no config before: " + Printable(before->gap())};
  }
  if (SameBindings(before->config(), after.config())) {
    return {before, &after, kKept, WhyKept(*before, after)};
  }
  return {before, &after, kChanged, WhyChanged(*before, after)};
}

std::string Diff::WhyKept(const pb::DbRow& before, const pb::DbRow& after) const {
  const pb::DbSource& old_source = before_.sources(before.source());
  const pb::DbSource& source = after_.sources(after.source());
  // A file's dates are in whole seconds.
  if (old_source.job() == source.job() && TimeOf(before) == TimeOf(after) &&
      before.tuned_unix_ms() / 1000 == after.tuned_unix_ms() / 1000) {
    return "it was not tuned again";
  }
  if (Faced(after, before)) return DefenceText(ChallengeOf(after.ranking()));
  return "the same config won both times";
}

std::string Diff::WhyChanged(const pb::DbRow& before, const pb::DbRow& after) const {
  if (Faced(after, before)) return DefeatText(after.incumbent(), ChallengeOf(after.ranking()));
  if (Faced(before, after)) {
    return "it goes back on a change, where " +
           DefeatText(before.incumbent(), ChallengeOf(before.ranking()));
  }
  if (const pb::DbRow::Change& last = after.last_change(); last.has_replaced()) {
    const bool direct = SameBindings(last.replaced().config(), before.config());
    return fmt::format(
        "in version {}, {}{}", last.version(),
        direct ? "" : "which replaced " + ConfigText(FromProto(last.replaced().config())) + ", ",
        DefeatText(last.replaced(), last.has_challenge() ? &last.challenge() : nullptr));
  }
  if (!before.variables().empty() && !after.variables().empty() &&
      !SameBindings(before.variables(), after.variables())) {
    return "the problem has the same name and other variables";
  }
  return "no evidence: there is no record of the two configs in one final, so it may be noise";
}

uint64_t Diff::Count(Change change) const {
  return std::ranges::count(rows_, change, &Row::change);
}

Status Diff::WriteText(bool all, const Sink& sink) const {
  Output output(sink);
  std::string& text = output.text();
  for (const Row& row : rows_) {
    if (row.change == kKept && !all) break;
    text += fmt::format("{}: {}\n", kChanges[row.change],
                        Printable(row.after != nullptr ? RowText(after_, *row.after)
                                                       : RowText(before_, *row.before)));
    if (row.change != kKept) AppendSide("old: ", row.before, text);
    AppendSide(row.change == kKept ? "" : "new: ", row.after, text);
    text += fmt::format("  why: {}\n", row.reason);
    RETURN_IF_ERROR(output.Spill());
  }
  std::vector<std::string> counts;
  for (const Change change : {kChanged, kAdded, kDropped, kBroken, kLacking, kKept}) {
    if (Count(change) == 0 && change != kChanged) continue;
    counts.push_back(fmt::format("{} {}", CountText(Count(change)), kChanges[change]));
  }
  text += fmt::format("From {} to {}: {}{}\n", Printable(Name(before_.version())),
                      Printable(Name(after_.version())), fmt::join(counts, ", "),
                      all || Count(kKept) == 0 ? "" : " (--all says why)");
  return output.Flush();
}

Status Diff::WriteJson(const Sink& sink) const {
  Output output(sink);
  Json json(output.text());
  json.Object().Key("old").Text(Name(before_.version())).Key("new").Text(Name(after_.version()));
  json.Key("differs").Flag(differs()).Key("counts").Object();
  for (size_t change = 0; change < kChanges.size(); ++change) {
    json.Key(kChanges[change]).Count(Count(static_cast<Change>(change)));
  }
  json.EndObject().Key("rows").Array();
  for (const Row& row : rows_) {
    const pb::DbRow& either = row.after != nullptr ? *row.after : *row.before;
    const pb::DbSource& source = (row.after != nullptr ? after_ : before_).sources(either.source());
    json.Break().Object().Key("subject").Text(source.subject());
    json.Key("problem").Text(either.problem());
    json.Key("device_class").Text(Name(source.device_class()));
    json.Key("change").Text(kChanges[row.change]).Key("reason").Text(row.reason);
    AddSide(row.before, json.Key("old"));
    AddSide(row.after, json.Key("new"));
    json.EndObject();
    RETURN_IF_ERROR(output.Spill());
  }
  json.Break().EndArray().EndObject();
  output.text() += '\n';
  return output.Flush();
}

}  // namespace winnow
