// The yardstick for axpy on an x86 CPU: a plain loop with streaming stores, on huge pages and all
// cores. It prints the median rate of Grid's largest row, in GB/s.
#include <immintrin.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { N = 491520000 / 24, PASSES = 5, HUGE_PAGE = 2 << 20 };

static double *array(void) {
  const size_t bytes = (N * sizeof(double) / HUGE_PAGE + 1) * HUGE_PAGE;
  double *a = aligned_alloc(HUGE_PAGE, bytes);
  if (a == NULL)
    exit(1);
  madvise(a, bytes, MADV_HUGEPAGE);
#pragma omp parallel for
  for (long i = 0; i < N; i++)
    a[i] = 1 + i % 97;
  return a;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
  double *x = array(), *y = array(), *z = array(), seconds[PASSES];
  for (int pass = 0; pass < PASSES; pass++) {
    const double start = omp_get_wtime();
#pragma omp parallel for
    for (long i = 0; i < N; i += 4) {
      _mm256_stream_pd(z + i, 2 * _mm256_load_pd(x + i) - _mm256_load_pd(y + i));
    }
    seconds[pass] = omp_get_wtime() - start;
  }
  qsort(seconds, PASSES, sizeof(double), ascending);
  printf("%.2f\n", 24e-9 * N / seconds[PASSES / 2]);
  return z[N - 1] != x[N - 1];
}
