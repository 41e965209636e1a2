#pragma once

#include "autodiff/src/mask.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "tenfold/tensor.h"

// A batched tensor holds its items along axis 0.

namespace tenfold {

/// `x` once for each of `size` items, as a view.
Tensor repeat_for_batch(const Tensor& x, Dim size);

/// Applies a primitive or composite, whose attributes describe one item, to a batch. Some operand
/// is `batched`, and so is the result.
Tensor apply_to_batch(Op op, const Attributes& attributes, const Refs<Tensor>& operands,
                      const Mask& batched, Dim size);

}  // namespace tenfold
