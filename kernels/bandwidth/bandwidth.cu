// The streams on a GPU. A block covers kThreads * kPairs pairs of doubles, and a thread starts
// all of its 16-byte loads before it uses any.

namespace bandwidth {

constexpr int kThreads = 256, kPairs = 2;  // cuda.go has their product

struct alignas(16) Pair {
  double a, b;
};

enum Op { kAxpy, kCopy, kTriad };

template <Op op>
__device__ inline double formula(double x, double y, double scale) {
  return op == kCopy ? x : op == kAxpy ? 2 * x - y : x + scale * y;
}

template <Op op>
__device__ inline void map(const double *__restrict__ x, const double *__restrict__ y,
                           double *__restrict__ z, long long n, double scale) {
  const long long first = (long long)blockIdx.x * (kThreads * kPairs) + threadIdx.x;
  Pair xs[kPairs] = {}, ys[kPairs] = {};
#pragma unroll
  for (int p = 0; p < kPairs; p++) {
    const long long i = first + p * kThreads;
    if (i < n / 2) xs[p] = ((const Pair *)x)[i];
    if (i < n / 2 && op != kCopy) ys[p] = ((const Pair *)y)[i];
  }
#pragma unroll
  for (int p = 0; p < kPairs; p++) {
    const long long i = first + p * kThreads;
    const Pair v = {formula<op>(xs[p].a, ys[p].a, scale), formula<op>(xs[p].b, ys[p].b, scale)};
    if (i < n / 2) ((Pair *)z)[i] = v;
  }
  if (first == 0 && n % 2) z[n - 1] = formula<op>(x[n - 1], op == kCopy ? 0 : y[n - 1], scale);
}

__device__ inline double warp_sum(double v) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) v += __shfl_xor_sync(~0u, v, lanes);
  return v;
}

}  // namespace bandwidth

#define STREAM(name)                                                                           \
  extern "C" __global__ void __launch_bounds__(bandwidth::kThreads)                            \
      name(const double *__restrict__ x, const double *__restrict__ y, double *__restrict__ z, \
           long long n, double scale)

STREAM(bandwidth_axpy) { bandwidth::map<bandwidth::kAxpy>(x, y, z, n, scale); }
STREAM(bandwidth_copy) { bandwidth::map<bandwidth::kCopy>(x, y, z, n, scale); }
STREAM(bandwidth_triad) { bandwidth::map<bandwidth::kTriad>(x, y, z, n, scale); }

// The grid strides over the arrays, and each block writes its sum to z.
STREAM(bandwidth_dot) {
  using namespace bandwidth;
  const long long first = (long long)blockIdx.x * (kThreads * kPairs) + threadIdx.x;
  double sum = first == 0 && n % 2 ? x[n - 1] * y[n - 1] : 0;
#pragma unroll 1
  for (long long at = first; at < n / 2; at += (long long)gridDim.x * (kThreads * kPairs)) {
    Pair xs[kPairs] = {}, ys[kPairs] = {};
#pragma unroll
    for (int p = 0; p < kPairs; p++) {
      const long long i = at + p * kThreads;
      if (i < n / 2) xs[p] = ((const Pair *)x)[i];
      if (i < n / 2) ys[p] = ((const Pair *)y)[i];
    }
#pragma unroll
    for (int p = 0; p < kPairs; p++) sum += xs[p].a * ys[p].a + xs[p].b * ys[p].b;
  }
  __shared__ double warps[kThreads / 32];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = warp_sum(threadIdx.x < kThreads / 32 ? warps[threadIdx.x] : 0);
  if (threadIdx.x == 0) z[blockIdx.x] = sum;
}

// The least that a kernel can do and still be seen to have run.
extern "C" __global__ void __launch_bounds__(1) bandwidth_mark(double *z, double value) {
  *z = value;
}
