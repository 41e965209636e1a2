#include "tenfold/caches.h"

#include <algorithm>
#include <array>

#include "runtime/src/caches/cache_section.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/gpu/backend.h"

namespace tenfold {
namespace {

/// In the order of Cache.
constexpr std::array<std::string_view, 9> cache_names = {
    "traces",         "derivatives",     "einsum_plans", "extension_plans", "kernels",
    "kernel_sources", "specialisations", "buffers",      "gpu_buffers"};

std::size_t number_of(Cache cache) {
  const auto number = static_cast<std::size_t>(cache);
  if (number >= cache_names.size()) {
    fail<ArgumentError>("there is no cache number {}; all_caches() lists them", number);
  }
  return number;
}

void add(CacheStatistics& total, const CacheStatistics& part) {
  total.entries += part.entries;
  total.bytes += part.bytes;
  total.limit_bytes += std::min(part.limit_bytes, SIZE_MAX - total.limit_bytes);
  total.hits += part.hits;
  total.misses += part.misses;
  total.evictions += part.evictions;
}

}  // namespace

std::vector<Cache> all_caches() {
  std::vector<Cache> caches(cache_names.size());
  for (std::size_t i = 0; i < caches.size(); ++i) caches[i] = static_cast<Cache>(i);
  return caches;
}

std::string_view name(Cache cache) { return cache_names[number_of(cache)]; }

CacheStatistics cache_statistics(Cache cache) {
  number_of(cache);
  if (cache == Cache::Buffers) return buffer_cache_statistics();
  if (cache != Cache::GpuBuffers) return statistics_of_sections(cache);
  CacheStatistics total;
  for (gpu::Backend* const opened : gpu::opened_backends()) add(total, opened->pool_statistics());
  return total;
}

void set_cache_limit(Cache cache, std::size_t bytes) {
  number_of(cache);
  if (cache == Cache::Buffers) return set_buffer_cache_limit(bytes);
  if (cache == Cache::GpuBuffers) return gpu::set_every_pool_limit(bytes);
  limit_sections(cache, bytes);
}

void clear_cache(Cache cache) {
  number_of(cache);
  if (cache == Cache::Buffers) return clear_buffer_cache();
  if (cache != Cache::GpuBuffers) return clear_sections(cache);
  for (gpu::Backend* const opened : gpu::opened_backends()) opened->clear_pool();
}

CacheStatistics cache_statistics() {
  CacheStatistics total;
  for (const Cache cache : all_caches()) add(total, cache_statistics(cache));
  return total;
}

void set_cache_limits(std::size_t bytes) {
  for (const Cache cache : all_caches()) set_cache_limit(cache, bytes);
}

// The buffers come last, since the other caches free some.
void clear_caches() {
  for (const Cache cache : all_caches()) clear_cache(cache);
}

}  // namespace tenfold
