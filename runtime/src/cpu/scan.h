#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/op.h"

namespace tenfold::cpu_kernels {

/// Computes a Scan primitive into a `result` that is not empty. Each line is taken in order by one
/// thread, so neither the strides nor the thread count change a bit.
void scan(Op op, const Refs<ArrayRef>& operands, int axis, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
