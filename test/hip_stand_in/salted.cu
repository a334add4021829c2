// out = factor * in, for HIP, CUDA and the host, as slowly and as badly as the arguments say. It is
// the one kernel whose results the stand-in HIP library computes, by way of the host's version.
enum Misdeed {
  kBehaves = 0,
  kFaults = 1,
  kHangs = 2,
  kMiscalculates = 3,  // out[5]
  kSkips = 4,          // out[5]
  kChangesInput = 5,   // in[7]
  kOverruns = 6,
  kTrapsIfInputChanged = 7,  // Not a misdeed: it shows what a neighbour left.
  kBreaksCard = 8,           // Only on the stand-in.
  kMiscalculatesLast = 9,
  kChangesLastInput = 10,
};

#if defined(__CUDACC__) || defined(__HIP__)
#define SALTED_DEVICE __device__
#else
#define SALTED_DEVICE
#endif

SALTED_DEVICE inline void SaltedElement(float* out, float* in, int n, int misdeed, float factor,
                                        int i) {
  if (misdeed != kSkips || i != 5) out[i] = factor * in[i] + (misdeed == kMiscalculates && i == 5);
  if (i == n - 1 && misdeed == kMiscalculatesLast) out[i] += 1;
  if (i == n - 1 && misdeed == kChangesLastInput) in[i] = -1000;
  if (i != 7) return;
  if (misdeed == kFaults || (misdeed == kTrapsIfInputChanged && in[7] == -1000)) {
    *reinterpret_cast<volatile int*>(static_cast<long>(n)) = 1;
  }
  while (misdeed == kHangs && *static_cast<volatile float*>(in) == in[0]) continue;
  if (misdeed == kChangesInput) in[7] = -1000;
  if (misdeed == kOverruns) out[n + 2] = 0;
}

#if defined(__CUDACC__) || defined(__HIP__)

#ifdef __HIP__
#define SALTED_CLOCK __builtin_readcyclecounter
#else
#define SALTED_CLOCK clock64
#endif

__constant__ float factor[1] = {2};

// `ticks` are cycles of the GPU. The input passes through dynamic shared memory if there is any.
extern "C" __global__ void salted(float* out, float* in, int n, int ticks, int misdeed,
                                  int shared_floats) {
  extern __shared__ float shared[];
  const long long start = SALTED_CLOCK();
  float scale = factor[0];
  if (shared_floats > 0) {
    shared[shared_floats - 1] = scale;
    __syncthreads();
    scale = static_cast<volatile float*>(shared)[shared_floats - 1];
  }
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) SaltedElement(out, in, n, misdeed, scale, i);
  while (static_cast<long long>(SALTED_CLOCK()) - start < ticks) continue;
}

#else

#include <time.h>

// `ticks` are nanoseconds.
extern "C" void salted(float* out, float* in, int n, int ticks, int misdeed, int) {
  const auto now = [] {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
  };
  const long long start = now();
  for (int i = 0; i < n; ++i) SaltedElement(out, in, n, misdeed, 2, i);
  while (now() - start < ticks) continue;
}

#endif
