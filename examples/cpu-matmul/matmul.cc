// c = a × b on the CPU, for row-major n × n matrices, where n is a multiple of 64.
//
// A tile of c that is ROWS × COLUMNS stays in registers while DEPTH products are added to it.

extern "C" void matmul(float* __restrict__ c, const float* __restrict__ a,
                       const float* __restrict__ b, int n) {
  for (int start = 0; start < n; start += DEPTH) {
    for (int left = 0; left < n; left += COLUMNS) {
      for (int top = 0; top < n; top += ROWS) {
        float sums[ROWS][COLUMNS] = {};
        for (int k = start; k < start + DEPTH; ++k) {
          for (int i = 0; i < ROWS; ++i) {
            for (int j = 0; j < COLUMNS; ++j) {
              sums[i][j] += a[(top + i) * n + k] * b[k * n + left + j];
            }
          }
        }
        for (int i = 0; i < ROWS; ++i) {
          float* row = c + (top + i) * n + left;
          for (int j = 0; j < COLUMNS; ++j) row[j] = (start > 0 ? row[j] : 0.0f) + sums[i][j];
        }
      }
    }
  }
}
