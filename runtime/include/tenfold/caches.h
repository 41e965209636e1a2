#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "tenfold/settings.h"

// One way to see and control all that Tenfold keeps in memory. Emptying or limiting a cache changes
// no result, and frees nothing that is still in use. Any thread may call these.

namespace tenfold {

/// Later releases may add to these.
enum class Cache : std::uint8_t {
  /// The traces of all jitted functions together. Each function also has a limit of its own.
  Traces,
  /// What `grad`, `jvp` and `vmap` make of jitted functions, checkpoints and control flow.
  Derivatives,
  EinsumPlans,
  /// The plans of every PlanCache together. Each also has a limit of its own.
  ExtensionPlans,
  /// Machine code, for every device.
  Kernels,
  /// The source text of the kernels that run one op on a GPU.
  KernelSources,
  /// Programs with symbolic shapes, made ready for particular sizes.
  Specialisations,
  /// Freed memory of the CPU.
  Buffers,
  /// Freed memory of the GPUs that have been used. The limit is for each, and the statistics are
  /// their sums. No GPU is opened for this.
  GpuBuffers,
};

std::vector<Cache> all_caches();
/// As in "einsum_plans".
std::string_view name(Cache cache);

CacheStatistics cache_statistics(Cache cache);
void set_cache_limit(Cache cache, std::size_t bytes);
void clear_cache(Cache cache);

/// The sums over all caches.
CacheStatistics cache_statistics();
/// Gives every cache this limit.
void set_cache_limits(std::size_t bytes);
void clear_caches();

}  // namespace tenfold
