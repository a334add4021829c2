// A device as the process that runs kernels on it sees it. Only for child processes, and for one
// thread.
//
// An error of kind kFailedPrecondition (see Refused), kNotFound or kResourceExhausted leaves the
// device as it was. After any other, the process is of no more use.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/status.h"
#include "device/discovery.h"

namespace winnow {

// The device will not load or launch this kernel.
inline Status Refused(const std::string& why) { return absl::FailedPreconditionError(why); }

// Only the device may follow the pointer.
using DeviceMemory = std::unique_ptr<char, std::function<void(char*)>>;

struct Code {
  std::string_view image;
  std::string symbol;
};

// The host has no use for it.
struct Geometry {
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> block = {1, 1, 1};
  uint32_t shared_bytes = 0;
};

// A loaded kernel. In its calls, arguments[i] points at the value of parameter i.
class Module {
 public:
  virtual ~Module() = default;

  // The size of each parameter, if the device can tell.
  virtual std::optional<std::vector<size_t>> ParameterSizes() const = 0;
  // Fills the start of a __constant__ or __device__ variable. kNotFound if there is none.
  virtual Status SetVariable(const std::string& name, std::string_view bytes) = 0;

  // Launches once, and waits.
  virtual Status Run(void** arguments) = 0;
  // Launches so many times in a row, and gives the nanoseconds for each, without the cost of
  // launching and of reading the clock. Calls with more than one launch all have the same
  // arguments, and come after a call with one.
  virtual StatusOr<double> Time(void** arguments, int launches) = 0;
};

struct Preparation {
  std::string pci_address;  // Of the GPU that this process is meant to have.
  Code instrument;          // For a GPU: see device/instrument.h.
  // Before each call of Module::Time.
  bool flush_data_cache = false;
  bool flush_instruction_cache = false;
};

// Operations take effect in order. It outlives its memory and its modules.
class Device {
 public:
  virtual ~Device() = default;

  // Once, before all else, and while nothing else is being timed on the device.
  virtual Status Prepare(const Preparation& preparation) = 0;

  // Queues a kernel of our own that does nothing.
  virtual Status LaunchNothing() { return OkStatus(); }

  virtual StatusOr<DeviceMemory> Allocate(size_t bytes) = 0;
  virtual Status Upload(char* to, std::string_view from) = 0;
  // The first of these bytes, up to a limit of some megabytes. They last until the next call.
  virtual StatusOr<std::string_view> Fetch(const char* from, size_t bytes) = 0;
  virtual Status Copy(char* to, const char* from, size_t bytes) = 0;
  virtual Status Fill(char* to, uint8_t byte, size_t bytes) = 0;

  virtual StatusOr<std::unique_ptr<Module>> Load(const Code& code, const Geometry& geometry) = 0;
};

// The runtime's device 0. Creating its context takes some tenths of a second.
StatusOr<std::unique_ptr<Device>> OpenGpu(Runtime runtime);

std::unique_ptr<Device> OpenHost();

}  // namespace winnow
