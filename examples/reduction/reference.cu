// One thread for each row.
extern "C" __global__ void sum_rows_reference(float* sums, const float* matrix, int rows,
                                              int columns) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  double sum = 0.0;
  for (int column = 0; column < columns; ++column) sum += matrix[row * columns + column];
  sums[row] = static_cast<float>(sum);
}
