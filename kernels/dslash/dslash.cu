// The stencils on a GPU. A thread computes one element: one even site of one slice. The slices of
// a site are neighbouring threads, so one load of a link serves all that are in a warp, and a warp
// that has the rest asks for the same line at about the same time.
//
// Arrays interleave their elements in groups of 32, pack by pack, so that a warp's loads coalesce.
// A pack has 16 bytes, but for the staggered float32 field, whose 24 bytes make three of 8.

namespace dslash {

constexpr int kThreads = 128;  // cuda.go has it too

template <class Real>
struct Complex {
  Real re, im;
};

// a + i^turns b
template <class Real>
__device__ inline Complex<Real> add_turned(Complex<Real> a, int turns, Complex<Real> b) {
  if ((turns & 3) == 0) return {a.re + b.re, a.im + b.im};
  if ((turns & 3) == 1) return {a.re - b.im, a.im + b.re};
  if ((turns & 3) == 2) return {a.re - b.re, a.im - b.im};
  return {a.re + b.im, a.im - b.re};
}

// sum + the product of a vector and a row of a column-major matrix
template <class Real>
__device__ inline Complex<Real> add_row(Complex<Real> sum, const Complex<Real> *row,
                                        const Complex<Real> *v) {
#pragma unroll
  for (int c = 0; c < 3; c++) {
    sum.re += row[3 * c].re * v[c].re;
    sum.im += row[3 * c].re * v[c].im;
    sum.re += -row[3 * c].im * v[c].im;
    sum.im += row[3 * c].im * v[c].re;
  }
  return sum;
}

template <class Pack, class Real>
__device__ inline void unpack(Pack p, Complex<Real> *to) {
  to[0] = {p.x, p.y};
  if constexpr (sizeof(Pack) == 4 * sizeof(Real)) to[1] = {p.z, p.w};
}

template <class Pack, class Real>
__device__ inline Pack pack(const Complex<Real> *from) {
  if constexpr (sizeof(Pack) == 4 * sizeof(Real)) {
    return {from[0].re, from[0].im, from[1].re, from[1].im};
  } else {
    return {from[0].re, from[0].im};
  }
}

// The packs of one element, in an array whose elements have `numbers` complex numbers.
template <class Pack, class Real>
struct Element {
  static constexpr int kPerPack = sizeof(Pack) / sizeof(Complex<Real>);
  Pack *first;

  __device__ inline Element(Pack *array, unsigned e, int numbers)
      : first(array + (unsigned long long)(e / 32) * (32 * numbers / kPerPack) + e % 32) {}

  // What is used once is marked so, which leaves the caches to the input.
  template <bool once, int N>
  __device__ inline void load(Complex<Real> (&to)[N], int from = 0) const {
#pragma unroll
    for (int i = 0; i < N; i += kPerPack) {
      const Pack *p = first + (from + i) / kPerPack * 32;
      unpack(once ? __ldcs(p) : __ldg(p), to + i);
    }
  }

  template <int N>
  __device__ inline void store(const Complex<Real> (&from)[N]) const {
#pragma unroll
    for (int i = 0; i < N; i += kPerPack) __stcs(first + i / kPerPack * 32, pack<Pack>(from + i));
  }
};

struct Lattice {
  unsigned extent[4];
  unsigned slices;
  unsigned slab;  // threads go through this many planes of z, for all t, before the next
};

// A thread's site. Those of one parity are stored in the order of x / 2, y, z and t.
struct Site {
  unsigned x[4], slice;

  // Reports whether there is one.
  __device__ inline bool find(const Lattice &l) {
    unsigned rest = blockIdx.x * kThreads + threadIdx.x;
    const auto digit = [&](unsigned base) {
      const unsigned d = rest % base;
      rest /= base;
      return d;
    };
    slice = digit(l.slices);
    x[0] = 2 * digit(l.extent[0] / 2);
    x[1] = digit(l.extent[1]);
    x[2] = digit(l.slab);
    x[3] = digit(l.extent[3]);
    x[2] += rest * l.slab;
    x[0] += (x[1] + x[2] + x[3]) % 2;
    return x[2] < l.extent[2];
  }

  // The index of the site that lies `distance` from this one in direction mu.
  __device__ inline unsigned index(const Lattice &l, int mu, int distance) const {
    unsigned y[4] = {x[0], x[1], x[2], x[3]};
    y[mu] += distance < 0 ? l.extent[mu] + distance : distance;
    if (y[mu] >= l.extent[mu]) y[mu] -= l.extent[mu];
    return y[0] / 2 + l.extent[0] / 2 * (y[1] + l.extent[1] * (y[2] + l.extent[2] * y[3]));
  }
};

template <class Pack, class Real>
__device__ inline void wilson(Pack *in, Pack *links, Pack *out, const Lattice &l) {
  // Row a of gamma matrix mu, for a = 0 and 1, has its one entry in column kPartner[mu][a], and
  // that is i to the power kTurns[mu][a]. The other two rows are their conjugates.
  constexpr int kPartner[4][2] = {{3, 2}, {3, 2}, {2, 3}, {2, 3}};
  constexpr int kTurns[4][2] = {{1, 1}, {2, 0}, {1, 3}, {0, 0}};
  Site site;
  if (!site.find(l)) return;
  const unsigned here = site.index(l, 0, 0);
  Complex<Real> sum[12] = {};
#pragma unroll
  for (int mu = 0; mu < 4; mu++) {
    // No extent is 0, but ptxas starts no load across a branch. In float64 it would, and spill.
    if (sizeof(Real) == 8 && mu > 0 && l.extent[mu] == 0) break;
    Complex<Real> u[18];  // forward and back: a pair is a whole number of packs
    Element<Pack, Real>(links, here, 72).template load<true>(u, 18 * mu);
#pragma unroll
    for (int back = 0; back < 2; back++) {
      Complex<Real> psi[12];
      Element<Pack, Real>(in, site.index(l, mu, back ? -1 : 1) * l.slices + site.slice, 12)
          .template load<false>(psi);
      // (1 -+ gamma) psi has two independent spins, so only two meet the link.
#pragma unroll
      for (int spin = 0; spin < 2; spin++) {
        const int other = kPartner[mu][spin], turns = kTurns[mu][spin] + (back ? 0 : 2);
        Complex<Real> half[3];
#pragma unroll
        for (int c = 0; c < 3; c++)
          half[c] = add_turned(psi[3 * spin + c], turns, psi[3 * other + c]);
#pragma unroll
        for (int row = 0; row < 3; row++) {
          const Complex<Real> v = add_row({}, u + 9 * back + row, half);
          sum[3 * spin + row] = add_turned(sum[3 * spin + row], 0, v);
          sum[3 * other + row] = add_turned(sum[3 * other + row], -turns, v);
        }
      }
    }
  }
  Element<Pack, Real>(out, here * l.slices + site.slice, 12).store(sum);
}

template <class FieldPack, class Pack, class Real, int hops>
__device__ inline void staggered(FieldPack *in, Pack *links, FieldPack *out, const Lattice &l) {
  Site site;
  if (!site.find(l)) return;
  const unsigned here = site.index(l, 0, 0);
  Complex<Real> sum[3] = {};
#pragma unroll
  for (int hop = 0; hop < hops; hop += 2) {
    Complex<Real> u[18];
    Element<Pack, Real>(links, here, 9 * hops).template load<true>(u, 9 * hop);
#pragma unroll
    for (int back = 0; back < 2; back++) {
      Complex<Real> chi[3];
      const int distance = (back ? -1 : 1) * (hop < 8 ? 1 : 3);
      Element<FieldPack, Real>(in, site.index(l, hop / 2 % 4, distance), 3)
          .template load<false>(chi);
#pragma unroll
      for (int row = 0; row < 3; row++) sum[row] = add_row(sum[row], u + 9 * back + row, chi);
    }
  }
  Element<FieldPack, Real>(out, here, 3).store(sum);
}

}  // namespace dslash

// `blocks` share an SM, which bounds the registers that ptxas spends on starting loads early.
#define DSLASH(name, blocks, FieldPack, Pack, ...)                                         \
  extern "C" __global__ void __launch_bounds__(dslash::kThreads, blocks)                   \
      name(FieldPack *in, Pack *links, FieldPack *out, unsigned x, unsigned y, unsigned z, \
           unsigned t, unsigned slices, unsigned slab) {                                   \
    dslash::__VA_ARGS__(in, links, out, {{x, y, z, t}, slices, slab});                     \
  }

DSLASH(dslash_wilson_float32, 3, float4, float4, wilson<float4, float>)
DSLASH(dslash_wilson_float64, 2, double2, double2, wilson<double2, double>)
DSLASH(dslash_staggered_float32, 4, float2, float4, staggered<float2, float4, float, 16>)
DSLASH(dslash_staggered_float64, 4, double2, double2, staggered<double2, double2, double, 16>)
DSLASH(dslash_naive_float32, 4, float2, float4, staggered<float2, float4, float, 8>)
DSLASH(dslash_naive_float64, 4, double2, double2, staggered<double2, double2, double, 8>)
