#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/src/executable/loaded_kernel.h"
#include "schedules/src/cpu/cpu_kernel.h"

namespace tenfold {

/// Machine code for each kernel: from the process's cache, from the disk cache, or else compiled on
/// all threads.
std::vector<std::shared_ptr<const LoadedKernel>> load_kernels(std::span<const CpuKernel> kernels);

}  // namespace tenfold
