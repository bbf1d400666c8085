// Every function and constant of NCCL that is used. testdata/vendor_check.c holds these tables
// against nccl.h.
#include <stddef.h>

typedef struct ncclComm *kg_comm;
typedef struct CUstream_st *kg_stream;
typedef unsigned kg_enum;
#ifdef NCCL_UNIQUE_ID_BYTES
typedef ncclUniqueId kg_id;
#else
typedef struct {
  char bytes[128];
} kg_id;
#endif

// A row is X(result, name, parameters).
// clang-format off
#define KG_NCCL_FUNCTIONS(X)                                                                       \
  X(kg_enum, ncclGetVersion, (int *version))                                                       \
  X(const char *, ncclGetErrorString, (kg_enum status))                                            \
  X(const char *, ncclGetLastError, (kg_comm comm))                                                \
  X(kg_enum, ncclGetUniqueId, (kg_id *id))                                                         \
  X(kg_enum, ncclCommInitRank, (kg_comm *comm, int ranks, kg_id id, int rank))                     \
  X(kg_enum, ncclCommGetAsyncError, (kg_comm comm, kg_enum *status))                               \
  X(kg_enum, ncclCommDestroy, (kg_comm comm))                                                      \
  X(kg_enum, ncclGroupStart, (void))                                                               \
  X(kg_enum, ncclGroupEnd, (void))                                                                 \
  X(kg_enum, ncclAllReduce, (const void *src, void *dst, size_t n, kg_enum type, kg_enum op,       \
                             kg_comm comm, kg_stream stream))                                      \
  X(kg_enum, ncclReduce, (const void *src, void *dst, size_t n, kg_enum type, kg_enum op,          \
                          int root, kg_comm comm, kg_stream stream))                               \
  X(kg_enum, ncclReduceScatter, (const void *src, void *dst, size_t n, kg_enum type, kg_enum op,   \
                                 kg_comm comm, kg_stream stream))                                  \
  X(kg_enum, ncclBroadcast, (const void *src, void *dst, size_t n, kg_enum type, int root,         \
                             kg_comm comm, kg_stream stream))                                      \
  X(kg_enum, ncclAllGather, (const void *src, void *dst, size_t n, kg_enum type, kg_comm comm,     \
                             kg_stream stream))                                                    \
  X(kg_enum, ncclSend, (const void *src, size_t n, kg_enum type, int to, kg_comm comm,             \
                        kg_stream stream))                                                         \
  X(kg_enum, ncclRecv, (void *dst, size_t n, kg_enum type, int from, kg_comm comm,                 \
                        kg_stream stream))

// A row is X(the vendor's name, value). Ours is the same name after KG_.
#define KG_NCCL_CONSTANTS(X)   \
  X(ncclUnhandledCudaError, 1) \
  X(ncclInvalidUsage, 5)       \
  X(ncclSum, 0)                \
  X(ncclFloat16, 6)            \
  X(ncclFloat32, 7)            \
  X(ncclFloat64, 8)
// clang-format on

#define KG_CONSTANT(name, value) KG_##name = value,
enum { KG_NCCL_CONSTANTS(KG_CONSTANT) };

#define KG_POINTER(result, name, parameters) result(*name) parameters;
typedef struct {
  KG_NCCL_FUNCTIONS(KG_POINTER)
} kg_nccl_table;

#define KG_NAME(result, name, parameters) #name " "
#define KG_NCCL_NAMES KG_NCCL_FUNCTIONS(KG_NAME)
