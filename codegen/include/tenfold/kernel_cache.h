#pragma once

#include <cstddef>

#include "tenfold/settings.h"

namespace tenfold {

/// Machine code is shared by all jitted functions, so that equal kernels are compiled once.
CacheStatistics kernel_cache_statistics();
void set_kernel_cache_limit(std::size_t bytes);
void clear_kernel_cache();

}  // namespace tenfold
