// kg_move, compiled for each instruction set.

// Type 0 copies.
KG_INLINE vf32 KG_ISA(sum)(const char *a, const char *b, int type) {
  if (type == KG_FLOAT32) return *(const vf32 *)a + *(const vf32 *)b;
  if (type == KG_FLOAT64) return (vf32)(*(const vf64 *)a + *(const vf64 *)b);
  vf32 v;
  if (type == KG_FLOAT16) {
    KG_UNROLL for (int half = 0; half < KG_VECTOR; half += KG_VECTOR / 2) {
      KG_STORE_HALF((char *)&v + half, KG_LOAD_HALF(a + half) + KG_LOAD_HALF(b + half));
    }
  } else {
    memcpy(&v, a, sizeof v);
  }
  return v;
}

KG_INLINE void KG_ISA(lines)(const kg_move m, int64_t end, int type, bool twice, bool bypass) {
  enum { VECTORS = 64 / KG_VECTOR };
  for (int64_t at = 0; at < end; at += 64) {
    vf32 v[VECTORS];
    KG_UNROLL for (int i = 0; i < VECTORS; i++) {
      v[i] = KG_ISA(sum)(m.a + at + i * KG_VECTOR, m.b + at + i * KG_VECTOR, type);
    }
    KG_UNROLL for (int copy = 0; copy <= twice; copy++) {
      KG_UNROLL for (int i = 0; i < VECTORS; i++) {
        char *to = (copy ? m.also : m.out) + at + i * KG_VECTOR;
        if (bypass) {
          KG_STREAM(to, v[i]);
        } else {
          memcpy(to, &v[i], KG_VECTOR);
        }
      }
    }
  }
}

KG_INLINE void KG_ISA(typed)(kg_move m, int type) {
  const int64_t end = m.bytes / 64 * 64;
  if (m.bypass && ((uintptr_t)m.out | (uintptr_t)m.also) % 64 == 0) {
    m.also ? KG_ISA(lines)(m, end, type, true, true) : KG_ISA(lines)(m, end, type, false, true);
    KG_FENCE();
  } else {
    m.also ? KG_ISA(lines)(m, end, type, true, false) : KG_ISA(lines)(m, end, type, false, false);
  }
  if (end == m.bytes) return;
  char a[64] = {0}, b[64] = {0};
  memcpy(a, m.a + end, m.bytes - end);
  memcpy(b, m.b + end, m.bytes - end);
  KG_ISA(lines)((kg_move){.out = a, .a = a, .b = b}, 64, type, false, false);
  memcpy(m.out + end, a, m.bytes - end);
  if (m.also) memcpy(m.also + end, a, m.bytes - end);
}

KG_FUNC void KG_ISA(move)(const kg_move *move, int type) {
  kg_move m = *move;
  if (m.b == NULL) {
    m.b = m.a;
    KG_ISA(typed)(m, 0);
  } else if (type == KG_FLOAT16) {
    KG_ISA(typed)(m, KG_FLOAT16);
  } else if (type == KG_FLOAT32) {
    KG_ISA(typed)(m, KG_FLOAT32);
  } else {
    KG_ISA(typed)(m, KG_FLOAT64);
  }
}
