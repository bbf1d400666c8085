// go:build linux && cgo

// The packed kernels, for large real matrices.
#include "gemm.h"

#define KG_BODY "packed_isa.h"
#define KG_KERNELS "each_precision.h"
#include "each_isa.h"

const kg_task gemm_packed32[KG_ISAS] = KG_BY_ISA(multiply_single);
const kg_task gemm_packed64[KG_ISAS] = KG_BY_ISA(multiply_double);
