#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "tenfold/caches.h"

namespace tenfold {

/// One owner's entries in one of the process's caches: the traces of one function, say. The
/// sections of a Cache share its limit, and `clear_cache` empties them all. Any thread may use one.
/// Values are destroyed with no lock held, by whichever thread drops them.
class CacheSection {
 public:
  explicit CacheSection(Cache cache, std::size_t own_limit_bytes = SIZE_MAX);
  /// A cache that tenfold/caches.h does not see.
  explicit CacheSection(std::size_t limit_bytes);
  ~CacheSection();
  CacheSection(const CacheSection&) = delete;
  CacheSection& operator=(const CacheSection&) = delete;

  /// Null on a miss. It takes no lock but this section's own.
  std::shared_ptr<const void> find(std::string_view key);
  /// Replaces any entry under `key`. An entry that is over a limit by itself is evicted at once,
  /// and drives out no other.
  void insert(std::string key, std::shared_ptr<const void> value, std::size_t bytes);

  void set_limit(std::size_t bytes);
  void clear();
  /// Its limit is the lesser of its own and that of its Cache.
  CacheStatistics statistics() const;

  struct State;

 private:
  std::unique_ptr<State> state_;
};

// For each Cache but those of buffers.

CacheStatistics statistics_of_sections(Cache cache);
void limit_sections(Cache cache, std::size_t bytes);
void clear_sections(Cache cache);

}  // namespace tenfold
