#include "runtime/src/caches/cache_section.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "runtime/src/threads/mutex.h"

namespace tenfold {
namespace {

using Section = CacheSection::State;

struct Entry;
using Entries = std::list<Entry>;
using Queue = std::list<Entry*>;

struct Entry {
  std::string key;
  std::shared_ptr<const void> value;
  std::size_t bytes = 0;
  Section* section = nullptr;
  Queue::iterator in_queue = {};
  /// Whether it has been found since it was last at the end of the queue.
  std::atomic<bool> is_used = false;
};

/// What the sections of one Cache share. Whoever adds or drops an entry holds its lock, and then
/// the section's. A lookup holds only the latter, so it cannot reorder the queue and marks the
/// entry instead, which then gets a second chance.
struct Pool {
  explicit Pool(std::size_t limit_bytes) : limit(limit_bytes) {}

  Mutex mutex;
  /// The newest first.
  Queue queue;
  std::list<Section*> sections;
  std::size_t bytes = 0;
  std::size_t limit;
  /// The counts of sections that have gone.
  CacheStatistics past;
};

Pool& pool_of(Cache cache) {
  constexpr std::size_t mebibyte = std::size_t{1} << 20;
  // In the order of Cache. Never destroyed, since threads may use them while the process exits.
  static auto& pools = *new std::array{
      Pool(4096 * mebibyte), Pool(1024 * mebibyte), Pool(64 * mebibyte), Pool(1024 * mebibyte),
      Pool(64 * mebibyte),   Pool(16 * mebibyte),   Pool(256 * mebibyte)};
  return pools.at(static_cast<std::size_t>(cache));
}

}  // namespace

struct CacheSection::State {
  State(Pool* shared, std::size_t limit_bytes)
      : own_pool(shared == nullptr ? std::make_unique<Pool>(SIZE_MAX) : nullptr),
        pool(shared == nullptr ? *own_pool : *shared) {
    figures.limit_bytes = limit_bytes;
    const std::scoped_lock lock(pool.mutex);
    in_pool = pool.sections.insert(pool.sections.end(), this);
  }

  // The caller of each of these holds both locks.

  void drop(Entries::iterator entry, Entries& dropped) {
    figures.bytes -= entry->bytes;
    pool.bytes -= entry->bytes;
    pool.queue.erase(entry->in_queue);
    index.erase(entry->key);
    dropped.splice(dropped.begin(), entries, entry);
  }

  void evict_oldest(Entries& dropped) {
    drop(std::prev(entries.end()), dropped);
    ++figures.evictions;
  }

  void shrink_to(std::size_t bytes, Entries& dropped) {
    while (figures.bytes > bytes) evict_oldest(dropped);
  }

  void drop_all(Entries& dropped) {
    while (!entries.empty()) drop(entries.begin(), dropped);
  }

  std::unique_ptr<Pool> own_pool;
  Pool& pool;
  std::list<Section*>::iterator in_pool;
  Mutex mutex;
  /// The most recently used first.
  Entries entries;
  std::unordered_map<std::string_view, Entries::iterator> index;
  CacheStatistics figures;
};

namespace {

/// The caller holds the pool's lock, and no section's.
void shrink_to(Pool& pool, std::size_t bytes, Entries& dropped) {
  // Counted, since other threads could mark entries as fast as they are passed.
  std::size_t chances = pool.queue.size();
  while (pool.bytes > bytes) {
    Entry& last = *pool.queue.back();
    if (last.is_used.exchange(false, std::memory_order_relaxed) && chances > 0) {
      --chances;
      pool.queue.splice(pool.queue.begin(), pool.queue, last.in_queue);
      continue;
    }
    // Within a section the order of use is known exactly.
    Section& section = *last.section;
    const std::scoped_lock lock(section.mutex);
    section.evict_oldest(dropped);
  }
}

void add_counts(CacheStatistics& total, const CacheStatistics& part) {
  total.hits += part.hits;
  total.misses += part.misses;
  total.evictions += part.evictions;
}

}  // namespace

CacheSection::CacheSection(Cache cache, std::size_t own_limit_bytes)
    : state_(std::make_unique<State>(&pool_of(cache), own_limit_bytes)) {}

CacheSection::CacheSection(std::size_t limit_bytes)
    : state_(std::make_unique<State>(nullptr, limit_bytes)) {}

CacheSection::~CacheSection() {
  Entries dropped;
  const std::scoped_lock pool_lock(state_->pool.mutex);
  const std::scoped_lock lock(state_->mutex);
  state_->drop_all(dropped);
  add_counts(state_->pool.past, state_->figures);
  state_->pool.sections.erase(state_->in_pool);
}

std::shared_ptr<const void> CacheSection::find(std::string_view key) {
  State& section = *state_;
  const std::scoped_lock lock(section.mutex);
  const auto found = section.index.find(key);
  if (found == section.index.end()) {
    ++section.figures.misses;
    return nullptr;
  }
  ++section.figures.hits;
  section.entries.splice(section.entries.begin(), section.entries, found->second);
  found->second->is_used.store(true, std::memory_order_relaxed);
  return found->second->value;
}

void CacheSection::insert(std::string key, std::shared_ptr<const void> value, std::size_t bytes) {
  State& section = *state_;
  Pool& pool = section.pool;
  Entries dropped;
  Entries added(1);
  Entry& entry = added.front();
  entry.bytes = bytes + key.size() + sizeof(Entry);
  entry.key = std::move(key);
  entry.value = std::move(value);
  entry.section = &section;
  Queue queued = {&entry};
  entry.in_queue = queued.begin();

  const std::scoped_lock pool_lock(pool.mutex);
  {
    const std::scoped_lock lock(section.mutex);
    if (const auto old = section.index.find(entry.key); old != section.index.end()) {
      section.drop(old->second, dropped);
    }
    if (entry.bytes > std::min(section.figures.limit_bytes, pool.limit)) {
      ++section.figures.evictions;
      return;
    }
    section.shrink_to(section.figures.limit_bytes - entry.bytes, dropped);
  }
  shrink_to(pool, pool.limit - entry.bytes, dropped);

  const std::scoped_lock lock(section.mutex);
  section.index.emplace(entry.key, added.begin());
  section.entries.splice(section.entries.begin(), added);
  pool.queue.splice(pool.queue.begin(), queued);
  section.figures.bytes += entry.bytes;
  pool.bytes += entry.bytes;
}

void CacheSection::set_limit(std::size_t bytes) {
  Entries dropped;
  const std::scoped_lock pool_lock(state_->pool.mutex);
  const std::scoped_lock lock(state_->mutex);
  state_->figures.limit_bytes = bytes;
  state_->shrink_to(bytes, dropped);
}

void CacheSection::clear() {
  Entries dropped;
  const std::scoped_lock pool_lock(state_->pool.mutex);
  const std::scoped_lock lock(state_->mutex);
  state_->drop_all(dropped);
}

CacheStatistics CacheSection::statistics() const {
  const std::scoped_lock pool_lock(state_->pool.mutex);
  const std::scoped_lock lock(state_->mutex);
  CacheStatistics result = state_->figures;
  result.entries = state_->entries.size();
  result.limit_bytes = std::min(result.limit_bytes, state_->pool.limit);
  return result;
}

CacheStatistics statistics_of_sections(Cache cache) {
  Pool& pool = pool_of(cache);
  const std::scoped_lock pool_lock(pool.mutex);
  CacheStatistics total{pool.queue.size(), pool.bytes, pool.limit};
  add_counts(total, pool.past);
  for (Section* const section : pool.sections) {
    const std::scoped_lock lock(section->mutex);
    add_counts(total, section->figures);
  }
  return total;
}

void limit_sections(Cache cache, std::size_t bytes) {
  Pool& pool = pool_of(cache);
  Entries dropped;
  const std::scoped_lock lock(pool.mutex);
  pool.limit = bytes;
  shrink_to(pool, bytes, dropped);
}

void clear_sections(Cache cache) {
  Pool& pool = pool_of(cache);
  Entries dropped;
  const std::scoped_lock pool_lock(pool.mutex);
  for (Section* const section : pool.sections) {
    const std::scoped_lock lock(section->mutex);
    section->drop_all(dropped);
  }
}

}  // namespace tenfold
