// The kernel that optimizer.h declares. This file is compiled once for each instruction set.
//
// `pass` turns the stage, the gradients' format and the absence of other ranks into constants. All
// that it calls is inlined, so each combination gets a loop that tests none of them.

#define LANES (KG_VECTOR / 4)   // the floats in a vector
#define VECTORS (LINE / LANES)  // the vectors in a line

// Loads a vector of gradients, from element i on.
KG_INLINE vf32 KG_ISA(gradient)(const char *g, int64_t i, bool half) {
  return half ? KG_LOAD_HALF(g + 2 * i) : *(const vf32 *)(g + 4 * i);
}

// Does a stage's part of the step for the line that starts at element `at`. MOMENTS adds w^2 and
// u^2 to `squares`. The other stages move w by `length` times u, and copy it to the other ranks.
KG_INLINE void KG_ISA(line)(const optimizer_args *a, int64_t at, float length, vf32 squares[2],
                            int stage, bool half, int others) {
  const peer *peers = (const peer *)a->peers;
  vf32 weights[VECTORS];
  KG_UNROLL
  for (int k = 0; k < VECTORS; k++) {
    const int64_t i = at + k * LANES;
    vf32 *pm = (vf32 *)(a->m + 4 * i);
    vf32 *pv = (vf32 *)(a->v + 4 * i);
    vf32 *pw = (vf32 *)(a->w + 4 * i);
    vf32 m = *pm;
    vf32 v = *pv;
    if (stage != APPLY) {
      vf32 g = KG_ISA(gradient)((const char *)a->g, i, half);
      for (int r = 0; r < others; r++) {
        g += KG_ISA(gradient)(peers[r].g, i, half);
      }
      g *= a->scale;
      m = (float)BETA1 * m + (float)(1 - BETA1) * g;
      *pm = m;
      v = (float)BETA2 * v + (float)(1 - BETA2) * g * g;
      *pv = v;
    }
    const vf32 w = *pw;
    vf32 u = m * a->first / (KG_SQRT(v * a->second) + EPSILON);
    if (stage != ADAM) {
      u += DECAY * w;
    }
    if (stage == MOMENTS) {
      squares[0] += w * w;
      squares[1] += u * u;
    } else {
      weights[k] = w - length * u;
      *pw = weights[k];
    }
  }
  for (int r = 0; stage != MOMENTS && r < others; r++) {
    vf32 *theirs = (vf32 *)(peers[r].w + at);
    if (a->bypass) {
      KG_UNROLL
      for (int k = 0; k < VECTORS; k++) {
        KG_STREAM(theirs + k, weights[k]);
      }
    } else {
      KG_UNROLL
      for (int k = 0; k < VECTORS; k++) {
        theirs[k] = weights[k];
      }
    }
  }
}

// Does a stage for one thread's lines. MOMENTS writes the thread's pair of sums to `partials`.
KG_INLINE void KG_ISA(sweep)(const optimizer_args a, int thread, int threads, int stage, bool half,
                             int others) {
  float length = RATE;
  if (stage == APPLY) {
    const double *norms = (const double *)a.norms;
    if (norms[0] > 0 && norms[1] > 0) {
      length *= KG_SQRT((vf32){norms[0] / norms[1]})[0];
    }
  }
  double sums[2] = {0, 0};
  const int64_t end = LINE * kg_share(a.n / LINE, thread + 1, threads);
  int64_t at = LINE * kg_share(a.n / LINE, thread, threads);
  while (at < end) {
    vf32 squares[2] = {{0}, {0}};
    const int64_t stop = kg_min(at + BLOCK, end);
    for (; at < stop; at += LINE) {
      KG_ISA(line)(&a, at, length, squares, stage, half, others);
    }
    for (int i = 0; stage == MOMENTS && i < 2; i++) {
      float sum = 0;
      KG_UNROLL
      for (int lane = 0; lane < LANES; lane++) {
        sum += squares[i][lane];
      }
      sums[i] += sum;
    }
  }
  if (stage == MOMENTS) {
    memcpy((double *)a.partials + 2 * thread, sums, sizeof sums);
  }
  if (others > 0) {
    KG_FENCE();
  }
}

// Calls sweep, with `others` as a constant if there are none.
KG_INLINE void KG_ISA(staged)(const optimizer_args *a, int thread, int threads, int stage,
                              bool half) {
  if (a->others == 0) {
    KG_ISA(sweep)(*a, thread, threads, stage, half, 0);
  } else {
    KG_ISA(sweep)(*a, thread, threads, stage, half, a->others);
  }
}

KG_FUNC void KG_ISA(pass)(const void *args, int thread, int threads) {
  const optimizer_args *a = args;
  if (a->stage == ADAM && a->half) {
    KG_ISA(staged)(a, thread, threads, ADAM, true);
  }
  if (a->stage == ADAM && !a->half) {
    KG_ISA(staged)(a, thread, threads, ADAM, false);
  }
  if (a->stage == MOMENTS && a->half) {
    KG_ISA(staged)(a, thread, threads, MOMENTS, true);
  }
  if (a->stage == MOMENTS && !a->half) {
    KG_ISA(staged)(a, thread, threads, MOMENTS, false);
  }
  if (a->stage == APPLY) {
    KG_ISA(staged)(a, thread, threads, APPLY, false);
  }
  if (a->stage == TOTAL && thread == 0) {
    total(a);
  }
  if (a->stage == RESTART) {
    const int64_t first = kg_share(a->n, thread, threads);
    const int64_t end = kg_share(a->n, thread + 1, threads);
    memset((float *)a->m + first, 0, 4 * (end - first));
    memset((float *)a->v + first, 0, 4 * (end - first));
  }
}

#undef LANES
#undef VECTORS
