extern "C" __global__ void stencil_reference(float* out, const float* in, int n) {
  const float weights[] = {-8.5417f, 1.6f, -0.2f, 0.0254f, -0.0018f};
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = n + 8;
  const float* at = in + ((blockIdx.z + 4) * row + blockIdx.y + 4) * row + x + 4;
  float sum = weights[0] * *at;
  for (int step = 1; step <= row * row; step *= row) {
    for (int r = 1; r <= 4; ++r) sum += weights[r] * (at[-r * step] + at[r * step]);
  }
  out[(blockIdx.z * n + blockIdx.y) * n + x] = sum;
}
