// The backend's own kernels: the random fill, and the loops that measure its ceilings.
#include "pool.h"

// Whether this processor can run an instruction set.
int kg_supports(int isa);

// The version of the C compiler that built this.
extern const char *const kg_compiler;

typedef struct {
  uintptr_t data;
  int64_t n;
  int format;
  uint32_t seed;
} kg_fill_args;

// Three arrays of n bytes each, one after the other. n is a multiple of 256.
typedef struct {
  uintptr_t data;
  int64_t n;
} kg_stream_args;

// Each thread does `steps` multiply-adds on each of KG_CHAINS vectors.
#define KG_CHAINS 12
typedef struct {
  int64_t steps;
} kg_peak_args;

// Each table has a kernel for each instruction set.
extern const kg_task kg_fill[KG_ISAS];
extern const kg_task kg_read[KG_ISAS];
extern const kg_task kg_add[KG_ISAS];
extern const kg_task kg_update[KG_ISAS];
extern const kg_task kg_update_all[KG_ISAS];
extern const kg_task kg_peak32[KG_ISAS];
extern const kg_task kg_peak64[KG_ISAS];
