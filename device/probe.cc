#include "device/probe.h"

#include <absl/strings/ascii.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace winnow {
namespace {

constexpr size_t kBytes = 64 << 10;
constexpr uint8_t kFiller = 0xa5;
constexpr Duration kTimeout = std::chrono::minutes(1);

template <Runtime runtime>
int Probe(Channel& parent) {
  const StatusOr<std::unique_ptr<Device>> device = OpenGpu(runtime);
  const Status status = device.ok() ? Exercise(**device) : device.status();
  parent.Send(absl::IsResourceExhausted(status) ? "" : Message(status));
  _exit(0);  // The runtime's own teardown would only take time.
}

constexpr std::array kRoles = {Role{"probe-hip", Probe<Runtime::kHip>},
                               Role{"probe-cuda", Probe<Runtime::kCuda>}};

}  // namespace

Status Exercise(Device& device) {
  const StatusOr<DeviceMemory> memory = device.Allocate(2 * kBytes);
  if (!memory.ok())
    return absl::IsResourceExhausted(memory.status()) ? OkStatus() : memory.status();
  char* const first = memory->get();
  char* const second = first + kBytes;
  std::string expected(kBytes, '\0');
  for (size_t at = 0; at < kBytes; ++at) expected[at] = static_cast<char>(at ^ (at >> 8));
  RETURN_IF_ERROR(device.Upload(first, expected));
  RETURN_IF_ERROR(device.Copy(second, first, kBytes));
  RETURN_IF_ERROR(device.Fill(first, kFiller, kBytes));
  expected.insert(0, kBytes, static_cast<char>(kFiller));
  ASSIGN_OR_RETURN(const std::string_view found, device.Fetch(first, expected.size()));
  if (found == expected) return OkStatus();
  return Broken("byte {} of a known pattern came back changed",
                std::ranges::mismatch(found, expected).in1 - found.begin());
}

StatusOr<std::string> ProbeGpu(const DeviceInfo& gpu, const std::stop_token& stop) {
  const Role& role = kRoles.at(static_cast<size_t>(gpu.runtime));
  ASSIGN_OR_RETURN(Child child,
                   Child::Start({.role = std::string(role.name), .environment = gpu.environment}));
  ASSIGN_OR_RETURN(const Reply reply, child.Receive(kTimeout, stop));
  if (!reply.death) return reply.bytes;
  std::string symptom = Describe(*reply.death) + "\n" + reply.death->output;
  absl::StripTrailingAsciiWhitespace(&symptom);
  return symptom;
}

std::span<const Role> ProbeRoles() { return kRoles; }

}  // namespace winnow
