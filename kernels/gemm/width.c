// go:build linux && cgo

#include "gemm.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

bool gemm_splits_wide_vectors(void) {
#ifdef __x86_64__
  unsigned version;
  unsigned unused;
  if (!__get_cpuid(1, &version, &unused, &unused, &unused)) {
    return false;
  }
  // The family is 0x19, which CPUID gives as a base family of 0xf plus an extended family of 0xa.
  return (version & 0xff00f00) == 0xa00f00;
#else
  return false;
#endif
}
