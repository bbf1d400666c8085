// The softmax of each row of a matrix.
#pragma once

#include <cuda_runtime.h>

// Gives every thread the sum of the block's values, or the largest. The block has whole warps.
template <bool kSum>
__device__ float reduce(float value) {
  __shared__ float of_warp[32];
  for (int delta = warpSize / 2; delta > 0; delta /= 2) {
    const float other = __shfl_down_sync(~0u, value, delta);
    value = kSum ? value + other : fmaxf(value, other);
  }
  if (threadIdx.x % warpSize == 0)
    of_warp[threadIdx.x / warpSize] = value;
  __syncthreads();
  value = of_warp[0];
  for (int warp = 1; warp < blockDim.x / warpSize; warp++)
    value = kSum ? value + of_warp[warp] : fmaxf(value, of_warp[warp]);
  return value;
}

// A block takes one row, and keeps it in dynamic shared memory.
__global__ void softmax_rows(float *y, const float *x, int columns) {
  extern __shared__ float row[];
  const size_t start = (size_t)blockIdx.x * columns;
  float largest = -INFINITY;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    row[i] = x[start + i];
    largest = fmaxf(largest, row[i]);
  }
  largest = reduce<false>(largest);
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    row[i] = __expf(row[i] - largest);
    sum += row[i];
  }
  sum = reduce<true>(sum);
  for (int i = threadIdx.x; i < columns; i += blockDim.x)
    y[start + i] = row[i] / sum;
}
