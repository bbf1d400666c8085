// Runs the threads of a block as fibers. Each runs until it waits at a barrier or a shuffle.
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

Index threadIdx;
Index blockIdx;
Index blockDim;
Index gridDim;

namespace standin {
namespace {

constexpr size_t kStack = 64 << 10;
enum State { kReady, kAtBarrier, kAtShuffle, kStuck, kDone };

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
  // In a shuffle, a thread gives one value and takes that of the lane `source`.
  uint64_t given;
  uint64_t taken;
  unsigned source;
};

Fiber fibers[1024];
Continuation scheduler;
const void *scheduler_stack;
size_t scheduler_size;
const std::function<void()> *body;

void Yield(State state) {
  Fiber &self = fibers[threadIdx.x];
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

void Resume(unsigned thread) {
  Fiber &f = fibers[thread];
  const bool is_new = !f.stack;
  ucontext_t context;
  if (is_new) {
    f.stack.reset(new char[kStack]);
    getcontext(&context);
    context.uc_link = nullptr;
    context.uc_stack = {f.stack.get(), 0, kStack};
    makecontext(&context, Serve, 0);
  }
  threadIdx = {thread, 0, 0};
  void *frames = nullptr;
  __sanitizer_start_switch_fiber(&frames, f.stack.get(), kStack);
  if (is_new)
    Start(scheduler, &context);
  else
    Switch(scheduler, f.continuation);
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
}

int Count(unsigned from, unsigned to, State state) {
  return std::count_if(fibers + from, fibers + to, [=](Fiber &f) { return f.state == state; });
}

// Wakes whole warps that wait at a shuffle, or else a whole block at a barrier.
bool Wake(unsigned threads) {
  bool woke = false;
  for (unsigned warp = 0; warp + 32 <= threads; warp += 32) {
    if (Count(warp, warp + 32, kAtShuffle) != 32)
      continue;
    for (Fiber *f = fibers + warp; f < fibers + warp + 32; f++) {
      f->taken = fibers[warp + f->source].given;
      f->state = kReady;
    }
    woke = true;
  }
  if (woke || Count(0, threads, kAtBarrier) != (int)threads)
    return woke;
  for (unsigned t = 0; t < threads; t++)
    fibers[t].state = kReady;
  return true;
}

}  // namespace

bool RunGrid(unsigned blocks, unsigned threads, const std::function<void()> &thread) {
  const bool reverse = Number("reverse", 0);
  gridDim = {blocks, 1, 1};
  blockDim = {threads, 1, 1};
  body = &thread;
  for (unsigned b = 0; b < blocks; b++) {
    blockIdx = {reverse ? blocks - 1 - b : b, 0, 0};
    for (unsigned t = 0; t < threads; t++)
      fibers[t].state = kReady;
    do {
      for (unsigned i = 0; i < threads; i++) {
        const unsigned t = reverse ? threads - 1 - i : i;
        if (fibers[t].state == kReady)
          Resume(t);
      }
    } while (Wake(threads));
    if (Count(0, threads, kDone) != (int)threads) {
      for (Fiber &f : fibers)
        f.stack.reset();
      return false;
    }
  }
  return true;
}

uint64_t Shuffle(unsigned mask, uint64_t value, unsigned source) {
  Fiber &self = fibers[threadIdx.x];
  self.given = value;
  self.source = source % 32;
  Yield(mask == ~0u ? kAtShuffle : kStuck);  // only whole warps are modelled
  return self.taken;
}

}  // namespace standin

void __syncthreads() { standin::Yield(standin::kAtBarrier); }
