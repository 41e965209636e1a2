#pragma once

#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

/// Gives stages of their own to loads that would be read across the order of their memory. The
/// kernel has its stages, and one tile.
void stage_transposes(CpuKernel& scheduled);

}  // namespace tenfold
