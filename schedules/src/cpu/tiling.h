#pragma once

#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

inline constexpr int most_lanes = 64;

/// One schedule, for the estimates of the kernel's symbols. No loop whose extent has one gets a
/// vector of more than `lane_limit` elements.
CpuKernel tile_for_cpu(Kernel kernel, const CpuTarget& target, int lane_limit);

}  // namespace tenfold
