#pragma once

#include <sys/mman.h>

#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>

#include "core/status.h"

namespace winnow {

// Memory for a large buffer. It starts untouched and in huge pages, since faulting in small ones on
// one thread takes longer than all that is then done with them.
class HostBytes {
 public:
  HostBytes() = default;

  static StatusOr<HostBytes> Allocate(size_t size) {
    constexpr size_t kHugePage = 2 << 20;
    void* memory = nullptr;
    if (posix_memalign(&memory, size < kHugePage ? sizeof(void*) : kHugePage, size + 1) != 0) {
      return absl::ResourceExhaustedError(fmt::format("cannot allocate {} bytes", size));
    }
    if (size >= kHugePage) madvise(memory, size, MADV_HUGEPAGE);
    return HostBytes(static_cast<char*>(memory), size);
  }

  std::span<char> span() { return {memory_.get(), size_}; }
  std::string_view view() const { return {memory_.get(), size_}; }

 private:
  HostBytes(char* memory, size_t size) : memory_(memory, std::free), size_(size) {}

  std::unique_ptr<char, void (*)(void*)> memory_ = {nullptr, std::free};
  size_t size_ = 0;
};

}  // namespace winnow
