// What Go calls. Those with a stream or a new communicator need the GPU's context to be current.
#include "api.h"
#include "call.h"
#include "task.h"

typedef struct {
  kg_nccl_table f;
  kg_comm comm;
  int ranks;
} kg_nccl;

static inline kg_enum kg_version(const kg_nccl *n, int *version) {
  return n->f.ncclGetVersion(version);
}

static inline const char *kg_explain(const kg_nccl *n, kg_enum status) {
  return n->f.ncclGetErrorString(status);
}

static inline const char *kg_last_warning(const kg_nccl *n) {
  return n->f.ncclGetLastError(n->comm);
}

static inline kg_enum kg_new_id(const kg_nccl *n, kg_id *id) { return n->f.ncclGetUniqueId(id); }

static inline kg_enum kg_join(kg_nccl *n, const kg_id *id, int rank) {
  return n->f.ncclCommInitRank(&n->comm, n->ranks, *id, rank);
}

static inline kg_enum kg_health(const kg_nccl *n) {
  kg_enum found = 0;
  const kg_enum failed = n->f.ncclCommGetAsyncError(n->comm, &found);
  return failed ? failed : found;
}

static inline kg_enum kg_leave(const kg_nccl *n) { return n->f.ncclCommDestroy(n->comm); }

// Sends and receives part number `part` of a call's buffers. Either buffer may be absent.
static inline kg_enum kg_send_and_receive(const kg_nccl *n, const kg_call *c, kg_enum t, int part,
                                          int to, int from, kg_stream stream) {
  const uintptr_t at = part * c->count * c->size;
  if (c->src) {
    const kg_enum failed = n->f.ncclSend((void *)(c->src + at), c->count, t, to, n->comm, stream);
    if (failed)
      return failed;
  }
  if (!c->dst)
    return 0;
  return n->f.ncclRecv((void *)(c->dst + at), c->count, t, from, n->comm, stream);
}

// Does the calls that consist of sends and receives. These must be grouped, or each would wait for
// the other.
static inline kg_enum kg_exchange(const kg_nccl *n, const kg_call *c, kg_enum t, kg_stream stream) {
  kg_enum failed = n->f.ncclGroupStart();
  if (failed)
    return failed;
  if (c->kind == KG_ALLTOALL) {
    for (int peer = 0; peer < n->ranks && !failed; peer++) {
      failed = kg_send_and_receive(n, c, t, peer, peer, peer, stream);
    }
  } else {
    failed = kg_send_and_receive(n, c, t, 0, c->to, c->from, stream);
  }
  const kg_enum ended = n->f.ncclGroupEnd();
  return failed ? failed : ended;
}

static inline kg_enum kg_datatype(const kg_call *c) {
  if (c->type == KG_FLOAT16)
    return KG_ncclFloat16;
  if (c->type == KG_FLOAT32)
    return KG_ncclFloat32;
  return KG_ncclFloat64;
}

static inline kg_enum kg_do(const kg_nccl *n, const kg_call *c, void *stream) {
  const kg_enum t = kg_datatype(c);
  void *dst = (void *)c->dst;
  void *src = (void *)c->src;
  switch (c->kind) {
    case KG_ALLREDUCE:
      return n->f.ncclAllReduce(src, dst, c->count, t, KG_ncclSum, n->comm, stream);
    case KG_REDUCE:
      return n->f.ncclReduce(src, dst, c->count, t, KG_ncclSum, c->from, n->comm, stream);
    case KG_REDUCESCATTER:
      return n->f.ncclReduceScatter(src, dst, c->count, t, KG_ncclSum, n->comm, stream);
    case KG_BROADCAST:
      return n->f.ncclBroadcast(src, dst, c->count, t, c->from, n->comm, stream);
    case KG_ALLGATHER:
      return n->f.ncclAllGather(src, dst, c->count, t, n->comm, stream);
  }
  return kg_exchange(n, c, t, stream);
}
