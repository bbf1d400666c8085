// go:build linux && cgo

#define _GNU_SOURCE
#include "thread_clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

int64_t kg_nanoseconds(clockid_t clock) {
  struct timespec t;
  clock_gettime(clock, &t);
  return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

int kg_open_schedstat(void) { return open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC); }

// Reads all but the wall clock. Linux may take the core away at any of these calls, so they stay
// outside the stretch that the wall clock spans.
static kg_thread_clocks read_usage(int schedstat) {
  char text[96] = {0};
  long long queued = -1;
  if (schedstat >= 0 && pread(schedstat, text, sizeof text - 1, 0) > 0) {
    sscanf(text, "%*s %lld", &queued);
  }
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return (kg_thread_clocks){
      .running = kg_nanoseconds(CLOCK_THREAD_CPUTIME_ID),
      .queued = queued,
      .sleeps = usage.ru_nvcsw,
  };
}

kg_thread_clocks kg_start_thread_clocks(int schedstat) {
  kg_thread_clocks start = read_usage(schedstat);
  start.wall = kg_nanoseconds(CLOCK_MONOTONIC);
  return start;
}

int64_t kg_time_without_core(kg_thread_clocks start, int schedstat) {
  const int64_t elapsed = kg_nanoseconds(CLOCK_MONOTONIC) - start.wall;
  const kg_thread_clocks end = read_usage(schedstat);
  // Sandboxes that lack the statistics also count running time in coarse ticks.
  if (start.queued < 0 || end.queued < 0)
    return 0;

  // This includes what the run queue misses: the time for which a hypervisor took the virtual core.
  const int64_t not_running = elapsed - (end.running - start.running);
  if (not_running < 0)
    return 0;
  // A sleep is the kernel's own doing. If there was one, only the run queue tells what was not.
  const int64_t queued = end.queued - start.queued;
  if (end.sleeps != start.sleeps && queued < not_running)
    return queued;
  return not_running;
}
