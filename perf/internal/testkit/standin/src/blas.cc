// cuBLAS's GEMM, with the rounding of each format, and its rules for arguments.
#include <cmath>
#include <complex>
#include <map>

#include "state.h"

struct cublasContext {
  CUctx_st *context;
  CUstream_st *stream = nullptr;
  unsigned mode = 0;
};

namespace {

using namespace standin;
using Complex = std::complex<double>;

// As library_types.h and cublas_api.h number them.
enum : unsigned { kR32 = 0, kR64 = 1, kR16 = 2, kC32 = 4, kC64 = 5, kR16B = 14 };
enum : unsigned { kCompute32 = 68, kCompute64 = 70, kComputeTF32 = 77 };
enum : unsigned {
  kNotReadyYet = 1,
  kNoMemory = 3,
  kBadValue = 7,
  kFailed = 13,
  kNotSupported = 15
};
enum : unsigned { kFullReduction = 16 };

size_t Size(unsigned type) {
  static const std::map<unsigned, size_t> sizes = {{kR16, 2}, {kR16B, 2}, {kR32, 4},
                                                   {kR64, 8}, {kC32, 8},  {kC64, 16}};
  return sizes.count(type) ? sizes.at(type) : 0;
}

float Masked(uint32_t bits, uint32_t mask) {
  float f;
  bits &= mask;
  std::memcpy(&f, &bits, sizeof f);
  return f;
}

Complex Load(unsigned type, const void *p, long long i, bool tf32 = false) {
  const uint16_t *halves = (const uint16_t *)p;
  switch (type) {
    case kR16:
      return half_to_float(halves[i]);
    case kR16B:
      return Masked((uint32_t)halves[i] << 16, ~0u);
    case kR32:
      return Masked(((const uint32_t *)p)[i], tf32 ? ~0x1fffu : ~0u);
    case kR64:
      return ((const double *)p)[i];
    case kC32:
      return ((const std::complex<float> *)p)[i];
  }
  return ((const Complex *)p)[i];
}

void Store(unsigned type, void *p, long long i, Complex v) {
  switch (type) {
    case kR16:
      ((uint16_t *)p)[i] = ToHalf(v.real());
      break;
    case kR16B:
      ((uint16_t *)p)[i] = (__float_as_uint(v.real()) + 0x8000) >> 16;
      break;
    case kR32:
      ((float *)p)[i] = v.real();
      break;
    case kR64:
      ((double *)p)[i] = v.real();
      break;
    case kC32:
      ((std::complex<float> *)p)[i] = v;
      break;
    case kC64:
      ((Complex *)p)[i] = v;
      break;
  }
}

// Whether cuBLAS can multiply matrices of a type with this arithmetic.
bool Computes(unsigned type, unsigned compute) {
  if (compute == kComputeTF32)
    return type == kR32;
  const bool wide = type == kR64 || type == kC64;
  return compute == (wide ? kCompute64 : kCompute32);
}

}  // namespace

extern "C" {

unsigned cublasGetProperty(unsigned which, int *value) {
  *value = which;  // version 0.1.2
  if (which > 2)
    return kBadValue;
  return kSuccess;
}

// It gives one status whatever keeps it from starting, even a lack of memory.
unsigned cublasCreate_v2(cublasContext **blas) {
  if (Usable() || Full(current, "cublasCreate"))
    return kNotReadyYet;
  *blas = new cublasContext{current};
  return kSuccess;
}

unsigned cublasDestroy_v2(cublasContext *blas) {
  delete blas;
  return kSuccess;
}

unsigned cublasSetStream_v2(cublasContext *blas, CUstream_st *stream) {
  blas->stream = stream;
  return kSuccess;
}

unsigned cublasSetMathMode(cublasContext *blas, unsigned mode) {
  if (mode & ~kFullReduction)
    return kBadValue;
  blas->mode = mode;
  return kSuccess;
}

unsigned cublasGemmStridedBatchedEx(cublasContext *blas, unsigned ta, unsigned tb, int m, int n,
                                    int k, const void *alpha, const void *a, unsigned atype,
                                    int lda, long long astride, const void *b, unsigned btype,
                                    int ldb, long long bstride, const void *beta, void *c,
                                    unsigned type, int ldc, long long cstride, int batch,
                                    unsigned compute, int algorithm) {
  std::lock_guard lock(mutex);
  if (Usable(blas->stream) || blas->context != current)
    return kFailed;
  if (Full(current, "cublasGemmEx"))
    return kNoMemory;
  if (ta || tb || algorithm != -1)
    return kNotSupported;
  if (atype != type || btype != type || !Size(type))
    return kNotSupported;
  if (!Computes(type, compute))
    return kNotSupported;
  const bool tf32 = compute == kComputeTF32;
  const unsigned scalar = type == kR16 || type == kR16B ? kR32 : type;
  // The host's address of a batch of matrices, or null unless one allocation holds them all.
  const auto span = [=](const void *p, long long stride, long long ld, int rows, int columns) {
    const size_t bytes = (stride * (batch - 1) + ld * (columns - 1) + rows) * Size(type);
    return ld >= rows ? Translate((uint64_t)p, bytes) : nullptr;
  };
  const void *A = span(a, astride, lda, m, k);
  const void *B = span(b, bstride, ldb, k, n);
  void *C = span(c, cstride, ldc, m, n);
  if (!A || !B || !C)
    return kBadValue;
  const bool scalars_aligned = ((uint64_t)alpha | (uint64_t)beta) % Size(scalar) == 0;
  if (!scalars_aligned)
    return kBadValue;
  const Complex scale = Load(scalar, alpha, 0);
  const Complex keep = Load(scalar, beta, 0);
  // Unless told not to, cuBLAS may cut K into parts and add them up in the type of the result.
  const bool splits = Size(type) == 2 && !(blas->mode & kFullReduction);
  const auto multiply = [=] {
    for (long long e = 0; e < 1LL * batch * n * m; e++) {
      const long long i = e % m;
      const long long j = e / m % n;
      const long long matrix = e / m / n;
      const long long at = matrix * cstride + j * ldc + i;
      Complex sum = 0;
      for (long long l = 0; l < k; l++) {
        sum += Load(type, A, matrix * astride + l * lda + i, tf32) *
               Load(type, B, matrix * bstride + j * ldb + l, tf32);
        if (splits && l % 64 == 63) {
          uint16_t rounded;
          Store(type, &rounded, 0, sum);
          sum = Load(type, &rounded, 0);
        }
      }
      Store(type, C, at, scale * sum + (keep == 0.0 ? 0 : keep * Load(type, C, at)));
    }
    return kSuccess;
  };
  Enqueue(blas->stream, 0.05 + 2e-5 * m * n * k * batch,
          [=, context = current] { return Perform(context, "cublasGemmEx", multiply); });
  return kSuccess;
}

unsigned cublasGemmEx(cublasContext *blas, unsigned ta, unsigned tb, int m, int n, int k,
                      const void *alpha, const void *a, unsigned atype, int lda, const void *b,
                      unsigned btype, int ldb, const void *beta, void *c, unsigned ctype, int ldc,
                      unsigned compute, int algorithm) {
  return cublasGemmStridedBatchedEx(blas, ta, tb, m, n, k, alpha, a, atype, lda, 0, b, btype, ldb,
                                    0, beta, c, ctype, ldc, 0, 1, compute, algorithm);
}

}  // extern "C"
