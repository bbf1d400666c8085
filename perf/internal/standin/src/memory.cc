// Allocations and copies.
#include <cstdlib>
#include <map>

#include "state.h"

namespace standin {
namespace {

// A device address is the host's with this bit set, which the host cannot dereference.
constexpr uint64_t kTag = 1ull << 54;

struct Block {
  size_t size;
  CUctx_st *context;
};
using Blocks = std::map<uint64_t, Block>;
Blocks device_blocks, pinned_blocks;

const Block *Find(const Blocks &blocks, uint64_t address, size_t bytes) {
  auto it = blocks.upper_bound(address);
  if (it == blocks.begin()) return nullptr;
  const size_t offset = address - (--it)->first, size = it->second.size;
  return offset <= size && bytes <= size - offset ? &it->second : nullptr;
}

// Exactly the size asked for, so that the address sanitizer sees both ends. All bits set is a NaN
// in every format.
void *Fresh(size_t bytes) {
  void *p;
  return posix_memalign(&p, 256, bytes) == 0 ? std::memset(p, 0xff, bytes) : nullptr;
}

void *Owned(CUctx_st *context, uint64_t address, size_t bytes) {
  const Block *block = Find(device_blocks, address, bytes);
  return block && block->context == context ? (void *)(address - kTag) : nullptr;
}

bool Pinned(const void *p, size_t bytes) { return Find(pinned_blocks, (uint64_t)p, bytes); }

double Cost(size_t bytes) { return 0.05 + bytes * 1e-6; }

unsigned Copy(CUstream_st *stream, void *dst, const void *src, size_t bytes) {
  if (!dst || !src) return kInvalidValue;
  Enqueue(stream, Cost(bytes), [=] {
    std::memcpy(dst, src, bytes);
    return kSuccess;
  });
  return kSuccess;
}

}  // namespace

void FreeMemory(CUctx_st *context) {
  for (auto it = device_blocks.begin(); it != device_blocks.end();) {
    if (it->second.context == context) std::free((void *)(it->first - kTag));
    it = it->second.context == context ? device_blocks.erase(it) : std::next(it);
  }
}

void *Translate(uint64_t address, size_t bytes) { return Owned(current, address, bytes); }

}  // namespace standin

using namespace standin;
using Address = unsigned long long;

extern "C" {

unsigned cuMemGetInfo_v2(size_t *available, size_t *total) {
  ENTER();
  *total = Number("memory", 1 << 30);
  *available = *total - current->used;
  return kSuccess;
}

unsigned cuMemAlloc_v2(Address *address, size_t bytes) {
  ENTER();
  if (bytes == 0) return kInvalidValue;
  const double room = Number("memory", 1 << 30) - Number("taken", 0) - current->used;
  void *p = bytes > room ? nullptr : Fresh(bytes);
  if (!p) return kOutOfMemory;
  device_blocks[ *address = (uint64_t)p + kTag] = {bytes, current};
  current->used += bytes;
  return kSuccess;
}

unsigned cuMemFree_v2(Address address) {
  ENTER();
  if (!device_blocks.count(address) || !Translate(address, 0)) return kInvalidValue;
  DrainAll();
  current->used -= device_blocks[address].size;
  device_blocks.erase(address);
  std::free((void *)(address - kTag));
  return kSuccess;
}

unsigned cuMemAllocHost_v2(void **host, size_t bytes) {
  ENTER();
  if (bytes == 0) return kInvalidValue;
  if (!(*host = Fresh(bytes))) return kOutOfMemory;
  pinned_blocks[(uint64_t)*host] = {bytes, current};
  return kSuccess;
}

unsigned cuMemFreeHost(void *host) {
  ENTER();
  if (!pinned_blocks.erase((uint64_t)host)) return kInvalidValue;
  DrainAll();
  std::free(host);
  return kSuccess;
}

// As in the driver, a copy has finished with pageable memory when its call returns.
unsigned cuMemcpyHtoDAsync_v2(Address dst, const void *src, size_t bytes, CUstream_st *stream) {
  ENTER(stream);
  if (unsigned status = Copy(stream, Translate(dst, bytes), src, bytes)) return status;
  return Pinned(src, bytes) ? kSuccess : Drain(stream);
}

unsigned cuMemcpyDtoHAsync_v2(void *dst, Address src, size_t bytes, CUstream_st *stream) {
  ENTER(stream);
  if (unsigned status = Copy(stream, dst, Translate(src, bytes), bytes)) return status;
  return Pinned(dst, bytes) ? kSuccess : Drain(stream);
}

unsigned cuMemcpyDtoDAsync_v2(Address dst, Address src, size_t bytes, CUstream_st *stream) {
  ENTER(stream);
  return Copy(stream, Translate(dst, bytes), Translate(src, bytes), bytes);
}

unsigned cuMemcpyPeerAsync(Address dst, CUctx_st *to, Address src, CUctx_st *from, size_t bytes,
                           CUstream_st *stream) {
  ENTER(stream);
  if (!from->peer) return kInvalidValue;  // the driver would go through the host without a word
  return Copy(stream, Owned(to, dst, bytes), Owned(from, src, bytes), bytes);
}

}  // extern "C"
