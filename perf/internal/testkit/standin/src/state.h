// What the parts of the stand-in share.
#pragma once

#include <deque>
#include <mutex>
#include <set>
#include <string>

#include "host_time.h"
#include "kernel.h"

// Status codes, as cuda.h numbers them.
enum : unsigned {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNoBinaryForGpu = 209,
  kPeerUnsupported = 217,
  kInvalidPtx = 218,
  kPtxTooNew = 222,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kNotFound = 500,
  kNotReady = 600,
  kIllegalAddress = 700,
  kPeerAlreadyEnabled = 704,
  kLaunchFailed = 719,
  kUnsupported = 801,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
  kCaptureImplicit = 906,
  kUnknown = 999,
};

struct CUstream_st;
struct CUgraph_st;

namespace standin {
// A launch that can be queued later, on any stream and any number of times.
using Work = std::function<void(CUstream_st *)>;
}  // namespace standin

struct CUctx_st {
  int retained = 0;
  unsigned sticky = kSuccess;  // the fault that every later call reports
  size_t used = 0;
  std::set<CUctx_st *> peers;             // whose memory it may use
  CUstream_st *default_stream = nullptr;  // made when it is first used
  double ms = 0;                          // when the last wait for all of its streams ended
};

// Work waits here until somebody waits for it. Its clock counts made-up costs.
struct CUstream_st {
  CUctx_st *context;
  std::deque<std::function<unsigned()>> queue;
  double ms = 0;
  bool blocking = false;  // whether it is ordered with the default stream
  enum { kOff, kActive, kInvalidated } capture = kOff;
  std::vector<standin::Work> captured;
};

namespace standin {

// The shared memory that a block has unless it asks for more, and the most that it can have.
constexpr size_t kDefaultShared = 48 << 10;
constexpr size_t kMostShared = 227 << 10;

// A device address is the host's with this bit set, which the host cannot dereference.
constexpr uint64_t kTag = 1ull << 54;

extern std::recursive_mutex mutex;
extern thread_local CUctx_st *current;

// A setting in KERNELGATE_STANDIN, which is read again at every call.
std::string Text(const char *key);
double Number(const char *key, double otherwise);

// The physical number of a context's device.
int Physical(const CUctx_st *context);
// The number by which CUDA knows it.
int Ordinal(const CUctx_st *context);
// A setting that injects a fault. It is empty if only= names another device.
std::string Fault(const CUctx_st *context, const char *key);

// Whether a function finds no memory for what it needs on the GPU.
inline bool Full(const CUctx_st *context, const std::string &name) {
  return Fault(context, "full") == name;
}

// Runs a kernel or a collective, unless the settings give it a fault.
unsigned Perform(const CUctx_st *context, const std::string &name,
                 const std::function<unsigned()> &work);

// The status of a call that needs a current context, and a stream of that context. A handle that
// stands for the default stream is replaced by that stream.
unsigned Usable();
unsigned Usable(CUstream_st *&stream);

inline bool IsCapturing(CUstream_st *stream) {
  return Usable(stream) == kCaptureUnsupported && stream->capture == CUstream_st::kActive;
}

// Each of these deals with some of the calls of a function in context.cc, and returns whether this
// was one of them.
bool ReadFurtherAttribute(int *value, unsigned which);
bool EndCaptureOfKernels(CUstream_st *stream, CUgraph_st **graph);
bool DestroyGraphOfKernels(CUgraph_st *graph);

// Translate, for the memory of allocators.cc.
void *TranslateRange(uint64_t address, size_t bytes);
// Frees managed memory, and returns whether it could.
bool FreeManaged(uint64_t address);
// Runs a kernel, and moves the managed memory to the device.
unsigned WithManagedMemory(const std::function<unsigned()> &kernel);

void Enqueue(CUstream_st *stream, double ms, std::function<unsigned()> work);
unsigned Drain(CUstream_st *stream);
void DrainAll();

// Whether none of a context's streams holds work. The real driver need not wait before it frees
// what queued work may use, so here a call that frees something fails unless the context is idle.
bool Idle(const CUctx_st *context);

// What the last release of a context frees.
void FreeMemory(CUctx_st *context);
void FreeModules(CUctx_st *context);

inline bool Overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
  return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

inline uint16_t ToHalf(double value) {
  const uint32_t bits = __float_as_uint(value * 0x1p-112);
  return (bits >> 16 & 0x8000) | ((bits + 0x1000) >> 13 & 0x7fff);
}

inline uint64_t Volume(dim3 size) { return uint64_t(size.x) * size.y * size.z; }

// Runs every thread of a grid, with so many bytes of dynamic shared memory. Returns a status.
unsigned RunGrid(dim3 grid, dim3 block, size_t shared, const std::function<void()> &thread);

// Whether an image is a cubin or a fatbin.
bool IsBinary(const char *image);
// Finds the code for the current device in a cubin or a fatbin, and returns a status. `code` is
// left empty if the fatbin has only compressed code or PTX for the device.
unsigned ReadBinary(const char *image, std::string *code);

}  // namespace standin

// Starts a call that needs a working context, and optionally a stream.
#define ENTER(...)                                            \
  std::lock_guard lock(standin::mutex);                       \
  const unsigned entry_status = standin::Usable(__VA_ARGS__); \
  if (entry_status != kSuccess)                               \
  return entry_status

// Starts a function with one of those above that deal with some of its calls.
#define RETURN_IF_HANDLED(handled) \
  if (handled)                     \
  return kSuccess
