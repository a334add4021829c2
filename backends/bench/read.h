// The [bench] table of a job file, as docs/benchmarks.md describes it.
#pragma once

#include <string>
#include <vector>

#include "backends/draft.h"
#include "backends/section.h"
#include "proto/bench.pb.h"

namespace winnow {

// What is not said is empty.
struct BenchFile {
  std::string db;
  std::string quick_db;
  Duration max_age{0};
  double threshold_percent = 0;
  std::string flops;
  std::vector<pb::Contender> baselines;
  bool some_omitted = false;  // The backend leaves out problems that are for other chips.
};

// Needs the rest of the job to have been read into the draft, which gains the baselines' files and
// the default config. `read_baseline` reads the table of one.
Status ReadBenchTable(const Section& top, Status (*read_baseline)(Section&, Draft&), Draft& draft,
                      BenchFile& file);

// The job's default config if it has one, and otherwise the first that every problem allows.
StatusOr<Bindings> UntunedConfig(const Draft& draft);

}  // namespace winnow
