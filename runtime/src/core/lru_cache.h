#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/src/caches/cache_section.h"

namespace tenfold {

/// A thread-safe map from whole byte strings to shared values, which drops the least recently used
/// to keep within a limit in bytes. It is a CacheSection with a type for its values.
template <class Value>
class LruCache : private CacheSection {
 public:
  /// Give it the Cache that it is a part of, and optionally a limit of its own.
  using CacheSection::CacheSection;

  /// Null on a miss.
  std::shared_ptr<Value> find(std::string_view key) {
    return std::const_pointer_cast<Value>(
        std::static_pointer_cast<const Value>(CacheSection::find(key)));
  }

  void insert(std::string key, std::shared_ptr<Value> value, std::size_t bytes) {
    CacheSection::insert(std::move(key), std::move(value), bytes);
  }

  using CacheSection::clear;
  using CacheSection::set_limit;
  using CacheSection::statistics;
};

}  // namespace tenfold
