#include "runtime/src/threads/thread_pool.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <latch>
#include <thread>
#include <vector>

#include "runtime/src/threads/thread_count.h"
#include "runtime/tests/threads/in_child.h"
#include "runtime/tests/threads/thread_count_scope.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

bool covers_once(std::int64_t count, std::int64_t grain) {
  std::vector<std::atomic<int>> visits(count);
  std::atomic<bool> has_short_range = false;
  parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
    if (end - begin < grain && end != count) has_short_range = true;
    for (std::int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return !has_short_range && std::ranges::all_of(visits, [](const auto& n) { return n == 1; });
}

/// Returns only if `threads` threads run `body` at once.
template <class Body>
void on_every_thread(int threads, const Body& body) {
  std::latch all_started(threads);
  parallel_for(threads, 1, [&](std::int64_t, std::int64_t) {
    all_started.arrive_and_wait();
    body();
  });
}

std::ptrdiff_t running_threads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
}

/// Has each EXPECT_EXIT start the program afresh.
void use_fresh_processes() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

TEST(ThreadPool, CoversEachItemOnceInRangesOfAtLeastTheGrain) {
  for (const int threads : {1, 2, 3, 7}) {
    const ThreadCountScope scope(threads);
    for (const std::int64_t count : {0, 1, 2, 5, 64, 1001, 20000}) {
      for (const std::int64_t grain : {1, 3, 64}) EXPECT_TRUE(covers_once(count, grain));
    }
  }
}

TEST(ThreadPool, TakesCountsBeyond32Bits) {
  const ThreadCountScope scope(3);
  for (const std::int64_t count : {(std::int64_t{1} << 33) + 5, INT64_MAX}) {
    std::atomic<std::int64_t> total = 0;
    parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) { total += end - begin; });
    EXPECT_EQ(total, count);
  }
}

TEST(ThreadPool, WorkerNumbersAreExclusiveAndBelowTheLimit) {
  const ThreadCountScope scope(7);
  struct Record {
    std::array<std::atomic<int>, 3> inside = {};
    std::atomic<bool> clashed = false;
  } record;
  const RangeFunction visit = [](void* context, std::int64_t, std::int64_t, int worker) {
    auto& [inside, clashed] = *static_cast<Record*>(context);
    if (++inside.at(worker) != 1) clashed = true;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    --inside.at(worker);
  };
  parallel_for(1000, 1, visit, &record, 3);
  EXPECT_FALSE(record.clashed);
}

TEST(ThreadPool, SleepingWorkersWakeInTheDefaultFloatMode) {
  const ThreadCountScope scope(9);
  for (int round = 0; round < 2; ++round) {
    std::atomic<int> in_default_mode = 0;
    std::fesetround(FE_UPWARD);
    on_every_thread(9, [&] { in_default_mode += std::fegetround() == FE_TONEAREST ? 1 : 0; });
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(in_default_mode, 8);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(ThreadPool, AnExceptionReachesTheCallerAndThePoolWorksAfterwards) {
  const ThreadCountScope scope(3);
  const std::thread::id caller = std::this_thread::get_id();
  const auto throw_on_workers = [&] {
    if (std::this_thread::get_id() != caller) throw IndexError("from a worker");
  };
  EXPECT_THROW(on_every_thread(3, throw_on_workers), IndexError);
  EXPECT_THROW(on_every_thread(3, [] { throw ShapeError("from all"); }), ShapeError);
  EXPECT_TRUE(covers_once(1000, 1));
}

TEST(ThreadPool, CallsMayNestAndRaceWithChangesOfTheThreadCount) {
  const ThreadCountScope scope(3);
  std::atomic<int> failures = 0;
  {
    std::vector<std::jthread> callers(4);
    for (std::jthread& caller : callers) {
      caller = std::jthread([&] {
        for (int round = 0; round < 200; ++round) {
          set_num_threads(1 + round % 5);
          parallel_for(4, 1,
                       [&](std::int64_t, std::int64_t) { failures += covers_once(50, 2) ? 0 : 1; });
          failures += covers_once(200, 1) ? 0 : 1;
        }
      });
    }
  }
  EXPECT_EQ(failures, 0);
}

TEST(ThreadPool, AChildForkedFromABusyProcessGetsItsOwnWorkers) {
  const ThreadCountScope scope(3);
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) covers_once(1000, 1);
  });
  for (int round = 0; round < 5; ++round) {
    EXPECT_TRUE(holds_in_child([] {
      on_every_thread(3, [] {});
      return covers_once(1000, 1);
    }));
  }
}

TEST(ThreadPool, WorksDuringTheExitAndDoesNotHoldItUp) {
  use_fresh_processes();
  const auto program = [] {
    std::atexit([] { _exit(covers_once(1000, 1) ? 0 : 1); });
    set_num_threads(3);
    on_every_thread(3, [] {});
    std::exit(2);
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "");
}

TEST(ThreadPool, WorksOnIfNoThreadCanStart) {
  use_fresh_processes();
  const auto program = [] {
    pthread_attr_t impossible;
    pthread_attr_init(&impossible);
    pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
    pthread_setattr_default_np(&impossible);
    set_num_threads(4);
    const std::ptrdiff_t before = running_threads();
    _exit(covers_once(1000, 1) && running_threads() == before ? 0 : 1);
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "");
}

#if defined(TENFOLD_PRIVATE_BLAS)
TEST(ThreadPool, ThePrivateBlasStartsNoThreadsAndLeavesTheAffinity) {
  use_fresh_processes();
  const auto program = [] {
    cpu_set_t before;
    cpu_set_t after;
    sched_getaffinity(0, sizeof(before), &before);
    set_num_threads(1);
    const Tensor product = matmul(ones({300, 300}), ones({300, 300}));
    sched_getaffinity(0, sizeof(after), &after);
    _exit(product.item<double>({7, 7}) == 300 && running_threads() == 1 &&
                  CPU_EQUAL(&before, &after)
              ? 0
              : 1);
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "");
}
#endif

TEST(ThreadCount, FollowsTheEnvironmentInOrder) {
  use_fresh_processes();
  const auto exit_with_count = [](const char* own, const char* openmp) {
    setenv("TENFOLD_NUM_THREADS", own, 1);
    setenv("OMP_NUM_THREADS", openmp, 1);
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof(one), &one);
    try {
      _exit(num_threads());
    } catch (const ArgumentError& error) {
      std::fputs(error.what(), stderr);
      _exit(0);
    }
  };
  using ::testing::ExitedWithCode;
  EXPECT_EXIT(exit_with_count("5", "9"), ExitedWithCode(5), "");
  EXPECT_EXIT(exit_with_count("", "9,2"), ExitedWithCode(9), "");
  EXPECT_EXIT(exit_with_count("", "many"), ExitedWithCode(1), "");
  EXPECT_EXIT(exit_with_count("4x", "9"), ExitedWithCode(0), "TENFOLD_NUM_THREADS is '4x'");
}

TEST(ThreadCount, RefusesCountsOutOfRange) {
  const int before = num_threads();
  EXPECT_THROW(set_num_threads(0), ArgumentError);
  EXPECT_THROW(set_num_threads(max_threads + 1), ArgumentError);
  EXPECT_EQ(num_threads(), before);
}

}  // namespace
}  // namespace tenfold
