// go:build linux && cgo

#include "kernels.h"

#define KG_KERNELS "kernels_isa.h"
#include "each_isa.h"

const kg_task kg_fill[KG_ISAS] = KG_BY_ISA(fill);
const kg_task kg_read[KG_ISAS] = KG_BY_ISA(read);
const kg_task kg_add[KG_ISAS] = KG_BY_ISA(add);
const kg_task kg_update[KG_ISAS] = KG_BY_ISA(update);
const kg_task kg_update_all[KG_ISAS] = KG_BY_ISA(update_all);
const kg_task kg_peak32[KG_ISAS] = KG_BY_ISA(peak32);
const kg_task kg_peak64[KG_ISAS] = KG_BY_ISA(peak64);

const char *const kg_compiler = __VERSION__;

int kg_supports(int isa) {
#if defined(__x86_64__)
  int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (isa == KG_AVX2)
    return avx2;
#ifdef KG_WIDE
  if (isa == KG_AVX512)
    return avx2;
#else
  if (isa == KG_AVX512)
    return avx2 && __builtin_cpu_supports("avx512f");
#endif
#endif
  return isa == KG_PORTABLE;
}
