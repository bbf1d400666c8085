// Tells how long a thread was ready to run and had no core.
#ifndef KERNELGATE_THREAD_CLOCK_H
#define KERNELGATE_THREAD_CLOCK_H

#include <stdint.h>
#include <time.h>

// A thread's clocks at one moment. Times are in nanoseconds.
typedef struct {
  int64_t wall;
  int64_t running;  // on a core
  int64_t queued;   // in Linux's run queue, or -1 where Linux does not say
  long sleeps;      // times that the thread gave up its core by itself
} kg_thread_clocks;

int64_t kg_nanoseconds(clockid_t clock);

// Opens the calling thread's scheduler statistics. Returns -1 if there are none.
int kg_open_schedstat(void);

// Reads the clocks of the calling thread, whose statistics `schedstat` holds.
kg_thread_clocks kg_start_thread_clocks(int schedstat);

// The time for which the calling thread has waited for a core since `start`.
int64_t kg_time_without_core(kg_thread_clocks start, int schedstat);

#endif
