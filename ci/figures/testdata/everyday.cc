// Ten benchmarks of the kind that any C++ project has. The file repeats.cc, which the figures
// write, says how often each does its work in one iteration.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

extern const std::map<std::string, int> repeats;

static std::vector<long> numbers(int n) {
  std::vector<long> values(n);
  std::iota(values.begin(), values.end(), 0);
  std::shuffle(values.begin(), values.end(), std::mt19937(1));
  return values;
}

template <typename Work>
static void add(const char *name, Work work) {
  benchmark::RegisterBenchmark(name, [name, work](benchmark::State &state) {
    Work own = work;
    const int times = repeats.at(name);
    for (auto _ : state) {
      for (int i = 0; i < times; i++) {
        benchmark::DoNotOptimize(own());
        benchmark::ClobberMemory();
      }
    }
  });
}

int main(int argc, char **argv) {
  add("Sum",
      [values = numbers(4096)] { return std::accumulate(values.begin(), values.end(), 0L); });
  add("Copy", [from = numbers(32768), to = numbers(32768)]() mutable {
    return std::copy(from.begin(), from.end(), to.begin());
  });
  add("Sort", [values = numbers(512), scratch = numbers(512)]() mutable {
    scratch = values;
    std::sort(scratch.begin(), scratch.end());
    return scratch[0];
  });

  std::vector<long> sorted(65536);
  std::iota(sorted.begin(), sorted.end(), 0);
  add("Search", [sorted, keys = numbers(128)] {
    long total = 0;
    for (long key : keys)
      total += *std::lower_bound(sorted.begin(), sorted.end(), 511 * key);
    return total;
  });

  std::unordered_map<long, long> table;
  for (long key : numbers(1024))
    table[key] = key;
  add("Map", [table, keys = numbers(1024)] {
    long total = 0;
    for (long key : keys)
      total += table.at(key);
    return total;
  });

  std::string text;
  for (int i = 0; i < 100; i++)
    text += "some text ";
  add("Hash", [data = std::string(16384, 'x')] { return std::hash<std::string>()(data); });
  add("Format", [values = numbers(32)] {
    char digits[32];
    int length = 0;
    for (long v : values)
      length += std::snprintf(digits, sizeof digits, "%g", v / 7.0);
    return length;
  });
  add("Match", [text] { return text.find("some texts"); });
  add("Split", [text] {
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (std::string word; stream >> word;)
      words.push_back(word);
    return words.size();
  });
  add("Validate", [sorted] { return std::is_sorted(sorted.begin(), sorted.begin() + 8192); });

  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
