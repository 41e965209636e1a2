#pragma once

#include "runtime/src/gpu/fused_kernel.h"
#include "runtime/src/gpu/work.h"
#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// A launch for each pass. The work runs on the kernel's inputs and then its outputs.
Work fused_work(const GpuKernel& scheduled);

/// The same as an Executable holds it.
FusedKernel fused_kernel(const GpuKernel& scheduled);

}  // namespace tenfold::gpu
