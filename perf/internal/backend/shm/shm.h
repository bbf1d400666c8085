// Collectives among threads, which read and write each other's buffers directly.
#include <stdbool.h>

#include "call.h"
#include "task.h"

// A copy or a sum: out = a, or out = a + b.
typedef struct {
  char *out;
  char *also;  // a second place for the result, or NULL
  const char *a;
  const char *b;  // NULL for a copy
  int64_t bytes;
  bool bypass;  // store past the cache
} kg_move;

typedef void (*kg_mover)(const kg_move *move, int type);
extern const kg_mover kg_movers[KG_ISAS];

// How a group does its collectives.
typedef struct {
  int ranks;
  int isa;
  bool tree;     // else ring
  int channels;  // slices that a rank moves in one step; in a tree allreduce each has its own root
  int64_t bypass_from;  // the bytes of a result from which it is stored past the cache
} kg_plan;

typedef struct kg_group kg_group;

// Returns NULL if memory is short.
kg_group *kg_group_new(kg_plan plan);
void kg_group_free(kg_group *group);

// Each returns when no other rank uses the caller's buffers any more.
void kg_group_do(kg_group *group, int rank, const kg_call *call);
void kg_group_max(kg_group *group, int rank, int64_t *largest, const int64_t *mine, int64_t n);
