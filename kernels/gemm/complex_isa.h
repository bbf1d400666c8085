// C = A B + C for small complex matrices, straight from their own layout: packing would cost as
// much as the product. A tile keeps two sums for each vector of C, A times the real parts of B and
// A times the imaginary parts, so its loop has nothing but loads and multiply-adds.

// A tile has at most 3 vectors of rows, and as many columns as the registers allow.
#define COLUMNS(vectors) \
  (KG_REGISTERS * 3 / 8 / (vectors) < 6 ? KG_REGISTERS * 3 / 8 / (vectors) : 6)
#define SIZE (2 * (int)sizeof(REAL))
// The cursors move once in this many columns of A.
#define BEAT (64 / KG_VECTOR)

// Multiplies each complex number by i.
KG_INLINE VECTOR NAME(times_i)(VECTOR v) {
  VECTOR sign, swapped;
  KG_UNROLL for (int i = 0; i < LANES; i++) {
    sign[i] = i % 2 ? 1 : -1;
    swapped[i] = v[i ^ 1];
  }
  return swapped * sign;
}

KG_INLINE VECTOR NAME(load)(const char *p, int tail) {
  if (tail) return (VECTOR)KG_LOAD_PART(p, tail);
  return *(const VECTOR *)p;
}

// Adds the product of one column of A and one row of B.
KG_INLINE void NAME(step)(VECTOR sum[6][3][2], const char *a, const char *b, int64_t ldb,
                          int vectors, int columns, int tail) {
  VECTOR rows[3];
  KG_UNROLL for (int v = 0; v < vectors; v++) rows[v] = NAME(load)(a + v * KG_VECTOR, tail);
  KG_UNROLL for (int j = 0; j < columns; j++) {
    KG_UNROLL for (int part = 0; part < 2; part++) {
      const REAL x = ((const REAL *)(b + j * ldb))[part];
      KG_UNROLL for (int v = 0; v < vectors; v++) sum[j][v][part] += rows[v] * x;
    }
  }
}

KG_INLINE void NAME(tile)(block *w, const char *a, const char *b, char *c, int vectors, int columns,
                          int tail) {
  const int64_t lda = w->lda, ldb = w->ldb;
  VECTOR sum[6][3][2];
  KG_UNROLL for (int j = 0; j < columns; j++) {
    KG_UNROLL for (int v = 0; v < vectors; v++) {
      sum[j][v][0] = NAME(load)(c + j * lda + v * KG_VECTOR, tail);
      sum[j][v][1] = (VECTOR){0};
    }
  }
  const char *ahead[3];
  KG_UNROLL for (int i = 0; i < 3; i++) ahead[i] =
      w->ahead[i].from + (w->beats * w->ahead[i].pace >> 8);
  uint64_t left = w->depth;
  w->beats += left / BEAT;
  for (; left >= BEAT; left -= BEAT) {
    KG_UNROLL for (int i = 0; i < 3; i++) {
      __builtin_prefetch(ahead[i]);
      ahead[i] += w->ahead[i].step;
    }
    KG_UNROLL for (int i = 0; i < BEAT; i++, a += lda, b += SIZE) {
      NAME(step)(sum, a, b, ldb, vectors, columns, tail);
    }
  }
  KG_PRAGMA(GCC unroll 1) for (; left > 0; left--, a += lda, b += SIZE) {
    NAME(step)(sum, a, b, ldb, vectors, columns, tail);
  }
  KG_UNROLL for (int j = 0; j < columns; j++) {
    KG_UNROLL for (int v = 0; v < vectors; v++) {
      const VECTOR result = sum[j][v][0] + NAME(times_i)(sum[j][v][1]);
      if (tail) {
        KG_STORE_PART(c + j * lda, result, tail);
      } else {
        ((VECTOR *)(c + j * lda))[v] = result;
      }
    }
  }
}

// tiles[vectors][columns - 1]. With 0 vectors it is the tile for the tail.
#define DEFINE(vectors, columns)                                                                \
  KG_FUNC void NAME(tile##vectors##columns)(block * w, const char *a, const char *b, char *c) { \
    if (vectors == 0 && w->tail == 0) __builtin_unreachable();                                  \
    if (columns > COLUMNS(vectors ? vectors : 1)) __builtin_trap();                             \
    NAME(tile)(w, a, b, c, vectors ? vectors : 1, columns, vectors ? 0 : w->tail);              \
  }
#define LIST(vectors, columns) NAME(tile##vectors##columns),
#define EACH(X, vectors) \
  X(vectors, 1) X(vectors, 2) X(vectors, 3) X(vectors, 4) X(vectors, 5) X(vectors, 6)
EACH(DEFINE, 0)
EACH(DEFINE, 1)
EACH(DEFINE, 2)
EACH(DEFINE, 3)
static const tile NAME(tiles)[4][6] = {
    {EACH(LIST, 0)}, {EACH(LIST, 1)}, {EACH(LIST, 2)}, {EACH(LIST, 3)}};

// The size of the next piece of `left`: the most, unless that would leave a sliver.
KG_INLINE int64_t NAME(piece)(int64_t left, int64_t most) {
  return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

// Adds one block of A times one of B to m by n of C.
KG_INLINE void NAME(sweep)(block *w, const char *a, const char *b, char *c, int64_t m, int64_t n) {
  for (int64_t at = 0, bytes = m * SIZE; at < bytes;) {
    const int whole = (bytes - at) / KG_VECTOR;
    const int vectors = whole == 3 ? 3 : NAME(piece)(whole, KG_REGISTERS == 32 ? 3 : 2);
    const int most = vectors == 3 ? COLUMNS(3) : vectors == 2 ? COLUMNS(2) : COLUMNS(1);
    for (int64_t j = 0, columns; j < n; j += columns) {
      columns = NAME(piece)(n - j, most);
      NAME(tiles)[vectors][columns - 1](w, a + at, b + j * w->ldb, c + j * w->lda + at);
    }
    at += vectors ? vectors * KG_VECTOR : w->tail;
  }
}

KG_FUNC void NAME(multiply)(const void *args, int thread, int threads) {
  const gemm_args g = *(const gemm_args *)args;
  gemm_part p = gemm_share(&g, thread, threads);
  block w = {.lda = g.m * SIZE, .ldb = g.k * SIZE, .tail = p.m * SIZE % KG_VECTOR};
  const int64_t bytes[3] = {g.k * w.lda, g.n * w.ldb, g.n * w.lda};
  const int64_t depth = BLOCK / w.lda < 64 ? 64 : kg_min(BLOCK / w.lda, 256);
  for (; p.count > 0; gemm_next(&g, &p)) {
    const char *operands[3] = {p.a, p.b, p.c};
    for (int i = 0; i < 3; i++) {
      cursor *ahead = &w.ahead[i];
      ahead->from = operands[i] + bytes[i];
      if (w.beats == 0 || ahead->step > 0) continue;
      ahead->pace = (bytes[i] << 8) / w.beats;  // the first matrix has shown how many it takes
      ahead->step = (ahead->pace >> 8) + 1;
    }
    w.beats = 0;
    for (int64_t j = 0; j < p.n; j += WIDTH) {
      for (int64_t l = 0; l < g.k; l += depth) {
        w.depth = kg_min(depth, g.k - l);
        NAME(sweep)(&w, p.a + l * w.lda, p.b + j * w.ldb + l * SIZE, p.c + j * w.lda, p.m,
                    kg_min(WIDTH, p.n - j));
      }
    }
  }
}

#undef COLUMNS
#undef SIZE
#undef BEAT
#undef DEFINE
#undef LIST
#undef EACH
