#pragma once

#include <vector>

#include "runtime/src/executable/executable_data.h"

namespace tenfold {

/// What a program for a GPU that is present has to compile: every launch of its fused kernels, and
/// the one-op kernels that its steps with symbols choose at a spread of sizes. Empty for the CPU.
std::vector<gpu::CodeRef> gpu_codes(const ExecutableData& data);

/// If the program has symbols, compiles those codes and keeps them with it, so that new sizes find
/// them whatever the kernel cache drops. One with none compiles them as it is linked, only once.
void hold_gpu_kernels(ExecutableData& data);

}  // namespace tenfold
