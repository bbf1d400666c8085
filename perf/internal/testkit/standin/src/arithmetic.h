// CUDA's additions to the C library's mathematics. The fast functions are as exact as the
// ordinary ones here, so a tolerance that passes here may be too tight for a GPU.
#pragma once

#include <math.h>
#include <stdlib.h>

#include "kernel.h"

// The C library declares these names for itself, so they cannot be functions.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __sincosf sincosf

// Recent C libraries have these two, and older ones do not.
#define rsqrtf(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))

inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }
inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fsub_rn(float x, float y) { return x - y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return 1 / sqrt((double)x); }

// As in CUDA, the two types may differ, and a NaN loses to a number.
template <class A, class B, class = std::enable_if_t<std::is_arithmetic_v<A>>>
std::common_type_t<A, B> min(A a, B b) {
  return b < a || a != a ? b : a;
}
template <class A, class B, class = std::enable_if_t<std::is_arithmetic_v<A>>>
std::common_type_t<A, B> max(A a, B b) {
  return b > a || a != a ? b : a;
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return (uint64_t)x * y >> 32; }

namespace standin {

template <class To, class From>
To BitCast(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

}  // namespace standin

inline int __float_as_int(float x) { return standin::BitCast<int>(x); }
inline float __int_as_float(int x) { return standin::BitCast<float>(x); }
inline float __uint_as_float(unsigned x) { return standin::BitCast<float>(x); }
inline long long __double_as_longlong(double x) { return standin::BitCast<long long>(x); }
inline double __longlong_as_double(long long x) { return standin::BitCast<double>(x); }
