// What a header-free .cu file may use, for the host's compiler.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static  // one block runs at a time
#define __launch_bounds__(...)

struct Index {
  unsigned x;
  unsigned y;
  unsigned z;
};
extern Index threadIdx;
extern Index blockIdx;
extern Index blockDim;
extern Index gridDim;

namespace standin {

// Gives `value` to the warp, and returns that of lane `source`.
uint64_t Shuffle(unsigned mask, uint64_t value, unsigned source);

// The host's address for a device address, or null if no allocation holds the bytes.
void *Translate(uint64_t address, size_t bytes);

// Copies a launch's arguments. The result runs one thread; it is empty if a pointer is invalid.
using Binder = std::function<std::function<void()>(void **params)>;
bool Register(const char *name, std::vector<size_t> sizes, Binder binder);

template <class T>
T Argument(void *param, bool *valid) {
  T value;
  std::memcpy(&value, param, sizeof value);
  if constexpr (std::is_pointer_v<T>) {
    if (value == nullptr)
      return value;
    value = (T)Translate((uint64_t)value, 0);
    *valid &= value != nullptr;
  }
  return value;
}

template <class... Ts, size_t... I>
std::function<void()> Bind(void (*kernel)(Ts...), void **params, std::index_sequence<I...>) {
  bool valid = true;
  std::tuple<Ts...> arguments{Argument<Ts>(params[I], &valid)...};
  if (!valid)
    return {};
  return [=] { std::apply(kernel, arguments); };
}

template <class... Ts>
bool Register(const char *name, void (*kernel)(Ts...)) {
  return Register(name, {sizeof(Ts)...}, [=](void **params) {
    return Bind(kernel, params, std::index_sequence_for<Ts...>());
  });
}

}  // namespace standin

struct alignas(8) float2 {
  float x;
  float y;
};
struct alignas(16) float4 {
  float x;
  float y;
  float z;
  float w;
};
struct alignas(8) ushort4 {
  unsigned short x;
  unsigned short y;
  unsigned short z;
  unsigned short w;
};
struct alignas(16) double2 {
  double x;
  double y;
};

// Loads and stores with hints for the cache.
template <class T>
T __ldg(const T *p) {
  return *p;
}
template <class T>
T __ldcs(const T *p) {
  return *p;
}
template <class T>
void __stcs(T *p, T value) {
  *p = value;
}

void __syncthreads();

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes) {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = standin::Shuffle(mask, bits, (threadIdx.x % 32) ^ lanes);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

inline unsigned __float_as_uint(float value) {
  unsigned bits;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

// For an address that a kernel reads from memory, and so the launch could not translate.
inline void *__cvta_global_to_generic(size_t address) { return standin::Translate(address, 0); }

// The twin of a conversion that takes inline PTX. Scaling by 2^112 turns float16's exponent into
// float32's, for subnormal numbers too.
inline float half_to_float(unsigned short half) {
  const unsigned bits = (half & 0x8000u) << 16 | (half & 0x7fffu) << 13;
  float value;
  std::memcpy(&value, &bits, sizeof value);
  return (half & 0x7c00) == 0x7c00 ? NAN : value * 0x1p112f;
}
