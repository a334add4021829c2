// The small kernel of our own with which a GPU's timings are taken. Whoever has a compiler builds
// it, with WINNOW_FLUSH defined as 1 if it is to flush the instruction cache and as 0 otherwise.
#pragma once

#include <string_view>

namespace winnow {

enum class InstrumentTask : int { kNothing = 0, kHoldGate = 1, kFlushInstructions = 2 };

inline constexpr std::string_view kInstrumentName = "winnow_instrument";

// The gate is in host memory, where a read takes about a microsecond. It gives way after some
// milliseconds, and says so, because a driver may wait for the device in the middle of a launch.
//
// NVIDIA has no instruction that empties the instruction cache, so 256 KiB of code displace it.
inline constexpr std::string_view kInstrumentSource = R"(
extern "C" __global__ void winnow_instrument(int task, volatile unsigned* gate, unsigned ticket) {
  if (task == 1) {
    for (int read = 0; read < 5000; ++read) {
      if (gate[0] == ticket) return;
    }
    gate[1] = ticket;
  }
#if WINNOW_FLUSH
  if (task == 2) {
#ifdef __AMDGCN__
    asm volatile("s_icache_inv\n.rept 16\ns_nop 0\n.endr");
#else
    float x = ticket;
#pragma unroll 8192
    for (int i = 0; i < 8192; ++i) x = x * x + 1.0f;
#pragma unroll 8192
    for (int i = 0; i < 8192; ++i) x = x * x + 2.0f;
    if (x == 0.5f) gate[2] = ticket;
#endif
  }
#endif
}
)";

}  // namespace winnow
