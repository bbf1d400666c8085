// The streaming kernels on a GPU:
//
//   axpy   z = 2 x - y
//   copy   z = x
//   triad  z = x + scale y
//   dot    the sum of x y, as one partial sum for each block
//
// x, y and z are arrays of n doubles. A thread moves them in pairs of 16 bytes, and a block covers
// kThreads * kPairs pairs. If n is odd, the grid's first thread also takes the last element.
//
// A thread starts all of its loads before it uses any, so that their latencies overlap.

namespace bandwidth {

// blockElements in cuda.go must agree with these.
constexpr int kThreads = 256;  // in a block
constexpr int kPairs = 2;      // for each thread

struct alignas(16) Pair {
  double a, b;
};

enum Op { kAxpy, kCopy, kTriad };

template <Op op>
__device__ inline double formula(double x, double y, double scale) {
  if (op == kCopy) {
    return x;
  }
  if (op == kAxpy) {
    return 2 * x - y;
  }
  return x + scale * y;
}

// z[i] = formula(x[i], y[i]), for this thread's elements. A copy never reads y.
template <Op op>
__device__ inline void map(const double *__restrict__ x, const double *__restrict__ y,
                           double *__restrict__ z, long long n, double scale) {
  const long long first = (long long)blockIdx.x * (kThreads * kPairs) + threadIdx.x;
  Pair xs[kPairs] = {};
  Pair ys[kPairs] = {};
#pragma unroll
  for (int p = 0; p < kPairs; p++) {
    const long long i = first + p * kThreads;
    if (i < n / 2) {
      xs[p] = ((const Pair *)x)[i];
    }
    if (i < n / 2 && op != kCopy) {
      ys[p] = ((const Pair *)y)[i];
    }
  }
#pragma unroll
  for (int p = 0; p < kPairs; p++) {
    const long long i = first + p * kThreads;
    const Pair v = {formula<op>(xs[p].a, ys[p].a, scale), formula<op>(xs[p].b, ys[p].b, scale)};
    if (i < n / 2) {
      ((Pair *)z)[i] = v;
    }
  }
  if (first == 0 && n % 2) {
    z[n - 1] = formula<op>(x[n - 1], op == kCopy ? 0 : y[n - 1], scale);
  }
}

// Returns the sum of v over the warp, to each of its threads.
__device__ inline double warp_sum(double v) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) {
    v += __shfl_xor_sync(~0u, v, lanes);
  }
  return v;
}

}  // namespace bandwidth

// Declares a streaming kernel. They all take the same arguments.
#define STREAM(name)                                                                           \
  extern "C" __global__ void __launch_bounds__(bandwidth::kThreads)                            \
      name(const double *__restrict__ x, const double *__restrict__ y, double *__restrict__ z, \
           long long n, double scale)

STREAM(bandwidth_axpy) { bandwidth::map<bandwidth::kAxpy>(x, y, z, n, scale); }
STREAM(bandwidth_copy) { bandwidth::map<bandwidth::kCopy>(x, y, z, n, scale); }
STREAM(bandwidth_triad) { bandwidth::map<bandwidth::kTriad>(x, y, z, n, scale); }

// z[block] = the sum of x y over that block's elements.
//
// The grid may be smaller than the arrays, and strides over them. The threads' sums are then added
// within each warp, and the first warp adds up the warps' sums.
STREAM(bandwidth_dot) {
  using namespace bandwidth;
  const long long first = (long long)blockIdx.x * (kThreads * kPairs) + threadIdx.x;
  double sum = first == 0 && n % 2 ? x[n - 1] * y[n - 1] : 0;
#pragma unroll 1
  for (long long at = first; at < n / 2; at += (long long)gridDim.x * (kThreads * kPairs)) {
    Pair xs[kPairs] = {};
    Pair ys[kPairs] = {};
#pragma unroll
    for (int p = 0; p < kPairs; p++) {
      const long long i = at + p * kThreads;
      if (i < n / 2) {
        xs[p] = ((const Pair *)x)[i];
      }
      if (i < n / 2) {
        ys[p] = ((const Pair *)y)[i];
      }
    }
#pragma unroll
    for (int p = 0; p < kPairs; p++) {
      sum += xs[p].a * ys[p].a + xs[p].b * ys[p].b;
    }
  }

  __shared__ double warps[kThreads / 32];  // each warp's sum
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) {
    warps[threadIdx.x / 32] = sum;
  }
  __syncthreads();
  if (threadIdx.x >= 32) {
    return;
  }
  sum = warp_sum(threadIdx.x < kThreads / 32 ? warps[threadIdx.x] : 0);
  if (threadIdx.x == 0) {
    z[blockIdx.x] = sum;
  }
}

// *z = value, by one thread. The cases that time a launch use this kernel, because it is the least
// work that still shows that the kernel ran.
extern "C" __global__ void __launch_bounds__(1) bandwidth_mark(double *z, double value) {
  *z = value;
}
