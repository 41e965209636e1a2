#include "runtime/src/memory/buffer_cache.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <new>
#include <optional>

#include "runtime/src/core/fail.h"
#include "runtime/src/threads/mutex.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace {

constexpr std::size_t classes_per_doubling = 8;
constexpr std::size_t greatest_default_limit = std::size_t{4} << 30;

std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / classes_per_doubling;
  return (bytes + step - 1) / step * step;
}

class BufferCache {
 public:
  /// It is never destroyed, since tensors in static objects may be freed at any point of the exit.
  static BufferCache& instance() {
    static BufferCache* const cache = new BufferCache;
    return *cache;
  }

  std::size_t system_bytes() const { return system_bytes_; }

  /// The most recently freed buffer of a class, which is the likeliest to be in the CPU's caches.
  std::optional<LargeBuffer> take(std::size_t capacity) {
    const std::scoped_lock lock(mutex_);
    const auto found = classes_.find(capacity);
    if (found == classes_.end() || found->second.empty()) {
      ++statistics_.misses;
      return std::nullopt;
    }
    const LargeBuffer buffer = found->second.back().buffer;
    found->second.pop_back();
    ++statistics_.hits;
    --statistics_.entries;
    statistics_.bytes -= capacity;
    return buffer;
  }

  bool keep(const LargeBuffer& buffer) {
    const std::scoped_lock lock(mutex_);
    if (buffer.capacity > statistics_.limit_bytes) return false;
    shrink_to(statistics_.limit_bytes - buffer.capacity);
    try {
      classes_[buffer.capacity].push_back({buffer, ++clock_});
    } catch (const std::bad_alloc&) {
      return false;
    }
    ++statistics_.entries;
    statistics_.bytes += buffer.capacity;
    return true;
  }

  void set_limit(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    statistics_.limit_bytes = bytes;
    shrink_to(bytes);
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    shrink_to(0);
  }

  CacheStatistics statistics() {
    const std::scoped_lock lock(mutex_);
    return statistics_;
  }

 private:
  struct Entry {
    LargeBuffer buffer;
    std::uint64_t freed_at;
  };

  BufferCache() { statistics_.limit_bytes = std::min(system_bytes_ / 4, greatest_default_limit); }

  void shrink_to(std::size_t bytes) {
    const auto age_order = [](const auto& size_and_entries) {
      const std::deque<Entry>& entries = size_and_entries.second;
      return entries.empty() ? UINT64_MAX : entries.front().freed_at;
    };
    while (statistics_.bytes > bytes) {
      auto& [capacity, entries] = *std::ranges::min_element(classes_, {}, age_order);
      release_to_system(entries.front().buffer);
      entries.pop_front();
      ++statistics_.evictions;
      --statistics_.entries;
      statistics_.bytes -= capacity;
    }
  }

  const std::size_t system_bytes_ = system_memory_bytes();
  Mutex mutex_;
  std::map<std::size_t, std::deque<Entry>> classes_;
  std::uint64_t clock_ = 0;
  CacheStatistics statistics_;
};

}  // namespace

LargeBuffer take_buffer(std::size_t bytes) {
  BufferCache& cache = BufferCache::instance();
  if (bytes > cache.system_bytes()) {
    fail<MemoryError>("cannot allocate {} bytes: this machine has {} bytes of memory and swap",
                      bytes, cache.system_bytes());
  }
  const std::size_t capacity = size_class(bytes);
  if (const std::optional<LargeBuffer> cached = cache.take(capacity)) return *cached;
  LargeBuffer buffer = take_from_system(capacity);
  if (buffer.base == nullptr) {
    cache.clear();
    buffer = take_from_system(capacity);
  }
  if (buffer.base == nullptr) {
    fail<MemoryError>("cannot allocate {} bytes: the process is out of memory", bytes);
  }
  return buffer;
}

void give_back_buffer(const LargeBuffer& buffer) noexcept {
  if (!BufferCache::instance().keep(buffer)) release_to_system(buffer);
}

CacheStatistics buffer_cache_statistics() { return BufferCache::instance().statistics(); }
void set_buffer_cache_limit(std::size_t bytes) { BufferCache::instance().set_limit(bytes); }
void clear_buffer_cache() { BufferCache::instance().clear(); }

}  // namespace tenfold
