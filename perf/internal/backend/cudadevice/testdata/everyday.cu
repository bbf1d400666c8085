// Kernels as people write them, which the stand-in driver has to run.

struct Sum {
  __device__ float operator()(float a, float b) const { return a + b; }
};
struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Gives every thread the reduction of the block's values. The block has whole warps.
template <class Op>
__device__ float reduce(float value, Op op, float *partial) {
  for (int delta = warpSize / 2; delta > 0; delta /= 2)
    value = op(value, __shfl_down_sync(~0u, value, delta));
  if (threadIdx.x % warpSize == 0)
    partial[threadIdx.x / warpSize] = value;
  __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < blockDim.x / warpSize; warp++)
    value = op(value, partial[warp]);
  return __shfl_sync(~0u, value, 0);
}

// A block takes a row, and a thread one element. Both reductions use the same shared memory, so
// the result is right only with the barrier between them.
extern "C" __global__ void softmax(float *y, const float *x, int barrier) {
  __shared__ float partial[32];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float e = __expf(x[i] - reduce(x[i], Max(), partial));
  if (barrier)
    __syncthreads();
  y[i] = __fdividef(e, reduce(e, Sum(), partial));
}

// Each thread writes its six coordinates as decimal digits.
extern "C" __global__ void coordinates(int *out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  const int of_block = blockIdx.z * 100 + blockIdx.y * 10 + blockIdx.x;
  const int of_thread = threadIdx.z * 100 + threadIdx.y * 10 + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = of_block * 1000 + of_thread;
}

// Reverses n numbers by way of dynamic shared memory.
extern "C" __global__ void mirror(float *data, int n) {
  extern __shared__ __align__(16) float staged[];
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    staged[i] = data[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x)
    data[i] = staged[n - 1 - i];
}

// It has C++ linkage, and so a mangled name.
__global__ void tally(unsigned *out) {
  const unsigned t = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&out[0], t);
  atomicSub(&out[1], 1);
  atomicMax(&out[2], t);
  atomicMin(&out[3], t + 5);
  atomicOr(&out[4], 1u << t % 8);
  atomicAnd(&out[5], ~(1u << t % 4));
  atomicXor(&out[6], t + 1);
  atomicInc(&out[7], 9);
  atomicDec(&out[8], 9);
  if (atomicCAS(&out[9], 0, 7) == 0)
    atomicAdd(&out[10], 1);
}

// Writes a row of 32 results for each warp function. The block is 8 by 4 threads.
extern "C" __global__ void lanes(int *out) {
  const int lane = threadIdx.y * blockDim.x + threadIdx.x;
  out += lane;
  out[0 * 32] = __shfl_sync(~0u, lane, 9, 8);
  out[1 * 32] = __shfl_up_sync(~0u, lane, 3, 16);
  out[2 * 32] = __shfl_down_sync(~0u, lane, 3, 16);
  out[3 * 32] = __shfl_xor_sync(~0u, lane, 8, 8);
  out[4 * 32] = __popc(__ballot_sync(~0u, lane % 4 == 0));
  out[5 * 32] = 2 * __any_sync(~0u, lane == 3) + __all_sync(~0u, lane != 3);
  out[6 * 32] = __syncthreads_count(lane < 5);
  if (lane < 8)
    out[7 * 32] = __shfl_sync(0xff, lane, 7);
  else
    out[7 * 32] = __shfl_sync(~0xffu, lane, 31);
}

// Half of the lanes that the mask names wait at a barrier instead.
extern "C" __global__ void split_warp() {
  if (threadIdx.x < 16)
    __syncwarp();
  __syncthreads();
}
