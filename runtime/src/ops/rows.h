#pragma once

#include "runtime/src/primitives/composite.h"
#include "tenfold/shape.h"
#include "tenfold/tensor.h"

// What the composites that work on rows share. A row is the elements that differ only along the
// composite's axes.

namespace tenfold {

/// The type of the first operand.
TensorType same_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands);

/// These keep the axes. An empty row has no greatest element, and gives 0.
Tensor row_sum(const Tensor& x, const AxisList& axes);
Tensor row_mean(const Tensor& x, const AxisList& axes);
Tensor row_max(const Tensor& x, const AxisList& axes);

/// Checks and promotes the operands of a public op, and applies its composite.
Tensor over_rows(const Composite& definition, const Tensor& x, const Axes& axes,
                 const Tensor* mask = nullptr, double parameter = 0);

}  // namespace tenfold
