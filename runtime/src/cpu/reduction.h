#pragma once

#include "runtime/src/core/layout.h"
#include "runtime/src/primitives/op.h"

namespace tenfold::cpu_kernels {

/// Computes a Reduction primitive into a `result` that is not empty. Elements are combined in a
/// tree of logarithmic depth, which the operand's shape and strides fix, whatever the thread count.
void reduce(Op op, const ArrayRef& operand, const AxisList& axes, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
