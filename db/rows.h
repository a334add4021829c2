// A tuning DB's rows: those of a job, and finding one.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/status.h"
#include "core/value.h"
#include "proto/db.pb.h"

namespace winnow {

// "mlir", "mlir@7" or "mlir@latest".
StatusOr<pb::DbRef> ParseDbRef(std::string_view text);
Status CheckDbName(std::string_view name);
// "mlir@7"
std::string Name(const pb::DbVersion& version);

// What the job's rows are filed under.
const std::string& DbSubjectOf(const pb::Job& job);

inline int64_t TunedAt(const pb::JobRecord& record) {
  return std::max(record.ended_unix_ms(), record.submitted_unix_ms());
}

// The gap of a problem that its backend passes over on a device class. No version holds one.
inline constexpr const char* kNotForThisChip = "it is not for this chip";
inline constexpr size_t kMaxDbBytes = size_t{250} << 20;  // It travels as one message.

// A row for each contest of a tune, and a gap for each problem that lacks a winner somewhere.
pb::Db RowsOf(const pb::Job& job, const pb::JobStatus& status, bool with_skipped = false);
// The rows at these positions, with the sources that they need.
pb::Db Subset(const pb::Db& db, const std::vector<int>& rows);

// Whether the row holds a config to use.
inline bool IsUsable(const pb::DbRow& row) { return row.gap().empty(); }
// Needs a row that has had a winner.
inline const pb::Ranking::Place& WinnerOf(const pb::DbRow& row) { return row.ranking().places(0); }
// "M=64 of gemm on sm_90 H100". Not yet printable.
std::string RowText(const pb::Db& db, const pb::DbRow& row);
// Whatever the order of their parameters.
bool SameBindings(const google::protobuf::RepeatedPtrField<pb::Binding>& one,
                  const google::protobuf::RepeatedPtrField<pb::Binding>& other);

// The row's variables that have other values now, so that it was tuned for another shape that went
// by the same name. One that only either has, or that a file left empty, says nothing.
Bindings OutdatedVariables(const pb::DbRow& row,
                           const google::protobuf::RepeatedPtrField<pb::Binding>& now);

// Whether the row's contest had the config of `earlier` for its incumbent.
inline bool Faced(const pb::DbRow& row, const pb::DbRow& earlier) {
  return row.has_incumbent() && SameBindings(row.incumbent().config(), earlier.config());
}
// "2027-01-04T14:31:12Z"
std::string DateText(int64_t unix_ms);

// Refuses a DB whose rows refer to what it does not hold. All else here needs one that passes.
Status CheckWellFormed(const pb::Db& db);

// Equal for equal classes, and cheaper than their names.
inline auto ClassKey(const pb::DeviceClass& of) {
  return std::tuple<std::string_view, std::string_view, uint32_t, uint32_t>(
      of.arch(), of.product(), of.compute_units(), of.chiplets());
}
// Whether the two may be one class: they agree in all that both say.
bool MayBeSame(const pb::DeviceClass& one, const pb::DeviceClass& other);

// Finds rows, gaps included. The DB outlives it, and does not change.
class RowIndex {
 public:
  explicit RowIndex(const pb::Db& db);

  // The positions of the problem's rows, on any device class. An empty subject matches every one.
  std::vector<int> Of(std::string_view subject, std::string_view problem) const;
  // The same for those that may be of this class, with one that certainly is first.
  std::vector<int> Of(std::string_view subject, std::string_view problem,
                      const pb::DeviceClass& device_class) const;
  // The first of those, or null.
  const pb::DbRow* Find(std::string_view subject, std::string_view problem,
                        const pb::DeviceClass& device_class) const;

 private:
  const pb::Db& db_;
  absl::flat_hash_map<std::string_view, std::vector<int>, std::hash<std::string_view>> by_problem_;
};

}  // namespace winnow
