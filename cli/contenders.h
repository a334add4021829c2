// How a bench's tuned contenders get their configs.
#pragma once

#include <string>
#include <vector>

#include "cli/session.h"
#include "proto/bench.pb.h"

namespace winnow {

// What a contender needs of a DB.
struct WantedRows {
  const pb::Job& subject;
  const pb::Options& options;
  std::vector<pb::Problem> problems;
  bool some_omitted = false;  // So only the worker can tell which of them are needed.
};

// The flags of every command that submits a bench.
class BenchFlags {
 public:
  void Declare(Flags& flags);
  // What the command line did not give.
  void Default(Duration max_age, double threshold_percent);

  // `job_name` is the default.
  std::string series(const std::string& job_name) const {
    return series_.empty() ? job_name : series_;
  }
  void SetGate(pb::Bench& bench) const;

  // Gives the contender its rows of the DB that `db` names. It is an error if they are missing,
  // partial or too old, unless --allow-untuned was given: then the bench gets a note.
  Status LoadRows(Session& session, const std::string& db, const WantedRows& wanted,
                  pb::Bench& bench, pb::Contender& contender) const;

 private:
  Duration max_age_{0};
  bool allow_untuned_ = false;
  std::string series_;
  double threshold_percent_ = 0;
  bool accept_ = false;
  bool no_record_ = false;
};

// "untuned", "tuned" or "quick", as yet without configs.
pb::Contender& AddContender(pb::Contender::Role role, pb::Bench& bench);

}  // namespace winnow
