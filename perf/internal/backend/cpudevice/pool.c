// go:build linux && cgo

#define _GNU_SOURCE
#include "pool.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "thread_clock.h"

// Threads spin this long for the next launch before they sleep: waking costs more than a small
// kernel does.
#define SPIN_NS 300000
// A busy wait reads the clock after so many steps, which take some microseconds.
#define STEPS_PER_READING 256
// A longer gap between two such readings means that the waiting thread itself had no core.
#define LONGEST_GAP_NS 100000

// One thread of the pool. Member 0, "the first thread", is whichever thread calls kg_pool_run.
typedef struct {
  kg_pool *pool;
  pthread_t thread;
  int index;
  int core;                  // the core that it is pinned to, or -1
  int schedstat;             // its scheduler statistics, or -1
  kg_thread_clocks entered;  // its clocks at kg_pool_enter
  int64_t lost;              // its time without a core, from then until kg_pool_leave
} member;

// Fields that different threads write lie in different cache lines.
struct kg_pool {
  _Alignas(128) atomic_uint generation;  // counts the launches
  kg_task task;                          // NULL ends the threads
  const void *args;
  atomic_bool resting;                // no launch is coming soon
  _Alignas(128) atomic_int running;   // the other threads that have not finished the launch
  _Alignas(128) atomic_int sleepers;  // the threads that wait on `wake`
  // Only the first thread writes these three.
  _Alignas(128) atomic_bool launching;  // kg_pool_run has not returned yet
  int64_t awaited;       // its time spent spinning for the other threads, since kg_pool_enter
  int64_t process_time;  // the whole process's time on cores, at kg_pool_enter
  _Alignas(128) pthread_mutex_t mutex;
  pthread_cond_t wake;
  cpu_set_t allowed;  // the first thread's cores when it is not pinned
  int threads;
  member members[];
};

static int64_t now(void) { return kg_nanoseconds(CLOCK_MONOTONIC); }

static bool is_pinned(const kg_pool *p) { return p->members[0].core >= 0; }

static void pin(int core) {
  if (core < 0)
    return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  sched_setaffinity(0, sizeof one, &one);
}

static void sleep_until_launch(kg_pool *p, unsigned seen) {
  pthread_mutex_lock(&p->mutex);
  atomic_fetch_add(&p->sleepers, 1);
  while (atomic_load(&p->generation) == seen)
    pthread_cond_wait(&p->wake, &p->mutex);
  atomic_fetch_sub(&p->sleepers, 1);
  pthread_mutex_unlock(&p->mutex);
}

// A pinned thread stays awake for as long as another still works on the launch. If it slept, a
// hypervisor would give its core away, and the next launch would wait milliseconds for it. That
// wait appears on no clock of this thread, so it would pass for the kernel's own time.
static void await_generation(kg_pool *p, unsigned seen) {
  int64_t idle_since = 0;
  for (unsigned step = 1; atomic_load(&p->generation) == seen; step++) {
    kg_pause();
    if (step % STEPS_PER_READING != 0)
      continue;
    if (idle_since == 0 || (is_pinned(p) && atomic_load(&p->launching)))
      idle_since = now();
    if (atomic_load(&p->resting) || now() - idle_since > SPIN_NS)
      sleep_until_launch(p, seen);
  }
}

// The first thread waits here until the others have finished the launch.
static void await_members(kg_pool *p) {
  int64_t began = 0;
  int64_t last_reading = 0;
  for (unsigned step = 1; atomic_load(&p->running) != 0; step++) {
    kg_pause();
    if (step % STEPS_PER_READING != 0)
      continue;
    const int64_t reading = now();
    if (began == 0) {
      began = reading;
    } else if (reading - last_reading < LONGEST_GAP_NS) {
      p->awaited += reading - last_reading;
    }
    last_reading = reading;
    // Unpinned, the thread that we wait for may need this core.
    if (!is_pinned(p) && reading - began > SPIN_NS)
      sched_yield();
  }
}

// The life of every thread but the first.
static void *serve(void *arg) {
  member *m = arg;
  kg_pool *p = m->pool;
  pin(m->core);
  m->schedstat = kg_open_schedstat();
  for (unsigned seen = 0;; seen++) {
    atomic_fetch_sub(&p->running, 1);
    await_generation(p, seen);
    if (p->task == NULL)
      return NULL;
    p->task(p->args, m->index, p->threads);
  }
}

// Hands a launch to the other threads.
static void publish(kg_pool *p, kg_task task, const void *args) {
  p->task = task;
  p->args = args;
  atomic_store(&p->running, p->threads - 1);
  atomic_fetch_add(&p->generation, 1);
  if (atomic_load(&p->sleepers) > 0) {
    pthread_mutex_lock(&p->mutex);
    pthread_cond_broadcast(&p->wake);
    pthread_mutex_unlock(&p->mutex);
  }
}

// Starts a member's thread, and waits until it is ready. Returns 0 or an error number.
static int start_thread(member *m) {
  atomic_store(&m->pool->running, 1);
  const int failure = pthread_create(&m->thread, NULL, serve, m);
  if (failure != 0)
    return failure;
  while (atomic_load(&m->pool->running) != 0)
    sched_yield();
  return 0;
}

// The first allowed core whose number is above `core`.
static int next_core(const kg_pool *p, int core) {
  core++;
  while (!CPU_ISSET(core, &p->allowed))
    core++;
  return core;
}

kg_pool *kg_pool_start(int threads) {
  const size_t size = sizeof(kg_pool) + threads * sizeof(member);
  kg_pool *p;
  errno = posix_memalign((void **)&p, 128, size);
  if (errno != 0)
    return NULL;
  memset(p, 0, size);
  pthread_mutex_init(&p->mutex, NULL);
  pthread_cond_init(&p->wake, NULL);
  // Pin only when every allowed core is ours. Otherwise the scheduler knows better which are free.
  const bool knows_cores = sched_getaffinity(0, sizeof p->allowed, &p->allowed) == 0;
  const bool pinned = knows_cores && CPU_COUNT(&p->allowed) == threads;
  int core = -1;
  for (int i = 0; i < threads; i++) {
    if (pinned)
      core = next_core(p, core);
    member *m = &p->members[i];
    *m = (member){.pool = p, .index = i, .core = core, .schedstat = -1};
    if (i > 0) {
      const int failure = start_thread(m);
      if (failure != 0) {
        kg_pool_stop(p);
        errno = failure;
        return NULL;
      }
    }
    p->threads = i + 1;
  }
  return p;
}

void kg_pool_stop(kg_pool *p) {
  publish(p, NULL, NULL);
  for (int i = 1; i < p->threads; i++) {
    pthread_join(p->members[i].thread, NULL);
    if (p->members[i].schedstat >= 0)
      close(p->members[i].schedstat);
  }
  pthread_cond_destroy(&p->wake);
  pthread_mutex_destroy(&p->mutex);
  free(p);
}

void kg_pool_run(kg_pool *p, kg_task task, const void *args) {
  atomic_store_explicit(&p->launching, true, memory_order_relaxed);
  publish(p, task, args);
  task(args, 0, p->threads);
  await_members(p);
  atomic_store_explicit(&p->launching, false, memory_order_relaxed);
}

void kg_pool_idle(kg_pool *p) { atomic_store(&p->resting, 1); }

static void start_clocks(member *m) { m->entered = kg_start_thread_clocks(m->schedstat); }

static void stop_clocks(member *m) { m->lost = kg_time_without_core(m->entered, m->schedstat); }

// These two tasks are for the other threads. The first reads its clocks closer to the batch.
static void start_other_clocks(const void *pool, int thread, int threads) {
  if (thread > 0)
    start_clocks(&((kg_pool *)pool)->members[thread]);
}

static void stop_other_clocks(const void *pool, int thread, int threads) {
  if (thread > 0)
    stop_clocks(&((kg_pool *)pool)->members[thread]);
}

void kg_pool_enter(kg_pool *p) {
  member *first = &p->members[0];
  atomic_store(&p->resting, 0);
  pin(first->core);
  first->schedstat = kg_open_schedstat();
  kg_pool_run(p, start_other_clocks, p);  // which also wakes the sleepers
  p->awaited = 0;
  p->process_time = kg_nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  start_clocks(first);
}

// The longest time that one of the other threads had no core.
static int64_t lost_by_others(kg_pool *p) {
  kg_pool_run(p, stop_other_clocks, p);
  int64_t most = 0;
  for (int i = 1; i < p->threads; i++) {
    if (p->members[i].lost > most)
      most = p->members[i].lost;
  }
  return most;
}

// The time that the pool's own threads have spent on cores since kg_pool_enter.
static int64_t used_by_members(kg_pool *p) {
  int64_t used = kg_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - p->members[0].entered.running;
  for (int i = 1; i < p->threads; i++) {
    clockid_t clock;
    if (pthread_getcpuclockid(p->members[i].thread, &clock) != 0)
      continue;
    used += kg_nanoseconds(clock) - p->members[i].entered.running;
  }
  return used;
}

int64_t kg_pool_leave(kg_pool *p, int cores) {
  member *first = &p->members[0];
  stop_clocks(first);
  int64_t delay = first->lost;
  // Another thread's loss delays the batch only while the first thread waits for it.
  const int64_t awaited = p->awaited;
  if (awaited > 0)
    delay += kg_min(lost_by_others(p), awaited);

  // A core that went to another thread of this process is the kernel's own doing.
  // A rank's pool is pinned too, but there the process's other threads are the other ranks.
  const bool has_every_core = is_pinned(p) && p->threads == cores;
  const int64_t by_members = has_every_core && delay > 0 ? used_by_members(p) : -1;
  const int64_t used = kg_nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - p->process_time;
  // A thread that the kernel starts inherits the pin, so it takes that core while others are free.
  if (by_members >= 0 && used > by_members)
    delay -= kg_min(delay, used - by_members);
  // Other processes cannot have delayed the batch by more than the core time that this one left.
  const int64_t left_to_others = cores * (now() - first->entered.wall) - used;

  if (first->schedstat >= 0)
    close(first->schedstat);
  if (is_pinned(p))
    sched_setaffinity(0, sizeof p->allowed, &p->allowed);
  return left_to_others < 0 ? 0 : kg_min(delay, left_to_others);
}
