#pragma once

#include "runtime/src/outputs/scales.h"
#include "runtime/src/outputs/task.h"

// Kernels fill contiguous memory and do not accumulate. For any other target the result is computed
// a piece at a time, and each piece is scaled and stored while it is still in the cache.

namespace tenfold::outputs {

/// True of elementwise ops, reductions, contractions and gathers.
bool has_pieces(Op op);

/// The target is not empty. It overlaps no operand, unless that is the very same array and the op
/// is elementwise.
void write_in_pieces(const Task& task, const Scales& scales);

/// The same for a value, which is apart from the target.
void write_in_pieces(const Tensor& value, const Tensor& target, const Scales& scales);

}  // namespace tenfold::outputs
