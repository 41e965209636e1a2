#include "tenfold/plan_cache.h"

#include <string>

#include "runtime/src/core/lru_cache.h"
#include "runtime/src/extension/attribute_bytes.h"

namespace tenfold::detail {

struct ErasedPlanCache::Entries : LruCache<const void> {
  using LruCache::LruCache;
};

ErasedPlanCache::ErasedPlanCache(std::size_t limit_bytes)
    : entries_(std::make_shared<Entries>(Cache::ExtensionPlans, limit_bytes)) {}

std::shared_ptr<const void> ErasedPlanCache::get(const ExtensionAttributes& key,
                                                 const std::function<Made()>& make) const {
  std::string bytes = key_of(key);
  if (std::shared_ptr<const void> plan = entries_->find(bytes)) return plan;
  Made made = make();
  // A plan that cannot be kept must not drive out the others.
  if (made.bytes < entries_->statistics().limit_bytes) {
    entries_->insert(std::move(bytes), made.plan, made.bytes);
  }
  return std::move(made.plan);
}

CacheStatistics ErasedPlanCache::statistics() const { return entries_->statistics(); }
void ErasedPlanCache::set_limit(std::size_t bytes) const { entries_->set_limit(bytes); }
void ErasedPlanCache::clear() const { entries_->clear(); }

}  // namespace tenfold::detail
