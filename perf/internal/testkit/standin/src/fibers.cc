// Runs the threads of a block as fibers. Each runs until it waits at a barrier or a shuffle, and a
// warp runs as far as it can before the next one starts. So only a barrier holds warps together.
#include <ucontext.h>

#include <algorithm>
#include <memory>

#include "state.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)
#define __sanitizer_finish_switch_fiber(...)
#endif

uint3 threadIdx;
uint3 blockIdx;
dim3 blockDim;
dim3 gridDim;

namespace standin {
namespace {

constexpr size_t kStack = 64 << 10;
enum State { kReady, kAtBarrier, kInWarpCall, kStuck, kDone };

// Where a fiber, or the scheduler, goes on when it is resumed.
using Continuation = void *[5];

// A fiber starts by setcontext. All later switches use the compiler's setjmp and longjmp, because
// swapcontext makes a system call each time, and a block with shuffles switches thousands of times.
#define SWITCHES_STACKS __attribute__((noinline, no_sanitize_address))

SWITCHES_STACKS void Jump(Continuation to) { __builtin_longjmp(to, 1); }

SWITCHES_STACKS void Switch(Continuation from, Continuation to) {
  if (__builtin_setjmp(from) == 0)
    Jump(to);
}

SWITCHES_STACKS void Start(Continuation from, const ucontext_t *context) {
  if (__builtin_setjmp(from) == 0)
    setcontext(context);
}

struct Fiber {
  Continuation continuation;
  std::unique_ptr<char[]> stack;
  State state;
  uint3 index;
  // In a shuffle or a vote, a thread waits for the lanes in `mask`. It gives one value, and takes
  // that of the lane `source`.
  unsigned mask;
  unsigned source;
  uint64_t given;
  uint64_t taken;
  unsigned ballot;  // the lanes that gave anything but 0
};

Fiber fibers[1024];
Fiber *running;
unsigned votes;       // at the barrier that the block is waiting at
unsigned last_votes;  // at the barrier before
Continuation scheduler;
const void *scheduler_stack;
size_t scheduler_size;
const std::function<void()> *body;

void Yield(State state) {
  Fiber &self = *running;
  self.state = state;
  void *frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, scheduler_stack, scheduler_size);
  Switch(self.continuation, scheduler);
  __sanitizer_finish_switch_fiber(frames, &scheduler_stack, &scheduler_size);
}

// A fiber serves the same thread index in every block.
void Serve() {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_size);
  for (;;) {
    (*body)();
    Yield(kDone);
  }
}

void Resume(Fiber &f) {
  const bool is_new = !f.stack;
  ucontext_t context;
  if (is_new) {
    f.stack.reset(new char[kStack]);
    getcontext(&context);
    context.uc_link = nullptr;
    context.uc_stack = {f.stack.get(), 0, kStack};
    makecontext(&context, Serve, 0);
  }
  running = &f;
  threadIdx = f.index;
  void *frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, f.stack.get(), kStack);
  if (is_new)
    Start(scheduler, &context);
  else
    Switch(scheduler, f.continuation);
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
}

// Completes the shuffle or vote with this mask, if every live lane of the mask waits in it.
bool Complete(Fiber *warp, unsigned mask, unsigned live) {
  const unsigned members = mask & live;
  unsigned ballot = 0;
  for (unsigned rest = members; rest; rest &= rest - 1) {
    const unsigned lane = __builtin_ctz(rest);
    if (warp[lane].state != kInWarpCall || warp[lane].mask != mask)
      return false;
    ballot |= unsigned(warp[lane].given != 0) << lane;
  }
  for (unsigned rest = members; rest; rest &= rest - 1) {
    Fiber &f = warp[__builtin_ctz(rest)];
    // The value of a lane that takes no part is undefined. All bits set is a NaN.
    f.taken = members >> f.source & 1 ? warp[f.source].given : ~0ull;
    f.ballot = ballot;
    f.state = kReady;
  }
  return true;
}

// Runs a warp until none of its lanes can go on without another warp. The last warp of a block
// may have fewer than 32 lanes.
void RunWarp(Fiber *warp, unsigned lanes, bool reverse) {
  bool woke = true;
  while (woke) {
    unsigned live = 0;     // the lanes that have not exited
    unsigned waiting = 0;  // those that are in a shuffle or a vote
    for (unsigned i = 0; i < lanes; i++) {
      const unsigned lane = reverse ? lanes - 1 - i : i;
      running_lane = lane;
      if (warp[lane].state == kReady)
        Resume(warp[lane]);
      live |= unsigned(warp[lane].state != kDone) << lane;
      waiting |= unsigned(warp[lane].state == kInWarpCall) << lane;
    }
    woke = false;
    while (waiting) {
      const unsigned mask = warp[__builtin_ctz(waiting)].mask;
      const bool completed = Complete(warp, mask, live);
      woke |= completed;
      waiting &= completed ? ~mask : waiting - 1;
    }
  }
}

bool AllAre(State state, unsigned threads) {
  return std::all_of(fibers, fibers + threads, [=](const Fiber &f) { return f.state == state; });
}

// Returns false if the threads deadlock.
bool RunBlock(unsigned threads, bool reverse) {
  const unsigned warps = (threads + 31) / 32;
  do {
    last_votes = votes;
    votes = 0;
    for (unsigned t = 0; t < threads; t++)
      fibers[t].state = kReady;
    for (unsigned i = 0; i < warps; i++) {
      const unsigned first = 32 * (reverse ? warps - 1 - i : i);
      RunWarp(fibers + first, std::min(32u, threads - first), reverse);
    }
  } while (AllAre(kAtBarrier, threads));
  return AllAre(kDone, threads);
}

// The nth place in a grid. x changes fastest.
uint3 Place(uint64_t n, dim3 size) {
  return {unsigned(n % size.x), unsigned(n / size.x % size.y), unsigned(n / size.x / size.y)};
}

void NumberThreads(dim3 block) {
  Fiber *next = fibers;
  for (unsigned z = 0; z < block.z; z++) {
    for (unsigned y = 0; y < block.y; y++) {
      for (unsigned x = 0; x < block.x; x++) {
        next->index = {x, y, z};
        next++;
      }
    }
  }
}

// A kernel that writes to these bytes after its dynamic shared memory has overrun it.
constexpr size_t kGuard = 4 << 10;

void WaitInWarp(unsigned mask, uint64_t value, unsigned source) {
  running->mask = mask;
  running->given = value;
  running->source = source;
  const bool names_itself = mask >> running_lane & 1;
  Yield(names_itself ? kInWarpCall : kStuck);
}

}  // namespace

unsigned running_lane;
alignas(1024) unsigned char dynamic_shared[kMostShared + kGuard];

unsigned RunGrid(dim3 grid, dim3 block, size_t shared, const std::function<void()> &thread) {
  const bool reverse = Number("reverse", 0);
  const uint64_t blocks = Volume(grid);
  const unsigned threads = Volume(block);
  gridDim = grid;
  blockDim = block;
  body = &thread;
  NumberThreads(block);
  unsigned char *guard = dynamic_shared + shared;
  std::memset(guard, 0xff, kGuard);
  for (uint64_t b = 0; b < blocks; b++) {
    blockIdx = Place(reverse ? blocks - 1 - b : b, grid);
    std::memset(dynamic_shared, 0xff, shared);
    if (!RunBlock(threads, reverse)) {
      for (Fiber &f : fibers)
        f.stack.reset();
      return kLaunchFailed;
    }
  }
  const bool intact = guard[0] == 0xff && std::memcmp(guard, guard + 1, kGuard - 1) == 0;
  return intact ? kSuccess : kIllegalAddress;
}

uint64_t Shuffle(unsigned mask, uint64_t value, unsigned source) {
  WaitInWarp(mask, value, source % 32);
  return running->taken;
}

unsigned Ballot(unsigned mask, bool vote) {
  WaitInWarp(mask, vote, running_lane);
  return running->ballot;
}

unsigned Barrier(bool vote) {
  votes += vote;
  Yield(kAtBarrier);
  return last_votes;
}

}  // namespace standin
