// go:build linux && cgo

#include "training.h"

// The columns are divided among the threads in bands of this many. A band's row of a transposed
// result then fills a cache line, so two threads do not write to the same one.
enum { BAND = 16 };

// Four floats, and their bits.
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t quad_bits __attribute__((vector_size(16)));

#define KG_KERNELS "training_isa.h"
#include "each_isa.h"

const kg_task training_pass[KG_ISAS] = KG_BY_ISA(pass);
