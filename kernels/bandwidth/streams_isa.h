// The kernels that streams.h declares. This file is compiled once for each instruction set.

#define LANES (KG_VECTOR / 8)  // the doubles in a vector

// One element of z, or one vector of them.
#define FORMULA(op, x, y, scale) \
  (op == COPY ? 1 * (x) : op == AXPY ? 2 * (x) - (y) : (x) + (scale) * (y))

// Computes one line of z. A dot adds the line's products to `sums` instead; there are several, so
// that an addition need not wait for the one before.
KG_INLINE void KG_ISA(line)(const bandwidth_args *a, int64_t line, int op, bool bypass,
                            vf64 sums[8]) {
  KG_UNROLL
  for (int v = 0; v < LINE / LANES; v++) {
    const int64_t i = line * LINE + v * LANES;
    const vf64 x = *(const vf64 *)((const double *)a->x + i);
    const vf64 y = op == COPY ? x : *(const vf64 *)((const double *)a->y + i);
    if (op == DOT) {
      sums[v % 8] += x * y;
    } else if (bypass) {
      KG_STREAM((double *)a->z + i, FORMULA(op, x, y, a->scale));
    } else {
      *(vf64 *)((double *)a->z + i) = FORMULA(op, x, y, a->scale);
    }
  }
}

// Does one thread's share: a range of whole lines, and for the last thread the elements after them.
//
// A core reads memory fastest as four sequential streams. So when the arrays exceed the cache, the
// range is cut into `ways` parts that advance together: four parts of x, or two each of x and y.
KG_INLINE void KG_ISA(pass)(const bandwidth_args a, int thread, int threads, int op, bool bypass) {
  const int64_t end = kg_share(a.n / LINE, thread + 1, threads);
  int64_t line = kg_share(a.n / LINE, thread, threads);
  vf64 sums[8] = {0};
  if (bypass) {
    const int ways = op == COPY ? 4 : 2;
    const int64_t most = (end - line) / ways;
    // An odd length keeps the parts out of each other's cache sets.
    const int64_t length = most - (most > 0 && most % 2 == 0);
    for (int64_t i = 0; i < length; i++) {
      KG_UNROLL
      for (int way = 0; way < ways; way++) {
        KG_ISA(line)(&a, line + way * length + i, op, true, sums);
      }
    }
    line += ways * length;
  }
  for (; line < end; line++) {
    KG_ISA(line)(&a, line, op, bypass, sums);
  }
  if (bypass) {
    KG_FENCE();
  }

  // The elements that do not fill a line.
  const double *x = (const double *)a.x;
  const double *y = (const double *)a.y;
  double *z = (double *)a.z;
  double sum = 0;
  for (int64_t i = end * LINE; thread == threads - 1 && i < a.n; i++) {
    if (op == DOT) {
      sum += x[i] * y[i];
    } else {
      z[i] = FORMULA(op, x[i], y[i], a.scale);
    }
  }
  if (op != DOT) {
    return;
  }

  KG_UNROLL
  for (int v = 1; v < 8; v++) {
    sums[0] += sums[v];
  }
  KG_UNROLL
  for (int lane = 0; lane < LANES; lane++) {
    sum += sums[0][lane];
  }
  z[thread] = sum;
}

// Defines a kernel. It passes `op` and `bypass` as constants, so that the loops test neither.
#define KERNEL(name, op)                                                 \
  KG_FUNC void KG_ISA(name)(const void *args, int thread, int threads) { \
    const bandwidth_args *a = args;                                      \
    if (a->bypass) {                                                     \
      KG_ISA(pass)(*a, thread, threads, op, true);                       \
    } else {                                                             \
      KG_ISA(pass)(*a, thread, threads, op, false);                      \
    }                                                                    \
  }
KERNEL(axpy, AXPY)
KERNEL(copy, COPY)
KERNEL(triad, TRIAD)
KERNEL(dot, DOT)

#undef LANES
#undef FORMULA
#undef KERNEL
