// go:build linux && cgo

// The direct kernels, for complex matrices.
#define PARTS 2
#include "direct.h"

const kg_task gemm_complex64[KG_ISAS] = KG_BY_ISA(multiply_single);
const kg_task gemm_complex128[KG_ISAS] = KG_BY_ISA(multiply_double);
