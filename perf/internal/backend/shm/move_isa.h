// kg_move, compiled for each instruction set.

// A vector at any address. With float16 numbers, a rank's part need not be aligned to 4 bytes.
#define any KG_ISA(any)
typedef float any __attribute__((vector_size(KG_VECTOR), aligned(1), may_alias));

// Moves whole cache lines. Type 0 copies, and `twice` stores to m.also as well. The callers pass
// constants, so that the compiler makes a loop without branches for each combination.
KG_INLINE void KG_ISA(lines)(const kg_move m, int type, bool twice, bool bypass) {
  enum { VECTORS = 64 / KG_VECTOR };
  for (int64_t at = 0; at < m.bytes; at += 64) {
    vf32 v[VECTORS];
    KG_UNROLL for (int i = 0; i < VECTORS; i++) {
      v[i] = ((const any *)(m.a + at))[i];
      if (type == KG_FLOAT32)
        v[i] += ((const vf32 *)(m.b + at))[i];
      if (type == KG_FLOAT64)
        v[i] = (vf32)((vf64)v[i] + ((const vf64 *)(m.b + at))[i]);
    }
    KG_UNROLL for (int copy = 0; copy <= twice; copy++) {
      any *to = (any *)((copy ? m.also : m.out) + at);
      KG_UNROLL for (int i = 0; i < VECTORS; i++) {
        if (bypass) {
          KG_STREAM(to + i, v[i]);
        } else {
          to[i] = v[i];
        }
      }
    }
  }
}

KG_INLINE void KG_ISA(typed)(const kg_move m, int type) {
  // Only stores to whole, aligned cache lines can bypass the cache.
  if (m.bypass && ((uintptr_t)m.out | (uintptr_t)m.also) % 64 == 0) {
    if (m.also) {
      KG_ISA(lines)(m, type, true, true);
    } else {
      KG_ISA(lines)(m, type, false, true);
    }
  } else {
    if (m.also) {
      KG_ISA(lines)(m, type, true, false);
    } else {
      KG_ISA(lines)(m, type, false, false);
    }
  }
}

// Sums of float16 are half a vector wide, so they gather in a block before they are stored.
KG_INLINE void KG_ISA(halves)(kg_move m) {
  _Alignas(64) char block[512];
  for (int64_t at = 0; at < m.bytes; at += sizeof block) {
    const int64_t bytes = kg_min(sizeof block, m.bytes - at);
    for (int64_t i = 0; i < bytes; i += KG_VECTOR / 2) {
      KG_STORE_HALF(block + i, KG_LOAD_HALF(m.a + at + i) + KG_LOAD_HALF(m.b + at + i));
    }
    const kg_move copy = {
        .out = m.out + at,
        .also = m.also ? m.also + at : NULL,
        .a = block,
        .bytes = bytes,
        .bypass = m.bypass,
    };
    KG_ISA(typed)(copy, 0);
  }
}

KG_FUNC void KG_ISA(whole_lines)(const kg_move m, int type) {
  if (m.b == NULL) {
    KG_ISA(typed)(m, 0);
  } else if (type == KG_FLOAT16) {
    KG_ISA(halves)(m);
  } else if (type == KG_FLOAT32) {
    KG_ISA(typed)(m, KG_FLOAT32);
  } else {
    KG_ISA(typed)(m, KG_FLOAT64);
  }
  if (m.bypass)
    KG_FENCE();
}

KG_FUNC void KG_ISA(move)(const kg_move *move, int type) {
  kg_move m = *move;
  const int64_t left = m.bytes % 64;
  const int64_t end = m.bytes - left;
  m.bytes = end;
  KG_ISA(whole_lines)(m, type);
  if (left == 0)
    return;
  // The bytes that do not fill a cache line go through a and b.
  _Alignas(64) char a[64] = {0};
  _Alignas(64) char b[64] = {0};
  memcpy(a, m.a + end, left);
  if (m.b)
    memcpy(b, m.b + end, left);
  KG_ISA(whole_lines)((kg_move){.out = a, .a = a, .b = m.b ? b : NULL, .bytes = 64}, type);
  memcpy(m.out + end, a, left);
  if (m.also)
    memcpy(m.also + end, a, left);
}

#undef any
