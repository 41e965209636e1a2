#pragma once

#include <cstddef>
#include <cstdint>

namespace tenfold {

/// The number of threads that work may use, the caller's included. It starts as
/// TENFOLD_NUM_THREADS, else OMP_NUM_THREADS, else the CPUs that the process may run on.
int num_threads();
void set_num_threads(int count);

/// What every cache reports.
struct CacheStatistics {
  std::size_t entries = 0;
  std::size_t bytes = 0;
  std::size_t limit_bytes = 0;
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t evictions = 0;
};

/// Freed buffers are kept for reuse, because fresh pages are far slower than warm ones.
CacheStatistics buffer_cache_statistics();
void set_buffer_cache_limit(std::size_t bytes);
void clear_buffer_cache();

}  // namespace tenfold
