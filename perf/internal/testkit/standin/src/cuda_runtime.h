// What a .cu file may use, for the host's compiler. Every file gets it, as under nvcc, and it
// also answers the file's own #include <cuda_runtime.h>. docs/testing.md lists its contents.
#pragma once

#include <cstdio>

#include "arithmetic.h"
#include "atomics.h"
#include "kernel.h"
#include "vectors.h"
#include "warps.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __shared__ static  // one block runs at a time
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// Loads and stores with hints for the cache.
template <class T>
T __ldg(const T *p) {
  return *p;
}
template <class T>
T __ldcs(const T *p) {
  return *p;
}
template <class T>
void __stcs(T *p, T value) {
  *p = value;
}

// One thread runs at a time, so memory needs no fence.
inline void __threadfence() {}
inline void __threadfence_block() {}
inline void __threadfence_system() {}

inline void __syncthreads() { standin::Barrier(false); }
inline int __syncthreads_count(int vote) { return standin::Barrier(vote); }
inline int __syncthreads_or(int vote) { return standin::Barrier(vote) != 0; }
inline int __syncthreads_and(int vote) { return standin::Barrier(!vote) == 0; }
