// OpenBLAS and LIBXSMM, for comparison. The pool's threads divide a product as they do for our own
// kernels, and each calls the single-threaded library on its part.
#include "gemm.h"

// The functions that are loaded from OpenBLAS. GEMM_BLAS_NAMES has their symbols, in this order.
#define GEMM_BLAS(name, scalar)                                                             \
  void (*name)(int order, int ta, int tb, int m, int n, int k, scalar alpha, const void *a, \
               int lda, const void *b, int ldb, scalar beta, void *c, int ldc)
typedef struct {
  GEMM_BLAS(sgemm, float);
  GEMM_BLAS(dgemm, double);
  GEMM_BLAS(cgemm, const void *);
  GEMM_BLAS(zgemm, const void *);
  char *(*config)(void);
  char *(*core)(void);
} gemm_blas;
#define GEMM_BLAS_NAMES \
  "cblas_sgemm cblas_dgemm cblas_cgemm cblas_zgemm openblas_get_config openblas_get_corename"

// LIBXSMM 1 compiles a function for each shape. That function takes the operands, and then the next
// product's operands, which it prefetches.
typedef void (*gemm_compiled)(const void *a, const void *b, void *c, ...);

// The functions that are loaded from LIBXSMM. GEMM_XSMM_NAMES has their symbols, in this order.
#define GEMM_DISPATCH(name)                                                                  \
  gemm_compiled (*name)(int m, int n, int k, const int *lda, const int *ldb, const int *ldc, \
                        const void *alpha, const void *beta, const int *flags,               \
                        const int *prefetch)
typedef struct {
  GEMM_DISPATCH(sdispatch);
  GEMM_DISPATCH(ddispatch);
  const char *(*target)(void);
} gemm_xsmm;
#define GEMM_XSMM_NAMES "libxsmm_smmdispatch libxsmm_dmmdispatch libxsmm_get_target_arch"

// libraries.go fills each table once, before the task that uses it first runs.
extern gemm_blas gemm_blas_table;
extern gemm_xsmm gemm_xsmm_table;

// The tasks, which take gemm_args.
void gemm_openblas(const void *args, int thread, int threads);
void gemm_libxsmm(const void *args, int thread, int threads);

// Returns LIBXSMM's function for a thread's part, or NULL if it has none on this processor.
gemm_compiled gemm_compile(const gemm_args *g, int thread, int threads);

// These describe the libraries. Go cannot call the tables' function pointers itself.
const char *gemm_blas_config(void);
const char *gemm_blas_core(void);
const char *gemm_xsmm_target(void);
