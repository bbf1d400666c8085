// The bodies of streams.h, compiled for each instruction set.

#define LANES (KG_VECTOR / 8)
#define FORMULA(op, x, y, scale) \
  (op == COPY ? 1 * (x) : op == AXPY ? 2 * (x) - (y) : (x) + (scale) * (y))

KG_INLINE void KG_ISA(map)(const bandwidth_args a, int thread, int threads, int op, bool bypass) {
  const double *x = (const double *)a.x, *y = (const double *)a.y;
  double *z = (double *)a.z;
  const int64_t end = LINE * kg_share(a.n / LINE, thread + 1, threads);
  for (int64_t at = LINE * kg_share(a.n / LINE, thread, threads); at < end; at += LINE) {
    KG_UNROLL for (int lane = 0; lane < LINE; lane += LANES) {
      const int64_t i = at + lane;
      const vf64 v = FORMULA(op, *(const vf64 *)(x + i), *(const vf64 *)(y + i), a.scale);
      if (bypass) {
        KG_STREAM(z + i, v);
      } else {
        *(vf64 *)(z + i) = v;
      }
    }
  }
  if (bypass) KG_FENCE();
  if (thread < threads - 1) return;
  for (int64_t i = end; i < a.n; i++) z[i] = FORMULA(op, x[i], y[i], a.scale);
}

#define MAP(name, op)                                                    \
  KG_FUNC void KG_ISA(name)(const void *args, int thread, int threads) { \
    const bandwidth_args *a = args;                                      \
    if (a->bypass) {                                                     \
      KG_ISA(map)(*a, thread, threads, op, true);                        \
    } else {                                                             \
      KG_ISA(map)(*a, thread, threads, op, false);                       \
    }                                                                    \
  }
MAP(axpy, AXPY)
MAP(copy, COPY)
MAP(triad, TRIAD)

KG_FUNC void KG_ISA(dot)(const void *args, int thread, int threads) {
  const bandwidth_args a = *(const bandwidth_args *)args;
  const double *x = (const double *)a.x, *y = (const double *)a.y;
  const int64_t end = LINE * kg_share(a.n / LINE, thread + 1, threads);
  vf64 sums[8] = {0};
  for (int64_t at = LINE * kg_share(a.n / LINE, thread, threads); at < end; at += LINE) {
    KG_UNROLL for (int v = 0; v < LINE / LANES; v++) {
      sums[v % 8] += ((const vf64 *)(x + at))[v] * ((const vf64 *)(y + at))[v];
    }
  }
  KG_UNROLL for (int v = 1; v < 8; v++) sums[0] += sums[v];
  double sum = 0;
  KG_UNROLL for (int lane = 0; lane < LANES; lane++) sum += sums[0][lane];
  for (int64_t i = end; thread == threads - 1 && i < a.n; i++) sum += x[i] * y[i];
  ((double *)a.z)[thread] = sum;
}

#undef LANES
#undef FORMULA
#undef MAP
