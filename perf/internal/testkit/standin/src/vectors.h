// The vector types, such as float4, with CUDA's alignments.
#pragma once

#include "kernel.h"

#define STANDIN_VECTOR2(name, T)          \
  struct alignas(2 * sizeof(T)) name##2 { \
    T x;                                  \
    T y;                                  \
  };                                      \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }

#define STANDIN_VECTOR3(name, T) \
  struct name##3 {               \
    T x;                         \
    T y;                         \
    T z;                         \
  };                             \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }

#define STANDIN_VECTOR4(name, T)                               \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { \
    T x;                                                       \
    T y;                                                       \
    T z;                                                       \
    T w;                                                       \
  };                                                           \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

#define STANDIN_VECTORS(name, T) \
  STANDIN_VECTOR2(name, T)       \
  STANDIN_VECTOR3(name, T)       \
  STANDIN_VECTOR4(name, T)

STANDIN_VECTORS(char, signed char)
STANDIN_VECTORS(uchar, unsigned char)
STANDIN_VECTORS(short, short)
STANDIN_VECTORS(ushort, unsigned short)
STANDIN_VECTORS(int, int)
STANDIN_VECTORS(float, float)
STANDIN_VECTORS(double, double)

// kernel.h has uint3.
STANDIN_VECTOR2(uint, unsigned)
STANDIN_VECTOR4(uint, unsigned)
inline uint3 make_uint3(unsigned x, unsigned y, unsigned z) { return {x, y, z}; }
