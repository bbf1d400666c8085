// go:build linux && cgo

#include "dslash.h"

// The gamma matrices. Each row has one entry that is not zero. For rows a = 0 and 1 of matrix mu,
// that entry is in column PARTNER[mu][a], and is i to the power TURNS[mu][a]. Rows 2 and 3 follow,
// because the matrices are Hermitian.
static const int PARTNER[4][2] = {{3, 2}, {3, 2}, {2, 3}, {2, 3}};
static const int TURNS[4][2] = {{1, 1}, {2, 0}, {1, 3}, {0, 0}};

#define KG_BODY "dslash_isa.h"
#define KG_KERNELS "each_precision.h"
#include "each_isa.h"

const kg_task dslash_wilson32[KG_ISAS] = KG_BY_ISA(wilson_single);
const kg_task dslash_wilson64[KG_ISAS] = KG_BY_ISA(wilson_double);
const kg_task dslash_staggered32[KG_ISAS] = KG_BY_ISA(staggered_single);
const kg_task dslash_staggered64[KG_ISAS] = KG_BY_ISA(staggered_double);
