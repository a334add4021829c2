// c = a × b, all row-major: a is m × k, b is k × n. Any shape works. For HIP and CUDA.
//
// A block of THREADS_X × THREADS_Y threads computes one tile of c, each thread WORK_X × WORK_Y of
// it in registers, from slices of a and b that are DEPTH deep and staged in shared memory.

constexpr int kThreads = THREADS_X * THREADS_Y;
constexpr int kRows = THREADS_Y * WORK_Y;
constexpr int kColumns = THREADS_X * WORK_X;

extern "C" __global__ void __launch_bounds__(kThreads)
    gemm(float* __restrict__ c, const float* __restrict__ a, const float* __restrict__ b, int m,
         int n, int k) {
  // a's slice is transposed. PAD spreads the writes that transpose it over the memory banks.
  __shared__ float a_slice[DEPTH][kRows + PAD];
  __shared__ float b_slice[DEPTH][kColumns];

  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int top = blockIdx.y * kRows;
  const int left = blockIdx.x * kColumns;
  float sums[WORK_Y][WORK_X] = {};

  for (int start = 0; start < k; start += DEPTH) {
    for (int i = y * THREADS_X + x; i < kRows * DEPTH; i += kThreads) {
      const int row = top + i / DEPTH;
      const int column = start + i % DEPTH;
      a_slice[i % DEPTH][i / DEPTH] = row < m && column < k ? a[row * k + column] : 0.0f;
    }
    for (int i = y * THREADS_X + x; i < DEPTH * kColumns; i += kThreads) {
      const int row = start + i / kColumns;
      const int column = left + i % kColumns;
      b_slice[i / kColumns][i % kColumns] = row < k && column < n ? b[row * n + column] : 0.0f;
    }
    __syncthreads();

#pragma unroll
    for (int d = 0; d < DEPTH; ++d) {
#pragma unroll
      for (int i = 0; i < WORK_Y; ++i) {
#pragma unroll
        for (int j = 0; j < WORK_X; ++j) {
          sums[i][j] += a_slice[d][y * WORK_Y + i] * b_slice[d][j * THREADS_X + x];
        }
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < WORK_Y; ++i) {
#pragma unroll
    for (int j = 0; j < WORK_X; ++j) {
      const int row = top + y * WORK_Y + i;
      const int column = left + j * THREADS_X + x;
      if (row < m && column < n) c[row * n + column] = sums[i][j];
    }
  }
}
