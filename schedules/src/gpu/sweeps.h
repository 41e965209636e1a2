#pragma once

#include <vector>

#include "schedules/src/gpu/gpu_kernel.h"

namespace tenfold::gpu {

/// The sweeps of a row, each after those whose results it needs, with their loops in memory order
/// and one lane. Reductions and outputs that can share a sweep do.
std::vector<Sweep> find_sweeps(const Kernel& kernel, LoopSet rows);

/// Marks the sweeps that are short enough to share values through registers, and finds the values.
void keep_in_registers(Pass& pass);

/// The same where sizes decide how short they are, and even if they share nothing, since a loop of
/// unknown length costs more than its few trips. The pass is then right only at the sizes where the
/// result is 1.
Dim unroll_if_short(Pass& pass);

}  // namespace tenfold::gpu
