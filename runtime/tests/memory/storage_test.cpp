#include "runtime/src/memory/storage.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <fstream>
#include <set>
#include <thread>
#include <vector>

#include "runtime/tests/threads/in_child.h"
#include "tenfold/error.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::uintptr_t address_of(const Storage& storage) {
  return reinterpret_cast<std::uintptr_t>(storage.data());
}

class BufferCacheTest : public ::testing::Test {
 protected:
  BufferCacheTest() {
    clear_buffer_cache();
    before_ = buffer_cache_statistics();
  }
  ~BufferCacheTest() override { set_buffer_cache_limit(before_.limit_bytes); }

  CacheStatistics before_;
};

TEST(Storage, BuffersAreAlignedAndSeparate) {
  std::vector<std::pair<Storage, std::size_t>> held;
  for (const std::size_t bytes :
       {0, 1, 63, 4096, 32767, 32768, 100001, 2097151, 2097152, 5000003}) {
    for (int i = 0; i < 17; ++i) {
      held.emplace_back(Storage::allocate(bytes), bytes);
      EXPECT_EQ(address_of(held.back().first) % Storage::alignment, 0);
      if (bytes == 0) continue;
      held.back().first.data()[0] = held.back().first.data()[bytes - 1] = std::byte(held.size());
    }
  }
  for (std::size_t i = 0; i < held.size(); ++i) {
    const auto& [storage, bytes] = held[i];
    if (bytes == 0) continue;
    EXPECT_EQ(storage.data()[0], std::byte(i + 1));
    EXPECT_EQ(storage.data()[bytes - 1], std::byte(i + 1));
  }
}

TEST(Storage, OnlyOwnUnsharedUnexportedBuffersAreReusable) {
  const Storage storage = Storage::allocate(8);
  EXPECT_TRUE(storage.is_reusable());
  std::vector<Storage> copies = {storage};
  EXPECT_FALSE(storage.is_reusable());
  copies.clear();
  EXPECT_TRUE(storage.is_reusable());
  storage.mark_exported();
  EXPECT_FALSE(storage.is_reusable());
  EXPECT_FALSE(Storage::borrow(&storage, nullptr).is_reusable());
}

TEST(Storage, ABorrowHoldsItsOwnerUntilTheLastReferenceGoes) {
  auto owner = std::make_shared<int>(7);
  const std::weak_ptr<int> watcher = owner;
  Storage first = Storage::borrow(owner.get(), owner);
  owner.reset();
  Storage second = first;
  first = Storage();
  EXPECT_TRUE(second.is_borrowed());
  EXPECT_EQ(static_cast<void*>(second.data()), watcher.lock().get());
  second = Storage();
  EXPECT_TRUE(watcher.expired());
}

TEST(Storage, AnAbsurdRequestIsAMemoryErrorThatNamesTheBytes) {
  EXPECT_THAT(
      [] { Storage::allocate(std::size_t{1} << 50); },
      ::testing::ThrowsMessage<MemoryError>(::testing::HasSubstr("1125899906842624 bytes")));
  EXPECT_THROW(Storage::allocate(SIZE_MAX), MemoryError);
  EXPECT_NE(Storage::allocate(mebibyte).data(), nullptr);
}

TEST_F(BufferCacheTest, AFreedBufferServesTheNextRequestOfItsClass) {
  const std::uintptr_t first = address_of(Storage::allocate(4 * mebibyte));
  EXPECT_EQ(buffer_cache_statistics().bytes, 4 * mebibyte);
  const Storage second = Storage::allocate(4 * mebibyte - 1000);
  EXPECT_EQ(address_of(second), first);
  const CacheStatistics after = buffer_cache_statistics();
  EXPECT_EQ(after.hits, before_.hits + 1);
  EXPECT_EQ(after.misses, before_.misses + 1);
  EXPECT_EQ(after.entries, 0);
}

TEST_F(BufferCacheTest, TheLimitEvictsTheOldestFirst) {
  set_buffer_cache_limit(6 * mebibyte);
  for (const std::size_t size : {2, 1, 4, 7}) Storage::allocate(size * mebibyte);
  EXPECT_EQ(buffer_cache_statistics().bytes, 5 * mebibyte);
  EXPECT_EQ(buffer_cache_statistics().evictions, before_.evictions + 1);
  set_buffer_cache_limit(4 * mebibyte);
  EXPECT_EQ(buffer_cache_statistics().bytes, 4 * mebibyte);
  clear_buffer_cache();
  EXPECT_EQ(buffer_cache_statistics().entries, 0);
}

TEST_F(BufferCacheTest, BuffersStartInDifferentCacheSets) {
  for (const std::size_t bytes : {mebibyte / 4, 4 * mebibyte}) {
    std::vector<Storage> held;
    std::set<std::uintptr_t> offsets;
    for (int i = 0; i < 8; ++i)
      offsets.insert(address_of(held.emplace_back(Storage::allocate(bytes))) % 4096);
    EXPECT_EQ(offsets.size(), 8);
  }
}

TEST_F(BufferCacheTest, ARefusalEmptiesTheCacheBeforeItBecomesAnError) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto program = [] {
    set_buffer_cache_limit(1024 * mebibyte);
    Storage::allocate(128 * mebibyte);
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t room = pages * static_cast<std::size_t>(getpagesize()) + 32 * mebibyte;
    const rlimit limit = {room, room};
    setrlimit(RLIMIT_AS, &limit);
    const Storage fits = Storage::allocate(96 * mebibyte);
    try {
      Storage::allocate(96 * mebibyte);
    } catch (const MemoryError& error) {
      std::fputs(error.what(), stderr);
      _exit(Storage::allocate(mebibyte).data() == nullptr ? 1 : 0);
    }
  };
  EXPECT_EXIT(program(), ::testing::ExitedWithCode(0), "cannot allocate 100663296 bytes");
}

TEST_F(BufferCacheTest, AChildCanAllocateThoughAnotherThreadWasAllocating) {
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) Storage::allocate(mebibyte);
  });
  for (int round = 0; round < 20; ++round) {
    ASSERT_TRUE(holds_in_child([] {
      std::memset(Storage::allocate(mebibyte).data(), 1, mebibyte);
      return true;
    }));
  }
}

}  // namespace
}  // namespace tenfold
