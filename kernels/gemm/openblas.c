// go:build linux && cgo

// OpenBLAS on the pool's threads, which share the work as they do for our own kernels.
#include "gemm.h"

enum { COLUMN_MAJOR = 102, NO_TRANSPOSE = 111 };

void gemm_openblas(const void *args, int thread, int threads) {
  const gemm_args *g = args;
  const float one32[2] = {1, 0};
  const double one64[2] = {1, 0};
#define CALL(f, alpha, beta)                                                                       \
  g->blas.f(COLUMN_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, p.m, p.n, g->k, alpha, p.a, g->m, p.b, g->k, \
            beta, p.c, g->m)
  for (gemm_part p = gemm_share(g, thread, threads); p.count > 0; gemm_next(g, &p)) {
    if (g->parts == 1 && g->size == 4) CALL(sgemm, 1, 0);
    if (g->parts == 1 && g->size == 8) CALL(dgemm, 1, 0);
    if (g->parts == 2 && g->size == 8) CALL(cgemm, one32, one32);
    if (g->parts == 2 && g->size == 16) CALL(zgemm, one64, one64);
  }
}

void gemm_describe(const gemm_blas *blas, char **config, char **core) {
  *config = blas->config();
  *core = blas->core();
}
