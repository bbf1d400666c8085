// Matrix products on the CPU. Each table has a kernel for each instruction set.
#include "pool.h"

#define GEMM_BLAS(name, scalar)                                                             \
  void (*name)(int order, int ta, int tb, int m, int n, int k, scalar alpha, const void *a, \
               int lda, const void *b, int ldb, scalar beta, void *c, int ldc)
typedef struct {
  GEMM_BLAS(sgemm, float);
  GEMM_BLAS(dgemm, double);
  GEMM_BLAS(cgemm, const void *);
  GEMM_BLAS(zgemm, const void *);
  char *(*config)(void), *(*core)(void);
} gemm_blas;
#define GEMM_BLAS_NAMES \
  "cblas_sgemm cblas_dgemm cblas_cgemm cblas_zgemm openblas_get_config openblas_get_corename"

// The bytes that each thread of a real product needs for a packed block of A.
#define GEMM_SCRATCH (256 << 10)

typedef struct {
  uintptr_t a, b, c, scratch;
  int64_t m, n, k, batch;
  int parts;       // of an element: 2 if it is complex
  int size;        // of an element, in bytes
  gemm_blas blas;  // for gemm_openblas
} gemm_args;

extern const kg_task gemm_complex64[KG_ISAS], gemm_complex128[KG_ISAS], gemm_float32[KG_ISAS],
    gemm_float64[KG_ISAS];

void gemm_openblas(const void *args, int thread, int threads);
void gemm_describe(const gemm_blas *blas, char **config, char **core);

// One thread's work: an m by n block of C in each of `count` matrices, with the first one's
// operands. Their leading dimensions are the whole matrices'.
typedef struct {
  const char *a, *b;
  char *c;
  int64_t m, n, count;
} gemm_part;

gemm_part gemm_share(const gemm_args *g, int thread, int threads);

// Moves a part on to its next matrix.
static inline void gemm_next(const gemm_args *g, gemm_part *p) {
  p->a += g->m * g->k * g->size;
  p->b += g->k * g->n * g->size;
  p->c += g->m * g->n * g->size;
  p->count--;
}
