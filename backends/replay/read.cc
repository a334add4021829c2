#include <zlib.h>

#include <algorithm>
#include <memory>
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
// A file that unpacks to more is measured before the rest is kept, which unpacks it twice.
constexpr size_t kMostUnmeasured = 64 << 20;
// For the parser's padding, and the braces of an open file.
constexpr size_t kRoomToClose = 1 << 10;

using GzFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

// zlib passes a file that is not packed through as it is.
GzFile Open(const Path& path) { return {gzopen(path.c_str(), "rbe"), gzclose}; }

// It looks no further than just past the limit.
size_t UnpackedSize(const Path& path) {
  const GzFile file = Open(path);
  gzseek(file.get(), kMostBytes, SEEK_SET);
  char past = 0;
  gzread(file.get(), &past, 1);
  return std::max<z_off_t>(gztell(file.get()), 0);
}

StatusOr<std::string> ReadUnpacked(const Path& path) {
  const GzFile file = Open(path);
  if (!file) return BadInput("{}", Message(ErrnoError("open " + path.string())));
  const bool regular = IsFile(path);
  size_t whole = regular && gzdirect(file.get()) != 0 ? file_size(path) : 0;
  std::string text;
  std::string piece(size_t{1} << 20, '\0');
  for (int size = 0; (size = gzread(file.get(), piece.data(), piece.size())) > 0;) {
    if (regular && whole == 0 && text.size() >= kMostUnmeasured) whole = UnpackedSize(path);
    if (std::max(whole, text.size() + size) > kMostBytes) {
      return BadInput("{}: a recording may be at most {} MiB, unpacked", path.string(),
                      kMostBytes >> 20);
    }
    text.reserve(whole + kRoomToClose);
    text.append(piece, 0, size);
  }
  int error = Z_OK;
  const char* reason = gzerror(file.get(), &error);
  if (error == Z_ERRNO) return BadInput("cannot read {}", reason);
  if (error != Z_OK) return BadInput("{}; the gzip file is damaged or cut short", reason);
  return DecodeText(std::move(text), path);
}

// "gemm_T4.json.gz" gives "gemm_T4".
std::string BareName(Path path) {
  if (path.extension() == ".gz") path = path.stem();
  return path.stem().string();
}

}  // namespace

Status ReadRecording(const Path& path, Draft& draft) {
  ASSIGN_OR_RETURN(std::string text, ReadUnpacked(path));
  ASSIGN_OR_RETURN(RecordedRun run, ParseRecordedRun(path.string(), std::move(text)));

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
  *job.mutable_space() = std::move(run.space);
  return At(path.string(), SpaceOf(job, 0).status());
}

}  // namespace winnow
