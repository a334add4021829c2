// Squares a vector, PASSES times over, so that one pass is the right winner. SALT spoils a config.
#define NONE 0
#define FAULT 1
#define HANG 2
#define WRONG 3

extern "C" __global__ void square(volatile float* out, const volatile float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#if SALT == FAULT
  out[(1LL << 44) + i] = 0.0f;
#elif SALT == HANG
  // Far past the deadline, but not for ever, in case nothing kills it.
  const unsigned long long cycles = 1ULL << 37;
#ifdef __HIP__
#define CLOCK __builtin_readcyclecounter
#else
#define CLOCK clock64
#endif
  for (const unsigned long long start = CLOCK(); i == 0 && CLOCK() - start < cycles;) {
  }
#elif SALT == WRONG
  if (i >= n / 16) return;
#endif
  for (int pass = 0; pass < PASSES && i < n; ++pass) {
    const float value = in[i];
    out[i] = value * value;
  }
}
