// go:build linux && cgo

#include "gemm.h"

// Three cursors that run one matrix ahead of the work, and fetch A, B and C into the cache at the
// pace at which it uses them. A cursor is an address times 256, so that its step has a fraction.
typedef struct {
  uint64_t at[3], step[3];
} cursors;

// What the tiles of one block of a product share. Strides are in bytes.
typedef struct {
  int64_t lda, ldb;  // C's is A's
  int64_t depth;     // the columns of A in this block
  int tail;          // the bytes in a last vector of rows that is not whole
  cursors ahead;
} block;

#ifndef HINT
#define HINT 2
#define ABLOCK 16384
#define MINDEPTH 32
#define WIDTH 48
#endif
typedef void (*tile)(block *w, const char *a, const char *b, char *c);

#define GEMM_BODY "complex_isa.h"
#define KG_KERNELS "each_precision.h"
#include "each_isa.h"

const kg_task gemm_complex64[KG_ISAS] = KG_BY_ISA(multiply_single);
const kg_task gemm_complex128[KG_ISAS] = KG_BY_ISA(multiply_double);
