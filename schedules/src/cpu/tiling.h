#pragma once

#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

inline constexpr int most_lanes = 64;

/// The vectors along loops whose extents have symbols. A schedule does not fit a size that is
/// shorter than its vector.
struct LaneLimits {
  int most = 1;
  /// Along a loop that only stages which take little time are vectorised over.
  int for_light_stages = 1;
};

/// One schedule, for the estimates of the kernel's symbols.
CpuKernel tile_for_cpu(Kernel kernel, const CpuTarget& target, LaneLimits limits);

}  // namespace tenfold
