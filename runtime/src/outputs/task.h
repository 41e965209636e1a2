#pragma once

#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/call.h"
#include "tenfold/tensor.h"

namespace tenfold::outputs {

/// A checked primitive with concrete operands, and the memory for its result, of any strides.
struct Task {
  Op op;
  Attributes attributes;
  Tensors operands;
  Tensor target;
};

/// The axes of a concrete tensor, from the one with the longest steps in memory to the shortest.
AxisList memory_order(const Tensor& x);

/// A view whose axis i is axis `axes[i]` of a concrete tensor.
Tensor permuted(const Tensor& x, const AxisList& axes);

/// Rewrites an elementwise op, a reduction or a contraction so that the axes of its target are as
/// nearly in memory order as the op allows. A column-major target then becomes contiguous.
void follow_memory(Task& task);

}  // namespace tenfold::outputs
