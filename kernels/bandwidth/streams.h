// The streaming kernels on the CPU:
//
//   axpy   z = 2 x - y
//   copy   z = x
//   triad  z = x + scale y
//   dot    the sum of x y, as one partial sum for each thread
#include <stdbool.h>

#include "task.h"

typedef struct {
  uintptr_t x, y, z;  // n doubles each, aligned to 256 bytes; dot's z has one for each thread
  int64_t n;
  double scale;  // for triad
  bool bypass;   // use streaming stores, which bypass the cache and so do not read z first
} bandwidth_args;

// Each table has one kernel for each instruction set.
extern const kg_task bandwidth_axpy[KG_ISAS];
extern const kg_task bandwidth_copy[KG_ISAS];
extern const kg_task bandwidth_triad[KG_ISAS];
extern const kg_task bandwidth_dot[KG_ISAS];
