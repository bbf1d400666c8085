// The questions that only the cases on the host's clock ask.
#include "state.h"

namespace standin {

// The inverse of Physical.
int Ordinal(const CUctx_st *context) {
  const int counted = Physical(context) - Number("first", 0);
  return Number("backward", 0) ? Number("devices", 1) - 1 - counted : counted;
}

bool ReadFurtherAttribute(int *value, unsigned which) {
  // The attributes, as cuda.h numbers them.
  enum {
    kClock = 13,
    kComputeMode = 20,
    kPaging = 89,
    kRegister = 99,
    kVirtual = 102,
    kPools = 115
  };
  host_call(which == kClock ? "cuDeviceGetAttribute:clock" : "cuDeviceGetAttribute:other");
  switch (which) {
    case kClock:
      *value = 2000000;
      return true;
    case kComputeMode:
      *value = Number("exclusive", 0) ? 3 : 0;
      return true;
    case kPaging:
    case kRegister:
    case kVirtual:
    case kPools:
      *value = Number("features", 1);
      return true;
  }
  return false;
}

}  // namespace standin

using namespace standin;

extern "C" {

unsigned cuCtxGetDevice(int *device) {
  ENTER();
  *device = Ordinal(current);
  return kSuccess;
}

// Work is never finished when it is first asked about.
unsigned cuStreamQuery(CUstream_st *stream) {
  ENTER(stream);
  if (stream->queue.empty())
    return kSuccess;
  Drain(stream);
  return kNotReady;
}

}  // extern "C"
