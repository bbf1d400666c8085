// go:build linux && cgo

#include "libraries.h"

#include <stddef.h>

gemm_blas gemm_blas_table;
gemm_xsmm gemm_xsmm_table;

// As cblas.h numbers them.
enum { COLUMN_MAJOR = 102, NO_TRANSPOSE = 111 };

void gemm_openblas(const void *args, int thread, int threads) {
  const gemm_args *g = args;
  const float one32[2] = {1, 0};
  const double one64[2] = {1, 0};
#define CALL(f, alpha, beta)                                                                    \
  gemm_blas_table.f(COLUMN_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, p.m, p.n, g->k, alpha, p.a, g->m, \
                    p.b, g->k, beta, p.c, g->m)
  for (gemm_part p = gemm_share(g, thread, threads); p.count > 0; gemm_next(g, &p)) {
    if (g->parts == 1 && g->size == 4) {
      CALL(sgemm, 1, 0);
    }
    if (g->parts == 1 && g->size == 8) {
      CALL(dgemm, 1, 0);
    }
    if (g->parts == 2 && g->size == 8) {
      CALL(cgemm, one32, one32);
    }
    if (g->parts == 2 && g->size == 16) {
      CALL(zgemm, one64, one64);
    }
  }
}

gemm_compiled gemm_compile(const gemm_args *g, int thread, int threads) {
  const gemm_part p = gemm_share(g, thread, threads);
  const int lda = g->m;
  const int ldb = g->k;
  const int automatic = -1;  // LIBXSMM chooses how to prefetch
  // beta, which reads as 0 in either precision
  const union {
    float single;
    double twice;
  } zero = {.twice = 0};
  // A thread that has no work gets a 1 by 1 product, which it never calls.
  return (g->size == 4 ? gemm_xsmm_table.sdispatch : gemm_xsmm_table.ddispatch)(
      p.count ? p.m : 1, p.count ? p.n : 1, g->k, &lda, &ldb, &lda, NULL, &zero, NULL, &automatic);
}

void gemm_libxsmm(const void *args, int thread, int threads) {
  // The set-up has compiled the function already, so this only looks it up.
  const gemm_compiled multiply = gemm_compile(args, thread, threads);
  gemm_part next = gemm_share(args, thread, threads);
  while (next.count > 0) {
    const gemm_part p = next;
    gemm_next(args, &next);
    multiply(p.a, p.b, p.c, next.a, next.b, next.c);
  }
}

const char *gemm_blas_config(void) { return gemm_blas_table.config(); }
const char *gemm_blas_core(void) { return gemm_blas_table.core(); }
const char *gemm_xsmm_target(void) { return gemm_xsmm_table.target(); }
