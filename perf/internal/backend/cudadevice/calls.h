// What Go calls: kg_NAME(link, arguments) for each function in api.h, and a few calls whose
// arguments are better built in C.
#include <stdint.h>
#include <stdlib.h>

#include "api.h"

// The libraries, and the context of one device. Before there is a context it is NULL.
typedef struct {
  kg_driver_table driver;
  kg_recent_table recent;  // NULLs with an older driver
  kg_blas_table blas;
  kg_context context;
} kg_link;

// Goroutines move between threads, so every call makes the context current first.
#define KG_LIST(...) __VA_ARGS__
#define KG_WRAPPER(table, name, parameters, arguments)                       \
  static inline kg_enum kg_##name(const kg_link *l, KG_LIST parameters) {    \
    kg_enum failed = l->context ? l->driver.cuCtxSetCurrent(l->context) : 0; \
    if (failed)                                                              \
      return failed;                                                         \
    return l->table.name arguments;                                          \
  }
#define KG_DRIVER_WRAPPER(...) KG_WRAPPER(driver, __VA_ARGS__)
#define KG_RECENT_WRAPPER(...) KG_WRAPPER(recent, __VA_ARGS__)
#define KG_BLAS_WRAPPER(...) KG_WRAPPER(blas, __VA_ARGS__)
KG_DRIVER_FUNCTIONS(KG_DRIVER_WRAPPER)
KG_RECENT_FUNCTIONS(KG_RECENT_WRAPPER)
KG_BLAS_FUNCTIONS(KG_BLAS_WRAPPER)

#define KG_NAME(name, parameters, arguments) #name " "
#define KG_DRIVER_NAMES KG_DRIVER_FUNCTIONS(KG_NAME) KG_BARE_FUNCTIONS(KG_NAME)
#define KG_RECENT_NAMES KG_RECENT_FUNCTIONS(KG_NAME)
#define KG_BLAS_NAMES KG_BLAS_FUNCTIONS(KG_NAME)

static inline kg_enum kg_cuCtxSynchronize(const kg_link *l) {
  kg_enum failed = l->driver.cuCtxSetCurrent(l->context);
  if (failed)
    return failed;
  return l->driver.cuCtxSynchronize();
}

// Whether the device's context is still this thread's current one.
static inline int kg_is_current(const kg_link *l) {
  kg_context current = NULL;
  return l->driver.cuCtxGetCurrent(&current) == 0 && current == l->context;
}

static inline kg_enum kg_device_uuid(const kg_link *l, unsigned char uuid[16], int device) {
  return kg_cuDeviceGetUuid_v2(l, (kg_uuid)uuid, device);
}

static inline kg_enum kg_load(const kg_link *l, kg_module *module, const char *image, char *log,
                              size_t size) {
  kg_enum options[] = {KG_CU_JIT_ERROR_LOG_BUFFER, KG_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)size};
  return kg_cuModuleLoadDataEx(l, module, image, 2, options, values);
}

#define KG_MOST_ARGUMENTS 32
typedef struct {
  kg_function function;
  unsigned grid[3];
  unsigned block[3];
  unsigned shared;  // bytes of dynamic shared memory
  // The host is little-endian, so a narrower argument lies at the start of its slot.
  uint64_t arguments[KG_MOST_ARGUMENTS];
} kg_launch_args;

static inline kg_enum kg_launch(const kg_link *l, kg_launch_args *a, kg_stream stream) {
  void *params[KG_MOST_ARGUMENTS];
  for (int i = 0; i < KG_MOST_ARGUMENTS; i++)
    params[i] = &a->arguments[i];
  return kg_cuLaunchKernel(l, a->function, a->grid[0], a->grid[1], a->grid[2], a->block[0],
                           a->block[1], a->block[2], a->shared, stream, params, NULL);
}

typedef struct {
  int m;
  int n;
  int k;
  int batch;
  int accumulate;  // 1 to add to C, or 0 to overwrite it
  kg_enum element;
  kg_enum compute;
  uintptr_t a;
  uintptr_t b;
  uintptr_t c;
} kg_gemm_args;

static inline kg_enum kg_gemm(const kg_link *l, kg_blas blas, const kg_gemm_args *g) {
  // The scalars 0 and 1, as complex numbers with cuBLAS's alignment. A real product reads only the
  // first half of each.
  _Alignas(16) const float floats[2][2] = {{0, 0}, {1, 0}};
  _Alignas(16) const double doubles[2][2] = {{0, 0}, {1, 0}};
  const int wide = g->compute == KG_CUBLAS_COMPUTE_64F;
  const void *alpha = wide ? (const void *)doubles[1] : floats[1];
  const void *beta = wide ? (const void *)doubles[g->accumulate] : floats[g->accumulate];
  const long long m = g->m;
  const long long n = g->n;
  const long long k = g->k;
  const kg_enum op = KG_CUBLAS_OP_N;
  const kg_enum t = g->element;
  void *a = (void *)g->a;
  void *b = (void *)g->b;
  void *c = (void *)g->c;
  if (g->batch == 1) {
    return kg_cublasGemmEx(l, blas, op, op, m, n, k, alpha, a, t, m, b, t, k, beta, c, t, m,
                           g->compute, KG_CUBLAS_GEMM_DEFAULT);
  }
  return kg_cublasGemmStridedBatchedEx(l, blas, op, op, m, n, k, alpha, a, t, m, m * k, b, t, k,
                                       k * n, beta, c, t, m, m * n, g->batch, g->compute,
                                       KG_CUBLAS_GEMM_DEFAULT);
}
