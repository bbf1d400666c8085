// Kernels with the faults that the stand-in driver has to expose.

// Each thread reads what its left neighbour wrote, with or without a barrier in between.
extern "C" __global__ void __launch_bounds__(32) neighbours(float *out, float value, int barrier) {
  __shared__ float written[32];
  written[threadIdx.x] = value;
  if (barrier)
    __syncthreads();
  out[threadIdx.x] = written[threadIdx.x ? threadIdx.x - 1 : 0];
}

extern "C" __global__ void half_barrier() {
  if (threadIdx.x % 2)
    __syncthreads();
}
