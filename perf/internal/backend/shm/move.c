// go:build linux && cgo

#include "shm.h"

#define KG_KERNELS "move_isa.h"
#include "each_isa.h"

const kg_mover kg_movers[KG_ISAS] = KG_BY_ISA(move);
