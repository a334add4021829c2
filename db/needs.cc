#include "db/needs.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "core/arch.h"
#include "db/listing.h"
#include "db/rows.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

constexpr size_t kListedBytes = 8000;

bool IsDevice(const std::string& wanted, const pb::DeviceClass& device_class) {
  // A gap may be for whatever a job would have run on, or for a family.
  if (device_class.arch().empty() || ArchMatches(wanted, device_class.arch())) return true;
  if (device_class.product().empty() && ArchMatches(device_class.arch(), wanted)) return true;
  // A chip's name can be the beginning of another's.
  if (ParseArch(wanted).ok()) return false;
  return absl::AsciiStrToLower(Name(device_class)).find(absl::AsciiStrToLower(wanted)) !=
         std::string::npos;
}

class Selector {
 public:
  Selector(const pb::Db& db, const DbNeeds& needs) : db_(db), needs_(needs), index_(db) {
    if (devices_.empty()) devices_.emplace_back();
    for (const std::string& device : devices_) {
      std::vector<bool>& serves = serves_.emplace_back();
      for (const pb::DbSource& source : db.sources()) {
        const bool on_subject =
            needs.subject.empty() || source.subject().empty() || source.subject() == needs.subject;
        serves.push_back(on_subject && (device.empty() || IsDevice(device, source.device_class())));
      }
    }
  }

  StatusOr<pb::Db> Select(int64_t now_unix_ms) {
    for (size_t device = 0; device < devices_.size(); ++device) Gather(device);
    Listing gaps(kListedBytes);
    Listing old(kListedBytes);
    std::vector<int> rows;
    for (const int at : chosen_) {
      const pb::DbRow& row = db_.rows(at);
      if (!IsUsable(row)) {
        gaps.Add(fmt::format("{}: {}", RowText(db_, row), row.gap()));
        continue;
      }
      const int64_t tuned = row.tuned_unix_ms();
      if (needs_.max_age == Duration(0) ||
          std::chrono::milliseconds(now_unix_ms - tuned) <= needs_.max_age) {
        rows.push_back(at);
        continue;
      }
      old.Add(fmt::format("{}: {}", RowText(db_, row),
                          tuned == 0 ? "it has no date" : "tuned on " + DateText(tuned)));
    }

    std::vector<std::string> faults;
    const bool none_left = rows.empty() && (old.empty() || needs_.allow_old);
    const bool strict = !needs_.allow_partial || none_left;
    if (strict && !absent_.empty()) faults.push_back(absent_.Text("missing") + Holdings());
    if (strict && !gaps.empty()) faults.push_back(gaps.Text("without a config that works"));
    if (!old.empty() && (!needs_.allow_old || none_left)) {
      faults.push_back(
          old.Text("older than " + absl::FormatDuration(absl::FromChrono(needs_.max_age))));
    }
    if (faults.empty()) return Subset(db_, rows);
    return BadInput("in {}, {}", Name(db_.version()), fmt::join(faults, "\n"));
  }

 private:
  void Gather(size_t device) {
    const auto serves = [&](int at) -> bool { return serves_[device][db_.rows(at).source()]; };
    const auto lack = [&](const std::string& what) {
      absent_.Add(fmt::format("{}{}{}{}{}", what, needs_.subject.empty() ? "" : " of ",
                              needs_.subject, devices_[device].empty() ? "" : " on ",
                              devices_[device]));
    };
    for (const pb::Problem& problem : needs_.problems) {
      std::vector<int> rows = index_.Of(needs_.subject, problem.name());
      std::erase_if(rows, std::not_fn(serves));
      if (rows.empty()) lack(problem.name());
      for (const int at : rows) {
        const Bindings outdated = OutdatedVariables(db_.rows(at), problem.variables());
        if (outdated.empty()) {
          chosen_.insert(at);
        } else {
          absent_.Add(fmt::format("{}: it was tuned for {}, which is another shape",
                                  RowText(db_, db_.rows(at)), ToString(outdated)));
        }
      }
    }
    if (!needs_.problems.empty()) return;
    bool any = false;
    for (int at = 0; at < db_.rows_size(); ++at) {
      if (serves(at)) chosen_.insert(at);
      any |= serves(at);
    }
    if (!any) lack("every problem");
  }

  // What the DB has, where that may be the trouble.
  std::string Holdings() const {
    std::set<std::string> subjects;
    std::set<std::string> classes;
    for (const pb::DbSource& source : db_.sources()) {
      subjects.insert(source.subject());
      classes.insert(Name(source.device_class()));
    }
    const auto served = [](const auto& serves) { return std::ranges::count(serves, true) > 0; };
    if (db_.rows().empty() || std::ranges::all_of(serves_, served)) return "";
    return fmt::format("\nIts rows are of {}, on {}", fmt::join(subjects, ", "),
                       fmt::join(classes, "; "));
  }

  const pb::Db& db_;
  const DbNeeds& needs_;
  const RowIndex index_;
  std::vector<std::string> devices_ = needs_.devices;
  std::vector<std::vector<bool>> serves_;  // By device, then source.
  std::set<int> chosen_;
  Listing absent_{kListedBytes};
};

}  // namespace

StatusOr<pb::Db> SelectRows(const pb::Db& db, const DbNeeds& needs, int64_t now_unix_ms) {
  return Selector(db, needs).Select(now_unix_ms);
}

StatusOr<pb::Db> SelectRowsOfAnyDevice(const pb::Db& db, DbNeeds needs, int64_t now_unix_ms) {
  StatusOr<pb::Db> all = SelectRows(db, needs, now_unix_ms);
  if (all.ok() || !needs.devices.empty()) return all;
  std::set<std::string> tried;
  for (const pb::DbSource& source : db.sources()) {
    if (!tried.insert(Name(source.device_class())).second) continue;
    std::vector<int> rows;
    for (int at = 0; at < db.rows_size(); ++at) {
      if (MayBeSame(db.sources(db.rows(at).source()).device_class(), source.device_class())) {
        rows.push_back(at);
      }
    }
    if (!SelectRows(Subset(db, rows), needs, now_unix_ms).ok()) continue;
    needs.allow_partial = needs.allow_old = true;
    return SelectRows(db, needs, now_unix_ms);
  }
  return all;
}

std::vector<pb::Problem> ProblemsNamed(const std::vector<std::string>& names) {
  std::vector<pb::Problem> problems;
  for (const std::string& name : names) problems.emplace_back().set_name(name);
  return problems;
}

}  // namespace winnow
