#include "test/fuzz/targets.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <stdexcept>

#include "test/model/scratch.h"

namespace winnow::fuzz {
namespace {

constexpr Target kTargets[] = {
    {"expression", Expressions},
    {"space", Spaces},
    {"job", JobFiles},
    {"t1", T1Files},
    {"sheet", Sheets},
    {"word", Words},
    {"recording", Recordings},
    {"gemm_sizes", GemmSizes},
    {"json_db", JsonDbs},
    {"problem", ProblemLines},
    {"configs", ConfigsFiles},
    {"tuning_db", TuningDbs},
    {"debug", DebugFiles},
    {"state", StateFiles},
    {"quick_table", QuickTables},
    {"perf_csv", PerfCsvs},
    {"tool_output", ToolOutput},
    {"ir", IrDumps},
    {"bundle", Bundles},
    {"samples", Samples},
    {"listing", Listings},
    {"outbox", Outboxes},
    {"manifest", Manifests},
    {"messages", Messages},
    {"shard", Shards},
};

constexpr const char* kNumbers =
    "0 -1 -0.0 0.5 65536 2147483647 2147483648 4294967296 4611686018427387904 9223372036854775807 "
    "-9223372036854775808 18446744073709551615 1e19 1e308 1e-320 1e999 nan inf";

}  // namespace

std::span<const Target> Targets() { return kTargets; }

std::vector<std::string> SeedsOf(const Target& target) {
  const Path file = fmt::format("test/fuzz/seeds/{}.txt", target.name);
  return absl::StrSplit(ReadFile(file, 1 << 20).value_or(""), "\n%%\n");
}

void Mutate(std::string& input, std::mt19937& random) {
  static const std::vector<std::string> numbers = absl::StrSplit(kNumbers, ' ');
  size_t at = random() % (input.size() + 1);
  const std::string piece = input.substr(random() % (input.size() + 1), 1 + random() % 16);
  switch (random() % 6) {
    case 0:
      input.erase(at, piece.size());
      break;
    case 1:
      input.insert(at, piece);
      break;
    case 2:
      for (size_t count = 1 << random() % 9; count > 0; --count) input.insert(at, piece);
      break;
    case 3:
      for (size_t count = 1 + random() % 16; count > 0; --count) {
        input.insert(at, 1, static_cast<char>(random()));
      }
      break;
    default:
      at = std::min(input.find_first_of("0123456789", at), input.size());
      input.replace(at, input.find_first_not_of("0123456789._", at) - at,
                    numbers[random() % numbers.size()]);
  }
}

void Expect(bool kept, std::string_view promise) {
  if (!kept) throw std::logic_error(fmt::format("it is not so that {}", promise));
}

Path Saved(const Path& name, std::string_view contents) {
  static const Scratch scratch;
  Path path = scratch.path() / name;
  create_directories(path.parent_path());
  Expect(WriteFile(path, contents).ok(), "the input can be saved");
  return path;
}

}  // namespace winnow::fuzz
