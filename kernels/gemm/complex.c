// go:build linux && cgo

#include "gemm.h"

// A cursor runs one matrix ahead of the work, and fetches an operand into the cache at the pace at
// which the work uses it up.
typedef struct {
  const char *from;
  int64_t pace;  // bytes a beat, times 256
  int64_t step;  // bytes a beat, rounded up
} cursor;

// What the tiles of one block of a product share. Strides are in bytes.
typedef struct {
  int64_t lda, ldb;  // C's is A's
  int64_t depth;     // the columns of A in this block
  int tail;          // the bytes in a last vector of rows that is not whole
  int64_t beats;     // so far in this matrix
  cursor ahead[3];
} block;

// A block of A has this many bytes, or 64 columns if that is more. One of B has WIDTH columns.
enum { BLOCK = 32 << 10, WIDTH = 48 };

typedef void (*tile)(block *w, const char *a, const char *b, char *c);

#define KG_BODY "complex_isa.h"
#define KG_KERNELS "each_precision.h"
#include "each_isa.h"

const kg_task gemm_complex64[KG_ISAS] = KG_BY_ISA(multiply_single);
const kg_task gemm_complex128[KG_ISAS] = KG_BY_ISA(multiply_double);
