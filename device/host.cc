// The host CPU as a device: a kernel is a function in a shared object.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <cstring>

#include "device/device.h"
#include "device/host_kernel.h"
#include "os/file.h"

namespace winnow {
namespace {

constexpr size_t kFenceBytes = 1 << 20;
constexpr size_t kCacheLineBytes = 64;
constexpr int64_t kSmallestCacheBytes = 16 << 20;  // Some systems report none.

// The loader takes a path that it has seen before for the code that it loaded then, and does not
// always unload that. So the serial number is spelled in steps that lead nowhere.
std::string NeverUsedPath(int fd, uint64_t serial) {
  std::string path = "/proc/self/fd/";
  for (; serial > 0; serial /= 2) path += serial % 2 == 1 ? "./" : "/";
  return path + std::to_string(fd);
}

// What a kernel brought with it stays loaded, since OpenMP's threads outlive the kernel.
void KeepDependencies(void* library) {
  link_map* map = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  while ((map = map->l_next) != nullptr) dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

class HostModule final : public Module {
 public:
  HostModule(void* library, const std::string& flush_buffer)
      : library_(library), flush_buffer_(flush_buffer) {
    std::fegetenv(&floating_point_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~HostModule() override { dlclose(library_); }

  Status Find(const std::string& symbol) {
    kernel_ = reinterpret_cast<HostKernel>(dlsym(library_, symbol.c_str()));
    return kernel_ != nullptr ? OkStatus() : Refused("the code has no function " + symbol);
  }

  std::optional<std::vector<size_t>> ParameterSizes() const override {
    const auto* size = static_cast<const size_t*>(dlsym(library_, kHostArgumentSizes));
    if (size == nullptr) return std::nullopt;
    std::vector<size_t> sizes;
    for (; *size != 0; ++size) sizes.push_back(*size);
    return sizes;
  }

  Status SetVariable(const std::string& name, std::string_view /*bytes*/) override {
    return absl::NotFoundError(fmt::format("the host has no constant memory for {}", name));
  }

  Status Run(void** arguments) override {
    Call(arguments, 1);
    return OkStatus();
  }

  StatusOr<double> Time(void** arguments, int launches) override {
    // Reads, because a large memset goes past the caches.
    const volatile char* bytes = flush_buffer_.data();
    for (size_t at = 0; at < flush_buffer_.size(); at += kCacheLineBytes) std::ignore = +bytes[at];
    return Call(arguments, launches);
  }

 private:
  double Call(void** arguments, int launches) {
    std::fesetenv(&floating_point_);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i) kernel_(arguments);
    const Duration span = std::chrono::steady_clock::now() - start;
    std::fesetenv(FE_DFL_ENV);
    return std::max(1.0, static_cast<double>(span.count())) / launches;
  }

  void* library_;
  const std::string& flush_buffer_;
  HostKernel kernel_ = nullptr;
  // Code built with -ffast-math changes it on being loaded, which must not reach other kernels.
  std::fenv_t floating_point_{};
};

class Host final : public Device {
 public:
  Status Prepare(const Preparation& preparation) override {
    if (preparation.flush_instruction_cache) {
      return BadInput("the host's instruction cache cannot be flushed; remove that setting");
    }
    if (preparation.flush_data_cache) {
      flush_buffer_.assign(
          2 * std::max<int64_t>(sysconf(_SC_LEVEL3_CACHE_SIZE), kSmallestCacheBytes), 1);
    }
    return OkStatus();
  }

  // Between fences, so that a kernel that runs off the end faults before it harms this process.
  StatusOr<DeviceMemory> Allocate(size_t bytes) override {
    const size_t whole = bytes + 2 * kFenceBytes;
    void* mapping = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping != MAP_FAILED) {
      DeviceMemory memory(static_cast<char*>(mapping) + kFenceBytes,
                          [mapping, whole](char*) { munmap(mapping, whole); });
      if (mprotect(memory.get(), bytes, PROT_READ | PROT_WRITE) == 0) return memory;
    }
    return absl::ResourceExhaustedError(fmt::format("cannot allocate {} bytes", bytes));
  }
  Status Upload(char* to, std::string_view from) override {
    return Copy(to, from.data(), from.size());
  }
  StatusOr<std::string_view> Fetch(const char* from, size_t bytes) override {
    return std::string_view(from, bytes);
  }
  Status Copy(char* to, const char* from, size_t bytes) override {
    std::memcpy(to, from, bytes);
    return OkStatus();
  }
  Status Fill(char* to, uint8_t byte, size_t bytes) override {
    std::memset(to, byte, bytes);
    return OkStatus();
  }

  StatusOr<std::unique_ptr<Module>> Load(const Code& code, const Geometry& /*geometry*/) override {
    const Fd file(memfd_create("kernel", MFD_CLOEXEC));
    if (!file) return ErrnoError("make a file in memory");
    RETURN_IF_ERROR(WriteAll(file.get(), code.image));
    void* library = dlopen(NeverUsedPath(file.get(), ++loads_).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      const std::string_view error = dlerror();
      const size_t cause = error.starts_with("/proc/") ? error.find(": ") + 2 : 0;
      return Refused(fmt::format("cannot load the code: {}", error.substr(cause)));
    }
    KeepDependencies(library);
    auto module = std::make_unique<HostModule>(library, flush_buffer_);
    RETURN_IF_ERROR(module->Find(code.symbol));
    return module;
  }

 private:
  std::string flush_buffer_;
  uint64_t loads_ = 0;
};

}  // namespace

std::unique_ptr<Device> OpenHost() { return std::make_unique<Host>(); }

}  // namespace winnow
