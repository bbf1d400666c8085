// go:build linux && cgo

// The ranks work in steps, with a barrier between one step and the next. Within a step no rank
// writes what another reads, so an algorithm only has to say who moves what in which step.
#include "shm.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// What one channel moves in a step: enough to outweigh a barrier, and few enough bytes that the
// next rank finds them in a cache.
enum { SLICE = 64 << 10 };

// What one rank shows to the others.
typedef struct {
  _Alignas(128) atomic_llong barriers;  // how many this rank has reached
  char *dst;                            // the buffers of its current call
  const char *src;
  char *scratch;  // two steps' partial sums
  // An exchange: the rank that may read `offer`, plus 1. That rank clears it when it has.
  _Alignas(128) atomic_int partner;
  const char *offer;
} rank_state;

struct kg_group {
  kg_plan plan;
  rank_state states[];
};

// One rank's view of a call.
typedef struct {
  kg_group *group;
  int rank;
  int ranks;
  int type;
  int64_t bytes;   // of one rank's part
  int64_t stride;  // the bytes that all channels together move in one step
  bool bypass;     // the result is large, so its last write goes past the cache
} operation;

// One step of a wait. The other rank may need this core, or may be busy with something long.
static void back_off(int64_t tries) {
  if (tries < 1000) {
    kg_pause();
  } else if (tries < 100000) {
    sched_yield();
  } else {
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
}

static void barrier(kg_group *g, int rank) {
  const long long n = atomic_load_explicit(&g->states[rank].barriers, memory_order_relaxed) + 1;
  atomic_store_explicit(&g->states[rank].barriers, n, memory_order_release);
  for (int other = 0; other < g->plan.ranks; other++) {
    const atomic_llong *theirs = &g->states[other].barriers;
    for (int64_t i = 0; atomic_load_explicit(theirs, memory_order_acquire) < n; i++)
      back_off(i);
  }
}

// Brings a rank's number, which may be negative, into the ring.
static int wrap(const operation *op, int rank) {
  return (rank % op->ranks + op->ranks) % op->ranks;
}

static const rank_state *at_rank(const operation *op, int rank) {
  return &op->group->states[wrap(op, rank)];
}

static void move(const operation *op, kg_move m) {
  if (m.bytes > 0)
    kg_movers[op->group->plan.isa](&m, op->type);
}

// Where a rank's segment of an allreduce begins. Segments are whole cache lines.
static int64_t segment(const operation *op, int rank) {
  return kg_min(64 * kg_share((op->bytes + 63) / 64, rank, op->ranks), op->bytes);
}

// Each rank's segment goes round the ring once to be summed. The last rank to add to it sends it on
// at once, and it goes round again to be copied.
static void ring_allreduce(const operation *op) {
  const rank_state *me = at_rank(op, op->rank);
  const rank_state *prev = at_rank(op, op->rank - 1);
  const rank_state *next = at_rank(op, op->rank + 1);
  const int steps = 2 * op->ranks - 3;
  for (int64_t done = 0; done < segment(op, 1); done += op->stride) {
    for (int step = 1; step <= steps; step++) {
      const int owner = wrap(op, op->rank - step);
      const int64_t at = kg_min(segment(op, owner) + done, segment(op, owner + 1));
      kg_move m = {.out = next->dst + at, .a = me->dst + at, .bypass = op->bypass && step == steps};
      m.bytes = kg_min(op->stride, segment(op, owner + 1) - at);
      if (step < op->ranks) {  // still summing
        m.out = me->dst + at;
        m.also = step == op->ranks - 1 ? next->dst + at : NULL;
        m.a = me->src + at;
        m.b = (step == 1 ? prev->src : prev->dst) + at;
      }
      move(op, m);
      if (step < steps)
        barrier(op->group, op->rank);
    }
  }
}

// The partial sums go round the ring. Steps alternate between the two halves of the scratch space,
// so that a rank writes one while the next rank reads the other.
static void ring_reducescatter(const operation *op) {
  const rank_state *me = at_rank(op, op->rank);
  const rank_state *prev = at_rank(op, op->rank - 1);
  for (int64_t done = 0; done < op->bytes; done += op->stride) {
    for (int step = 1; step < op->ranks; step++) {
      const int64_t at = wrap(op, op->rank - 1 - step) * op->bytes + done;
      const bool last = step == op->ranks - 1;
      const kg_move m = {
          .out = last ? me->dst + done : me->scratch + step % 2 * op->stride,
          .a = me->src + at,
          .b = step == 1 ? prev->src + at : prev->scratch + (step - 1) % 2 * op->stride,
          .bytes = kg_min(op->stride, op->bytes - done),
          .bypass = op->bypass && last,
      };
      move(op, m);
      if (op->ranks > 2)
        barrier(op->group, op->rank);
    }
  }
}

static void ring_allgather(const operation *op) {
  const rank_state *me = at_rank(op, op->rank);
  const rank_state *next = at_rank(op, op->rank + 1);
  for (int64_t done = 0; done < op->bytes; done += op->stride) {
    for (int step = 0; step < op->ranks - 1; step++) {
      const int64_t at = wrap(op, op->rank - step) * op->bytes + done;
      const bool last = step == op->ranks - 2;
      const char *from = step == 0 ? me->src + done : me->dst + at;
      const kg_move m = {
          .out = next->dst + at,
          .also = from == me->dst + at ? NULL : me->dst + at,
          .a = from,
          .bytes = kg_min(op->stride, op->bytes - done),
          .bypass = op->bypass && last,
      };
      move(op, m);
      if (!last)
        barrier(op->group, op->rank);
    }
  }
}

// The ranks as a tree. Position 0 is the root, and positions go on level by level. With one child
// for each rank, the tree is a chain: that is how a ring broadcasts and reduces.
typedef struct {
  int root;   // the rank at position 0
  int arity;  // children of each rank
  int channel;
  bool up;    // sum toward the root
  bool down;  // copy away from the root
} tree;

static int depth(tree t, int position) {
  int d = 0;
  while (position > 0) {
    position = (position - 1) / t.arity;
    d++;
  }
  return d;
}

static bool is_leaf(const operation *op, tree t, int position) {
  return t.arity * position + 1 >= op->ranks;
}

// Sets *at to where a channel's slice number k begins, and returns its length.
static int64_t slice(const operation *op, tree t, int64_t k, int64_t *at) {
  *at = k * op->stride + t.channel * SLICE;
  return k < 0 ? 0 : kg_min(SLICE, op->bytes - *at);
}

// Adds the children's slice number k to this rank's own. The sum goes to the scratch space, where
// the parent finds it, or on the root to the result.
static void sum_children(const operation *op, tree t, int position, int64_t k) {
  int64_t at;
  const int64_t bytes = slice(op, t, k, &at);
  if (bytes <= 0)
    return;
  const rank_state *me = at_rank(op, op->rank);
  const int64_t slot = k % 2 * op->stride + t.channel * SLICE;
  kg_move m = {.out = position == 0 ? me->dst + at : me->scratch + slot, .a = me->src + at};
  const int first = t.arity * position + 1;
  const int end = kg_min(first + t.arity, op->ranks);
  for (int child = first; child < end; child++) {
    const rank_state *theirs = at_rank(op, t.root + child);
    m.b = is_leaf(op, t, child) ? theirs->src + at : theirs->scratch + slot;
    m.bytes = bytes;
    m.bypass = op->bypass && position == 0 && !t.down && child == end - 1;
    move(op, m);
    m.a = m.out;  // the next child adds to this sum
  }
}

// Copies slice number k of the result from the parent. A broadcast's root copies its own source.
static void copy_parent(const operation *op, tree t, int position, int64_t k) {
  int64_t at;
  const int64_t bytes = slice(op, t, k, &at);
  if (bytes <= 0 || (position == 0 && t.up))
    return;
  const int parent = position == 0 ? 0 : (position - 1) / t.arity;
  const rank_state *theirs = at_rank(op, t.root + parent);
  const kg_move m = {
      .out = at_rank(op, op->rank)->dst + at,
      .a = (parent == 0 && !t.up ? theirs->src : theirs->dst) + at,
      .bytes = bytes,
      .bypass = op->bypass && (position == 0 || is_leaf(op, t, position)),
  };
  move(op, m);
}

// The slices flow through the tree, one level in each step.
static void pipeline(const operation *op, tree t) {
  const int height = depth(t, op->ranks - 1);
  const int steps_up = t.up ? height : 0;
  const int steps_down = t.down ? height : 0;
  const int64_t steps = (op->bytes - 1) / op->stride + steps_up + steps_down;
  for (int64_t step = 0; step < steps; step++) {
    for (t.channel = 0; t.channel < op->group->plan.channels; t.channel++) {
      if (t.up && t.down)
        t.root = t.channel;  // an allreduce spreads the root's work
      const int position = wrap(op, op->rank - t.root);
      const int level = depth(t, position);
      const int parent_level = level > 0 ? level - 1 : 0;
      if (t.up)
        sum_children(op, t, position, step - (height - 1 - level));
      if (t.down)
        copy_parent(op, t, position, step - steps_up - parent_level);
    }
    if (step < steps - 1)
      barrier(op->group, op->rank);
  }
}

// Copies one part of another rank's source to one part of this rank's result.
static void pull(const operation *op, int from, int their_part, int my_part) {
  const kg_move m = {
      .out = at_rank(op, op->rank)->dst + my_part * op->bytes,
      .a = at_rank(op, from)->src + their_part * op->bytes,
      .bytes = op->bytes,
      .bypass = op->bypass,
  };
  move(op, m);
}

// Shows this rank's buffers to the others, and waits until they have done the same.
static void enter(kg_group *g, int rank, void *dst, const void *src) {
  g->states[rank].dst = dst;
  g->states[rank].src = src;
  barrier(g, rank);
}

// Only two ranks take part, so they wait for each other and not at a barrier.
static void exchange(const operation *op, const kg_call *c) {
  rank_state *me = &op->group->states[op->rank];
  rank_state *peer = &op->group->states[c->to];
  me->offer = (const char *)c->src;
  atomic_store(&me->partner, c->to + 1);
  for (int64_t i = 0; atomic_load(&peer->partner) != op->rank + 1; i++)
    back_off(i);
  if (c->dst) {
    const kg_move m = {
        .out = (char *)c->dst,
        .a = peer->offer,
        .bytes = op->bytes,
        .bypass = op->bypass,
    };
    move(op, m);
  }
  atomic_store(&peer->partner, 0);
  for (int64_t i = 0; atomic_load(&me->partner) != 0; i++)
    back_off(i);
}

void kg_group_do(kg_group *g, int rank, const kg_call *c) {
  const kg_plan *p = &g->plan;
  operation op = {
      .group = g,
      .rank = rank,
      .ranks = p->ranks,
      .type = c->type,
      .bytes = c->count * c->size,
      .stride = (int64_t)p->channels * SLICE,
  };
  const bool gathers = c->kind == KG_ALLGATHER || c->kind == KG_ALLTOALL;
  op.bypass = op.bytes * (gathers ? p->ranks : 1) >= p->bypass_from;
  if (c->kind == KG_EXCHANGE) {
    exchange(&op, c);
    return;
  }
  enter(g, rank, (void *)c->dst, (const void *)c->src);
  const tree t = {
      .root = c->from,
      .arity = p->tree ? 2 : 1,
      .up = c->kind != KG_BROADCAST,
      .down = c->kind != KG_REDUCE,
  };
  switch (c->kind) {
    case KG_ALLREDUCE:
      if (p->tree) {
        pipeline(&op, t);
      } else {
        ring_allreduce(&op);
      }
      break;
    case KG_REDUCE:
    case KG_BROADCAST:
      pipeline(&op, t);
      break;
    case KG_REDUCESCATTER:
      ring_reducescatter(&op);
      break;
    case KG_ALLGATHER:
      ring_allgather(&op);
      break;
    case KG_ALLTOALL:
      for (int i = 0; i < p->ranks; i++)
        pull(&op, rank + i, rank, wrap(&op, rank + i));
      break;
    case KG_SENDRECV:
      pull(&op, c->from, 0, 0);
      break;
    case KG_BARRIER:
      return;  // enter was the barrier
  }
  barrier(g, rank);
}

void kg_group_max(kg_group *g, int rank, int64_t *largest, const int64_t *mine, int64_t n) {
  enter(g, rank, NULL, mine);
  for (int other = 0; other < g->plan.ranks; other++) {
    const int64_t *theirs = (const int64_t *)g->states[other].src;
    for (int64_t i = 0; i < n; i++) {
      if (theirs[i] > largest[i])
        largest[i] = theirs[i];
    }
  }
  barrier(g, rank);
}

kg_group *kg_group_new(kg_plan plan) {
  const size_t head = sizeof(kg_group) + plan.ranks * sizeof(rank_state);
  const size_t scratch = (size_t)2 * plan.channels * SLICE;
  kg_group *g = aligned_alloc(128, head + plan.ranks * scratch);
  if (g == NULL)
    return NULL;
  memset(g, 0, head);
  g->plan = plan;
  for (int i = 0; i < plan.ranks; i++)
    g->states[i].scratch = (char *)g + head + i * scratch;
  return g;
}

void kg_group_free(kg_group *g) { free(g); }
