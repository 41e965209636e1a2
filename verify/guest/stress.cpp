// Eight threads use every part of the library at once. It is meant for ThreadSanitizer.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include "tenfold/caches.h"
#include "tenfold/profiler.h"
#include "tenfold/threads.h"
#include "verify/guest/workload.h"

namespace tenfold::guest {
namespace {

constexpr int thread_count = 8;

void on_two_threads(int count, const std::function<void(int)>& task) {
  const std::jthread other(task, 0);
  for (int i = 1; i < count; ++i) task(i);
}

void profile_the_others() {
  // Only one may record at a time.
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  const Profiler profiler;
  uses_the_tape(2);
  profiler.chrome_trace();
}

/// What a host might do at any moment, to the threads and the caches that others are using.
void disturb(int turn) {
  switch (turn % 8) {
    case 0: set_num_threads(2 + turn % 3); break;
    case 1: set_parallel_for(on_two_threads); break;
    case 2: set_parallel_for({}); break;
    case 3: cache_statistics(); break;
    case 4: clear_caches(); break;
    case 5: set_cache_limits(std::size_t{64} << 10); break;
    case 6: profile_the_others(); break;
    default: set_cache_limits(std::size_t{64} << 20); break;
  }
}

int count_failures(int rounds) {
  std::vector<Work> kinds = light_work();
  kinds.insert(kinds.end(), {compiles_a_parallel_kernel, compiles_in_the_background,
                             calls_a_dynamic_function, runs_a_shared_executable});
  const ColdDiskCache cache;
  std::atomic<int> failures = 0;
  std::latch start(thread_count);
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int number = 0; number < thread_count; ++number) {
    threads.emplace_back([&, number] {
      start.arrive_and_wait();
      for (int round = 0; round < rounds; ++round) {
        // Pairs of threads do the same at the same time, and so meet in first calls.
        for (std::size_t step = 0; step < kinds.size(); ++step) {
          const std::size_t kind = (step + 3 * (number / 2)) % kinds.size();
          if (!kinds[kind](2 + round % 16)) {
            std::fprintf(stderr, "work %zu gave a wrong result in round %d\n", kind, round);
            ++failures;
          }
          if (step == kinds.size() / 2) disturb(number + round);
        }
      }
    });
  }
  threads.clear();
  return failures;
}

}  // namespace
}  // namespace tenfold::guest

/// Takes the number of rounds.
int main(int count, char** arguments) {
  const int rounds = count > 1 ? static_cast<int>(std::strtol(arguments[1], nullptr, 10)) : 2;
  if (rounds < 1) {
    std::fputs("usage: guest_stress [ROUNDS], of which there must be at least 1\n", stderr);
    return 2;
  }
  return tenfold::guest::count_failures(rounds) == 0 ? 0 : 1;
}
