#include <gtest/gtest.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <future>
#include <latch>
#include <memory>
#include <stdexcept>
#include <thread>
#include <vector>

#include "runtime/src/threads/long_work.h"
#include "runtime/src/threads/thread_pool.h"
#include "runtime/tests/threads/in_child.h"
#include "runtime/tests/threads/thread_count_scope.h"
#include "tenfold/error.h"
#include "tenfold/threads.h"

namespace tenfold {
namespace {

using namespace std::chrono_literals;
using Task = std::function<void(int)>;

void thread_for_each(int count, const Task& task) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back(task, i);
}

void backwards(int count, const Task& task) {
  for (int i = count - 1; i >= 0; --i) task(i);
}

/// True if a loop with three workers visits each item once, and no two threads share a worker.
bool loop_is_sound() {
  struct Record {
    std::array<std::atomic<int>, 500> visits = {};
    std::array<std::atomic<int>, 3> inside = {};
    std::atomic<bool> clashed = false;
  } record;
  const RangeFunction visit = [](void* context, std::int64_t begin, std::int64_t end, int worker) {
    auto& [visits, inside, clashed] = *static_cast<Record*>(context);
    if (++inside.at(worker) != 1) clashed = true;
    std::this_thread::sleep_for(20us);
    for (std::int64_t i = begin; i < end; ++i) ++visits.at(i);
    --inside.at(worker);
  };
  parallel_for(500, 3, visit, &record, 3);
  return !record.clashed && std::ranges::all_of(record.visits, [](auto& n) { return n == 1; });
}

TEST(ThreadScope, SetsTheCountOfItsOwnThreadAloneAndMayEndOutOfOrder) {
  const ThreadCountScope global(5);
  auto outer = std::make_unique<ThreadScope>(2);
  set_num_threads(6);
  EXPECT_EQ(num_threads(), 2);
  EXPECT_EQ(std::async(std::launch::async, num_threads).get(), 6);
  {
    const ThreadScope inner(3);
    outer.reset();
    EXPECT_EQ(num_threads(), 3);
  }
  EXPECT_THROW(ThreadScope(0), ArgumentError);
  EXPECT_EQ(num_threads(), 6);
}

TEST(ThreadScope, WithOneThreadAllWorkStaysOnTheCaller) {
  const ThreadCountScope global(4);
  const ThreadScope alone(1);
  std::atomic<int> elsewhere = 0;
  parallel_for(64, 1, [&, caller = std::this_thread::get_id()](std::int64_t, std::int64_t) {
    std::this_thread::sleep_for(1ms);
    elsewhere += std::this_thread::get_id() != caller ? 1 : 0;
  });
  EXPECT_EQ(elsewhere, 0);
}

TEST(HostParallelFor, LoopsAreSoundWhateverTheHostDoesWithTheTasks) {
  const auto too_many = [](int count, const Task& task) { thread_for_each(3 * count, task); };
  const auto none = [](int, const Task&) {};
  for (const ParallelFor& host :
       std::vector<ParallelFor>{thread_for_each, backwards, too_many, none}) {
    std::vector<int> counts;
    const ThreadScope scope(8, [&](int count, const Task& task) {
      counts.push_back(count);
      host(count, task);
    });
    EXPECT_TRUE(loop_is_sound());
    const ThreadScope fewer(2);
    EXPECT_TRUE(loop_is_sound());
    EXPECT_EQ(counts, (std::vector{3, 2}));
  }
}

TEST(HostParallelFor, TasksNeverCallItAgainAndLeaveItsThreadsInTheirOwnMode) {
  std::atomic<int> calls = 0;
  const ThreadScope scope(4, [&](int count, const Task& task) {
    ++calls;
    thread_for_each(count, [&](int i) {
      std::fesetround(FE_UPWARD);
      task(i);
      EXPECT_EQ(std::fegetround(), FE_UPWARD);
    });
    task(0);
  });
  parallel_for(4, 1, [](std::int64_t, std::int64_t) {
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    EXPECT_TRUE(loop_is_sound());
  });
  EXPECT_EQ(calls, 1);
}

TEST(HostParallelFor, ExceptionsOfTasksAndOfTheHostReachTheCaller) {
  const ThreadScope scope(3, thread_for_each);
  EXPECT_THROW(parallel_for(9, 1, [](std::int64_t, std::int64_t) { throw IndexError("task"); }),
               IndexError);
  {
    const ThreadScope failing(3, [](int, const Task&) { throw std::length_error("host"); });
    EXPECT_THROW(loop_is_sound(), std::length_error);
  }
  EXPECT_TRUE(loop_is_sound());
}

TEST(HostParallelFor, OneThatIsReplacedIsNoLongerInUse) {
  const ThreadCountScope global(3);
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) EXPECT_TRUE(loop_is_sound());
    });
  }
  for (int round = 0; round < 20; ++round) {
    const auto inside = std::make_shared<std::atomic<int>>(0);
    set_parallel_for([inside](int count, const Task& task) {
      ++*inside;
      backwards(count, task);
      --*inside;
    });
    EXPECT_TRUE(loop_is_sound());
    set_parallel_for(round % 2 == 0 ? ParallelFor(backwards) : ParallelFor());
    EXPECT_EQ(*inside, 0);
    EXPECT_EQ(inside.use_count(), 1);
  }
}

TEST(HostParallelFor, CannotBeReplacedFromInside) {
  const ThreadCountScope global(3);
  set_parallel_for([](int, const Task&) { set_parallel_for({}); });
  EXPECT_THROW(loop_is_sound(), ArgumentError);
  set_parallel_for({});
}

TEST(HostParallelFor, AChildDoesNotCallItsParents) {
  const ThreadCountScope global(3);
  int calls = 0;
  const auto counting = [&](int count, const Task& task) {
    ++calls;
    backwards(count, task);
  };
  const auto check = [&] {
    if (!loop_is_sound() || calls != 0) return false;
    const ThreadScope own(2, counting);
    return loop_is_sound() && calls == 1;
  };
  set_parallel_for(counting);
  EXPECT_TRUE(holds_in_child(check));
  set_parallel_for({});
  const ThreadScope scope(3, counting);
  EXPECT_TRUE(holds_in_child(check));
}

bool blocks_signals() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return sigismember(&blocked, SIGINT) == 1 && sigismember(&blocked, SIGUSR1) == 1;
}

TEST(OwnThreads, BlockSignalsAndLeaveTheCallersMask) {
  const ThreadScope scope(3);
  std::latch all_started(3);
  std::atomic<int> blocking = 0;
  parallel_for(3, 1, [&](std::int64_t, std::int64_t) {
    all_started.arrive_and_wait();
    blocking += blocks_signals() ? 1 : 0;
  });
  EXPECT_EQ(blocking, 2);

  const auto result = std::make_shared<std::promise<bool>>();
  ASSERT_TRUE(
      run_in_background([=] { result->set_value(blocks_signals() && num_threads() == 3); }));
  EXPECT_TRUE(result->get_future().get());
  const ThreadScope hosted(3, backwards);
  EXPECT_FALSE(run_in_background([] {}));
}

TEST(OwnThreads, ABusyPoolDoesNotBlockAnotherCaller) {
  const ThreadCountScope global(2);
  parallel_for(2, 1, [](std::int64_t, std::int64_t) {
    EXPECT_TRUE(std::async(std::launch::async, loop_is_sound).get());
  });
}

}  // namespace
}  // namespace tenfold
