// The potential energy of a cloud of unit charges, in single precision. Prints the best time of a
// few runs, and exits with 1 if the answer is not as accurate as compensated summation makes it.
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { kCharges = 768, kRuns = 5 };

static float x[kCharges], y[kCharges], z[kCharges];

static float Random(void) {
  static unsigned state = 1;
  state = state * 1664525u + 1013904223u;
  return (float)(state >> 8) / (1 << 24);
}

static float Pair(int i, int j) {
  const float dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
  return 1 / sqrtf(dx * dx + dy * dy + dz * dz);
}

// Adds to a large `background`, which a plain sum would lose the small terms in.
static float Energy(float background) {
  float sum = background, lost = 0;
  for (int i = 1; i < kCharges; ++i) {
    float row[kCharges];
    for (int j = 0; j < i; ++j) row[j] = Pair(i, j);
    for (int j = 0; j < i; ++j) {
      const float term = row[j] - lost;
      const float next = sum + term;
      lost = (next - sum) - term;
      sum = next;
    }
  }
  return sum;
}

static double NowNs(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(void) {
  // Volatile, so that every run is really made.
  volatile float background = 1e11f, energy = 0;
  double expected = background;
  for (int i = 0; i < kCharges; ++i) {
    x[i] = Random();
    y[i] = Random();
    z[i] = Random();
    for (int j = 0; j < i; ++j) expected += Pair(i, j);
  }

  double best_ns = 0;
  for (int run = 0; run < kRuns; ++run) {
    const double start = NowNs();
    energy = Energy(background);
    const double ns = NowNs() - start;
    if (run == 0 || ns < best_ns) best_ns = ns;
  }
  printf("energy=%.9g expected=%.9g time_ns=%.0f\n", energy, expected, best_ns);
  return fabs(energy - expected) <= 2e-7 * expected ? 0 : 1;
}
