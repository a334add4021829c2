// Convolves an image with a square filter. The input has a border, so that it is FILTER - 1 wider
// and higher than the output. For HIP and CUDA.
//
// A block of THREADS_X × THREADS_Y threads computes one tile of the output, each thread
// WORK_X × WORK_Y of it. With STAGE, the block first copies its part of the input to shared memory.

constexpr int kBorder = FILTER - 1;
constexpr int kTileWidth = THREADS_X * WORK_X;
constexpr int kTileHeight = THREADS_Y * WORK_Y;

__constant__ float weights[FILTER * FILTER];

extern "C" __global__ void __launch_bounds__(THREADS_X* THREADS_Y)
    convolve(float* __restrict__ output, const float* __restrict__ input, int width, int height) {
  const int left = blockIdx.x * kTileWidth;
  const int top = blockIdx.y * kTileHeight;
  const int x = threadIdx.x;
  const int y = threadIdx.y;

  // A tile may hang over the edge. What is read there only reaches pixels that are not written.
  const auto from_image = [&](int row, int column) {
    return input[min(top + row, height + kBorder - 1) * (width + kBorder) +
                 min(left + column, width + kBorder - 1)];
  };
#if STAGE
  __shared__ float tile[kTileHeight + kBorder][kTileWidth + kBorder];
  for (int row = y; row < kTileHeight + kBorder; row += THREADS_Y) {
    for (int column = x; column < kTileWidth + kBorder; column += THREADS_X) {
      tile[row][column] = from_image(row, column);
    }
  }
  __syncthreads();
  const auto pixel = [&](int row, int column) { return tile[row][column]; };
#else
  const auto pixel = from_image;
#endif

  float sums[WORK_Y][WORK_X] = {};
#pragma unroll
  for (int v = 0; v < FILTER; ++v) {
#pragma unroll
    for (int u = 0; u < FILTER; ++u) {
#pragma unroll
      for (int i = 0; i < WORK_Y; ++i) {
#pragma unroll
        for (int j = 0; j < WORK_X; ++j) {
          sums[i][j] += weights[v * FILTER + u] * pixel(y * WORK_Y + i + v, j * THREADS_X + x + u);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < WORK_Y; ++i) {
#pragma unroll
    for (int j = 0; j < WORK_X; ++j) {
      const int row = top + y * WORK_Y + i;
      const int column = left + j * THREADS_X + x;
      if (row < height && column < width) output[row * width + column] = sums[i][j];
    }
  }
}
