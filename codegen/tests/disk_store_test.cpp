#include "codegen/src/kernels/disk_store.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <chrono>
#include <fstream>

#include "codegen/src/kernels/cache_folder.h"
#include "codegen/tests/own_disk_cache.h"
#include "tenfold/error.h"

namespace tenfold::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr std::size_t block = 4096;
constexpr uid_t nobody = 65534;

class DiskStore : public OwnDiskCache {
 protected:
  fs::path path_of(std::string_view key) const { return inner() / CacheFolder::name_for(key); }
};

void put(const fs::path& path, const std::string& bytes) { std::ofstream(path) << bytes; }

void age(const fs::path& path, std::chrono::seconds by) {
  fs::last_write_time(path, fs::file_time_type::clock::now() - by);
}

TEST_F(DiskStore, GivesBackWhatWasStoredAndCountsIt) {
  const CacheStatistics before = disk_cache_statistics();
  EXPECT_EQ(find_on_disk("key"), std::nullopt);
  EXPECT_FALSE(fs::exists(folder()));
  const std::string value("a\0b", 3);
  store_on_disk("key", value);
  EXPECT_EQ(find_on_disk("key"), value);
  const CacheStatistics after = disk_cache_statistics();
  EXPECT_EQ(after.entries, 1);
  EXPECT_EQ(after.bytes, block);
  EXPECT_EQ(after.hits, before.hits + 1);
  EXPECT_EQ(after.misses, before.misses + 1);
}

TEST_F(DiskStore, KeepsNothingWhenItIsOff) {
  store_on_disk("key", "value");
  set_cache_dir({});
  EXPECT_EQ(find_on_disk("key"), std::nullopt);
  store_on_disk("other", "value");
  clear_disk_cache();
  EXPECT_EQ(disk_cache_statistics().entries, 0);
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(DiskStore, AnotherKeysEntryUnderTheSameNameIsAMiss) {
  store_on_disk("one", "1");
  fs::rename(path_of("one"), path_of("two"));
  EXPECT_EQ(find_on_disk("two"), std::nullopt);
}

TEST_F(DiskStore, EveryChangedByteAndEveryCutIsFound) {
  store_on_disk("key", "value");
  const std::string whole = InputFile(path_of("key")).read_all();
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, i), whole + '\0'}) {
      put(path_of("key"), damaged);
      ASSERT_EQ(find_on_disk("key"), std::nullopt) << i;
    }
  }
  EXPECT_THAT(take_log(), HasSubstr("is damaged"));
}

TEST_F(DiskStore, APipeOrALinkInPlaceOfAnEntryIsAMiss) {
  store_on_disk("key", "value");
  fs::rename(path_of("key"), root() / "elsewhere");
  fs::create_symlink(root() / "elsewhere", path_of("key"));
  EXPECT_EQ(find_on_disk("key"), std::nullopt);
  ASSERT_EQ(mkfifo(path_of("pipe").c_str(), 0600), 0);
  EXPECT_EQ(find_on_disk("pipe"), std::nullopt);
}

TEST_F(DiskStore, IsPrivateWhateverTheUmask) {
  const mode_t mask = umask(0);
  store_on_disk("key", "value");
  umask(mask);
  for (const fs::directory_entry& item : fs::recursive_directory_iterator(root())) {
    EXPECT_EQ(item.status().permissions(), fs::perms(item.is_directory() ? 0700 : 0600)) << item;
  }
}

TEST_F(DiskStore, WhatOthersCanWriteIsNotTrusted) {
  store_on_disk("key", "value");
  for (const auto& [path, permission] : {std::pair(folder(), fs::perms::others_write),
                                         {inner(), fs::perms::group_write},
                                         {path_of("key"), fs::perms::others_write}}) {
    fs::permissions(path, permission, fs::perm_options::add);
    EXPECT_EQ(find_on_disk("key"), std::nullopt);
    EXPECT_THAT(take_log(), HasSubstr("other users can write"));
    fs::permissions(path, permission, fs::perm_options::remove);
    EXPECT_EQ(find_on_disk("key"), "value");
  }
}

TEST_F(DiskStore, AnotherUsersFolderIsNeitherReadNorWritten) {
  store_on_disk("key", "value");
  // Only root can give a folder away, and for anyone else the root folder is another's.
  if (chown(inner().c_str(), nobody, nobody) != 0) set_cache_dir("/");
  EXPECT_EQ(find_on_disk("key"), std::nullopt);
  store_on_disk("other", "value");
  EXPECT_THAT(take_log(), HasSubstr("belongs to another user"));
  EXPECT_THROW(clear_disk_cache(), FileError);
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(DiskStore, AReadOnlyFolderIsStillRead) {
  store_on_disk("key", "value");
  const pid_t child = start_child([&] {
    // Permissions do not hold for root.
    if (geteuid() == 0) {
      for (const fs::path& path : {root(), root() / "made", folder(), inner(), path_of("key")}) {
        if (chown(path.c_str(), nobody, nobody) != 0) return false;
      }
      if (seteuid(nobody) != 0) return false;
    }
    fs::permissions(inner(), fs::perms(0500));
    store_on_disk("other", "value");
    return find_on_disk("key") == "value" && !find_on_disk("other");
  });
  EXPECT_EQ(wait_for(child), 0);
  fs::permissions(inner(), fs::perms(0700));
}

TEST_F(DiskStore, AFailedWriteLeavesNothing) {
  const pid_t child = start_child([&] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    store_on_disk("key", std::string(2000, 'x'));
    return take_log().find("nothing is written") != std::string::npos;
  });
  EXPECT_EQ(wait_for(child), 0);
  for (const fs::directory_entry& item : fs::directory_iterator(inner())) {
    EXPECT_EQ(item.path().filename(), "tally");
  }
}

TEST_F(DiskStore, TheLeastRecentlyUsedGoFirst) {
  set_disk_cache_limit(4 * block);
  for (const std::string key : {"a", "b", "c", "d"}) {
    store_on_disk(key, key);
    age(path_of(key), 1h * ('e' - key[0]));
  }
  EXPECT_EQ(find_on_disk("a"), "a");
  const std::uint64_t evictions = disk_cache_statistics().evictions;
  store_on_disk("e", "e");
  EXPECT_THAT(entries(), testing::UnorderedElementsAre(path_of("a"), path_of("d"), path_of("e")));
  EXPECT_EQ(disk_cache_statistics().evictions, evictions + 2);
  store_on_disk("too large", std::string(4 * block, 'x'));
  EXPECT_EQ(entries().size(), 3);
  set_disk_cache_limit(block);
  EXPECT_EQ(entries().size(), 1);
}

TEST_F(DiskStore, StaysWithinItsLimitAndSeldomEvicts) {
  set_disk_cache_limit(40 * block);
  int sweeps = 0;
  for (int i = 0; i < 200; ++i) {
    if (i == 100) fs::remove(inner() / "tally");
    store_on_disk(std::to_string(i), "value");
    ASSERT_LE(entries().size(), 40);
    sweeps += take_log().find("evicted") == std::string::npos ? 0 : 1;
  }
  EXPECT_GE(entries().size(), 30);
  EXPECT_LE(sweeps, 16);
}

TEST_F(DiskStore, OnlyItsOwnFilesAreEverRemoved) {
  store_on_disk("key", "value");
  const std::vector<fs::path> others = {folder() / CacheFolder::name_for("x"), inner() / "notes",
                                        inner() / "abc.entry"};
  for (const fs::path& path : others) put(path, "mine");
  clear_disk_cache();
  EXPECT_FALSE(fs::exists(path_of("key")));
  store_on_disk("key", "value");
  set_disk_cache_limit(0);
  EXPECT_FALSE(fs::exists(path_of("key")));
  for (const fs::path& path : others) EXPECT_TRUE(fs::exists(path)) << path;
}

TEST_F(DiskStore, LeftoversAreRemovedOnceNoWriterCanStillBeAtWork) {
  store_on_disk("key", "value");
  const fs::path old = inner() / (std::string(unfinished_prefix) + "1-0");
  const fs::path fresh = inner() / (std::string(unfinished_prefix) + "2-0");
  put(old, "half");
  put(fresh, "half");
  age(old, 1h);
  set_cache_dir(folder());
  store_on_disk("other", "value");
  EXPECT_FALSE(fs::exists(old));
  EXPECT_TRUE(fs::exists(fresh));
}

TEST_F(DiskStore, ProcessesThatWriteEvictAndClearAtOnceReadOnlyWholeValues) {
  set_disk_cache_limit(32 * block);
  std::vector<pid_t> children(4);
  for (int process = 0; process < 4; ++process) {
    children[process] = start_child([&] {
      int found = 0;
      for (int i = 0; i < 600; ++i) {
        const int number = (i / 2 * 7 + process) % 23;
        const std::string key = std::to_string(number);
        const std::string value(500 * number, static_cast<char>(number));
        const std::optional<std::string> read = find_on_disk(key);
        if (read && read != value) return false;
        read ? void(++found) : store_on_disk(key, value);
        if (i % 200 == 100) clear_disk_cache();
      }
      return found > 0 && take_log().find("damaged") == std::string::npos;
    });
  }
  for (const pid_t child : children) EXPECT_EQ(wait_for(child), 0);
}

}  // namespace
}  // namespace tenfold::tests
