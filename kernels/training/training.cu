// The passes that a training step makes between its matrix products, on a GPU. pass.go describes
// their arguments. x and y are column-major matrices of rows by columns.

namespace training {

// blockElements and tile in cuda.go must agree with these.
constexpr int kThreads = 256;  // in a block
constexpr int kTile = 32;      // the side of the square that a block transposes

// out += x if ADD, and otherwise out = max(out, 0), for n elements.
//
// The buffers are aligned to 16 bytes, so a thread takes four elements with one load. If fewer than
// four are left, it takes them one by one.
template <bool ADD>
__device__ inline void combine(float *__restrict__ out, const float *__restrict__ x, long long n) {
  const auto one = [](float own, float other) { return ADD ? own + other : own < 0 ? 0 : own; };
  const long long i = 4 * ((long long)blockIdx.x * kThreads + threadIdx.x);
  if (i + 4 <= n) {
    const float4 a = *(const float4 *)(out + i);
    const float4 b = ADD ? *(const float4 *)(x + i) : a;
    *(float4 *)(out + i) = {one(a.x, b.x), one(a.y, b.y), one(a.z, b.z), one(a.w, b.w)};
    return;
  }
#pragma unroll 1
  for (long long k = i; k < n; k++) {
    out[k] = one(out[k], ADD ? x[k] : 0);
  }
}

// The two passes whose result is transposed:
//
//   if MASK     out(j, i) = 0 where x(i, j) is not positive
//   otherwise   out(j, i) = scale (x(i, j) - y(i, j))
//
// A block takes one tile of kTile by kTile. A warp reads along a column of x, and writes along a
// column of out, so both are coalesced. In between, the tile is transposed in shared memory.
//
// A thread starts all of its loads before it uses any, so that their latencies overlap.
template <bool MASK>
__device__ inline void transposed(float *__restrict__ out, const float *__restrict__ x,
                                  const float *__restrict__ y, long long rows, long long columns,
                                  float scale) {
  __shared__ float tile[kTile][kTile + 1];  // the extra column avoids bank conflicts
  const unsigned down = (rows + kTile - 1) / kTile;
  const long long top = blockIdx.x % down * kTile;
  const long long left = blockIdx.x / down * kTile;
  const int lane = threadIdx.x % kTile;
  const int warp = threadIdx.x / kTile;
  constexpr int kWarps = kThreads / kTile;
  constexpr int kEach = kTile / kWarps;  // the lines of the tile that a warp takes
  float xs[kEach] = {};
  float others[kEach] = {};  // from out if MASK, and otherwise from y
#pragma unroll
  for (int k = 0; k < kEach; k++) {
    const int line = k * kWarps + warp;
    const long long from = (left + line) * rows + top + lane;
    const long long to = (top + line) * columns + left + lane;
    const bool reads = top + lane < rows && left + line < columns;
    if (reads) {
      xs[k] = x[from];
    }
    if (MASK ? top + line < rows && left + lane < columns : reads) {
      others[k] = MASK ? out[to] : y[from];
    }
  }
#pragma unroll
  for (int k = 0; k < kEach; k++) {
    tile[k * kWarps + warp][lane] = MASK ? xs[k] : scale * (xs[k] - others[k]);
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kEach; k++) {
    const int line = k * kWarps + warp;
    const float value = tile[lane][line];
    if (top + line >= rows || left + lane >= columns) {
      continue;
    }
    out[(top + line) * columns + left + lane] = !MASK ? value : value > 0 ? others[k] : 0;
  }
}

}  // namespace training

// Declares a kernel. They all take the same arguments.
#define PASS(name)                                                                       \
  extern "C" __global__ void __launch_bounds__(training::kThreads) training_##name(      \
      float *__restrict__ out, const float *__restrict__ x, const float *__restrict__ y, \
      long long rows, long long columns, long long stride, float scale)

PASS(relu) { training::combine<false>(out, x, rows * columns); }

PASS(add) { training::combine<true>(out, x, rows * columns); }

PASS(mask) { training::transposed<true>(out, x, y, rows, columns, scale); }

PASS(residual) { training::transposed<false>(out, x, y, rows, columns, scale); }

// out = scale x, where the columns of x lie `stride` elements apart. A block takes one column.
PASS(cut) {
  for (long long i = threadIdx.x; i < rows; i += training::kThreads) {
    out[blockIdx.x * rows + i] = scale * x[blockIdx.x * stride + i];
  }
}

// out[j] = scale times the sum of (x - y)^2 over column j. A block takes one column, and its first
// thread adds up the threads' sums.
PASS(loss) {
  __shared__ float sums[training::kThreads];
  float sum = 0;
  for (long long i = threadIdx.x; i < rows; i += training::kThreads) {
    const float d = x[blockIdx.x * rows + i] - y[blockIdx.x * rows + i];
    sum += d * d;
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x != 0) {
    return;
  }
#pragma unroll 8
  for (int i = 1; i < training::kThreads; i++) {
    sum += sums[i];
  }
  out[blockIdx.x] = scale * sum;
}

#undef PASS
