// rank.Kind and rank.Call, for the transports' C code. Keep them in step with transport.go.
#include <stdint.h>

enum {
  KG_ALLREDUCE,
  KG_REDUCE,
  KG_REDUCESCATTER,
  KG_BROADCAST,
  KG_ALLGATHER,
  KG_ALLTOALL,
  KG_SENDRECV,
  KG_BARRIER,
  KG_EXCHANGE
};

typedef struct {
  int64_t kind, type;
  uintptr_t dst, src;
  int64_t count, size, from, to;
} kg_call;
