#include "worker/assignment.h"

#include <algorithm>
#include <atomic>

#include "process/user.h"
#include "proto/convert.h"
#include "toolchain/equip.h"
#include "toolchain/manifest.h"

namespace winnow {
namespace {

// A job that is resumed may be opened again while its last assignment is still being cleared away.
Path FreshDirectory(const Path& root, uint64_t job) {
  static std::atomic<uint64_t> serial = 0;
  return ReachableDirectory(root) / "jobs" / fmt::format("{}.{}", job, serial++);
}

bool StaysInside(const Path& name) {
  return !name.empty() && name.is_relative() && std::ranges::count(name, "..") == 0;
}

}  // namespace

Assignment::Assignment(const Services& services, pb::Offer offer)
    : services_(services),
      offer_(std::move(offer)),
      directory_(FreshDirectory(services.directory, offer_.id())) {}

StatusOr<std::shared_ptr<Assignment>> Assignment::Open(const Services& services, pb::Offer offer,
                                                       std::stop_token stop) {
  std::shared_ptr<Assignment> assignment(new Assignment(services, std::move(offer)));
  const pb::Job& job = assignment->job();
  if (!StaysInside(job.backend())) return BadInput("the job names no backend");
  const ToolRequest request{
      .fetch = [&](const std::string& digest) { return assignment->FetchBlob(digest, stop); },
      .waiting = std::bind_front(services.postpone, assignment->offer_.id()),
      .stop = stop};
  ASSIGN_OR_RETURN(assignment->tools_, Equip(job, *services.tools, request));
  const Workspace workspace{.files = assignment->directory_ / "files",
                            .scratch = assignment->directory_ / "scratch",
                            .cache = services.directory / "cache" / job.backend(),
                            .slots = static_cast<int>(services.slots),
                            .tools = assignment->tools_};
  RETURN_IF_ERROR(MakeShownDirectory(workspace.files));
  RETURN_IF_ERROR(MakeShownDirectory(workspace.scratch));
  RETURN_IF_ERROR(MakePrivateDirectory(workspace.cache));
  RETURN_IF_ERROR(assignment->FetchFiles(workspace.files, stop));
  ASSIGN_OR_RETURN(assignment->spaces_, SpacesOf(job));
  RETURN_IF_ERROR(
      PassKnownGoodCase(job, workspace.tools, workspace.files, workspace.scratch, stop));
  ASSIGN_OR_RETURN(assignment->workload_, services.open(job, workspace));
  const bool times = !assignment->workload_->placements().empty();
  if (job.space().listed() && times && assignment->workload_->surveyor() == nullptr) {
    return BadInput("the {} backend cannot list a job's configs", job.backend());
  }
  return assignment;
}

Assignment::~Assignment() {
  workload_.reset();
  std::error_code ignored;  // What is left goes when the worker next starts.
  std::filesystem::remove_all(directory_, ignored);
}

pb::Answer Assignment::Acceptance() const {
  pb::Answer answer;
  answer.set_job(offer_.id());
  answer.set_refusal(Message(workload_->lack()));
  answer.set_compiles(!workload_->lack().ok());
  answer.set_outsources(workload_->outsources());
  for (const Placement& placement : workload_->placements()) {
    pb::Answer::Device& device = *answer.add_devices();
    device.set_card(placement.card);
    *device.mutable_device_class() = placement.device_class;
    device.set_environment(placement.environment);
    device.set_programs(placement.programs);
    device.set_method(placement.method);
  }
  return answer;
}

std::optional<size_t> Assignment::PlacementOf(const pb::Lease& lease) const {
  const std::vector<Placement>& placements = workload_->placements();
  const auto found = std::ranges::find(placements, lease.card(), &Placement::card);
  if (found == placements.end() || lease.problem() >= spaces_.size()) return std::nullopt;
  return found - placements.begin();
}

StatusOr<std::string> Assignment::FetchBlob(const std::string& digest,
                                            const std::stop_token& stop) const {
  std::string bytes;
  const auto keep = [&](std::string_view piece) {
    bytes += piece;
    return bytes.size() <= kMostManifestBytes ? OkStatus() : BadInput("a blob is too large");
  };
  RETURN_IF_ERROR(services_.download(digest, keep, stop));
  return bytes;
}

Status Assignment::FetchFiles(const Path& into, const std::stop_token& stop) const {
  for (const pb::File& file : job().files()) {
    if (!StaysInside(file.name()))
      return BadInput("{} is outside the job's directory", file.name());
    const Path path = into / file.name();
    RETURN_IF_ERROR(MakeShownDirectory(path.parent_path()));
    ASSIGN_OR_RETURN(AtomicFile copy, AtomicFile::Create(path, file.executable() ? 0700 : 0600));
    const auto write = [&](std::string_view piece) { return copy.Write(piece); };
    RETURN_IF_ERROR(At(file.name(), services_.download(file.digest(), write, stop)));
    RETURN_IF_ERROR(copy.Commit(AtomicFile::Sync::kNo));
    RETURN_IF_ERROR(ShowToCandidates(path));
  }
  return OkStatus();
}

}  // namespace winnow
