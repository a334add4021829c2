#include <zlib.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "backends/replay/formats.h"
#include "backends/replay/replay.h"
#include "backends/replay/replay.pb.h"
#include "backends/text_file.h"
#include "core/sample_codec.h"
#include "proto/convert.h"

namespace winnow {
namespace {

constexpr size_t kMostBytes = size_t{1} << 30;  // Unpacked.

StatusOr<std::string> ReadUnpacked(const Path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  // ReadTextFile explains a file that cannot be opened, too.
  if (!file || gzdirect(file.get()) != 0) return ReadTextFile(path, kMostBytes);
  std::string text;
  std::string piece(size_t{1} << 20, '\0');
  for (int size = 0; (size = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    if (text.size() + size > kMostBytes) {
      return BadInput("{}: a recording may unpack to at most {} MiB", path.string(),
                      kMostBytes >> 20);
    }
    text.append(piece, 0, size);
  }
  int error = Z_OK;
  const char* reason = gzerror(file.get(), &error);
  if (error != Z_OK) return BadInput("{}; the gzip file is damaged or cut short", reason);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

// "gemm_T4.json.gz" gives "gemm_T4".
std::string BareName(Path path) {
  if (path.extension() == ".gz") path = path.stem();
  return path.stem().string();
}

// Each parameter's values ascend, so that neighbouring positions are alike for a search.
pb::Space MakeSpace(const RecordedRun& run) {
  pb::Space space;
  std::vector<std::map<Value, uint32_t>> positions(run.parameters.size());
  for (size_t i = 0; i < positions.size(); ++i) {
    for (const RecordedConfig& config : run.configs) positions[i][config.values[i]];
    pb::Parameter& parameter = *space.add_parameters();
    parameter.set_name(run.parameters[i]);
    for (auto& [value, position] : positions[i]) {
      position = parameter.values_size();
      *parameter.add_values() = ToProto(value);
    }
  }
  for (const RecordedConfig& config : run.configs) {
    for (size_t i = 0; i < positions.size(); ++i) space.add_rows(positions[i][config.values[i]]);
  }
  return space;
}

// A search strategy may visit a config again, and then repeats its first result.
void DropRepeats(std::vector<RecordedConfig>& configs) {
  std::set<std::vector<Value>> seen;
  std::erase_if(configs,
                [&](const RecordedConfig& config) { return !seen.insert(config.values).second; });
}

}  // namespace

Status ReadRecording(const Path& path, Draft& draft) {
  ASSIGN_OR_RETURN(std::string text, ReadUnpacked(path));
  ASSIGN_OR_RETURN(RecordedRun run, ParseRecordedRun(path.string(), std::move(text)));
  DropRepeats(run.configs);

  pb::Recording recording;
  for (const RecordedConfig& config : run.configs) {
    pb::Recording::Entry& entry = *recording.add_entries();
    entry.set_outcome(config.outcome);
    entry.set_samples(EncodeSamples(config.samples_ns));
  }
  draft.files[kRecordingFile] = recording.SerializeAsString();

  pb::ReplayWork work;
  work.set_device(run.device.empty() ? BareName(path) : run.device);
  const std::string kernel = run.kernel.empty() ? BareName(path) : run.kernel;
  pb::Job& job = draft.job;
  if (job.name().empty()) job.set_name(BareName(path));
  job.set_backend("replay");
  job.set_work(work.SerializeAsString());
  job.set_subject("replay of " + kernel);
  job.add_problems()->set_name(kernel);
  *job.mutable_space() = MakeSpace(run);
  return At(path.string(), SpaceOf(job, 0).status());
}

}  // namespace winnow
