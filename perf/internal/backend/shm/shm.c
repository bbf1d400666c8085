// go:build linux && cgo

// The ranks work in steps, and meet between them. In one step no rank writes what another reads,
// so an algorithm is only a timetable.
#include "shm.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// What one channel moves in a step: enough to outweigh a meeting, and few enough bytes that the
// next rank finds them in a cache.
enum { SLICE = 64 << 10 };

typedef struct {
  _Alignas(128) atomic_llong meetings;  // that this rank has come to
  char *dst;
  const char *src;
  char *scratch;  // two steps' partial sums
  // An exchange: the rank that may read `offer`, plus 1. That rank clears it when it has.
  _Alignas(128) atomic_int partner;
  const char *offer;
} seat;

struct kg_group {
  kg_plan plan;
  seat seats[];
};

// One rank's view of a call.
typedef struct {
  kg_group *group;
  int rank, ranks, type;
  int64_t bytes;   // of one part
  int64_t stride;  // of one step
  bool bypass;
} work;

// One step of a wait. The other rank may need this core, or may be busy with something long.
static void linger(int64_t tries) {
  if (tries < 1000) {
    kg_pause();
  } else if (tries < 100000) {
    sched_yield();
  } else {
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
}

static void meet(kg_group *g, int rank) {
  const long long n = atomic_load_explicit(&g->seats[rank].meetings, memory_order_relaxed) + 1;
  atomic_store_explicit(&g->seats[rank].meetings, n, memory_order_release);
  for (int other = 0; other < g->plan.ranks; other++) {
    const atomic_llong *theirs = &g->seats[other].meetings;
    for (int64_t i = 0; atomic_load_explicit(theirs, memory_order_acquire) < n; i++) linger(i);
  }
}

static int wrap(const work *w, int rank) { return (rank % w->ranks + w->ranks) % w->ranks; }

static const seat *at_rank(const work *w, int rank) { return &w->group->seats[wrap(w, rank)]; }

static void move(const work *w, kg_move m) {
  if (m.bytes > 0) kg_movers[w->group->plan.isa](&m, w->type);
}

// Where a rank's segment of an allreduce begins. Segments are whole cache lines.
static int64_t segment(const work *w, int rank) {
  return kg_min(64 * kg_share((w->bytes + 63) / 64, rank, w->ranks), w->bytes);
}

// A segment goes round once to be summed. The last rank to add to it sends it on at once, and it
// goes round again to be copied.
static void ring_allreduce(const work *w) {
  const seat *me = at_rank(w, w->rank), *prev = at_rank(w, w->rank - 1),
             *next = at_rank(w, w->rank + 1);
  const int steps = 2 * w->ranks - 3;
  for (int64_t done = 0; done < segment(w, 1); done += w->stride) {
    for (int step = 1; step <= steps; step++) {
      const int owner = wrap(w, w->rank - step);
      const int64_t at = kg_min(segment(w, owner) + done, segment(w, owner + 1));
      kg_move m = {.out = next->dst + at, .a = me->dst + at, .bypass = w->bypass && step == steps};
      m.bytes = kg_min(w->stride, segment(w, owner + 1) - at);
      if (step < w->ranks) {
        m.out = me->dst + at;
        m.also = step == w->ranks - 1 ? next->dst + at : NULL;
        m.a = me->src + at;
        m.b = (step == 1 ? prev->src : prev->dst) + at;
      }
      move(w, m);
      if (step < steps) meet(w->group, w->rank);
    }
  }
}

static void ring_reducescatter(const work *w) {
  const seat *me = at_rank(w, w->rank), *prev = at_rank(w, w->rank - 1);
  for (int64_t done = 0; done < w->bytes; done += w->stride) {
    for (int step = 1; step < w->ranks; step++) {
      const int64_t at = wrap(w, w->rank - 1 - step) * w->bytes + done;
      const bool last = step == w->ranks - 1;
      move(w,
           (kg_move){.out = last ? me->dst + done : me->scratch + step % 2 * w->stride,
                     .a = me->src + at,
                     .b = step == 1 ? prev->src + at : prev->scratch + (step - 1) % 2 * w->stride,
                     .bytes = kg_min(w->stride, w->bytes - done),
                     .bypass = w->bypass && last});
      if (w->ranks > 2) meet(w->group, w->rank);
    }
  }
}

static void ring_allgather(const work *w) {
  const seat *me = at_rank(w, w->rank), *next = at_rank(w, w->rank + 1);
  for (int64_t done = 0; done < w->bytes; done += w->stride) {
    for (int step = 0; step < w->ranks - 1; step++) {
      const int64_t at = wrap(w, w->rank - step) * w->bytes + done;
      const bool last = step == w->ranks - 2;
      const char *from = step == 0 ? me->src + done : me->dst + at;
      move(w, (kg_move){.out = next->dst + at,
                        .also = from == me->dst + at ? NULL : me->dst + at,
                        .a = from,
                        .bytes = kg_min(w->stride, w->bytes - done),
                        .bypass = w->bypass && last});
      if (!last) meet(w->group, w->rank);
    }
  }
}

// Positions count from the root, level by level. With one child each, a tree is a ring cut open.
typedef struct {
  int root, arity, channel;
  bool up, down;  // sum toward the root; copy away from it
} tree;

static int depth(tree t, int position) {
  int d = 0;
  for (; position > 0; position = (position - 1) / t.arity) d++;
  return d;
}

static bool is_leaf(const work *w, tree t, int position) {
  return t.arity * position + 1 >= w->ranks;
}

// Sets *at to where a channel's slice number k begins, and returns its length.
static int64_t slice(const work *w, tree t, int64_t k, int64_t *at) {
  *at = k * w->stride + t.channel * SLICE;
  return k < 0 ? 0 : kg_min(SLICE, w->bytes - *at);
}

static void sum_children(const work *w, tree t, int position, int64_t k) {
  int64_t at, bytes = slice(w, t, k, &at);
  if (bytes <= 0) return;
  const seat *me = at_rank(w, w->rank);
  const int64_t slot = k % 2 * w->stride + t.channel * SLICE;
  kg_move m = {.out = position == 0 ? me->dst + at : me->scratch + slot, .a = me->src + at};
  const int first = t.arity * position + 1, end = kg_min(first + t.arity, w->ranks);
  for (int child = first; child < end; child++, m.a = m.out) {
    const seat *theirs = at_rank(w, t.root + child);
    m.b = is_leaf(w, t, child) ? theirs->src + at : theirs->scratch + slot;
    m.bytes = bytes;
    m.bypass = w->bypass && position == 0 && !t.down && child == end - 1;
    move(w, m);
  }
}

static void copy_parent(const work *w, tree t, int position, int64_t k) {
  int64_t at, bytes = slice(w, t, k, &at);
  if (bytes <= 0 || (position == 0 && t.up)) return;
  const int parent = position == 0 ? 0 : (position - 1) / t.arity;
  const seat *theirs = at_rank(w, t.root + parent);
  move(w, (kg_move){.out = at_rank(w, w->rank)->dst + at,
                    .a = (parent == 0 && !t.up ? theirs->src : theirs->dst) + at,
                    .bytes = bytes,
                    .bypass = w->bypass && (position == 0 || is_leaf(w, t, position))});
}

// The slices flow through the tree, one level in each step.
static void pipeline(const work *w, tree t) {
  const int height = depth(t, w->ranks - 1), turn = t.up ? height : 0;
  const int64_t steps = (w->bytes - 1) / w->stride + turn + (t.down ? height : 0);
  for (int64_t step = 0; step < steps; step++) {
    for (t.channel = 0; t.channel < w->group->plan.channels; t.channel++) {
      if (t.up && t.down) t.root = t.channel;
      const int position = wrap(w, w->rank - t.root), level = depth(t, position);
      if (t.up) sum_children(w, t, position, step - (height - 1 - level));
      if (t.down) copy_parent(w, t, position, step - turn - (level > 0 ? level - 1 : 0));
    }
    if (step < steps - 1) meet(w->group, w->rank);
  }
}

static void pull(const work *w, int from, int their_part, int my_part) {
  move(w, (kg_move){.out = at_rank(w, w->rank)->dst + my_part * w->bytes,
                    .a = at_rank(w, from)->src + their_part * w->bytes,
                    .bytes = w->bytes,
                    .bypass = w->bypass});
}

static void enter(kg_group *g, int rank, void *dst, const void *src) {
  g->seats[rank].dst = dst;
  g->seats[rank].src = src;
  meet(g, rank);
}

// Two ranks meet, and the others go on.
static void exchange(const work *w, const kg_call *c) {
  seat *me = &w->group->seats[w->rank], *peer = &w->group->seats[c->to];
  me->offer = (const char *)c->src;
  atomic_store(&me->partner, c->to + 1);
  for (int64_t i = 0; atomic_load(&peer->partner) != w->rank + 1; i++) linger(i);
  if (c->dst) {
    move(w, (kg_move){
                .out = (char *)c->dst, .a = peer->offer, .bytes = w->bytes, .bypass = w->bypass});
  }
  atomic_store(&peer->partner, 0);
  for (int64_t i = 0; atomic_load(&me->partner) != 0; i++) linger(i);
}

void kg_group_do(kg_group *g, int rank, const kg_call *c) {
  const kg_plan *p = &g->plan;
  work w = {g, rank, p->ranks, c->type, c->count * c->size, (int64_t)p->channels * SLICE};
  const bool gathers = c->kind == KG_ALLGATHER || c->kind == KG_ALLTOALL;
  w.bypass = w.bytes * (gathers ? p->ranks : 1) >= p->bypass_from;
  if (c->kind == KG_EXCHANGE) {
    exchange(&w, c);
    return;
  }
  enter(g, rank, (void *)c->dst, (const void *)c->src);
  const tree t = {.root = c->from,
                  .arity = p->tree ? 2 : 1,
                  .up = c->kind != KG_BROADCAST,
                  .down = c->kind != KG_REDUCE};
  switch (c->kind) {
    case KG_ALLREDUCE:
      p->tree ? pipeline(&w, t) : ring_allreduce(&w);
      break;
    case KG_REDUCE:
    case KG_BROADCAST:
      pipeline(&w, t);
      break;
    case KG_REDUCESCATTER:
      ring_reducescatter(&w);
      break;
    case KG_ALLGATHER:
      ring_allgather(&w);
      break;
    case KG_ALLTOALL:
      for (int i = 0; i < p->ranks; i++) pull(&w, rank + i, rank, wrap(&w, rank + i));
      break;
    case KG_SENDRECV:
      pull(&w, c->from, 0, 0);
      break;
    case KG_BARRIER:
      return;
  }
  meet(g, rank);
}

void kg_group_max(kg_group *g, int rank, int64_t *largest, const int64_t *mine, int64_t n) {
  enter(g, rank, NULL, mine);
  for (int other = 0; other < g->plan.ranks; other++) {
    const int64_t *theirs = (const int64_t *)g->seats[other].src;
    for (int64_t i = 0; i < n; i++) {
      if (theirs[i] > largest[i]) largest[i] = theirs[i];
    }
  }
  meet(g, rank);
}

kg_group *kg_group_new(kg_plan plan) {
  const size_t head = sizeof(kg_group) + plan.ranks * sizeof(seat);
  const size_t scratch = (size_t)2 * plan.channels * SLICE;
  kg_group *g = aligned_alloc(128, head + plan.ranks * scratch);
  if (g == NULL) return NULL;
  memset(g, 0, head);
  g->plan = plan;
  for (int i = 0; i < plan.ranks; i++) g->seats[i].scratch = (char *)g + head + i * scratch;
  return g;
}

void kg_group_free(kg_group *g) { free(g); }
