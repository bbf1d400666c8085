#include "scale.h"

void scale_task(const void *args, int thread, int threads) {
  const scale_args s = *(const scale_args *)args;
  float *y = (float *)s.y;
  const float *x = (const float *)s.x;
  const int64_t first = s.n * thread / threads;
  const int64_t end = s.n * (thread + 1) / threads;
  for (int64_t i = first; i < end; i++) {
    y[i] = s.a * x[i];
  }
}
