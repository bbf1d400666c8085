// Memory from pools and from the virtual-memory calls, and managed memory.
#include <signal.h>
#include <sys/mman.h>

#include <map>

#include "state.h"

struct CUmemPoolHandle_st {
  int allocations = 0;
};

namespace standin {
namespace {

constexpr size_t kGranularity = 2 << 20;

// A location's types, and the devices that stand for the host and for none, as cuda.h numbers them.
enum { kOnDevice = 1, kOnHost = 2, kCpu = -1, kNoDevice = -2 };

struct Location {
  unsigned type;
  int id;
};

// The start of the properties of a pool, and of those of an allocation.
struct Properties {
  unsigned type;
  unsigned handle_types;
  Location location;
};

struct Access {
  Location location;
  unsigned flags;
};

// A range of addresses. Each call accepts it in only some of its states.
struct Range {
  enum State { kPooled, kReserved, kMapped, kAccessible, kManaged } state;
  size_t size;
  CUctx_st *context;
  CUmemPoolHandle_st *pool = nullptr;
  bool on_host = true;  // of managed memory: it is protected from the host while this is false
  int prefetched_to = kNoDevice;
};
std::map<uint64_t, Range> ranges;
std::map<uint64_t, size_t> physical;  // sizes, by handle

void *OnHost(uint64_t address) { return (void *)(address & ~kTag); }

Range *Exactly(uint64_t address, size_t size, Range::State state) {
  const auto it = ranges.find(address);
  if (it == ranges.end() || it->second.context != current)
    return nullptr;
  return it->second.size == size && it->second.state == state ? &it->second : nullptr;
}

std::pair<const uint64_t, Range> *Holding(uint64_t address, size_t bytes) {
  for (auto &entry : ranges) {
    if (address >= entry.first && address + bytes <= entry.first + entry.second.size)
      return &entry;
  }
  return nullptr;
}

// The host can dereference only the addresses of managed memory.
unsigned Add(unsigned long long *address, Range range) {
  void *p = mmap(nullptr, range.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (p == MAP_FAILED)
    return kOutOfMemory;
  *address = (uint64_t)p | (range.state == Range::kManaged ? 0 : kTag);
  ranges[*address] = range;
  current->used += range.size;
  return kSuccess;
}

void Remove(uint64_t address) {
  const Range &range = ranges.at(address);
  munmap(OnHost(address), range.size);
  range.context->used -= range.size;
  ranges.erase(address);
}

bool IsCurrentDevice(Location location) {
  return location.type == kOnDevice && location.id == Ordinal(current);
}

bool IsForDevice(const Properties *p) { return p->type == 1 && IsCurrentDevice(p->location); }

void Place(uint64_t address, Range *range, bool on_host) {
  range->on_host = on_host;
  mprotect((void *)address, range->size, on_host ? PROT_READ | PROT_WRITE : PROT_NONE);
}

struct sigaction earlier_handler;

// The host touches managed memory only while it makes no call, so this needs no lock.
void OnFault(int number, siginfo_t *info, void *context) {
  auto *entry = Holding((uint64_t)info->si_addr, 1);
  if (!entry || entry->second.state != Range::kManaged || entry->second.on_host) {
    earlier_handler.sa_sigaction(number, info, context);  // Go's
    return;
  }
  Place(entry->first, &entry->second, true);
  host_call("fault:host");
}

bool CatchFaults() {
  struct sigaction handler = {};
  handler.sa_sigaction = OnFault;
  handler.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&handler.sa_mask);
  return sigaction(SIGSEGV, &handler, &earlier_handler) == 0;
}

}  // namespace

void *TranslateRange(uint64_t address, size_t bytes) {
  const auto *entry = Holding(address, bytes);
  if (!entry || entry->second.context != current)
    return nullptr;
  const Range::State state = entry->second.state;
  return state == Range::kReserved || state == Range::kMapped ? nullptr : OnHost(address);
}

bool FreeManaged(uint64_t address) {
  const bool managed = ranges.count(address) && ranges[address].state == Range::kManaged;
  if (!managed || !Idle(current))
    return false;
  Remove(address);
  return true;
}

// Every kernel is taken to touch all of the managed memory.
unsigned WithManagedMemory(const std::function<unsigned()> &kernel) {
  for (auto &[address, range] : ranges) {
    if (range.state != Range::kManaged)
      continue;
    if (range.on_host)
      host_call("fault:device");
    Place(address, &range, true);
  }
  const unsigned status = kernel();
  for (auto &[address, range] : ranges) {
    if (range.state == Range::kManaged)
      Place(address, &range, false);
  }
  return status;
}

}  // namespace standin

using namespace standin;
using Address = unsigned long long;

extern "C" {

unsigned cuMemPoolCreate(CUmemPoolHandle_st **pool, const Properties *properties) {
  ENTER();
  if (!IsForDevice(properties))
    return kInvalidValue;
  *pool = new CUmemPoolHandle_st;
  return kSuccess;
}

unsigned cuMemPoolSetAttribute(CUmemPoolHandle_st *pool, unsigned which, void *value) {
  const unsigned release_threshold = 4;
  return pool && value && which == release_threshold ? kSuccess : kInvalidValue;
}

unsigned cuMemPoolDestroy(CUmemPoolHandle_st *pool) {
  ENTER();
  if (pool->allocations > 0)
    return kInvalidValue;
  delete pool;
  return kSuccess;
}

unsigned cuMemAllocFromPoolAsync(Address *address, size_t bytes, CUmemPoolHandle_st *pool,
                                 CUstream_st *stream) {
  host_call("cuMemAllocFromPoolAsync");
  ENTER(stream);
  pool->allocations++;
  return Add(address, {Range::kPooled, bytes, current, pool});
}

unsigned cuMemFreeAsync(Address address, CUstream_st *stream) {
  host_call("cuMemFreeAsync");
  ENTER(stream);
  if (!ranges.count(address) || ranges[address].state != Range::kPooled)
    return kInvalidValue;
  Enqueue(stream, 0, [=] {
    ranges.at(address).pool->allocations--;
    Remove(address);
    return kSuccess;
  });
  return kSuccess;
}

unsigned cuMemGetAllocationGranularity(size_t *unit, const Properties *properties, unsigned) {
  ENTER();
  *unit = kGranularity;
  return IsForDevice(properties) ? kSuccess : kInvalidValue;
}

unsigned cuMemCreate(Address *handle, size_t bytes, const Properties *properties, Address flags) {
  host_call("cuMemCreate");
  ENTER();
  if (flags || bytes % kGranularity || !IsForDevice(properties))
    return kInvalidValue;
  static Address handles;
  *handle = ++handles;
  physical[*handle] = bytes;
  current->used += bytes;
  return kSuccess;
}

unsigned cuMemRelease(Address handle) {
  host_call("cuMemRelease");
  ENTER();
  if (!physical.count(handle))
    return kInvalidValue;
  current->used -= physical[handle];
  physical.erase(handle);
  return kSuccess;
}

unsigned cuMemAddressReserve(Address *address, size_t bytes, size_t, Address, Address flags) {
  host_call("cuMemAddressReserve");
  ENTER();
  if (flags || bytes % kGranularity)
    return kInvalidValue;
  return Add(address, {Range::kReserved, bytes, current});
}

unsigned cuMemAddressFree(Address address, size_t bytes) {
  host_call("cuMemAddressFree");
  ENTER();
  if (!Exactly(address, bytes, Range::kReserved))
    return kInvalidValue;
  Remove(address);
  return kSuccess;
}

unsigned cuMemMap(Address address, size_t bytes, size_t offset, Address handle, Address flags) {
  host_call("cuMemMap");
  ENTER();
  Range *range = Exactly(address, bytes, Range::kReserved);
  if (!range || offset || flags || !physical.count(handle) || physical[handle] != bytes)
    return kInvalidValue;
  range->state = Range::kMapped;
  return kSuccess;
}

unsigned cuMemSetAccess(Address address, size_t bytes, const Access *access, size_t n) {
  host_call("cuMemSetAccess");
  ENTER();
  const unsigned read_write = 3;
  Range *range = Exactly(address, bytes, Range::kMapped);
  if (!range || n != 1 || !IsCurrentDevice(access->location) || access->flags != read_write)
    return kInvalidValue;
  range->state = Range::kAccessible;
  return kSuccess;
}

unsigned cuMemUnmap(Address address, size_t bytes) {
  host_call("cuMemUnmap");
  ENTER();
  Range *range = Exactly(address, bytes, Range::kAccessible);
  if (!range || !Idle(current))
    return kInvalidValue;
  range->state = Range::kReserved;
  return kSuccess;
}

unsigned cuMemAllocManaged(Address *address, size_t bytes, unsigned flags) {
  ENTER();
  static const bool catches_faults = CatchFaults();
  if (flags != 1 || bytes == 0 || !catches_faults)
    return kInvalidValue;
  return Add(address, {Range::kManaged, bytes, current});
}

unsigned cuMemPrefetchAsync_v2(Address address, size_t bytes, Location to, unsigned flags,
                               CUstream_st *stream) {
  const bool to_host = to.type == kOnHost;
  host_call(to_host ? "cuMemPrefetchAsync:host" : "cuMemPrefetchAsync:device");
  ENTER(stream);
  Range *range = Exactly(address, bytes, Range::kManaged);
  if (!range || flags || !(to_host || IsCurrentDevice(to)))
    return kInvalidValue;
  range->prefetched_to = to_host ? kCpu : to.id;
  Enqueue(stream, 0, [=] {
    Place(address, range, to_host);
    return kSuccess;
  });
  return kSuccess;
}

unsigned cuMemRangeGetAttribute(int *value, size_t room, unsigned which, Address address,
                                size_t bytes) {
  ENTER();
  const unsigned last_prefetch_location = 4;
  const Range *range = Exactly(address, bytes, Range::kManaged);
  if (!range || room != sizeof *value || which != last_prefetch_location)
    return kInvalidValue;
  *value = range->prefetched_to;
  return kSuccess;
}

}  // extern "C"
