// The part of the CUDA runtime that a host function needs to launch kernels: what nvcc generates
// for <<<...>>>, errors and waits. The real runtime cannot run on the stand-in's driver, because it
// uses private parts of NVIDIA's.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  unsigned x;
  unsigned y;
  unsigned z;
} dim3;

// The runtime numbers these errors as the driver does.
enum { kSuccess = 0, kInvalidValue = 1, kInsufficientDriver = 35, kNotFound = 500 };

static _Thread_local unsigned last_error;

static unsigned note(unsigned status) {
  if (status != kSuccess)
    last_error = status;
  return status;
}

// Finds a function of the stand-in's driver. A process may load several drivers, for different
// kernels, and keeps its first runtime. The driver in use is in the first folder of the path.
static void *driver(const char *name) {
  const char *folders = getenv("KERNELGATE_LIBRARY_PATH");
  if (!folders)
    return NULL;
  char path[4096];
  snprintf(path, sizeof path, "%.*s/libcuda.so.1", (int)strcspn(folders, ":"), folders);
  void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, name) : NULL;
}

// Calls a function of the driver, and notes its status.
#define CALL(name, parameters, arguments) \
  note(driver(#name) ? ((unsigned(*) parameters)driver(#name))arguments : kInsufficientDriver)

// A kernel is known by the address of its stub on the host.
typedef struct Kernel {
  const void *stub;
  const char *name;
  struct Kernel *next;
} Kernel;
static Kernel *kernels;

static unsigned find(void **function, const void *stub) {
  for (const Kernel *k = kernels; k; k = k->next) {
    if (k->stub == stub)
      return CALL(standinGetFunction, (void **, const char *), (function, k->name));
  }
  return note(kNotFound);
}

// The kernels run from their source, so the machine code is not kept.
void **__cudaRegisterFatBinary(void *fatbin) { return fatbin; }
void __cudaRegisterFatBinaryEnd(void **handle) {}
void __cudaUnregisterFatBinary(void **handle) {}
char __cudaInitModule(void **handle) { return 1; }

void __cudaRegisterFunction(void **handle, const char *stub, char *symbol, const char *name, ...) {
  Kernel *k = malloc(sizeof *k);
  *k = (Kernel){stub, name, kernels};
  kernels = k;
}

// What stands between <<< and >>>.
static _Thread_local struct {
  dim3 grid;
  dim3 block;
  size_t shared;
  void *stream;
} pushed;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream) {
  pushed.grid = grid;
  pushed.block = block;
  pushed.shared = shared;
  pushed.stream = stream;
  return kSuccess;
}

unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
  *grid = pushed.grid;
  *block = pushed.block;
  *shared = pushed.shared;
  *stream = pushed.stream;
  return kSuccess;
}

unsigned cudaLaunchKernel(const void *stub, dim3 grid, dim3 block, void **args, size_t shared,
                          void *stream) {
  void *f;
  const unsigned status = find(&f, stub);
  if (status != kSuccess)
    return status;
  return CALL(cuLaunchKernel,
              (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,
               void **, void **),
              (f, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared, stream, args, NULL));
}

// Since CUDA 13, nvcc launches by way of a handle.
unsigned __cudaGetKernel(const void **handle, const void *stub) {
  *handle = stub;
  return kSuccess;
}

unsigned __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **args, size_t shared,
                            void *stream) {
  return cudaLaunchKernel(handle, grid, block, args, shared, stream);
}

unsigned cudaFuncSetAttribute(const void *stub, unsigned which, int value) {
  void *f;
  const unsigned status = find(&f, stub);
  if (status != kSuccess)
    return status;
  return CALL(cuFuncSetAttribute, (void *, unsigned, int), (f, which, value));
}

unsigned cudaMemsetAsync(void *p, int value, size_t bytes, void *stream) {
  return CALL(cuMemsetD8Async, (void *, unsigned char, size_t, void *), (p, value, bytes, stream));
}

unsigned cudaStreamSynchronize(void *stream) {
  return CALL(cuStreamSynchronize, (void *), (stream));
}

unsigned cudaDeviceSynchronize(void) { return CALL(cuCtxSynchronize, (void), ()); }

unsigned cudaPeekAtLastError(void) { return last_error; }

unsigned cudaGetLastError(void) {
  const unsigned status = last_error;
  last_error = kSuccess;
  return status;
}

const char *cudaGetErrorName(unsigned status) {
  switch (status) {
    case kSuccess:
      return "cudaSuccess";
    case kInvalidValue:
      return "cudaErrorInvalidValue";
    case kInsufficientDriver:
      return "cudaErrorInsufficientDriver";
    case kNotFound:
      return "cudaErrorSymbolNotFound";
  }
  return "cudaErrorUnknown";
}

const char *cudaGetErrorString(unsigned status) {
  if (status == kNotFound)
    return "the stand-in was not given the source of this kernel";
  return status == kSuccess ? "no error" : "the stand-in refused";
}
