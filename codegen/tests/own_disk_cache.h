#pragma once

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "tenfold/caches.h"
#include "tenfold/detail/trace_cache.h"
#include "tenfold/disk_cache.h"
#include "tenfold/logging.h"

namespace tenfold::tests {

namespace fs = std::filesystem;

/// Each test starts with an empty disk cache of its own, and no kernel in memory.
class OwnDiskCache : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = fs::temp_directory_path() / "tenfold-test-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    root_ = name;
    set_cache_dir(folder());
    clear_cache(Cache::Kernels);
    set_log_topics("all");
    set_log_callback([this](std::string_view topic, std::string_view message) {
      const std::scoped_lock lock(mutex_);
      log_.append(topic).append(": ").append(message).append("\n");
    });
  }

  void TearDown() override {
    set_log_topics("");
    set_log_callback({});
    set_disk_cache_limit(limit_);
    set_cache_dir(previous_);
    clear_cache(Cache::Kernels);
    fs::remove_all(root_);
  }

  const fs::path& root() const { return root_; }
  fs::path folder() const { return root_ / "made" / "cache"; }
  fs::path inner() const { return folder() / "tenfold-kernels"; }

  std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const fs::directory_entry& item : fs::directory_iterator(inner())) {
      if (item.path().extension() == ".entry") paths.push_back(item);
    }
    return paths;
  }

  /// What has been logged since the last call.
  std::string take_log() { return std::exchange(log_, {}); }

 private:
  fs::path previous_ = cache_dir();
  std::size_t limit_ = disk_cache_statistics().limit_bytes;
  fs::path root_;
  std::mutex mutex_;
  std::string log_;
};

/// The child succeeds if `work` returns true.
inline pid_t start_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    _exit(work() ? 0 : 1);
  } catch (...) {
    _exit(2);
  }
}

/// 0 for success.
inline int wait_for(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace tenfold::tests
