#pragma once

#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// The type of a primitive's result, for eager and traced code alike. It checks all that a kernel
/// relies on, size overflow included, and throws ShapeError, DTypeError or ArgumentError. What
/// cannot be decided for symbolic sizes goes to the active interpreter as a constraint.
TensorType infer(Op op, const Attributes& attributes, const Refs<TensorType>& operands);
TensorType infer(Op op, const Attributes& attributes, const Refs<Tensor>& operands);

}  // namespace tenfold
