// An exact clock for the host, as a library to preload. It replaces CLOCK_MONOTONIC_RAW with a
// clock for each thread, which moves only when a call of the stand-in says so (host_time.h).
#define _GNU_SOURCE
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static __thread long long nanoseconds;

void standinAdvanceClock(double ms) { nanoseconds += ms * 1e6; }

int clock_gettime(clockid_t clock, struct timespec *now) {
  if (clock != CLOCK_MONOTONIC_RAW)
    return syscall(SYS_clock_gettime, clock, now);
  now->tv_sec = nanoseconds / 1000000000;
  now->tv_nsec = nanoseconds % 1000000000;
  return 0;
}

// Whether NVML has been polled since the last launch. The two libraries share nothing else.
bool standinSwapPolled(bool polled) {
  static bool flag;
  return __atomic_exchange_n(&flag, polled, __ATOMIC_SEQ_CST);
}
