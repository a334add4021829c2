#include "db/overlay.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "db/listing.h"
#include "db/rows.h"
#include "proto/outcome.h"

namespace winnow {
namespace {

// The times of two weeks were not taken side by side, and differ by less than this through noise.
constexpr double kSurelySlower = 1.05;

// New over old time, or 0 if the rows do not say.
double TimeRatio(const pb::DbRow& row, const pb::DbRow& old) {
  const double ratio = static_cast<double>(WinnerOf(row).summary().median_ps()) /
                       static_cast<double>(WinnerOf(old).summary().median_ps());
  return std::isnormal(ratio) && OutdatedVariables(old, row.variables()).empty() ? ratio : 0;
}

// All rows, old and new, are in one DB, and those that lose their place are struck out.
class Overlay {
 public:
  Overlay(pb::Db last, std::vector<pb::Db> parts)
      : all_(std::move(last)), old_rows_(all_.rows_size()), part_of_(old_rows_, 0) {
    for (size_t part = 0; part < parts.size(); ++part) {
      for (pb::DbRow& row : *parts[part].mutable_rows()) {
        row.set_source(row.source() + all_.sources_size());
        row.clear_last_change();
        all_.add_rows()->Swap(&row);
      }
      all_.mutable_sources()->MergeFrom(parts[part].sources());
      part_of_.resize(all_.rows_size(), part + 1);
    }
    struck_.resize(all_.rows_size());
    touched_.resize(all_.rows_size());
    version_.set_number(all_.version().number() + 1);
  }

  StatusOr<pb::Db> Make(const pb::Publication::Allowances& allow) {
    const RowIndex index(all_);
    for (int at = old_rows_; at < all_.rows_size(); ++at) {
      const pb::DbSource& source = SourceOf(at);
      std::vector<int> rivals =
          index.Of(source.subject(), all_.rows(at).problem(), source.device_class());
      std::erase_if(rivals, [&](int rival) { return rival >= at || struck_[rival]; });
      for (const int rival : rivals) touched_[rival] = true;
      IsUsable(all_.rows(at)) ? Replace(at, rivals) : Mark(at, rivals);
    }
    if (!allow.unverified() && !unverified_.empty()) {
      return BadInput("{}\nGive the job a reference, or publish with --allow-unverified",
                      unverified_.Text("never checked against a reference"));
    }
    if (!allow.uncompared()) RETURN_IF_ERROR(CheckEvidence());
    for (int at = 0; allow.drop_others() && at < old_rows_; ++at) {
      if (touched_[at]) continue;
      struck_[at] = true;
      version_.set_dropped(version_.dropped() + (IsUsable(all_.rows(at)) ? 1 : 0));
    }
    return Compact(index);
  }

 private:
  const pb::DbSource& SourceOf(int at) const { return all_.sources(all_.rows(at).source()); }

  void NoteLackOfEvidence(int at, int rival) {
    const pb::DbRow& row = all_.rows(at);
    const pb::DbRow& old = all_.rows(rival);
    const bool same = SameBindings(row.config(), old.config());
    if (!IsUsable(old)) {
      if (same && row.tuned_unix_ms() <= old.tuned_unix_ms()) {
        revived_.Add(RowText(all_, row));
      }
    } else if (!same && !Faced(row, old)) {
      uncompared_.Add(RowText(all_, row));
    } else if (!same && !row.incumbent().has_index() && TimeRatio(row, old) > kSurelySlower) {
      slower_.Add(
          fmt::format("{}: by {:.0f}%", RowText(all_, row), 100 * (TimeRatio(row, old) - 1)));
    }
  }

  Status CheckEvidence() const {
    const auto refuse = [](const Listing& rows, std::string_view what, std::string_view remedy) {
      if (rows.empty()) return OkStatus();
      return BadInput("{}\n{}, or publish with --allow-uncompared", rows.Text(what), remedy);
    };
    RETURN_IF_ERROR(refuse(uncompared_, "never timed against the config that would be replaced",
                           "Tune again with --db, which costs only the finals"));
    RETURN_IF_ERROR(refuse(slower_, "slower than the published config, which the job's space lacks",
                           "Tune a space that has it, use another DB"));
    return refuse(revived_, "for a config that has failed since", "Tune again");
  }

  void Replace(int at, const std::vector<int>& rivals) {
    pb::DbRow& row = *all_.mutable_rows(at);
    if (!WinnerOf(row).verified()) unverified_.Add(RowText(all_, row));
    const pb::DbRow* old = nullptr;
    for (const int rival : rivals) {
      struck_[rival] = true;
      const pb::DbRow& other = all_.rows(rival);
      if (other.config().empty() || part_of_[rival] == part_of_[at]) continue;
      if (old == nullptr) old = &other;
      NoteLackOfEvidence(at, rival);
    }
    if (old == nullptr) {
      version_.set_added(version_.added() + 1);
      return;
    }
    if (const double ratio = TimeRatio(row, *old); ratio > 0)
      log_ratios_.push_back(std::log(ratio));
    if (SameBindings(row.config(), old->config())) {
      if (old->has_last_change()) *row.mutable_last_change() = old->last_change();
      return;
    }
    version_.set_changed(version_.changed() + 1);
    pb::DbRow::Change& change = *row.mutable_last_change();
    change.set_version(version_.number());
    if (!Faced(row, *old)) return;
    *change.mutable_replaced() = row.incumbent();
    if (row.ranking().has_challenge()) *change.mutable_challenge() = row.ranking().challenge();
  }

  void Mark(int at, const std::vector<int>& rivals) {
    const pb::DbRow& gap = all_.rows(at);
    struck_[at] = gap.gap() == kNotForThisChip;
    for (const int rival : rivals) {
      pb::DbRow& other = *all_.mutable_rows(rival);
      if (other.config().empty()) {
        struck_[rival] = true;
        continue;
      }
      struck_[at] = true;
      if (Faced(gap, other) && gap.incumbent().has_failure()) other.set_gap(gap.gap());
    }
  }

  // A problem keeps the place that it first had, so that the files of two versions are alike.
  pb::Db Compact(const RowIndex& index) {
    std::vector<std::string> classes;
    for (const pb::DbSource& source : all_.sources()) {
      classes.push_back(source.subject() + '\0' + Name(source.device_class()));
    }
    std::vector<std::tuple<int, std::string_view, int>> order;
    for (int at = 0; at < all_.rows_size(); ++at) {
      if (struck_[at]) continue;
      const pb::DbRow& row = all_.rows(at);
      order.emplace_back(index.Of(SourceOf(at).subject(), row.problem()).front(),
                         classes[row.source()], at);
    }
    std::ranges::sort(order);
    std::vector<int> rows;
    rows.reserve(order.size());
    for (const auto& [first, device_class, at] : order) rows.push_back(at);
    pb::Db db = Subset(all_, rows);
    for (const pb::DbRow& row : db.rows()) {
      if (!IsUsable(row)) {
        version_.set_gaps(version_.gaps() + 1);
      } else if (!WinnerOf(row).verified()) {
        version_.set_unverified(version_.unverified() + 1);
      }
    }
    version_.set_rows(db.rows_size() - version_.gaps());
    double sum = 0;
    for (const double log_ratio : log_ratios_) sum += log_ratio;
    if (!log_ratios_.empty()) version_.set_time_ratio(std::exp(sum / log_ratios_.size()));
    *db.mutable_version() = version_;
    return db;
  }

  pb::Db all_;
  const int old_rows_;
  std::vector<size_t> part_of_;  // By row; 0 is the last version.
  std::vector<bool> struck_;
  std::vector<bool> touched_;
  pb::DbVersion version_;
  std::vector<double> log_ratios_;
  Listing unverified_;
  Listing uncompared_;
  Listing slower_;
  Listing revived_;
};

}  // namespace

StatusOr<pb::Db> LayOver(pb::Db last, std::vector<pb::Db> parts,
                         const pb::Publication::Allowances& allow) {
  const auto has_winner = [](const pb::Db& part) {
    return std::ranges::any_of(part.rows(), IsUsable);
  };
  const auto has_failure = [](const pb::Db& part) {
    return std::ranges::any_of(part.rows(),
                               [](const pb::DbRow& row) { return row.incumbent().has_failure(); });
  };
  if (std::ranges::none_of(parts, has_winner) && std::ranges::none_of(parts, has_failure)) {
    return BadInput("there is nothing to publish: no problem has a winner");
  }
  return Overlay(std::move(last), std::move(parts)).Make(allow);
}

}  // namespace winnow
