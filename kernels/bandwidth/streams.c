// go:build linux && cgo

#include "streams.h"

enum { AXPY, COPY, TRIAD, DOT };

// The arrays are divided among the threads in lines of this many elements.
enum { LINE = 32 };

#define KG_KERNELS "streams_isa.h"
#include "each_isa.h"

const kg_task bandwidth_axpy[KG_ISAS] = KG_BY_ISA(axpy);
const kg_task bandwidth_copy[KG_ISAS] = KG_BY_ISA(copy);
const kg_task bandwidth_triad[KG_ISAS] = KG_BY_ISA(triad);
const kg_task bandwidth_dot[KG_ISAS] = KG_BY_ISA(dot);
