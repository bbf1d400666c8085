// The stencils on a GPU. The package's comment, in cases.go, defines site, hop, link and slice.
//
// A thread computes one element of the output: one even site of one slice. It loads and stores in
// packs of 16 bytes, except that an element of the staggered float32 field, which has 24 bytes,
// takes three packs of 8. An array interleaves its elements in groups of 32, pack by pack, so that
// a warp's loads coalesce.
//
// The slices of a site share their links, and are neighbouring threads. So one load of a link
// serves all of the slices in a warp. If the other slices are in the next warp, that warp asks for
// the same cache line at about the same time.

namespace dslash {

constexpr int kThreads = 128;  // in a block; blockThreads in cuda.go must agree

template <class Real>
struct Complex {
  Real re, im;
};

// a + i^turns b. So 0 turns add b, and 2 subtract it.
template <class Real>
__device__ inline Complex<Real> add_turned(Complex<Real> a, int turns, Complex<Real> b) {
  if ((turns & 3) == 0) {
    return {a.re + b.re, a.im + b.im};
  }
  if ((turns & 3) == 1) {
    return {a.re - b.im, a.im + b.re};
  }
  if ((turns & 3) == 2) {
    return {a.re - b.re, a.im - b.im};
  }
  return {a.re + b.im, a.im - b.re};
}

// sum + row v, where `row` points to the first entry of a row in a column-major 3 by 3 matrix.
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

// A Pack is one of CUDA's vector types, and holds one or two complex numbers.
template <class Pack, class Real>
__device__ inline void unpack(Pack p, Complex<Real> *to) {
  to[0] = {p.x, p.y};
  if constexpr (sizeof(Pack) == 4 * sizeof(Real)) {
    to[1] = {p.z, p.w};
  }
}

template <class Pack, class Real>
__device__ inline Pack pack(const Complex<Real> *from) {
  if constexpr (sizeof(Pack) == 4 * sizeof(Real)) {
    return {from[0].re, from[0].im, from[1].re, from[1].im};
  } else {
    return {from[0].re, from[0].im};
  }
}

// Element e of an interleaved array, whose elements each have `numbers` complex numbers. An
// element's packs lie 32 packs apart.
template <class Pack, class Real>
struct Element {
  static constexpr int kPerPack = sizeof(Pack) / sizeof(Complex<Real>);
  Pack *first;

  __device__ inline Element(Pack *array, unsigned e, int numbers)
      : first(array + (unsigned long long)(e / 32) * (32 * numbers / kPerPack) + e % 32) {}

  // Loads N numbers, starting with number `from`. Data that is used only `once` is loaded with a
  // hint to evict it first, which leaves the caches to the input field.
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
    for (int i = 0; i < N; i += kPerPack) {
      __stcs(first + i / kPerPack * 32, pack<Pack>(from + i));
    }
  }
};

struct Lattice {
  unsigned extent[4];
  unsigned slices;
  // The threads cover this many planes of z, for all t, before they go on to the next planes. That
  // keeps the neighbours in t in the cache.
  unsigned slab;
};

// A thread's site and slice. The sites of one parity are stored in the order of x / 2, y, z and t.
struct Site {
  unsigned x[4];
  unsigned slice;

  // Sets the site from the thread's number. Returns false if the thread lies beyond the lattice.
  __device__ inline bool find(const Lattice &l) {
    unsigned rest = blockIdx.x * kThreads + threadIdx.x;
    // Takes the lowest digit, in that base, off the thread's number.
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
    x[0] += (x[1] + x[2] + x[3]) % 2;  // makes the site even
    return x[2] < l.extent[2];
  }

  // The index of the site that lies `distance` from this one in direction mu.
  __device__ inline unsigned index(const Lattice &l, int mu, int distance) const {
    unsigned y[4] = {x[0], x[1], x[2], x[3]};
    y[mu] += distance < 0 ? l.extent[mu] + distance : distance;
    if (y[mu] >= l.extent[mu]) {
      y[mu] -= l.extent[mu];
    }
    return y[0] / 2 + l.extent[0] / 2 * (y[1] + l.extent[1] * (y[2] + l.extent[2] * y[3]));
  }
};

// Wilson's stencil:
//
//   out(x) = sum over mu of  U(x, 2 mu)     (1 - gamma_mu) in(x + mu)
//                          + U(x, 2 mu + 1) (1 + gamma_mu) in(x - mu)
//
// U(x, hop) is a stored link, which already includes the dagger and the factor -1/2. An element has
// 12 numbers in each field, by spin and colour. A site has 72 in the links, by hop, column and row.
//
// (1 -+ gamma) in has only two independent spins. So only two are multiplied by the link, and each
// product is added to two spins of the sum.
template <class Pack, class Real>
__device__ inline void wilson(Pack *in, Pack *links, Pack *out, const Lattice &l) {
  // The gamma matrices. Each row has one entry that is not zero. For rows a = 0 and 1 of matrix mu,
  // that entry is in column kPartner[mu][a], and is i to the power kTurns[mu][a]. Rows 2 and 3
  // follow, because the matrices are Hermitian.
  constexpr int kPartner[4][2] = {{3, 2}, {3, 2}, {2, 3}, {2, 3}};
  constexpr int kTurns[4][2] = {{1, 1}, {2, 0}, {1, 3}, {0, 0}};
  Site site;
  if (!site.find(l)) {
    return;
  }
  const unsigned here = site.index(l, 0, 0);
  Complex<Real> sum[12] = {};
#pragma unroll
  for (int mu = 0; mu < 4; mu++) {
    // This branch is never taken, since no extent is 0. It keeps ptxas from starting the next
    // direction's loads early, which in float64 would spill registers.
    if (sizeof(Real) == 8 && mu > 0 && l.extent[mu] == 0) {
      break;
    }
    // The forward and the backward link load together, because two fill a whole number of packs.
    Complex<Real> u[18];
    Element<Pack, Real>(links, here, 72).template load<true>(u, 18 * mu);
#pragma unroll
    for (int back = 0; back < 2; back++) {
      Complex<Real> psi[12];
      Element<Pack, Real>(in, site.index(l, mu, back ? -1 : 1) * l.slices + site.slice, 12)
          .template load<false>(psi);
#pragma unroll
      for (int spin = 0; spin < 2; spin++) {
        const int other = kPartner[mu][spin];
        const int turns = kTurns[mu][spin] + (back ? 0 : 2);
        Complex<Real> half[3];
#pragma unroll
        for (int c = 0; c < 3; c++) {
          half[c] = add_turned(psi[3 * spin + c], turns, psi[3 * other + c]);
        }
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

// The staggered stencils:
//
//   out(x) = sum over the hops of  U(x, hop) in(the site that the hop reaches)
//
// U(x, hop) is a stored link, which already includes the dagger, the phase and the coefficient. An
// element has 3 numbers in each field, and 9 in the links for each hop. Hops 0 to 7 go one site
// forward and back in each direction, and hops 8 to 15, if there are any, go three sites.
template <class FieldPack, class Pack, class Real, int hops>
__device__ inline void staggered(FieldPack *in, Pack *links, FieldPack *out, const Lattice &l) {
  Site site;
  if (!site.find(l)) {
    return;
  }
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
      for (int row = 0; row < 3; row++) {
        sum[row] = add_row(sum[row], u + 9 * back + row, chi);
      }
    }
  }
  Element<FieldPack, Real>(out, here, 3).store(sum);
}

}  // namespace dslash

// Defines a kernel, whose last argument is the function above that it calls. At least `blocks`
// blocks must fit on an SM, which limits the registers that ptxas spends on starting loads early.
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
