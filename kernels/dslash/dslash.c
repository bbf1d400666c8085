// go:build linux && cgo

#include "dslash.h"

// Row a of gamma matrix mu, for a = 0 and 1, has its one entry in column PARTNER[mu][a], and that
// is i to the power TURNS[mu][a]. The other two rows are their conjugates.
static const int PARTNER[4][2] = {{3, 2}, {3, 2}, {2, 3}, {2, 3}};
static const int TURNS[4][2] = {{1, 1}, {2, 0}, {1, 3}, {0, 0}};

#define KG_BODY "dslash_isa.h"
#define KG_KERNELS "each_precision.h"
#include "each_isa.h"

const kg_task dslash_wilson32[KG_ISAS] = KG_BY_ISA(wilson_single);
const kg_task dslash_wilson64[KG_ISAS] = KG_BY_ISA(wilson_double);
const kg_task dslash_staggered32[KG_ISAS] = KG_BY_ISA(staggered_single);
const kg_task dslash_staggered64[KG_ISAS] = KG_BY_ISA(staggered_double);
