// The kernels do little but show that they ran, since the cases time the driver's calls.

constexpr int kPageWords = 4096 / 8;  // as pageBytes in managed.go
constexpr int kRounds = 256;          // as scrambleRounds in module.go

// Each block, of one thread, adds to the first word of a page of its own.
extern "C" __global__ void __launch_bounds__(1)
    driver_add(unsigned long long *words, unsigned long long amount) {
  words[blockIdx.x * kPageWords] += amount;
}

// Scrambles a seed. The loop is unrolled to give the driver's compiler some work.
extern "C" __global__ void __launch_bounds__(1)
    driver_scramble(unsigned long long *word, unsigned long long seed) {
#pragma unroll
  for (int round = 0; round < kRounds; round++) {
    seed = (seed ^ seed >> 29) * 0x9e3779b97f4a7c15ull + round;
  }
  *word = seed;
}
