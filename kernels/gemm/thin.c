// go:build linux && cgo

// The direct kernels, for real matrices that are too thin to be worth packing.
#define PARTS 1
#include "direct.h"

const kg_task gemm_thin32[KG_ISAS] = KG_BY_ISA(multiply_single);
const kg_task gemm_thin64[KG_ISAS] = KG_BY_ISA(multiply_double);
