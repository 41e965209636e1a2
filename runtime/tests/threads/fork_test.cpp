#include "runtime/src/threads/fork.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <mutex>
#include <thread>
#include <vector>

#include "runtime/src/threads/long_work.h"
#include "runtime/src/threads/mutex.h"
#include "runtime/tests/threads/in_child.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

using namespace std::chrono_literals;

TEST(Fork, AChildFindsNestedLocksFreeAndTheirDataWhole) {
  Mutex outer;
  Mutex inner;
  std::int64_t first = 0;
  std::int64_t second = 0;
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const std::scoped_lock lock(outer);
        ++first;
        std::this_thread::sleep_for(20us);
        const std::scoped_lock nested(inner);
        ++second;
      }
    });
  }
  const auto fork_often = [&] {
    for (int round = 0; round < 20; ++round) {
      EXPECT_TRUE(holds_in_child([&] {
        const std::scoped_lock lock(outer);
        const std::scoped_lock nested(inner);
        return first == second && holds_in_child([] { return fork_generation() == 2; });
      }));
    }
  };
  const std::jthread also_forking(fork_often);
  fork_often();
}

TEST(Fork, WaitsForLongWork) {
  std::latch started(1);
  bool is_done = false;
  const std::jthread worker([&] {
    const LongWork work;
    started.count_down();
    std::this_thread::sleep_for(50ms);
    is_done = true;
  });
  started.wait();
  EXPECT_TRUE(holds_in_child([&] { return is_done; }));
}

TEST(Fork, LetsInAThreadThatAHolderWaitsFor) {
  std::latch started(1);
  bool is_done = false;
  const std::jthread holder([&] {
    const ForkDelay delay;
    started.count_down();
    std::this_thread::sleep_for(50ms);
    std::thread([&] {
      const ForkDelay second;
      is_done = true;
    }).join();
  });
  started.wait();
  EXPECT_TRUE(holds_in_child([&] { return is_done; }));
}

TEST(Fork, DoesNotWaitForItsOwnThread) {
  const ForkDelay delay;
  EXPECT_TRUE(holds_in_child(ForkDelay::is_held));
}

TEST(Fork, DoesNotWaitForALongMutexAndTheChildFindsItFree) {
  LongMutex mutex;
  std::latch locked(1);
  std::latch forked(1);
  const std::jthread holder([&] {
    const std::scoped_lock lock(mutex);
    locked.count_down();
    forked.wait();
  });
  locked.wait();
  EXPECT_FALSE(mutex.try_lock());
  EXPECT_TRUE(holds_in_child([&] { return mutex.try_lock() && !mutex.try_lock(); }));
  forked.count_down();
}

TEST(LongMutex, ExcludesOthersAndRefusesItsHolder) {
  LongMutex mutex;
  int count = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int round = 0; round < 50; ++round) {
          const std::scoped_lock lock(mutex);
          const int seen = count;
          std::this_thread::sleep_for(10us);
          count = seen + 1;
        }
      });
    }
  }
  const std::scoped_lock lock(mutex);
  EXPECT_EQ(count, 200);
  EXPECT_THROW(mutex.lock(), ArgumentError);
}

}  // namespace
}  // namespace tenfold
