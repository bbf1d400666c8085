// Shuffles and votes within a warp.
#pragma once

#include "kernel.h"

constexpr int warpSize = 32;

namespace standin {

template <class T>
T Take(unsigned mask, T value, unsigned source) {
  static_assert(sizeof value <= sizeof(uint64_t));
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  bits = Shuffle(mask, bits, source);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

// A shuffle divides the warp into groups of `width` lanes. This is the first lane of the caller's.
inline unsigned GroupStart(int width) { return running_lane & ~(width - 1); }

}  // namespace standin

template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
  return standin::Take(mask, value, standin::GroupStart(width) + (lane & (width - 1)));
}

// In these three, a lane whose source is out of range keeps its own value.
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = standin::running_lane;
  const bool in_range = lane >= standin::GroupStart(width) + delta;
  return standin::Take(mask, value, in_range ? lane - delta : lane);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
  const unsigned lane = standin::running_lane;
  const bool in_range = lane + delta < standin::GroupStart(width) + width;
  return standin::Take(mask, value, in_range ? lane + delta : lane);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  const unsigned lane = standin::running_lane;
  const bool in_range = (lane ^ bits) < standin::GroupStart(width) + width;
  return standin::Take(mask, value, in_range ? lane ^ bits : lane);
}

inline unsigned __ballot_sync(unsigned mask, int vote) { return standin::Ballot(mask, vote); }
inline int __any_sync(unsigned mask, int vote) { return standin::Ballot(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return standin::Ballot(mask, !vote) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { standin::Ballot(mask, false); }
