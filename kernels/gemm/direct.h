// Compiles direct_isa.h for elements of PARTS real numbers, and declares what its passes share.
#include "gemm.h"

// A cursor is an address that runs ahead of the work, and prefetches an operand at the pace at
// which the work uses it up. A, B and C have one each. The largest of them has the fourth as well,
// because a core reads several streams faster than one.
enum { CURSORS = 4 };

// What the tiles of one block of a product share. Strides are in bytes.
typedef struct {
  int64_t lda, ldb;            // C's stride is A's
  int64_t depth;               // the columns of A in this block
  bool add;                    // add to C, rather than replace it
  int64_t prefetches;          // how many times the cursors have moved so far
  const char *ahead[CURSORS];  // the cursors
  int64_t step[CURSORS];       // how far each moves at a time
} block;

// A block of A has BLOCK bytes, or LEAST columns if that is more. A block of B has WIDTH columns.
enum { BLOCK = 64 << 10, LEAST = 64, WIDTH = 48 };

// Computes one tile of C, in which a column's rows take up `bytes`.
typedef void (*tile)(block *w, const char *a, const char *b, char *c, int bytes);

#define KG_BODY "direct_isa.h"
#define KG_KERNELS "each_precision.h"
#include "each_isa.h"
