// The little of MPI that is used, for both of its ABIs. A handle is an address in Open MPI and an
// int in MPICH. On amd64 and arm64 either fills one register or stack slot, low bytes first, so
// one set of prototypes serves both.
#include "call.h"
#include "task.h"

typedef uintptr_t kg_handle;
typedef struct {
  _Alignas(8) int words[16];  // more than either MPI_Status
} kg_status;
typedef void (*kg_reducer)(void *in, void *inout, int *n, void *type);

// clang-format off
#define KG_MPI_FUNCTIONS(X)                                                                        \
  X(MPI_Init_thread, (int *argc, char ***argv, int wanted, int *provided))                         \
  X(MPI_Finalize, (void))                                                                          \
  X(MPI_Abort, (kg_handle comm, int code))                                                         \
  X(MPI_Get_library_version, (char *text, int *length))                                            \
  X(MPI_Error_string, (int status, char *text, int *length))                                       \
  X(MPI_Comm_rank, (kg_handle comm, int *rank))                                                    \
  X(MPI_Comm_size, (kg_handle comm, int *size))                                                    \
  X(MPI_Comm_dup, (kg_handle comm, kg_handle *copy))                                               \
  X(MPI_Comm_split, (kg_handle comm, int colour, int key, kg_handle *part))                        \
  X(MPI_Comm_free, (kg_handle *comm))                                                              \
  X(MPI_Comm_set_errhandler, (kg_handle comm, kg_handle handler))                                  \
  X(MPI_Op_create, (kg_reducer reducer, int commutes, kg_handle *op))                              \
  X(MPI_Iprobe, (int from, int tag, kg_handle comm, int *found, kg_status *status))                \
  X(MPI_Get_count, (const kg_status *status, kg_handle type, int *n))                              \
  X(MPI_Send, (const void *src, int n, kg_handle type, int to, int tag, kg_handle comm))           \
  X(MPI_Recv, (void *dst, int n, kg_handle type, int from, int tag, kg_handle comm,                \
               kg_status *status))                                                                 \
  X(MPI_Sendrecv, (const void *src, int n, kg_handle type, int to, int tag, void *dst, int m,      \
                   kg_handle as, int from, int with, kg_handle comm, kg_status *status))           \
  X(MPI_Barrier, (kg_handle comm))                                                                 \
  X(MPI_Bcast, (void *data, int n, kg_handle type, int root, kg_handle comm))                      \
  X(MPI_Allreduce, (const void *src, void *dst, int n, kg_handle type, kg_handle op,               \
                    kg_handle comm))                                                               \
  X(MPI_Reduce, (const void *src, void *dst, int n, kg_handle type, kg_handle op, int root,        \
                 kg_handle comm))                                                                  \
  X(MPI_Reduce_scatter_block, (const void *src, void *dst, int n, kg_handle type, kg_handle op,    \
                               kg_handle comm))                                                    \
  X(MPI_Allgather, (const void *src, int n, kg_handle type, void *dst, int m, kg_handle as,        \
                    kg_handle comm))                                                               \
  X(MPI_Alltoall, (const void *src, int n, kg_handle type, void *dst, int m, kg_handle as,         \
                   kg_handle comm))

// A row is X(field, Open MPI's symbol, MPICH's number).
#define KG_MPI_HANDLES(X)                               \
  X(world, ompi_mpi_comm_world, 0x44000000)             \
  X(errors_return, ompi_mpi_errors_return, 0x54000001)  \
  X(sum, ompi_mpi_op_sum, 0x58000003)                   \
  X(max, ompi_mpi_op_max, 0x58000001)                   \
  X(byte, ompi_mpi_byte, 0x4c00010d)                    \
  X(uint16, ompi_mpi_uint16_t, 0x4c00023c)              \
  X(int64, ompi_mpi_int64_t, 0x4c00083a)                \
  X(float32, ompi_mpi_float, 0x4c00040a)                \
  X(float64, ompi_mpi_double, 0x4c00080b)
// clang-format on

#define KG_POINTER(name, parameters) int(*name) parameters;
#define KG_NAME(name, parameters) #name " "
#define KG_FIELD(field, symbol, number) kg_handle field;
#define KG_SYMBOL(field, symbol, number) #symbol " "
#define KG_MPI_NAMES KG_MPI_FUNCTIONS(KG_NAME)
#define KG_OPEN_MPI_SYMBOLS KG_MPI_HANDLES(KG_SYMBOL)

typedef struct {
  KG_MPI_FUNCTIONS(KG_POINTER)
} kg_mpi_functions;
typedef struct {
  KG_MPI_HANDLES(KG_FIELD)
} kg_mpi_handles;

typedef struct {
  kg_mpi_functions f;
  kg_mpi_handles h;  // for Open MPI, the caller binds them
  int mpich;
  // kg_mpi_start sets the rest.
  int rank;
  int size;
  int threads_allowed;
  kg_handle control;   // a communicator for the harness's messages, apart from those of a case
  kg_handle half_sum;  // the operation that adds float16 numbers
  char version[8192];
} kg_mpi;

// Those that return an int return MPI's status.
int kg_mpi_start(kg_mpi *m, int isa);
int kg_mpi_finalize(const kg_mpi *m);
int kg_mpi_abort(const kg_mpi *m, int code);
void kg_mpi_explain(const kg_mpi *m, int status, char text[1024]);
// Replaces m's communicator by one of the ranks that give the same colour, so m has to be a copy.
// kg_mpi_leave frees the new communicator.
int kg_mpi_split(kg_mpi *m, int colour);
int kg_mpi_leave(kg_mpi *m);
int kg_mpi_do(const kg_mpi *m, const kg_call *call);
int kg_mpi_max(const kg_mpi *m, int64_t *words, int n);
int kg_mpi_send(const kg_mpi *m, int to, const void *message, int bytes);
// Sets *from to -1 if no message waits.
int kg_mpi_peek(const kg_mpi *m, int *from, int *bytes);
int kg_mpi_receive(const kg_mpi *m, int from, void *message, int bytes);
