#include "worker/outbox.h"

#include <endian.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace winnow {
namespace {

constexpr size_t kSegmentBytes = 1 << 20;
constexpr uint64_t kMaxFileBytes = uint64_t{1} << 30;

// The first line of each file.
constexpr std::string_view kFormatName = "winnow outbox ";
constexpr std::string_view kHeading = "winnow outbox 1\n";

// Comes before each entry, little-endian.
struct Frame {
  uint32_t size;
  uint32_t checksum;
};

uint32_t Checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// As opposed to having a heading that is torn.
bool IsOfAnotherFormat(std::string_view contents) {
  if (contents.starts_with(kHeading) || !contents.starts_with(kFormatName)) return false;
  const size_t end = contents.find_first_not_of("0123456789", kFormatName.size());
  return end != std::string_view::npos && end > kFormatName.size() && contents[end] == '\n';
}

}  // namespace

StatusOr<std::unique_ptr<Outbox>> Outbox::Open(const Path& directory, uint64_t origin) {
  RETURN_IF_ERROR(MakePrivateDirectory(directory));
  std::unique_ptr<Outbox> outbox(new Outbox(directory, origin));
  for (const auto& file : std::filesystem::directory_iterator(directory)) {
    RETURN_IF_ERROR(outbox->Load(file.path()));
  }
  return outbox;
}

Outbox::~Outbox() {
  const auto open = segments_.find(open_);
  if (open != segments_.end() && open->second.acknowledged == open->second.entries.size()) {
    unlink(PathOf(open_).c_str());
  }
}

void Outbox::Append(const pb::Entry& entry) {
  std::string bytes = entry.SerializeAsString();
  const Frame frame{htole32(bytes.size()), htole32(Checksum(bytes))};
  std::string framed = std::string(reinterpret_cast<const char*>(&frame), sizeof frame) + bytes;

  const std::lock_guard lock(mutex_);
  if (file_bytes_ >= kSegmentBytes) {
    open_.second += segments_[open_].entries.size();
    file_bytes_ = 0;
  }
  if (file_bytes_ == 0) {
    file_ = OpenFile(PathOf(open_), O_WRONLY | O_CREAT).value_or(Fd());
    framed.insert(0, kHeading);
  }
  // Entries are numbered by position, so none may follow a gap.
  if (file_ && !WriteAll(file_.get(), framed).ok()) file_ = Fd();
  file_bytes_ += framed.size();
  segments_[open_].entries.push_back(std::move(bytes));
}

std::vector<pb::Delivery> Outbox::TakeUnsent() {
  std::vector<pb::Delivery> deliveries;
  const std::lock_guard lock(mutex_);
  for (auto& [name, segment] : segments_) {
    if (segment.sent == segment.entries.size()) continue;
    pb::Delivery& delivery = deliveries.emplace_back();
    delivery.set_origin(name.first);
    delivery.set_first(name.second + segment.sent);
    while (segment.sent < segment.entries.size()) {
      delivery.add_entries(segment.entries[segment.sent++]);
    }
  }
  return deliveries;
}

void Outbox::Rewind() {
  const std::lock_guard lock(mutex_);
  for (auto& [name, segment] : segments_) segment.sent = segment.acknowledged;
}

void Outbox::Acknowledge(const pb::Receipt& receipt) {
  const std::lock_guard lock(mutex_);
  auto at = segments_.lower_bound({receipt.origin(), 0});
  while (at != segments_.end() && at->first <= Name(receipt.origin(), receipt.last())) {
    auto& [name, segment] = *at;
    const size_t covered = std::min(receipt.last() + 1 - name.second, segment.entries.size());
    segment.acknowledged = std::max(segment.acknowledged, covered);
    if (name == open_ || covered < segment.entries.size()) return;
    unlink(PathOf(name).c_str());
    at = segments_.erase(at);
  }
}

bool Outbox::empty() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(segments_, [](const auto& segment) {
    return segment.second.acknowledged == segment.second.entries.size();
  });
}

Path Outbox::PathOf(const Name& name) const {
  return directory_ / fmt::format("{:016x}-{}", name.first, name.second);
}

Status Outbox::Load(const Path& file) {
  Name name;
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): checked by the round trip.
  std::sscanf(file.filename().c_str(), "%" SCNx64 "-%" SCNu64, &name.first, &name.second);
  if (PathOf(name) != file) return OkStatus();
  ASSIGN_OR_RETURN(const std::string contents, ReadFile(file, kMaxFileBytes));
  Segment segment;
  if (IsOfAnotherFormat(contents)) {
    return BadInput("{} was written by a newer winnow; upgrade, or remove {} to redo that work",
                    file.string(), directory_.string());
  }
  std::string_view rest = contents;
  rest.remove_prefix(rest.starts_with(kHeading) ? kHeading.size() : rest.size());
  for (Frame frame{}; rest.size() >= sizeof frame;) {
    std::memcpy(&frame, rest.data(), sizeof frame);
    const std::string_view bytes = rest.substr(sizeof frame, le32toh(frame.size));
    if (bytes.empty() || bytes.size() != le32toh(frame.size)) break;
    if (Checksum(bytes) != le32toh(frame.checksum)) break;
    segment.entries.emplace_back(bytes);
    rest.remove_prefix(sizeof frame + bytes.size());
  }
  if (segment.entries.empty()) {
    unlink(file.c_str());
  } else {
    segments_[name] = std::move(segment);
  }
  return OkStatus();
}

}  // namespace winnow
