#pragma once

#include "runtime/src/gpu/fused_kernel.h"
#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// A launch for each pass. They run on the kernel's inputs and then its outputs.
FusedKernel fused_kernel(const GpuKernel& scheduled);

}  // namespace tenfold::gpu
