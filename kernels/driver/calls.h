// What Go calls: kg_NAME(library, arguments) for each function in api.h, and a few calls that are
// better made from C.
//
// A library remembers the first call that failed, and makes no more until Go has taken that
// failure. So a probe is a plain sequence of calls, with no checks among those that are timed.
#include <stdlib.h>
#include <time.h>

#include "api.h"

#define KG_DEFINE(name, value) KG_##name = value,
enum { KG_CONSTANTS(KG_DEFINE) };

// The status of a function that the library does not have.
enum { KG_MISSING = 1 << 30 };

typedef struct {
  kg_enum status;
  const char *call;
} kg_failure;

// A function that the library lacks is NULL.
#define KG_FIELD(name, parameters, arguments) kg_enum(*name) parameters;
typedef struct {
  KG_CUDA_FUNCTIONS(KG_FIELD)
} kg_cuda_functions;
typedef struct {
  KG_NVML_START(KG_FIELD)
  KG_NVML_FUNCTIONS(KG_FIELD)
} kg_nvml_functions;

#define KG_QUOTE(name, parameters, arguments) #name " "
#define KG_CUDA_NAMES KG_CUDA_FUNCTIONS(KG_QUOTE)
#define KG_NVML_NAMES KG_NVML_START(KG_QUOTE) KG_NVML_FUNCTIONS(KG_QUOTE)

typedef struct {
  kg_failure failure;
  kg_cuda_functions cuda;
  kg_nvml_functions nvml;
} kg_library;

#define KG_CALL(l, table, name, arguments)                                          \
  if (!(l)->failure.status) {                                                       \
    (l)->failure.call = #name;                                                      \
    (l)->failure.status = (l)->table.name ? (l)->table.name arguments : KG_MISSING; \
  }
#define KG_UNWRAP(...) __VA_ARGS__
#define KG_CUDA_CALL(name, parameters, arguments)                     \
  static inline void kg_##name(kg_library *l, KG_UNWRAP parameters) { \
    KG_CALL(l, cuda, name, arguments)                                 \
  }
#define KG_NVML_CALL(name, parameters, arguments)                     \
  static inline void kg_##name(kg_library *l, KG_UNWRAP parameters) { \
    KG_CALL(l, nvml, name, arguments)                                 \
  }
KG_CUDA_FUNCTIONS(KG_CUDA_CALL)
KG_NVML_FUNCTIONS(KG_NVML_CALL)

static inline void kg_nvmlInit_v2(kg_library *l) { KG_CALL(l, nvml, nvmlInit_v2, ()) }

// Nanoseconds on a clock that no time server adjusts.
static inline long long kg_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

// Forgets the failure if it has this status, and returns whether it did.
static inline int kg_expect(kg_library *l, kg_enum status) {
  if (l->failure.status != status)
    return 0;
  l->failure.status = 0;
  return 1;
}

// The next two repeat their queries here, because those take no longer than a call from Go does.

// The type of the memory at an address, or 0 if the driver does not know that memory.
static inline kg_enum kg_memory_type(kg_library *l, kg_word at, int repeats) {
  kg_enum type = 0;
  for (int i = 0; i < repeats && !l->failure.status; i++) {
    kg_cuPointerGetAttribute(l, &type, KG_CU_POINTER_ATTRIBUTE_MEMORY_TYPE, at);
    if (kg_expect(l, KG_CUDA_ERROR_INVALID_VALUE))
      type = 0;
  }
  return type;
}

static inline int kg_device_attribute(kg_library *l, kg_enum attribute, int gpu, int repeats) {
  int answer = 0;
  for (int i = 0; i < repeats; i++)
    kg_cuDeviceGetAttribute(l, &answer, attribute, gpu);
  return answer;
}

// Launches a kernel of driver.cu, with one thread in a block.
static inline void kg_launch(kg_library *l, kg_function kernel, unsigned blocks, kg_word at,
                             kg_word operand, kg_stream on) {
  void *arguments[] = {&at, &operand};
  kg_cuLaunchKernel(l, kernel, blocks, 1, 1, 1, 1, 1, 0, on, arguments, NULL);
}

// Waits for a stream by asking again and again, as communication libraries do.
static inline void kg_poll(kg_library *l, kg_stream on) {
  do {
    kg_cuStreamQuery(l, on);
  } while (kg_expect(l, KG_CUDA_ERROR_NOT_READY));
}

// Waits for a stream, and returns a word of the GPU's memory.
static inline kg_word kg_read(kg_library *l, kg_word at, kg_stream on) {
  kg_word word = 0;
  kg_cuMemcpyDtoHAsync_v2(l, &word, at, sizeof word, on);
  kg_cuStreamSynchronize(l, on);
  return word;
}

// The next two have the host touch the first word of each page of managed memory.

static inline void kg_write_pages(const kg_library *l, kg_word at, size_t size, size_t page,
                                  kg_word word) {
  for (size_t offset = 0; offset < size && !l->failure.status; offset += page)
    *(volatile kg_word *)(at + offset) = word;
}

static inline kg_word kg_sum_pages(const kg_library *l, kg_word at, size_t size, size_t page) {
  kg_word sum = 0;
  for (size_t offset = 0; offset < size && !l->failure.status; offset += page)
    sum += *(volatile kg_word *)(at + offset);
  return sum;
}
