#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "runtime/tests/threads/in_child.h"
#include "tenfold/caches.h"
#include "verify/guest/fresh_process.h"
#include "verify/guest/workload.h"

namespace tenfold::guest {
namespace {

/// Forks `rounds` times while threads do every kind of work. Every `stride`th child does all of it
/// too, and the others all that needs no compiler.
bool children_work(int rounds, int stride) {
  set_num_threads(2);
  std::atomic<bool> is_right = true;
  std::vector<std::jthread> threads;
  threads.reserve(4);
  const std::vector<Work> kinds = light_work();
  for (std::size_t first = 0; first < 4; ++first) {
    threads.emplace_back([&, first](const std::stop_token& stop) {
      for (int size = 2; !stop.stop_requested(); size = 2 + size % 97) {
        for (std::size_t kind = first; kind < kinds.size(); kind += 4) {
          if (!kinds[kind](size)) is_right = false;
        }
        if (first == 0 && size % 16 == 0) clear_caches();
      }
    });
  }
  for (int round = 0; round < rounds && is_right; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    const auto works = [&](Work work) {
      return (round % stride != 0 && needs_the_compiler(work)) || work(100 + round);
    };
    if (!holds_in_child([&] { return std::ranges::all_of(kinds, works); })) is_right = false;
  }
  threads.clear();
  return is_right;
}

TEST(Fork, ChildrenWorkWhateverOtherThreadsWereDoing) {
  const ColdDiskCache cache;
  EXPECT_TRUE(children_work(24, 12));
}

TEST(Fork, ChildrenWorkWhileOtherThreadsLoadLibrariesAndInitialiseStatics) {
  expect_clean_run([] { return children_work(2, 1); });
}

}  // namespace
}  // namespace tenfold::guest
