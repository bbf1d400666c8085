// How a kernel that the host's compiler has built is tied to the driver.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

struct uint3 {
  unsigned x;
  unsigned y;
  unsigned z;
};
struct dim3 {
  unsigned x;
  unsigned y;
  unsigned z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};
extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

namespace standin {

// The running thread's place in its warp.
extern unsigned running_lane;

// Waits for the lanes in `mask`, gives them `value`, and returns that of lane `source`.
uint64_t Shuffle(unsigned mask, uint64_t value, unsigned source);

// Waits for the lanes in `mask`, and returns those of them whose `vote` is true.
unsigned Ballot(unsigned mask, bool vote);

// Waits for the whole block, and returns the number of threads whose `vote` is true.
unsigned Barrier(bool vote);

// Converts to a pointer of any type to the block's dynamic shared memory. The build turns each
// `extern __shared__` array into such a pointer.
extern unsigned char dynamic_shared[];
struct DynamicShared {
  template <class T>
  operator T *() const {
    return (T *)dynamic_shared;
  }
};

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
