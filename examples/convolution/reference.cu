__constant__ float weights[FILTER * FILTER];

// One thread for each pixel.
extern "C" __global__ void convolve_reference(float* output, const float* input, int width,
                                              int height) {
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= height || column >= width) return;
  float sum = 0.0f;
  for (int v = 0; v < FILTER; ++v) {
    for (int u = 0; u < FILTER; ++u) {
      sum += weights[v * FILTER + u] * input[(row + v) * (width + FILTER - 1) + column + u];
    }
  }
  output[row * width + column] = sum;
}
