// The kernels that dslash.h declares. This file is compiled once for each instruction set and
// precision.

// One complex number of each site in a cell.
#define COMPLEX NAME(complex)
typedef struct {
  VECTOR re, im;
} COMPLEX;

// a + i^turns b. So 0 turns add b, and 2 subtract it.
KG_INLINE COMPLEX NAME(add_turned)(COMPLEX a, int turns, COMPLEX b) {
  switch (turns & 3) {
    case 0:
      return (COMPLEX){a.re + b.re, a.im + b.im};
    case 1:
      return (COMPLEX){a.re - b.im, a.im + b.re};
    case 2:
      return (COMPLEX){a.re - b.re, a.im - b.im};
  }
  return (COMPLEX){a.re + b.im, a.im - b.re};
}

// sum + a b
KG_INLINE COMPLEX NAME(add_product)(COMPLEX sum, COMPLEX a, COMPLEX b) {
  return (COMPLEX){sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
}

// a b
KG_INLINE COMPLEX NAME(product)(COMPLEX a, COMPLEX b) {
  return (COMPLEX){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

KG_INLINE COMPLEX NAME(load)(const COMPLEX *p) { return (COMPLEX){p->re, p->im}; }

// Loads a factor into registers. A product uses each part twice, and gcc would load it twice.
KG_INLINE COMPLEX NAME(hold)(const COMPLEX *p) {
  __typeof__(p->re + p->im) re = p->re;
  __typeof__(p->re + p->im) im = p->im;
  KG_HOLD(re);
  KG_HOLD(im);
  return (COMPLEX){re, im};
}

// Copies n numbers with their lanes rotated: lane l receives what lane l + by had.
//
// A lane's number consists of bit fields, whose highest bits are `tops`. In l + by each field wraps
// round by itself, and carries nothing into the next.
KG_FUNC __attribute__((noinline)) void NAME(rotate)(COMPLEX *to, const COMPLEX *from, int n,
                                                    uint32_t by, uint32_t tops) {
  // The shuffle moves 32-bit lanes, of which a double takes two.
  by *= sizeof(REAL) / 4;
  tops *= sizeof(REAL) / 4;
  vu32 lanes;
  KG_UNROLL
  for (int l = 0; l < KG_VECTOR / 4; l++) {
    lanes[l] = l;
  }
  // Add without the top bits, so that no carry leaves a field. Then add those by exclusive or.
  lanes = ((lanes & ~tops) + (by & ~tops)) ^ ((lanes ^ by) & tops);
  KG_PRAGMA(GCC unroll 6)
  for (int i = 0; i < 2 * n; i++) {
    ((vu32 *)to)[i] = KG_SHUFFLE(((const vu32 *)from)[i], lanes);
  }
}

// Returns the n numbers of a neighbouring cell, with each site's neighbour in that site's lane.
// `where` is an entry of the table of neighbours. Mostly the lanes already match, and the result
// points into `in`. Otherwise it points to a rotated copy in `scratch`.
KG_INLINE const COMPLEX *NAME(neighbour)(const COMPLEX *in, int64_t stride, uint32_t where,
                                         uint32_t tops, int n, COMPLEX *scratch) {
  const COMPLEX *cell = in + where / LANES * stride;
  if (__builtin_expect(where % LANES == 0, 1)) {
    return cell;
  }
  NAME(rotate)(scratch, cell, n, where % LANES, tops);
  return scratch;
}

// A position in the links: one pointer into each plane.
typedef struct {
  const COMPLEX *in[DSLASH_PLANES];
} NAME(links);

// The position of the links' complex number `first`, which is a multiple of DSLASH_PLANES.
KG_INLINE NAME(links) NAME(links_at)(const dslash_args *a, int64_t first) {
  NAME(links) u;
  KG_UNROLL
  for (int i = 0; i < DSLASH_PLANES; i++) {
    u.in[i] = (const COMPLEX *)(a->links + i * a->plane) + first / DSLASH_PLANES;
    // Without this, gcc computes every number's address beforehand, and spills the addresses.
    __asm__ volatile("" : "+r"(u.in[i]));
  }
  return u;
}

// Complex number i after the position u.
KG_INLINE const COMPLEX *NAME(link)(NAME(links) u, int i) {
  return u.in[i % DSLASH_PLANES] + i / DSLASH_PLANES;
}

// Prefetches n numbers. Those that are used only `once` stay out of the outer caches. Others go to
// L1, or with 64-byte vectors to L2, because two such cells' neighbours and links overflow L1.
KG_INLINE void NAME(prefetch)(const COMPLEX *p, int n, bool once) {
  KG_UNROLL
  for (int at = 0; at < n * (int)sizeof *p; at += 64) {
    if (once) {
      __builtin_prefetch((const char *)p + at, 0, 0);
    } else {
      __builtin_prefetch((const char *)p + at, 0, KG_VECTOR < 64 ? 3 : 2);
    }
  }
}

// Prefetches n numbers of the links, a little ahead of numbers `first` to `first + n`.
KG_INLINE void NAME(prefetch_links)(NAME(links) u, int first, int n) {
  enum { LEAD = 1280 / sizeof(COMPLEX) };
  KG_UNROLL
  for (int i = first; i < first + n; i++) {
    NAME(prefetch)(NAME(link)(u, i + LEAD), 1, true);
  }
}

KG_INLINE void NAME(store)(COMPLEX *to, COMPLEX v, bool bypass) {
  if (bypass) {
    KG_STREAM(&to->re, v.re);
    KG_STREAM(&to->im, v.im);
  } else {
    to->re = v.re;
    to->im = v.im;
  }
}

// v = U (psi[spin] + i^turns psi[other]), where U is the hop's link. That is one spin of
// U (1 -+ gamma) psi.
KG_INLINE void NAME(hop_spin)(COMPLEX v[3], NAME(links) u, int hop, const COMPLEX *psi, int spin,
                              int other, int turns) {
  KG_UNROLL
  for (int c = 0; c < 3; c++) {
    const COMPLEX half =
        NAME(add_turned)(NAME(load)(&psi[3 * spin + c]), turns, NAME(load)(&psi[3 * other + c]));
    KG_UNROLL
    for (int row = 0; row < 3; row++) {
      const COMPLEX link = NAME(hold)(NAME(link)(u, 9 * hop + 3 * c + row));
      v[row] = c == 0 ? NAME(product)(link, half) : NAME(add_product)(v[row], link, half);
    }
  }
}

// Adds both hops in direction mu to two spins of `sum`, and stores those spins in `to`:
//
//   to[spin]    = sum[spin]    + (behind + ahead)
//   to[partner] = sum[partner] + (behind - ahead) / i^TURNS[mu][spin]
//
// For mu = 0 the sum counts as zero. Taking the two hops together halves the traffic to the sums.
KG_INLINE void NAME(add_hops)(COMPLEX to[12], bool bypass, const COMPLEX sum[12],
                              const COMPLEX ahead[3], const COMPLEX behind[3], int mu, int spin) {
  KG_UNROLL
  for (int row = 0; row < 3; row++) {
    const int upper = 3 * spin + row;
    const int lower = 3 * PARTNER[mu][spin] + row;
    COMPLEX both = NAME(add_turned)(behind[row], 0, ahead[row]);
    if (mu > 0) {
      both = NAME(add_turned)(both, 0, NAME(load)(&sum[upper]));
    }
    NAME(store)(&to[upper], both, bypass);
    const COMPLEX difference = NAME(add_turned)(behind[row], 2, ahead[row]);
    const COMPLEX so_far = mu > 0 ? NAME(load)(&sum[lower]) : (COMPLEX){0};
    NAME(store)(&to[lower], NAME(add_turned)(so_far, -TURNS[mu][spin], difference), bypass);
  }
  // The sums belong in memory. Without this gcc keeps them and the links in registers, and spills.
  __asm__ volatile("" : : "r"(sum) : "memory");
}

// Wilson's stencil, on one thread's cells:
//
//   out(x) = sum over mu of  U(x, 2 mu)     (1 - gamma_mu) in(x + mu)
//                          + U(x, 2 mu + 1) (1 + gamma_mu) in(x - mu)
//
// U(x, hop) is a stored link, which already includes the dagger and the factor -1/2. A cell has 72
// numbers of links, which its slices share, and 12 numbers of each field in each slice.
//
// (1 -+ gamma) in has only two independent spins. So only two are multiplied by the link, and
// add_hops derives the others. Meanwhile the neighbours of the next slice or cell are prefetched,
// one in each of the eight steps. With `one_slice`, each link is used only once.
KG_INLINE void NAME(sweep)(const dslash_args a, int thread, int threads, bool one_slice) {
  const int slices = one_slice ? 1 : a.slices;
  const int64_t stride = 12 * slices;
  const int64_t end = kg_share(a.cells, thread + 1, threads);
  _Alignas(64) COMPLEX sum[12];
  _Alignas(64) COMPLEX scratch[2][12];
  for (int64_t cell = kg_share(a.cells, thread, threads); cell < end; cell++) {
    const uint32_t *where = (const uint32_t *)a.neighbours + 8 * cell;
    for (int slice = 0; slice < slices; slice++) {
      const NAME(links) u = NAME(links_at)(&a, 72 * cell);
      const bool last = slice == slices - 1;
      const uint32_t *next_where = last && cell + 1 < end ? where + 8 : where;
      const COMPLEX *in = (const COMPLEX *)a.in + 12 * slice;
      const COMPLEX *next_in = last ? (const COMPLEX *)a.in : in + 12;
      COMPLEX *out = (COMPLEX *)a.out + cell * stride + 12 * slice;
      KG_UNROLL
      for (int mu = 0; mu < 4; mu++) {
        const COMPLEX *forward = NAME(neighbour)(in, stride, where[2 * mu], a.tops, 12, scratch[0]);
        const COMPLEX *back =
            NAME(neighbour)(in, stride, where[2 * mu + 1], a.tops, 12, scratch[1]);
        KG_UNROLL
        for (int spin = 0; spin < 2; spin++) {
          const int step = 2 * mu + spin;
          const int other = PARTNER[mu][spin];
          const int turns = TURNS[mu][spin];
          COMPLEX ahead[3];
          COMPLEX behind[3];
          if (mu > 0 || !one_slice) {
            NAME(prefetch)(next_in + next_where[step] / LANES * stride, 12, false);
          }
          NAME(hop_spin)(ahead, u, 2 * mu, forward, spin, other, turns + 2);
          if (one_slice) {
            if (a.bypass) {
              NAME(prefetch_links)(u, 9 * step, 9);
            }
          } else if (slice < 9) {
            // The first nine slices each prefetch 8 of the 72 numbers of the next cell's links.
            NAME(prefetch)(NAME(link)(u, 72 + step) + 2 * slice, 1, false);
          }
          NAME(hop_spin)(behind, u, 2 * mu + 1, back, spin, other, turns);
          // The last direction completes the sum, and so stores to the output.
          NAME(add_hops)(mu < 3 ? sum : out, mu == 3 && a.bypass, sum, ahead, behind, mu, spin);
        }
      }
    }
  }
  KG_FENCE();
}

KG_FUNC void NAME(wilson)(const void *args, int thread, int threads) {
  const dslash_args *a = args;
  if (a->slices == 1) {
    NAME(sweep)(*a, thread, threads, true);
  } else {
    NAME(sweep)(*a, thread, threads, false);
  }
}

// The staggered stencils, on one thread's cells:
//
//   out(x) = sum over the hops of  U(x, hop) in(the site that the hop reaches)
//
// U(x, hop) is a stored link, which already includes the dagger, the phase and the coefficient. A
// cell has 9 numbers of links for each of its 8 or 16 hops, and 3 numbers of each field.
//
// The hops go in groups of DSLASH_PLANES, so that each group's links start in the first plane. Each
// hop prefetches the same hop's neighbour for the next cell.
KG_FUNC void NAME(staggered)(const void *args, int thread, int threads) {
  const dslash_args a = *(const dslash_args *)args;
  const int64_t begin = kg_share(a.cells, thread, threads);
  const int64_t end = kg_share(a.cells, thread + 1, threads);
  const uint32_t *where = (const uint32_t *)a.neighbours + a.hops * begin;
  const COMPLEX *in = (const COMPLEX *)a.in;
  _Alignas(64) COMPLEX scratch[3];
  for (int64_t cell = begin; cell < end; cell++) {
    const int next = cell + 1 < end ? a.hops : 0;
    COMPLEX sum[3] = {0};
    for (int done = 0; done < a.hops; done += DSLASH_PLANES) {
      const NAME(links) u = NAME(links_at)(&a, 9 * (a.hops * cell + done));
      KG_UNROLL
      for (int hop = 0; hop < DSLASH_PLANES; hop++, where++) {
        NAME(prefetch)(in + where[next] / LANES * 3, 3, false);
        const COMPLEX *chi = NAME(neighbour)(in, 3, *where, a.tops, 3, scratch);
        KG_UNROLL
        for (int c = 0; c < 3; c++) {
          const COMPLEX x = NAME(hold)(&chi[c]);
          if (a.bypass) {
            NAME(prefetch_links)(u, 9 * hop + 3 * c, 3);
          }
          KG_UNROLL
          for (int row = 0; row < 3; row++) {
            sum[row] =
                NAME(add_product)(sum[row], NAME(hold)(NAME(link)(u, 9 * hop + 3 * c + row)), x);
          }
        }
      }
    }
    KG_UNROLL
    for (int row = 0; row < 3; row++) {
      NAME(store)((COMPLEX *)a.out + 3 * cell + row, sum[row], a.bypass);
    }
  }
  KG_FENCE();
}

#undef COMPLEX
