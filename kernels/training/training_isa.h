// The kernel that training.h declares. This file is compiled once for each instruction set.

#define LANES (KG_VECTOR / 4)  // the floats in a vector

// Does MASK or RESIDUAL for the 4 by 4 square at row i and column j, and transposes it in
// registers.
KG_INLINE void KG_ISA(square)(const training_args *a, int64_t i, int64_t j, int op) {
  const float *x = (const float *)a->x;
  const float *y = (const float *)a->y;
  quad in[4];
  KG_UNROLL
  for (int c = 0; c < 4; c++) {
    in[c] = *(const quad *)(x + (j + c) * a->rows + i);
    if (op == RESIDUAL) {
      in[c] = a->scale * (in[c] - *(const quad *)(y + (j + c) * a->rows + i));
    }
  }
  KG_UNROLL
  for (int r = 0; r < 4; r++) {
    const quad row = {in[0][r], in[1][r], in[2][r], in[3][r]};
    quad *out = (quad *)((float *)a->out + (i + r) * a->columns + j);
    // A comparison of vectors sets all of the bits in the lanes where it holds.
    *out = op == RESIDUAL ? row : (quad)((quad_bits)*out & (row > 0));
  }
}

// The two passes whose result is transposed, for columns `from` up to `to`:
//
//   RESIDUAL   out(j, i) = scale (x(i, j) - y(i, j))
//   MASK       out(j, i) = 0 where x(i, j) is not positive
//
// x and y are column-major, of rows by columns, and out is of columns by rows.
//
// They are taken in tiles of BAND by BAND, so that both reads and writes use whole cache lines.
KG_INLINE void KG_ISA(transposed)(const training_args *a, int64_t from, int64_t to, int op) {
  const float *x = (const float *)a->x;
  const float *y = (const float *)a->y;
  float *out = (float *)a->out;
  for (int64_t left = from; left < to; left += BAND) {
    const int64_t right = kg_min(left + BAND, to);
    for (int64_t top = 0; top < a->rows; top += BAND) {
      const int64_t bottom = kg_min(top + BAND, a->rows);
      // The part of the tile that whole squares cover.
      const int64_t whole_right = right - (right - left) % 4;
      const int64_t whole_bottom = bottom - bottom % 4;
      for (int64_t i = top; i < whole_bottom; i += 4) {
        for (int64_t j = left; j < whole_right; j += 4) {
          KG_ISA(square)(a, i, j, op);
        }
      }
      // The entries to the right of the squares, and below them.
      for (int64_t i = whole_right < right ? top : whole_bottom; i < bottom; i++) {
        for (int64_t j = i < whole_bottom ? whole_right : left; j < right; j++) {
          const int64_t at = j * a->rows + i;
          if (op == RESIDUAL) {
            out[i * a->columns + j] = a->scale * (x[at] - y[at]);
          }
          if (op == MASK && !(x[at] > 0)) {
            out[i * a->columns + j] = 0;
          }
        }
      }
    }
  }
}

// The sum of (x[i] - y[i])^2 over n elements.
KG_INLINE float KG_ISA(squared_distance)(const float *x, const float *y, int64_t n) {
  vf32 sums = {0};
  float sum = 0;
  int64_t i = 0;
  for (; i + LANES <= n; i += LANES) {
    const vf32 d = *(const vf32 *)(x + i) - *(const vf32 *)(y + i);
    sums += d * d;
  }
  for (; i < n; i++) {
    sum += (x[i] - y[i]) * (x[i] - y[i]);
  }
  KG_UNROLL
  for (int l = 0; l < LANES; l++) {
    sum += sums[l];
  }
  return sum;
}

// Does a pass for one thread's bands of columns.
KG_FUNC void KG_ISA(pass)(const void *args, int thread, int threads) {
  const training_args a = *(const training_args *)args;
  const int64_t bands = (a.columns + BAND - 1) / BAND;
  const int64_t from = kg_min(BAND * kg_share(bands, thread, threads), a.columns);
  const int64_t to = kg_min(BAND * kg_share(bands, thread + 1, threads), a.columns);
  float *restrict out = (float *)a.out;
  const float *restrict x = (const float *)a.x;
  const float *restrict y = (const float *)a.y;
  switch (a.op) {
    case CUT:
      for (int64_t j = from; j < to; j++) {
        for (int64_t i = 0; i < a.rows; i++) {
          out[j * a.rows + i] = a.scale * x[j * a.stride + i];
        }
      }
      break;
    case RELU:
      for (int64_t i = from * a.rows; i < to * a.rows; i++) {
        out[i] = out[i] < 0 ? 0 : out[i];
      }
      break;
    case ADD:
      for (int64_t i = from * a.rows; i < to * a.rows; i++) {
        out[i] += x[i];
      }
      break;
    case MASK:
      KG_ISA(transposed)(&a, from, to, MASK);
      break;
    case RESIDUAL:
      KG_ISA(transposed)(&a, from, to, RESIDUAL);
      break;
    case LOSS:
      for (int64_t j = from; j < to; j++) {
        out[j] = a.scale * KG_ISA(squared_distance)(x + j * a.rows, y + j * a.rows, a.rows);
      }
  }
}

#undef LANES
