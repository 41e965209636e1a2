#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <string>

#include "runtime/src/core/lru_cache.h"
#include "tenfold/caches.h"
#include "tenfold/error.h"

namespace tenfold {
namespace {

/// Far more than an entry's own overhead.
constexpr std::size_t unit = 10'000;
constexpr Cache shared = Cache::ExtensionPlans;

class CacheSections : public testing::Test {
 protected:
  void SetUp() override {
    clear_cache(shared);
    set_cache_limit(shared, 3 * unit + unit / 2);
  }
  void TearDown() override { set_cache_limit(shared, before.limit_bytes); }

  static void add(LruCache<const int>& section, const std::string& key, std::size_t bytes = unit) {
    section.insert(key, std::make_shared<const int>(7), bytes);
  }

  const CacheStatistics before = cache_statistics(shared);
  LruCache<const int> first{shared};
  LruCache<const int> second{shared};
};

TEST_F(CacheSections, ShareOneLimitAndWhatWasUsedOutlastsWhatWasNot) {
  add(first, "used");
  add(second, "unused");
  add(second, "new");
  EXPECT_TRUE(first.find("used"));
  add(first, "newest");
  EXPECT_FALSE(second.find("unused"));
  EXPECT_TRUE(first.find("used") && first.find("newest") && second.find("new"));
  const CacheStatistics after = cache_statistics(shared);
  EXPECT_EQ(after.entries, 3);
  EXPECT_EQ(after.bytes, first.statistics().bytes + second.statistics().bytes);
  EXPECT_EQ(after.hits - before.hits, 4);
  EXPECT_EQ(after.misses - before.misses, 1);
  EXPECT_EQ(after.evictions - before.evictions, 1);
}

TEST_F(CacheSections, AnEntryOverTheLimitDrivesOutNoOther) {
  add(first, "small");
  add(second, "huge", 4 * unit);
  EXPECT_TRUE(first.find("small"));
  EXPECT_FALSE(second.find("huge"));
}

TEST_F(CacheSections, OneThatGoesFreesItsBytesAndLeavesItsCounts) {
  {
    LruCache<const int> brief(shared);
    add(brief, "key");
    EXPECT_TRUE(brief.find("key"));
  }
  EXPECT_EQ(cache_statistics(shared).bytes, 0);
  EXPECT_EQ(cache_statistics(shared).hits - before.hits, 1);
}

TEST_F(CacheSections, AValueThatIsDroppedMayUseTheCacheAndOneInUseLives) {
  first.insert("key",
               {new int(1),
                [&](const int* value) {
                  add(second, "from a destructor");
                  delete value;
                }},
               unit);
  add(first, "held");
  const std::shared_ptr<const int> held = first.find("held");
  clear_cache(shared);
  EXPECT_EQ(first.statistics().entries, 0);
  EXPECT_TRUE(second.find("from a destructor"));
  EXPECT_EQ(*held, 7);
}

TEST(Caches, ANumberThatNamesNoneIsRefused) {
  EXPECT_THROW(cache_statistics(static_cast<Cache>(all_caches().size())), ArgumentError);
}

}  // namespace
}  // namespace tenfold
