#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "runtime/src/threads/mutex.h"
#include "tenfold/settings.h"

namespace tenfold {

/// A thread-safe map from whole byte strings to shared values, which drops the least recently used
/// to keep within a limit in bytes. Values are destroyed outside its lock.
template <class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t limit_bytes) { statistics_.limit_bytes = limit_bytes; }

  /// Null on a miss.
  std::shared_ptr<Value> find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) {
      ++statistics_.misses;
      return nullptr;
    }
    ++statistics_.hits;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  /// Replaces any entry under `key`.
  void insert(std::string key, std::shared_ptr<Value> value, std::size_t bytes) {
    Entries dropped;
    Entries added;
    bytes += key.size() + sizeof(Entry);
    added.push_back({std::move(key), std::move(value), bytes});
    const std::scoped_lock lock(mutex_);
    if (const auto old = index_.find(added.front().key); old != index_.end()) {
      drop(old->second, dropped);
    }
    index_.emplace(added.front().key, added.begin());
    entries_.splice(entries_.begin(), added);
    statistics_.bytes += bytes;
    trim(dropped);
  }

  void set_limit(std::size_t bytes) {
    Entries dropped;
    const std::scoped_lock lock(mutex_);
    statistics_.limit_bytes = bytes;
    trim(dropped);
  }

  void clear() {
    Entries dropped;
    const std::scoped_lock lock(mutex_);
    while (!entries_.empty()) drop(entries_.begin(), dropped);
  }

  CacheStatistics statistics() const {
    const std::scoped_lock lock(mutex_);
    CacheStatistics result = statistics_;
    result.entries = entries_.size();
    return result;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Value> value;
    std::size_t bytes;
  };
  using Entries = std::list<Entry>;

  void drop(typename Entries::iterator entry, Entries& dropped) {
    statistics_.bytes -= entry->bytes;
    index_.erase(entry->key);
    dropped.splice(dropped.begin(), entries_, entry);
  }

  void trim(Entries& dropped) {
    for (; statistics_.bytes > statistics_.limit_bytes; ++statistics_.evictions) {
      drop(std::prev(entries_.end()), dropped);
    }
  }

  mutable Mutex mutex_;
  Entries entries_;
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
  CacheStatistics statistics_;
};

}  // namespace tenfold
