// Sums each row of a small matrix, in a few microseconds. `columns` is a multiple of VECTOR. For
// HIP and CUDA, whatever the width of a wave.
//
// A block takes ROWS rows, with LANES threads on each. A thread loads VECTOR floats at a time and
// has UNROLL such loads in flight. The lanes' sums meet by SHUFFLE or in shared memory.

struct alignas(sizeof(float) * VECTOR) Pack {
  float values[VECTOR];
};

// The sum over each run of `width` neighbouring lanes, in the first of them.
template <int width>
__device__ float SumOfLanes(float value) {
#pragma unroll
  for (int step = width / 2; step > 0; step /= 2) {
#ifdef __HIP__
    value += __shfl_down(value, step, width);
#else
    value += __shfl_down_sync(0xffffffff, value, step, width);
#endif
  }
  return value;
}

extern "C" __global__ void __launch_bounds__(LANES* ROWS)
    sum_rows(float* __restrict__ sums, const float* __restrict__ matrix, int rows, int columns) {
  const int lane = threadIdx.x;
  const int row = blockIdx.x * ROWS + threadIdx.y;
  const Pack* packs = reinterpret_cast<const Pack*>(matrix + min(row, rows - 1) * columns);
  const int count = columns / VECTOR;

  float sum = 0.0f;
  for (int start = lane; start < count; start += LANES * UNROLL) {
    Pack loaded[UNROLL];
#pragma unroll
    for (int i = 0; i < UNROLL; ++i) {
      loaded[i] = start + i * LANES < count ? packs[start + i * LANES] : Pack{};
    }
#pragma unroll
    for (int i = 0; i < UNROLL; ++i) {
#pragma unroll
      for (int j = 0; j < VECTOR; ++j) sum += loaded[i].values[j];
    }
  }

  constexpr int kGroup = !SHUFFLE ? 1 : LANES < 32 ? LANES : 32;
  constexpr int kGroups = LANES / kGroup;
  sum = SumOfLanes<kGroup>(sum);
  if (kGroups > 1) {
    __shared__ float partial[ROWS][kGroups];
    float* own = partial[threadIdx.y];
    if (lane % kGroup == 0) own[lane / kGroup] = sum;
#pragma unroll
    for (int step = kGroups / 2; step > 0; step /= 2) {
      __syncthreads();
      if (lane < step) own[lane] += own[lane + step];
    }
    if (lane == 0) sum = own[0];
  }
  if (lane == 0 && row < rows) sums[row] = sum;
}
