#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "tenfold/extension_attributes.h"
#include "tenfold/settings.h"

namespace tenfold {
namespace detail {

/// A PlanCache without its type. It is not a stable interface.
class ErasedPlanCache {
 public:
  struct Made {
    std::shared_ptr<const void> plan;
    std::size_t bytes;
  };

  explicit ErasedPlanCache(std::size_t limit_bytes);

  std::shared_ptr<const void> get(const ExtensionAttributes& key,
                                  const std::function<Made()>& make) const;
  CacheStatistics statistics() const;
  void set_limit(std::size_t bytes) const;
  void clear() const;

 private:
  struct Entries;

  std::shared_ptr<Entries> entries_;
};

}  // namespace detail

/// Keeps what an extension op works out before it can compute, such as the factors of an FFT, and
/// drops the least recently used to stay within a limit in bytes. `Plan` has a member `bytes()`
/// that says how much memory it holds. Copies of a cache are the same cache, and any thread may
/// use it.
template <class Plan>
class PlanCache {
 public:
  explicit PlanCache(std::size_t limit_bytes) : cache_(limit_bytes) {}

  /// The plan under `key`, which is compared whole and bit for bit, or else the Plan that `make()`
  /// returns. That runs under no lock, so it may use the cache, and threads that miss at once each
  /// call it. A plan lives for as long as it is held, even if it is dropped or was too large to
  /// keep.
  template <class Make>
  std::shared_ptr<const Plan> get(const ExtensionAttributes& key, Make&& make) const {
    return std::static_pointer_cast<const Plan>(cache_.get(key, [&] {
      // Unlike make_shared, this needs no way to move a Plan.
      const std::shared_ptr<const Plan> plan(new Plan(std::forward<Make>(make)()));
      return detail::ErasedPlanCache::Made{plan, static_cast<std::size_t>(plan->bytes())};
    }));
  }

  CacheStatistics statistics() const { return cache_.statistics(); }
  void set_limit(std::size_t bytes) const { cache_.set_limit(bytes); }
  void clear() const { cache_.clear(); }

 private:
  detail::ErasedPlanCache cache_;
};

}  // namespace tenfold
