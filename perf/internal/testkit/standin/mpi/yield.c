// Preloaded into the ranks of a test. Both MPI libraries wait by spinning, and a test has more
// ranks than cores. So a waiting rank would use up the time that the awaited one needs.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

// Sleeps now and then, in a loop that finds nothing to do.
static void rest(void) {
  static __thread unsigned calls;
  calls++;
  if (calls % 16 == 0)
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

// Open MPI calls this when it is idle.
int sched_yield(void) {
  rest();
  return 0;
}

// MPICH polls this function of UCX, which returns the number of events.
unsigned ucp_worker_progress(void *worker) {
  static unsigned (*real)(void *);
  if (real == NULL)
    real = dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress");
  const unsigned events = real(worker);
  if (events == 0)
    rest();
  return events;
}
