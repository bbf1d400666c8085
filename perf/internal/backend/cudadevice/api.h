// Every function and constant of the driver and cuBLAS that the backend uses.
// testdata/vendor_check.c holds these tables against NVIDIA's headers.
#ifndef KERNELGATE_CUDA_API_H
#define KERNELGATE_CUDA_API_H

#include <stddef.h>

typedef struct CUctx_st *kg_context;
typedef struct CUstream_st *kg_stream;
typedef struct CUevent_st *kg_event;
typedef struct CUmod_st *kg_module;
typedef struct CUfunc_st *kg_function;
typedef struct CUgraph_st *kg_graph;
typedef struct CUuuid_st *kg_uuid;  // 16 bytes
typedef struct cublasContext *kg_blas;
#ifndef CU_IPC_HANDLE_SIZE  // or cuda.h has defined it
struct CUipcMemHandle_st {
  char reserved[64];
};
#endif
typedef struct CUipcMemHandle_st kg_exported;
typedef unsigned long long kg_address;
typedef unsigned kg_enum;  // any enumeration without negative values

// A row is X(name, parameters, arguments). Every function returns a status, 0 for success.
// clang-format off
#define KG_DRIVER_FUNCTIONS(X)                                                                     \
  X(cuInit, (unsigned flags), (flags))                                                             \
  X(cuDriverGetVersion, (int *version), (version))                                                 \
  X(cuGetErrorName, (kg_enum status, const char **text), (status, text))                           \
  X(cuGetErrorString, (kg_enum status, const char **text), (status, text))                         \
  X(cuDeviceGetCount, (int *count), (count))                                                       \
  X(cuDeviceGet, (int *device, int ordinal), (device, ordinal))                                    \
  X(cuDeviceGetName, (char *name, int size, int device), (name, size, device))                     \
  X(cuDeviceGetUuid_v2, (kg_uuid uuid, int device), (uuid, device))                                \
  X(cuDeviceGetAttribute, (int *value, kg_enum which, int device), (value, which, device))         \
  X(cuDeviceTotalMem_v2, (size_t *bytes, int device), (bytes, device))                             \
  X(cuDeviceCanAccessPeer, (int *can, int device, int peer), (can, device, peer))                  \
  X(cuDevicePrimaryCtxRetain, (kg_context *context, int device), (context, device))                \
  X(cuDevicePrimaryCtxRelease_v2, (int device), (device))                                          \
  X(cuCtxSetCurrent, (kg_context context), (context))                                              \
  X(cuCtxGetCurrent, (kg_context *context), (context))                                             \
  X(cuCtxGetStreamPriorityRange, (int *least, int *greatest), (least, greatest))                   \
  X(cuCtxEnablePeerAccess, (kg_context peer, unsigned flags), (peer, flags))                       \
  X(cuMemGetInfo_v2, (size_t *available, size_t *total), (available, total))                       \
  X(cuMemAlloc_v2, (kg_address *address, size_t bytes), (address, bytes))                          \
  X(cuMemFree_v2, (kg_address address), (address))                                                 \
  X(cuMemAllocHost_v2, (void **host, size_t bytes), (host, bytes))                                 \
  X(cuMemFreeHost, (void *host), (host))                                                           \
  X(cuMemcpyHtoDAsync_v2, (kg_address dst, const void *src, size_t bytes, kg_stream stream),       \
    (dst, src, bytes, stream))                                                                     \
  X(cuMemcpyDtoHAsync_v2, (void *dst, kg_address src, size_t bytes, kg_stream stream),             \
    (dst, src, bytes, stream))                                                                     \
  X(cuMemcpyDtoDAsync_v2, (kg_address dst, kg_address src, size_t bytes, kg_stream stream),        \
    (dst, src, bytes, stream))                                                                     \
  X(cuMemcpyPeerAsync, (kg_address dst, kg_context to, kg_address src, kg_context from,            \
                        size_t bytes, kg_stream stream), (dst, to, src, from, bytes, stream))      \
  X(cuIpcGetMemHandle, (kg_exported *handle, kg_address address), (handle, address))               \
  X(cuIpcOpenMemHandle_v2, (kg_address *address, kg_exported handle, unsigned flags),              \
    (address, handle, flags))                                                                      \
  X(cuIpcCloseMemHandle, (kg_address address), (address))                                          \
  X(cuStreamWaitEvent, (kg_stream stream, kg_event event, unsigned flags), (stream, event, flags)) \
  X(cuStreamCreate, (kg_stream *stream, unsigned flags), (stream, flags))                          \
  X(cuStreamCreateWithPriority, (kg_stream *stream, unsigned flags, int priority),                 \
    (stream, flags, priority))                                                                     \
  X(cuStreamSynchronize, (kg_stream stream), (stream))                                             \
  X(cuStreamDestroy_v2, (kg_stream stream), (stream))                                              \
  X(cuStreamBeginCapture_v2, (kg_stream stream, kg_enum mode), (stream, mode))                     \
  X(cuStreamEndCapture, (kg_stream stream, kg_graph *graph), (stream, graph))                      \
  X(cuGraphDestroy, (kg_graph graph), (graph))                                                     \
  X(cuEventCreate, (kg_event *event, unsigned flags), (event, flags))                              \
  X(cuEventRecord, (kg_event event, kg_stream stream), (event, stream))                            \
  X(cuEventSynchronize, (kg_event event), (event))                                                 \
  X(cuEventElapsedTime, (float *ms, kg_event start, kg_event stop), (ms, start, stop))             \
  X(cuEventDestroy_v2, (kg_event event), (event))                                                  \
  X(cuModuleLoadDataEx, (kg_module *module, const void *image, unsigned n, kg_enum *options,       \
                         void **values), (module, image, n, options, values))                      \
  X(cuModuleGetFunction, (kg_function *function, kg_module module, const char *name),              \
    (function, module, name))                                                                      \
  X(cuFuncGetAttribute, (int *value, kg_enum which, kg_function f), (value, which, f))             \
  X(cuFuncSetAttribute, (kg_function f, kg_enum which, int value), (f, which, value))              \
  X(cuModuleUnload, (kg_module module), (module))                                                  \
  X(cuLaunchKernel, (kg_function f, unsigned gx, unsigned gy, unsigned gz, unsigned bx,            \
                     unsigned by, unsigned bz, unsigned shared, kg_stream stream, void **params,   \
                     void **extra), (f, gx, gy, gz, bx, by, bz, shared, stream, params, extra))

// These have no parameters, so calls.h wraps them by hand.
#define KG_BARE_FUNCTIONS(X) X(cuCtxSynchronize, (void), ())

// Drivers have these since CUDA 12.4.
#define KG_RECENT_FUNCTIONS(X)                                                                     \
  X(cuFuncGetParamInfo, (kg_function f, size_t index, size_t *offset, size_t *size),               \
    (f, index, offset, size))

#define KG_BLAS_FUNCTIONS(X)                                                                       \
  X(cublasGetProperty, (kg_enum which, int *value), (which, value))                                \
  X(cublasCreate_v2, (kg_blas *blas), (blas))                                                      \
  X(cublasDestroy_v2, (kg_blas blas), (blas))                                                      \
  X(cublasSetStream_v2, (kg_blas blas, kg_stream stream), (blas, stream))                          \
  X(cublasSetMathMode, (kg_blas blas, kg_enum mode), (blas, mode))                                 \
  X(cublasGemmEx,                                                                                  \
    (kg_blas blas, kg_enum ta, kg_enum tb, int m, int n, int k, const void *alpha, const void *a,  \
     kg_enum atype, int lda, const void *b, kg_enum btype, int ldb, const void *beta, void *c,     \
     kg_enum ctype, int ldc, kg_enum compute, int algorithm),                                      \
    (blas, ta, tb, m, n, k, alpha, a, atype, lda, b, btype, ldb, beta, c, ctype, ldc, compute,     \
     algorithm))                                                                                   \
  X(cublasGemmStridedBatchedEx,                                                                    \
    (kg_blas blas, kg_enum ta, kg_enum tb, int m, int n, int k, const void *alpha, const void *a,  \
     kg_enum atype, int lda, long long astride, const void *b, kg_enum btype, int ldb,             \
     long long bstride, const void *beta, void *c, kg_enum ctype, int ldc, long long cstride,      \
     int batch, kg_enum compute, int algorithm),                                                   \
    (blas, ta, tb, m, n, k, alpha, a, atype, lda, astride, b, btype, ldb, bstride, beta, c, ctype, \
     ldc, cstride, batch, compute, algorithm))

// A row is X(the vendor's name, value). Ours is the same name after KG_.
#define KG_CONSTANTS(X)                                        \
  X(CUDA_ERROR_INVALID_VALUE, 1)                               \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
  X(CUDA_ERROR_STUB_LIBRARY, 34)                               \
  X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                         \
  X(CUDA_ERROR_NO_DEVICE, 100)                                 \
  X(CUDA_ERROR_INVALID_DEVICE, 101)                            \
  X(CUDA_ERROR_INVALID_IMAGE, 200)                             \
  X(CUDA_ERROR_INVALID_CONTEXT, 201)                           \
  X(CUDA_ERROR_MAP_FAILED, 205)                                \
  X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                         \
  X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)                         \
  X(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, 217)                   \
  X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)                      \
  X(CUDA_ERROR_JIT_COMPILER_NOT_FOUND, 221)                    \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                   \
  X(CUDA_ERROR_JIT_COMPILATION_DISABLED, 223)                  \
  X(CUDA_ERROR_CONTAINED, 226)                                 \
  X(CUDA_ERROR_INVALID_HANDLE, 400)                            \
  X(CUDA_ERROR_NOT_FOUND, 500)                                 \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)                           \
  X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)                            \
  X(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, 704)               \
  X(CUDA_ERROR_TOO_MANY_PEERS, 711)                            \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)                        \
  X(CUDA_ERROR_LAUNCH_FAILED, 719)                             \
  X(CUDA_ERROR_NOT_SUPPORTED, 801)                             \
  X(CUDA_ERROR_SYSTEM_NOT_READY, 802)                          \
  X(CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)                    \
  X(CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE, 804)            \
  X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)                \
  X(CUDA_ERROR_UNKNOWN, 999)                                   \
  X(CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, 1)                     \
  X(CU_EVENT_DISABLE_TIMING, 2)                                \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
  X(CU_DEVICE_ATTRIBUTE_INTEGRATED, 18)                        \
  X(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 38)                     \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)                \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                    \
  X(CU_FUNC_ATTRIBUTE_NUM_REGS, 4)                             \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
  X(CU_STREAM_DEFAULT, 0)                                      \
  X(CU_STREAM_NON_BLOCKING, 1)                                 \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                         \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                     \
  X(MAJOR_VERSION, 0)                                          \
  X(MINOR_VERSION, 1)                                          \
  X(PATCH_LEVEL, 2)                                            \
  X(CUDA_R_32F, 0)                                             \
  X(CUDA_R_64F, 1)                                             \
  X(CUDA_R_16F, 2)                                             \
  X(CUDA_C_32F, 4)                                             \
  X(CUDA_C_64F, 5)                                             \
  X(CUDA_R_16BF, 14)                                           \
  X(CUBLAS_STATUS_NOT_INITIALIZED, 1)                          \
  X(CUBLAS_STATUS_ALLOC_FAILED, 3)                             \
  X(CUBLAS_STATUS_INVALID_VALUE, 7)                            \
  X(CUBLAS_STATUS_ARCH_MISMATCH, 8)                            \
  X(CUBLAS_STATUS_EXECUTION_FAILED, 13)                        \
  X(CUBLAS_STATUS_NOT_SUPPORTED, 15)                           \
  X(CUBLAS_OP_N, 0)                                            \
  X(CUBLAS_COMPUTE_32F, 68)                                    \
  X(CUBLAS_COMPUTE_64F, 70)                                    \
  X(CUBLAS_COMPUTE_32F_FAST_TF32, 77)                          \
  X(CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, 16)      \
  X(CUBLAS_GEMM_DEFAULT, -1)
// clang-format on

#define KG_CONSTANT(name, value) KG_##name = value,
enum { KG_CONSTANTS(KG_CONSTANT) };

#define KG_POINTER(name, parameters, arguments) kg_enum(*name) parameters;
typedef struct {
  KG_DRIVER_FUNCTIONS(KG_POINTER)
  KG_BARE_FUNCTIONS(KG_POINTER)
} kg_driver_table;
typedef struct {
  KG_RECENT_FUNCTIONS(KG_POINTER)
} kg_recent_table;
typedef struct {
  KG_BLAS_FUNCTIONS(KG_POINTER)
} kg_blas_table;

#endif
