// Vectors of KG_VECTOR bytes, and the few operations on them that C lacks. each_isa.h includes
// this once for each instruction set, so it has no guard.
//
//   KG_FUNC, KG_INLINE    start a function of this instruction set
//   KG_REGISTERS          how many vector registers it has
//   vf32, vf64, vu32      vectors; they may be loaded from any element's address
//   KG_STREAM(p, v)       stores past the cache, at an aligned address; KG_FENCE() ends a series
//   KG_HOLD(v)            keeps a variable in a register, where gcc would load it for each use
//   KG_FMA(sum, a, b)     sum += a * b, in sum's own register, where gcc would shuffle them about
//   KG_SHUFFLE(v, lanes)  a vu32 whose lane l is v's lane lanes[l]
//   KG_LOAD_PART(p, n)    a vf32 of the n bytes at p, then zeros; n is a multiple of 4
//   KG_STORE_PART(p, v, n)
//   KG_LOAD_HALF(p)       a vf32 of the float16 numbers at p
//   KG_STORE_HALF(p, v)   rounds to the nearest
//   KG_SQRT(v)            of a vf32

#undef KG_TARGET
#undef KG_REGISTERS
#undef KG_STREAM
#undef KG_FMA

#ifndef KG_FUNC
#define KG_FUNC static KG_TARGET
#define KG_INLINE static inline __attribute__((always_inline)) KG_TARGET
#define vf32 KG_ISA(vf32)
#define vf64 KG_ISA(vf64)
#define vu32 KG_ISA(vu32)
#define KG_SHUFFLE(v, lanes) KG_ISA(shuffle)(v, lanes)
#define KG_LOAD_PART(p, n) KG_ISA(load_part)(p, n)
#define KG_STORE_PART(p, v, n) KG_ISA(store_part)(p, (vf32)(v), n)
#define vu16 KG_ISA(vu16)
#define KG_LOAD_HALF(p) KG_ISA(load_half)(p)
#define KG_STORE_HALF(p, v) KG_ISA(store_half)(p, v)
#define KG_SQRT(v) KG_ISA(square_root)(v)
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
#define KG_TARGET __attribute__((target("avx2,fma,f16c")))
#define KG_STREAM(p, v) ((uintptr_t)(p) % 64 ? __builtin_trap() : (void)(*(vf32 *)(p) = (vf32)(v)))
#elif KG_VECTOR == 32
#define KG_TARGET __attribute__((target("avx2,fma,f16c")))
#define KG_STREAM(p, v) _mm256_stream_ps((float *)(p), (__m256)(v))
#elif defined(__x86_64__)
#define KG_TARGET
#define KG_STREAM(p, v) _mm_stream_ps((float *)(p), (__m128)(v))
#else
#define KG_TARGET  // Arm cores detect a stream of stores by themselves
#define KG_STREAM(p, v) (*(vf32 *)(p) = (vf32)(v))
#endif

#if KG_VECTOR == 32 || (KG_VECTOR == 64 && !defined(KG_WIDE))
#define KG_FMA(sum, a, b)                                                \
  do {                                                                   \
    __typeof__((a) * (b)) kg_sum = (sum);                                \
    if (sizeof kg_sum[0] == 4)                                           \
      __asm__("vfmadd231ps %2, %1, %0" : "+v"(kg_sum) : "v"(a), "v"(b)); \
    if (sizeof kg_sum[0] == 8)                                           \
      __asm__("vfmadd231pd %2, %1, %0" : "+v"(kg_sum) : "v"(a), "v"(b)); \
    (sum) = kg_sum;                                                      \
  } while (0)
#else
#define KG_FMA(sum, a, b) ((sum) += (a) * (b))
#endif

#if KG_VECTOR == 64 || defined(__aarch64__)
#define KG_REGISTERS 32
#else
#define KG_REGISTERS 16
#endif

typedef float vf32 __attribute__((vector_size(KG_VECTOR), aligned(4), may_alias));
typedef double vf64 __attribute__((vector_size(KG_VECTOR), aligned(8), may_alias));
typedef uint32_t vu32 __attribute__((vector_size(KG_VECTOR), aligned(4), may_alias));
typedef uint16_t vu16 __attribute__((vector_size(KG_VECTOR / 2), aligned(2), may_alias));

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

KG_INLINE vu32 KG_ISA(shuffle)(vu32 v, vu32 lanes) {
#ifdef __clang__
  KG_UNROLL for (int l = 0; l < KG_VECTOR / 4; l++) lanes[l] = v[lanes[l]];
  return lanes;
#else
  return __builtin_shuffle(v, lanes);
#endif
}

KG_INLINE vf32 KG_ISA(load_half)(const void *p) {
#if KG_VECTOR == 64 && !defined(KG_WIDE)
  return (vf32)_mm512_cvtph_ps(_mm256_loadu_si256(p));
#elif KG_VECTOR == 32
  return (vf32)_mm256_cvtph_ps(_mm_loadu_si128(p));
#elif defined(__aarch64__)
  return (vf32)vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(p)));
#else
  // Scaling by 2^112 turns float16's exponent into float32's, for subnormal numbers too.
  const vu32 h = __builtin_convertvector(*(const vu16 *)p, vu32);
  const vu32 size = h & 0x7fff;
  const vu32 special = (vu32)(size >= 0x7c00) & 0x7f800000;
  return (vf32)((vu32)((vf32)(size << 13) * 0x1p112f) | special | (h & 0x8000) << 16);
#endif
}

KG_INLINE void KG_ISA(store_half)(void *p, vf32 v) {
#if KG_VECTOR == 64 && !defined(KG_WIDE)
  _mm256_storeu_si256(p, _mm512_cvtps_ph((__m512)v, _MM_FROUND_TO_NEAREST_INT));
#elif KG_VECTOR == 32
  _mm_storeu_si128(p, _mm256_cvtps_ph((__m256)v, _MM_FROUND_TO_NEAREST_INT));
#elif defined(__aarch64__)
  vst1_u16(p, vreinterpret_u16_f16(vcvt_f16_f32((float32x4_t)v)));
#else
  const vu32 size = (vu32)v & 0x7fffffff;
  const vu32 scaled = (vu32)((vf32)size * 0x1p-112f);
  const vu32 h = (scaled + 0xfff + (scaled >> 13 & 1)) >> 13;  // ties round to even
  const vu32 finite = (vu32)(h < 0x7c00);
  const vu32 special = 0x7c00 | ((vu32)(size > 0x7f800000) & 0x200);  // infinity, or NaN
  *(vu16 *)p =
      __builtin_convertvector((h & finite) | (special & ~finite) | ((vu32)v >> 16 & 0x8000), vu16);
#endif
}

KG_INLINE vf32 KG_ISA(square_root)(vf32 v) {
#if KG_VECTOR == 64 && !defined(KG_WIDE)
  return (vf32)_mm512_sqrt_ps((__m512)v);
#elif KG_VECTOR == 64
  KG_UNROLL for (int l = 0; l < KG_VECTOR / 4; l++) v[l] = _mm_sqrt_ss(_mm_set_ss(v[l]))[0];
  return v;
#elif KG_VECTOR == 32
  return (vf32)_mm256_sqrt_ps((__m256)v);
#elif defined(__x86_64__)
  return (vf32)_mm_sqrt_ps((__m128)v);
#else
  return (vf32)vsqrtq_f32((float32x4_t)v);
#endif
}
