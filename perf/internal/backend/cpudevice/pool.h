// A pool of threads that all run the same function.
#ifndef KERNELGATE_POOL_H
#define KERNELGATE_POOL_H

#include "task.h"

typedef struct kg_pool kg_pool;

// Returns NULL and sets errno on failure. The caller of kg_pool_run counts as one thread.
kg_pool *kg_pool_start(int threads);
void kg_pool_stop(kg_pool *pool);
void kg_pool_run(kg_pool *pool, kg_task task, const void *args);

// Bracket a timed batch, on one OS thread. kg_pool_leave returns the nanoseconds by which the batch
// was delayed because another process, or a hypervisor, had one of its cores. `cores` is how many
// the process may use.
void kg_pool_enter(kg_pool *pool);
int64_t kg_pool_leave(kg_pool *pool, int cores);
// Until the next kg_pool_enter, idle threads sleep without spinning first.
void kg_pool_idle(kg_pool *pool);

#endif
