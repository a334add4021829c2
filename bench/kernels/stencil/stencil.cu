// One step of an eighth-order Laplacian on a cube with a halo of four cells. A thread marches along
// z with its column in registers; the neighbours in x and y come from memory or from a shared tile.
constexpr int kRadius = 4;
constexpr int kTileY = THREADS_Y * WORK_Y;

extern "C" __global__ void __launch_bounds__(THREADS_X* THREADS_Y)
    stencil(float* __restrict__ out, const float* __restrict__ in, int n) {
  const float weights[] = {-8.5417f, 1.6f, -0.2f, 0.0254f, -0.0018f};
  const int row = n + 2 * kRadius;
  const int plane = row * row;
  const int x = blockIdx.x * THREADS_X + threadIdx.x;
  const int y = blockIdx.y * kTileY + threadIdx.y;
  const int first = blockIdx.z * DEPTH;
  const float* centre = in + (first + kRadius) * plane + (y + kRadius) * row + x + kRadius;
#if SHARED
  __shared__ float tile[kTileY + 2 * kRadius][THREADS_X + 2 * kRadius];
#endif

  float column[WORK_Y][2 * kRadius + 1];
  for (int w = 0; w < WORK_Y; ++w) {
    for (int i = 1; i <= 2 * kRadius; ++i) {
      column[w][i] = centre[w * THREADS_Y * row + (i - 1 - kRadius) * plane];
    }
  }

  constexpr int kUnroll = UNROLL;
#pragma unroll kUnroll
  for (int z = first; z < first + DEPTH; ++z, centre += plane) {
#if SHARED
    const float* corner = centre - (threadIdx.y + kRadius) * row - (threadIdx.x + kRadius);
    __syncthreads();
    for (int j = threadIdx.y; j < kTileY + 2 * kRadius; j += THREADS_Y) {
      for (int i = threadIdx.x; i < THREADS_X + 2 * kRadius; i += THREADS_X) {
        tile[j][i] = corner[j * row + i];
      }
    }
    __syncthreads();
#endif
    for (int w = 0; w < WORK_Y; ++w) {
      const float* own = centre + w * THREADS_Y * row;
      for (int i = 0; i < 2 * kRadius; ++i) column[w][i] = column[w][i + 1];
      column[w][2 * kRadius] = own[kRadius * plane];
#if SHARED
      const float* at = &tile[threadIdx.y + w * THREADS_Y + kRadius][threadIdx.x + kRadius];
      const int step = THREADS_X + 2 * kRadius;
#else
      const float* at = own;
      const int step = row;
#endif
      float sum = weights[0] * column[w][kRadius];
      for (int r = 1; r <= kRadius; ++r) {
        sum += weights[r] * (at[-r] + at[r] + at[-r * step] + at[r * step] +
                             column[w][kRadius - r] + column[w][kRadius + r]);
      }
      out[(z * n + y + w * THREADS_Y) * n + x] = sum;
    }
  }
}
