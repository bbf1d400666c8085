// C = A B for real matrices. A block of A is packed into panels that stay in the L2 cache, and a
// few columns of B stay in L1 while the panels pass them.

// A tile of C has MV vectors of rows and NR columns, and lives in registers.
#define MV (KG_REGISTERS / 8)
#define MR (MV * LANES)
#define NR 6
#define KC 256
#define MC (GEMM_SCRATCH / KC / (int)sizeof(REAL))

// Copies m by k of A into panels of MR rows, the last of them filled up with zeros.
KG_INLINE void NAME(pack)(REAL *packed, const REAL *a, int64_t lda, int64_t m, int64_t k) {
  for (int64_t l = 0; l < k; l++, a += lda) {
    REAL *to = packed + l * MR;
    int64_t i = 0;
    for (; i + MR <= m; i += MR, to += MR * k) {
      __builtin_prefetch(a + 2 * lda + i);
      KG_UNROLL for (int v = 0; v < MV; v++)((VECTOR *)to)[v] = ((const VECTOR *)(a + i))[v];
    }
    if (i == m) continue;
    memset(to, 0, MR * sizeof(REAL));
    memcpy(to, a + i, (m - i) * sizeof(REAL));
  }
}

// Multiplies a panel by n columns of B, and stores or adds m by n of the result.
KG_INLINE void NAME(tile)(const REAL *panel, const REAL *b, int64_t ldb, REAL *c, int64_t ldc,
                          int64_t m, int64_t n, int64_t k, int add) {
  const REAL *columns[NR];
  VECTOR sum[NR][MV];
  KG_UNROLL for (int j = 0; j < NR; j++) {
    columns[j] = b + kg_min(j, n - 1) * ldb;
    KG_UNROLL for (int v = 0; v < MV; v++) {
      sum[j][v] = (VECTOR){0};
      __builtin_prefetch(c + j * ldc + v * LANES, 1);
    }
  }
  KG_PRAGMA(GCC unroll 4) for (int64_t l = 0; l < k; l++, panel += MR) {
    VECTOR rows[MV];
    KG_UNROLL for (int v = 0; v < MV; v++) rows[v] = ((const VECTOR *)panel)[v];
    KG_UNROLL for (int j = 0; j < NR; j++) {
      KG_UNROLL for (int v = 0; v < MV; v++) sum[j][v] += rows[v] * columns[j][l];
    }
  }
  const int whole = m == MR && n == NR;
  REAL edge[NR][MR];
  KG_UNROLL for (int j = 0; j < NR; j++) {
    VECTOR *to = (VECTOR *)(whole ? c + j * ldc : edge[j]);
    KG_UNROLL for (int v = 0; v < MV; v++) {
      if (add && whole) sum[j][v] += to[v];
      to[v] = sum[j][v];
    }
  }
  for (int64_t j = 0; j < n && !whole; j++) {
    for (int64_t i = 0; i < m; i++) c[j * ldc + i] = edge[j][i] + (add ? c[j * ldc + i] : 0);
  }
}

KG_FUNC void NAME(multiply)(const void *args, int thread, int threads) {
  const gemm_args g = *(const gemm_args *)args;
  REAL *packed = (REAL *)(g.scratch + (uintptr_t)thread * GEMM_SCRATCH);
  for (gemm_part p = gemm_share(&g, thread, threads); p.count > 0; gemm_next(&g, &p)) {
    for (int64_t row = 0; row < p.m; row += MC) {
      for (int64_t l = 0; l < g.k; l += KC) {
        const int64_t m = kg_min(MC, p.m - row), k = kg_min(KC, g.k - l);
        NAME(pack)(packed, (const REAL *)p.a + l * g.m + row, g.m, m, k);
        for (int64_t j = 0; j < p.n; j += NR) {
          const REAL *b = (const REAL *)p.b + j * g.k + l;
          REAL *c = (REAL *)p.c + j * g.m + row;
          for (int64_t i = 0; i < m; i += MR) {
            // Each tile fetches its share of the next columns of B.
            for (int at = i * KC / MC; at < (i + MR) * KC / MC; at += 64 / sizeof(REAL)) {
              KG_UNROLL for (int n = NR; n < 2 * NR; n++)
                  __builtin_prefetch(b + n * g.k + at, 0, 2);
            }
            NAME(tile)(packed + i * k, b, g.k, c + i, g.m, kg_min(MR, m - i), kg_min(NR, p.n - j),
                       k, l > 0);
          }
        }
      }
    }
  }
}

#undef MV
#undef MR
#undef NR
#undef KC
#undef MC
