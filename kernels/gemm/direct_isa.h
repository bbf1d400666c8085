// Products of small or thin matrices: C = A B + C if they are complex, and C = A B if they are
// real. This file is compiled once for each instruction set and precision, and for both kinds.
//
// The kernel reads the column-major operands where they lie, because packing them would cost as
// much as the product. `multiply` cuts a product into blocks that fit the cache, `sweep` cuts a
// block into tiles that fit the registers, and `tile` computes one of those.
//
// A complex tile keeps two sums for each vector of C: A times the real parts of B, and A times the
// imaginary parts. They are combined only at the end, so the inner loop has nothing but loads and
// multiply-adds.

// A tile has at most 3 vectors of rows. It has as many columns as fit in three quarters of the
// registers, up to 6.
#define FITTING(vectors) (KG_REGISTERS * 3 / 4 / PARTS / (vectors))
#define COLUMNS(vectors) (FITTING(vectors) < 6 ? FITTING(vectors) : 6)
// The bytes in an element.
#define SIZE (PARTS * (int)sizeof(REAL))
// The columns of A that a tile multiplies between two moves of the prefetching cursors.
#define INTERVAL (64 * PARTS / (KG_VECTOR < 32 ? 32 : KG_VECTOR))

// Multiplies each complex number by i.
KG_INLINE VECTOR NAME(times_i)(VECTOR v) {
  VECTOR sign, swapped;
  KG_UNROLL
  for (int i = 0; i < LANES; i++) {
    sign[i] = i % 2 ? 1 : -1;
    swapped[i] = v[i ^ 1];
  }
  return swapped * sign;
}

// The offset of vector v in a tile's column of `bytes`. The last vector ends where the column does,
// so it may overlap the one before.
KG_INLINE int64_t NAME(start)(int v, int vectors, int64_t bytes) {
  return v > 0 && v == vectors - 1 ? bytes - KG_VECTOR : v * KG_VECTOR;
}

// Loads vector v of a tile's column. A `partial` column is shorter than one vector.
KG_INLINE VECTOR NAME(load)(const char *column, int v, int vectors, int bytes, bool partial) {
  if (partial) {
    return (VECTOR)KG_LOAD_PART(column, bytes);
  }
  return *(const VECTOR *)(column + NAME(start)(v, vectors, bytes));
}

// Adds the product of one column of A and one row of B to a tile's sums.
KG_INLINE void NAME(step)(VECTOR sum[6][3][PARTS], const char *a, const char *b, int64_t ldb,
                          int vectors, int columns, int bytes, bool partial) {
  VECTOR rows[3];
  KG_UNROLL
  for (int v = 0; v < vectors; v++) {
    rows[v] = NAME(load)(a, v, vectors, bytes, partial);
  }
  KG_UNROLL
  for (int j = 0; j < columns; j++) {
    KG_UNROLL
    for (int part = 0; part < PARTS; part++) {
      // Subtracting a vector of zeros puts the number in every lane.
      const VECTOR x = ((const REAL *)(b + j * ldb))[part] - (VECTOR){0};
      KG_UNROLL
      for (int v = 0; v < vectors; v++) {
        KG_FMA(sum[j][v][part], rows[v], x);
      }
    }
  }
}

// Computes a tile of C, of `vectors` by `columns`, over the block's depth.
KG_INLINE void NAME(tile)(block *w, const char *a, const char *b, char *c, int vectors, int columns,
                          int bytes, bool partial) {
  const int64_t lda = w->lda;
  const int64_t ldb = w->ldb;

  // The sums start from zero, or from C.
  VECTOR sum[6][3][PARTS];
  KG_UNROLL
  for (int j = 0; j < columns; j++) {
    KG_UNROLL
    for (int v = 0; v < vectors; v++) {
      sum[j][v][PARTS - 1] = (VECTOR){0};
      sum[j][v][0] = sum[j][v][PARTS - 1];
    }
  }
  if (PARTS == 2 || w->add) {
    KG_UNROLL
    for (int j = 0; j < columns; j++) {
      KG_UNROLL
      for (int v = 0; v < vectors; v++) {
        sum[j][v][0] = NAME(load)(c + j * lda, v, vectors, bytes, partial);
      }
    }
  }

  // Multiply INTERVAL columns of A at a time, and move each cursor once for every INTERVAL.
  const char *ahead[CURSORS];
  KG_UNROLL
  for (int i = 0; i < CURSORS; i++) {
    ahead[i] = w->ahead[i];
  }
  uint64_t left = w->depth;
  w->prefetches += left / INTERVAL;
  for (; left >= INTERVAL; left -= INTERVAL) {
    KG_UNROLL
    for (int i = 0; i < CURSORS; i++) {
      __builtin_prefetch(ahead[i]);
      ahead[i] += ((volatile block *)w)->step[i];  // volatile, so that it takes up no register
    }
    KG_UNROLL
    for (int i = 0; i < INTERVAL; i++, a += lda, b += SIZE) {
      NAME(step)(sum, a, b, ldb, vectors, columns, bytes, partial);
      // Without this, gcc keeps a pointer for each of the unrolled loads, and spills the pointers.
      __asm__("" : "+r"(a));
    }
    __asm__("" : "+r"(b));
  }
  KG_UNROLL
  for (int i = 0; i < CURSORS; i++) {
    w->ahead[i] = ahead[i];
  }

  // The columns that are left over.
  KG_PRAGMA(GCC unroll 1)
  for (; left > 0; left--, a += lda, b += SIZE) {
    NAME(step)(sum, a, b, ldb, vectors, columns, bytes, partial);
  }

  KG_UNROLL
  for (int j = 0; j < columns; j++) {
    KG_UNROLL
    for (int v = 0; v < vectors; v++) {
      VECTOR result = sum[j][v][0];
      if (PARTS == 2) {
        result += NAME(times_i)(sum[j][v][PARTS - 1]);
      }
      if (partial) {
        KG_STORE_PART(c + j * lda, result, bytes);
      } else {
        *(VECTOR *)(c + j * lda + NAME(start)(v, vectors, bytes)) = result;
      }
    }
  }
}

// Each size of tile gets a function of its own, in which the sizes are constants. The table lists
// them as tiles[vectors][columns - 1], where 0 vectors stands for rows that do not fill one. Sizes
// that would not fit the registers are never called, and compile to a trap.
#define DEFINE(vectors, columns)                                                              \
  KG_FUNC void NAME(tile##vectors##columns)(block * w, const char *a, const char *b, char *c, \
                                            int bytes) {                                      \
    if (columns > COLUMNS(vectors ? vectors : 1)) {                                           \
      __builtin_trap();                                                                       \
    }                                                                                         \
    NAME(tile)(w, a, b, c, vectors ? vectors : 1, columns, bytes, vectors == 0);              \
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

// The size of the next piece to cut from `left`, up to `most`. The last two pieces are made about
// equal, so that neither is a sliver.
KG_INLINE int64_t NAME(piece)(int64_t left, int64_t most) {
  return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

// Multiplies one block of A by one block of B, into m rows and n columns of C, tile by tile.
KG_INLINE void NAME(sweep)(block *w, const char *a, const char *b, char *c, int64_t m, int64_t n) {
  int64_t at = 0;  // the bytes of each column that are done
  while (at < m * SIZE) {
    const uint64_t bytes_left = m * SIZE - at;
    const uint64_t vectors_left = (bytes_left + KG_VECTOR - 1) / KG_VECTOR;
    const int vectors = NAME(piece)(vectors_left, 3);
    const int most_columns = vectors == 3 ? COLUMNS(3) : vectors == 2 ? COLUMNS(2) : COLUMNS(1);
    const int64_t bytes = kg_min(vectors * KG_VECTOR, bytes_left);
    int64_t j = 0;
    while (j < n) {
      const int64_t columns = NAME(piece)(n - j, most_columns);
      const tile compute = NAME(tiles)[bytes < KG_VECTOR ? 0 : vectors][columns - 1];
      compute(w, a + at, b + j * w->ldb, c + j * w->lda + at, bytes);
      j += columns;
    }
    at += bytes;
  }
}

// Does one thread's part of the product, block by block, and sets the cursors for each block. The
// arrays of three are for A, B and C.
KG_FUNC void NAME(multiply)(const void *args, int thread, int threads) {
  const gemm_args g = *(const gemm_args *)args;
  gemm_part p = gemm_share(&g, thread, threads);
  block w = {.lda = g.m * SIZE, .ldb = g.k * SIZE};
  const int64_t depth = kg_min(g.k, BLOCK / w.lda < LEAST ? LEAST : BLOCK / w.lda);
  const int64_t bytes[3] = {g.k * w.lda, g.n * w.ldb, g.n * w.lda};

  // `lead` is how far a cursor runs ahead. That is one block for an operand that the blocks go
  // through once from start to end, and a whole matrix for any other.
  const int64_t width = depth < g.k ? g.n : kg_min(WIDTH, g.n);
  const int64_t lead[3] = {g.n > WIDTH ? bytes[0] : depth * w.lda, width * w.ldb, width * w.lda};
  const int largest = bytes[0] >= bytes[1] && bytes[0] >= bytes[2] ? 0
                      : bytes[1] >= bytes[2]                       ? 1
                                                                   : 2;
  // Progress is counted in entries of B. `pace` is an operand's bytes for each of those.
  float pace[3];
  for (int i = 0; i < 3; i++) {
    pace[i] = (float)bytes[i] / (g.n * g.k);
  }

  for (; p.count > 0; gemm_next(&g, &p)) {
    // The first matrix has shown how often the cursors move in one, and so how far they must step.
    if (w.prefetches > 0 && w.step[0] == 0) {
      for (int i = 0; i < 3; i++) {
        w.step[i] = bytes[i] / (i == largest ? 2 : 1) / w.prefetches + 1;
      }
      w.step[3] = w.step[largest];
    }
    const char *operands[3] = {p.a, p.b, p.c};
    for (int64_t j = 0; j < p.n; j += WIDTH) {
      const int64_t n = kg_min(WIDTH, p.n - j);
      for (int64_t l = 0; l < g.k; l += depth) {
        w.depth = kg_min(depth, g.k - l);
        w.add = l > 0;
        for (int i = 0; i < 3; i++) {
          w.ahead[i] = operands[i] + lead[i] + (int64_t)(pace[i] * (j * g.k + l * n));
        }
        // The largest operand's second cursor starts halfway through the block's share of it.
        w.ahead[3] = w.ahead[largest] + (int64_t)(pace[largest] * (w.depth * n)) / 2;
        NAME(sweep)(&w, p.a + l * w.lda, p.b + j * w.ldb + l * SIZE, p.c + j * w.lda, p.m, n);
      }
    }
  }
}

#undef FITTING
#undef COLUMNS
#undef SIZE
#undef INTERVAL
#undef DEFINE
#undef LIST
#undef EACH
