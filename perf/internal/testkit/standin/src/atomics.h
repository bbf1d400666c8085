// Atomic operations. A thread runs until it waits for others, so plain ones serve.
#pragma once

#include <type_traits>

namespace standin {

// An operand takes its type from the address, so that atomicAdd(&sum, 1) works for any sum.
template <class T>
using Operand = std::remove_cv_t<T>;

}  // namespace standin

template <class T>
T atomicExch(T *p, standin::Operand<T> value) {
  const T old = *p;
  *p = value;
  return old;
}

template <class T>
T atomicAdd(T *p, standin::Operand<T> value) {
  return atomicExch(p, *p + value);
}
template <class T>
T atomicSub(T *p, standin::Operand<T> value) {
  return atomicExch(p, *p - value);
}
template <class T>
T atomicMin(T *p, standin::Operand<T> value) {
  return atomicExch(p, value < *p ? value : *p);
}
template <class T>
T atomicMax(T *p, standin::Operand<T> value) {
  return atomicExch(p, value > *p ? value : *p);
}
template <class T>
T atomicAnd(T *p, standin::Operand<T> value) {
  return atomicExch(p, *p & value);
}
template <class T>
T atomicOr(T *p, standin::Operand<T> value) {
  return atomicExch(p, *p | value);
}
template <class T>
T atomicXor(T *p, standin::Operand<T> value) {
  return atomicExch(p, *p ^ value);
}
template <class T>
T atomicCAS(T *p, standin::Operand<T> expected, standin::Operand<T> value) {
  return atomicExch(p, *p == expected ? value : *p);
}

inline unsigned atomicInc(unsigned *p, unsigned last) {
  return atomicExch(p, *p >= last ? 0 : *p + 1);
}
inline unsigned atomicDec(unsigned *p, unsigned last) {
  return atomicExch(p, *p == 0 || *p > last ? last : *p - 1);
}
