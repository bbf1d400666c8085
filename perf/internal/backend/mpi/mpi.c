// go:build linux && cgo

#include "mpi.h"

#define KG_KERNELS "half_isa.h"
#include "each_isa.h"

static const kg_reducer half_sums[KG_ISAS] = KG_BY_ISA(half_sum);

#define KG_NUMBER(field, symbol, number) .field = number,
static const kg_mpi_handles mpich_handles = {KG_MPI_HANDLES(KG_NUMBER)};

enum { THREAD_MULTIPLE = 3 };

// The two ABIs differ in MPI_IN_PLACE, in MPI_ANY_SOURCE, and in where a status has MPI_SOURCE.
static void *in_place(const kg_mpi *m) { return (void *)(intptr_t)(m->mpich ? -1 : 1); }
static int any_source(const kg_mpi *m) { return m->mpich ? -2 : -1; }
static int source_in(const kg_mpi *m, const kg_status *s) { return s->words[m->mpich ? 2 : 0]; }

// Calls a function of MPI's, and returns its status from the caller if it fails.
#define TRY(call)                  \
  do {                             \
    const int status_ = m->f.call; \
    if (status_)                   \
      return status_;              \
  } while (0)

int kg_mpi_start(kg_mpi *m, int isa) {
  if (m->mpich)
    m->h = mpich_handles;
  int provided;
  TRY(MPI_Init_thread(NULL, NULL, THREAD_MULTIPLE, &provided));
  m->threads_allowed = provided == THREAD_MULTIPLE;
  TRY(MPI_Comm_set_errhandler(m->h.world, m->h.errors_return));
  TRY(MPI_Comm_rank(m->h.world, &m->rank));
  TRY(MPI_Comm_size(m->h.world, &m->size));
  TRY(MPI_Comm_dup(m->h.world, &m->control));
  TRY(MPI_Op_create(half_sums[isa], 1, &m->half_sum));
  int length;
  return m->f.MPI_Get_library_version(m->version, &length);
}

int kg_mpi_finalize(const kg_mpi *m) { return m->f.MPI_Finalize(); }

int kg_mpi_abort(const kg_mpi *m, int code) { return m->f.MPI_Abort(m->h.world, code); }

void kg_mpi_explain(const kg_mpi *m, int status, char text[1024]) {
  int length;
  m->f.MPI_Error_string(status, text, &length);
}

int kg_mpi_split(kg_mpi *m, int colour) {
  kg_handle part = 0;  // MPICH fills only half of it
  TRY(MPI_Comm_split(m->h.world, colour, m->rank, &part));
  m->h.world = part;
  TRY(MPI_Comm_rank(part, &m->rank));
  return m->f.MPI_Comm_size(part, &m->size);
}

int kg_mpi_leave(kg_mpi *m) { return m->f.MPI_Comm_free(&m->h.world); }

// MPI has no float16, so those numbers travel as integers.
static kg_handle datatype(const kg_mpi *m, const kg_call *c) {
  if (c->type == KG_FLOAT16)
    return m->h.uint16;
  if (c->type == KG_FLOAT32)
    return m->h.float32;
  return m->h.float64;
}

int kg_mpi_do(const kg_mpi *m, const kg_call *c) {
  const kg_handle world = m->h.world;
  const kg_handle sum = c->type == KG_FLOAT16 ? m->half_sum : m->h.sum;
  const kg_handle t = datatype(m, c);
  char *dst = (char *)c->dst;
  char *src = (char *)c->src;
  const int n = c->count;
  kg_status status;
  switch (c->kind) {
    case KG_ALLREDUCE:
      return m->f.MPI_Allreduce(src == dst ? in_place(m) : src, dst, n, t, sum, world);
    case KG_REDUCE:
      return m->f.MPI_Reduce(src, dst, n, t, sum, c->from, world);
    case KG_REDUCESCATTER:
      return m->f.MPI_Reduce_scatter_block(src, dst, n, t, sum, world);
    case KG_BROADCAST:
      TRY(MPI_Bcast(m->rank == c->from ? src : dst, n, t, c->from, world));
      if (m->rank == c->from)
        memcpy(dst, src, n * c->size);
      return 0;
    case KG_ALLGATHER:
      if (src == dst + m->rank * c->count * c->size)
        src = in_place(m);
      return m->f.MPI_Allgather(src, n, t, dst, n, t, world);
    case KG_ALLTOALL:
      return m->f.MPI_Alltoall(src, n, t, dst, n, t, world);
    case KG_SENDRECV:
    case KG_EXCHANGE:
      return m->f.MPI_Sendrecv(src, src ? n : 0, t, c->to, 0, dst, dst ? n : 0, t, c->from, 0,
                               world, &status);
  }
  return m->f.MPI_Barrier(world);
}

int kg_mpi_max(const kg_mpi *m, int64_t *words, int n) {
  return m->f.MPI_Allreduce(in_place(m), words, n, m->h.int64, m->h.max, m->control);
}

int kg_mpi_send(const kg_mpi *m, int to, const void *message, int bytes) {
  return m->f.MPI_Send(message, bytes, m->h.byte, to, 0, m->control);
}

int kg_mpi_peek(const kg_mpi *m, int *from, int *bytes) {
  int found = 0;
  kg_status status;
  // A probe may only move a message along, and leave it for the next to find.
  for (int i = 0; i < 2 && !found; i++)
    TRY(MPI_Iprobe(any_source(m), 0, m->control, &found, &status));
  if (!found) {
    *from = -1;
    return 0;
  }
  *from = source_in(m, &status);
  return m->f.MPI_Get_count(&status, m->h.byte, bytes);
}

int kg_mpi_receive(const kg_mpi *m, int from, void *message, int bytes) {
  kg_status status;
  return m->f.MPI_Recv(message, bytes, m->h.byte, from, 0, m->control, &status);
}
