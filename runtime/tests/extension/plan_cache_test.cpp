#include "tenfold/plan_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "tenfold/error.h"

namespace tenfold {
namespace {

struct Table {
  /// It cannot be moved.
  std::atomic<int> number;
  std::size_t size = 1000;

  std::size_t bytes() const { return size; }
};

/// The number in the plan under `key`, which is `number` if the plan has to be made.
int look_up(const PlanCache<Table>& cache, const Attribute& key, int number) {
  return cache.get({{"key", key}}, [&] { return Table{number}; })->number;
}

TEST(PlanCache, MakesAPlanOnceForEachWholeKey) {
  const PlanCache<Table> cache(1 << 20);
  EXPECT_EQ(look_up(cache, 0.0, 1), 1);
  EXPECT_EQ(look_up(cache, -0.0, 2), 2);
  EXPECT_EQ(look_up(cache, 0, 3), 3);
  EXPECT_EQ(look_up(PlanCache(cache), 0.0, 4), 1);
  EXPECT_EQ(cache.statistics().entries, 3);
  EXPECT_EQ(cache.statistics().hits, 1);
  EXPECT_EQ(cache.statistics().misses, 3);
  cache.clear();
  EXPECT_EQ(cache.statistics().bytes, 0);
  EXPECT_EQ(look_up(cache, 0.0, 5), 5);
}

TEST(PlanCache, DropsTheLeastRecentlyUsedToStayWithinItsLimit) {
  const PlanCache<Table> cache(2500);
  for (const int key : {1, 2, 1, 3}) look_up(cache, key, key);
  EXPECT_EQ(cache.statistics().evictions, 1);
  EXPECT_LE(cache.statistics().bytes, 2500);
  EXPECT_EQ(look_up(cache, 1, 0), 1);
  EXPECT_EQ(look_up(cache, 2, 0), 0);

  const auto huge = cache.get({}, [] { return Table{9, SIZE_MAX}; });
  EXPECT_EQ(cache.statistics().entries, 2);
  const auto held = cache.get({{"key", 1}}, [] { return Table{0}; });
  cache.set_limit(0);
  EXPECT_EQ(cache.statistics().entries, 0);
  EXPECT_EQ(huge->number, 9);
  EXPECT_EQ(held->number, 1);
}

TEST(PlanCache, LetsAMakerThrowOrUseTheCache) {
  const PlanCache<Table> cache(1 << 20);
  EXPECT_THROW(cache.get({}, []() -> Table { throw NumericalError("no plan"); }), NumericalError);
  EXPECT_EQ(cache.get({}, [&] { return Table{look_up(cache, 1, 20) + 1}; })->number, 21);
}

TEST(PlanCache, ServesManyThreadsWhileItEvicts) {
  const PlanCache<Table> cache(5000);
  std::atomic<int> wrong = 0;
  std::vector<std::jthread> threads;
  for (int thread = 1; thread <= 4; ++thread) {
    threads.emplace_back([&, thread] {
      for (int i = 0; i < 500; ++i) {
        const int key = i * thread % 7;
        if (look_up(cache, key, key) != key) ++wrong;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(cache.statistics().hits + cache.statistics().misses, 2000);
}

}  // namespace
}  // namespace tenfold
