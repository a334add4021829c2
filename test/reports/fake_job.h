// A job in memory, and the pieces that tests build one from.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>
#include <vector>

#include "core/series.h"
#include "os/file.h"
#include "reports/export.h"
#include "reports/job_view.h"

namespace winnow {

// Markup of every kind, a terminal's escape, a control in two bytes, and bytes that are not UTF-8.
inline const std::string kHostileOutput =
    "<a>&\"q\" ]]> `x` \x1b[31m \xc2\x9b \xff\xfe \xed\xa0\x80 \xef\xbf\xbe \xc3\xa9";

pb::Attempt Passed();
pb::Attempt Timed(double ns, pb::Attempt::Purpose purpose = pb::Attempt::HEAT);
pb::Attempt Failed(pb::Outcome outcome, const std::string& message, const std::string& output = "");
pb::Attempt Rerun(pb::Attempt attempt);
Series Integers(uint64_t count);
inline Series List(std::vector<Value> values) { return Series(std::move(values)); }

// It is done, and has one contest for each problem, on one device class.
class FakeJob : public JobView {
 public:
  FakeJob(pb::Job::Kind kind, const std::vector<Parameter>& parameters,
          const std::vector<std::string>& problems = {"gemm"});

  pb::Job& mutable_job() { return job_; }
  pb::JobRecord& record() { return *status_.mutable_record(); }
  pb::JobStatus& mutable_status() { return status_; }
  pb::Contest& contest(int at = 0) { return *status_.mutable_contests(at); }
  // Gives its position.
  int AddContest(uint32_t problem, const std::string& arch, const std::string& product);

  void Put(Index index, const std::vector<pb::Attempt>& attempts, int contest = 0);
  void PutArtifacts(Index index, std::string archive) { archives_[index] = std::move(archive); }
  // Adds a verified finalist after those that are there.
  pb::Ranking::Place& Place(Index index, double ns, int contest = 0);

  const pb::Job& job() const override { return job_; }
  const pb::JobStatus& status() const override { return status_; }
  Status ForEachResult(const pb::Contest& contest, const Visit& visit) const override;
  StatusOr<pb::Result> ResultOf(const pb::Contest& contest, Index index) const override;
  StatusOr<std::string> ArtifactsOf(const pb::Contest& contest, Index index) const override;

  mutable uint64_t results_read = 0;

 private:
  pb::Job job_;
  pb::JobStatus status_;
  std::map<uint64_t, std::map<Index, pb::Result>> results_;
  std::map<Index, std::string> archives_;
};

// TILE in {16, 32, 64} by UNROLL in {1, 2}. For "gemm", index 3 wins by 4%, 5 is fast and wrong, 0
// was stopped early and 4 does not compile. "conv" has no winner.
FakeJob TypicalTune();

// What `write` sends to its sink; or its message after "error: " (bad input) or "broken: ".
std::string Written(const std::function<Status(const Sink&)>& write);
std::string Exported(const JobView& view, std::string_view format, const Selection& selection = {});
std::vector<std::string> LinesOf(const std::string& text);
bool HasRawControls(const std::string& text);

class ScratchTest : public testing::Test {
 protected:
  ScratchTest();
  ~ScratchTest() override { std::filesystem::remove_all(scratch_); }

  Path Saved(const std::string& name, std::string_view bytes) const;
  // What the shell command printed to either stream, and "exit N" unless it succeeded.
  std::string Shell(const std::string& command) const;

  Path scratch_;
};

}  // namespace winnow
