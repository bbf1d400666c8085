// Vectors of KG_VECTOR bytes, and the few operations on them that C lacks. each_isa.h includes
// this once for each instruction set, so it has no guard.
//
//   KG_FUNC, KG_INLINE    start a function of this instruction set
//   KG_REGISTERS          how many vector registers it has
//   vf32, vf64, vu32      vectors; they may be loaded from any element's address
//   KG_STREAM(p, v)       stores past the cache, at an aligned address; KG_FENCE() ends a series
//   KG_HOLD(v)            keeps a variable in a register, where gcc would load it for each use
//   KG_SWAP(v, mask)      a vu32 whose lane l is v's lane l ^ mask
//   KG_LOAD_PART(p, n)    a vf32 of the n bytes at p, then zeros; n is a multiple of 4
//   KG_STORE_PART(p, v, n)

#undef KG_TARGET
#undef KG_REGISTERS
#undef KG_STREAM

#ifndef KG_FUNC
#define KG_FUNC static KG_TARGET
#define KG_INLINE static inline __attribute__((always_inline)) KG_TARGET
#define vf32 KG_ISA(vf32)
#define vf64 KG_ISA(vf64)
#define vu32 KG_ISA(vu32)
#define KG_SWAP(v, mask) KG_ISA(swap)(v, mask)
#define KG_LOAD_PART(p, n) KG_ISA(load_part)(p, n)
#define KG_STORE_PART(p, v, n) KG_ISA(store_part)(p, (vf32)(v), n)
#if defined(__x86_64__)
#define KG_FENCE() _mm_sfence()
#else
#define KG_FENCE() ((void)0)
#endif
#if defined(__x86_64__) && !defined(KG_WIDE)
#define KG_HOLD(x) __asm__("" : "+v"(x))
#else
#define KG_HOLD(x) ((void)0)
#endif
#endif

#if KG_VECTOR == 64 && !defined(KG_WIDE)
#define KG_TARGET __attribute__((target("avx512f,fma")))
#define KG_STREAM(p, v) _mm512_stream_ps((float *)(p), (__m512)(v))
#elif KG_VECTOR == 64
#define KG_TARGET __attribute__((target("avx2,fma")))
#define KG_STREAM(p, v) ((uintptr_t)(p) % 64 ? __builtin_trap() : (void)(*(vf32 *)(p) = (vf32)(v)))
#elif KG_VECTOR == 32
#define KG_TARGET __attribute__((target("avx2,fma")))
#define KG_STREAM(p, v) _mm256_stream_ps((float *)(p), (__m256)(v))
#elif defined(__x86_64__)
#define KG_TARGET
#define KG_STREAM(p, v) _mm_stream_ps((float *)(p), (__m128)(v))
#else
#define KG_TARGET  // Arm cores detect a stream of stores by themselves
#define KG_STREAM(p, v) (*(vf32 *)(p) = (vf32)(v))
#endif

#if KG_VECTOR == 64 || defined(__aarch64__)
#define KG_REGISTERS 32
#else
#define KG_REGISTERS 16
#endif

typedef float vf32 __attribute__((vector_size(KG_VECTOR), aligned(4), may_alias));
typedef double vf64 __attribute__((vector_size(KG_VECTOR), aligned(8), may_alias));
typedef uint32_t vu32 __attribute__((vector_size(KG_VECTOR), aligned(4), may_alias));

KG_INLINE vf32 KG_ISA(load_part)(const void *p, int bytes) {
#if KG_VECTOR == 64 && !defined(KG_WIDE)
  return (vf32)_mm512_maskz_loadu_ps((1u << bytes / 4) - 1, p);
#elif KG_VECTOR == 32
  __m256i offsets = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
  return (vf32)_mm256_maskload_ps(p, _mm256_cmpgt_epi32(_mm256_set1_epi32(bytes), offsets));
#else
  vf32 v = {0};
  memcpy(&v, p, bytes);
  return v;
#endif
}

KG_INLINE void KG_ISA(store_part)(void *p, vf32 v, int bytes) {
#if KG_VECTOR == 64 && !defined(KG_WIDE)
  _mm512_mask_storeu_ps(p, (1u << bytes / 4) - 1, (__m512)v);
#else
  memcpy(p, &v, bytes);
#endif
}

KG_INLINE vu32 KG_ISA(swap)(vu32 v, uint32_t mask) {
  vu32 lanes;
  KG_UNROLL for (int l = 0; l < KG_VECTOR / 4; l++) lanes[l] = l;
  lanes ^= mask;
#ifdef __clang__
  KG_UNROLL for (int l = 0; l < KG_VECTOR / 4; l++) lanes[l] = v[lanes[l]];
  return lanes;
#else
  return __builtin_shuffle(v, lanes);
#endif
}
