#pragma once

#include "runtime/src/core/refs.h"
#include "runtime/src/core/tensor_type.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"

// The longer parts of `infer`. Each takes the right number of operands and the right attributes.

namespace tenfold {

Shape infer_view_shape(Op op, const Attributes& attributes, const Shape& operand);
Shape infer_assembly_shape(Op op, const Attributes& attributes, const Refs<TensorType>& operands);
Shape infer_gather_shape(const GatherAttributes& attributes, const Refs<TensorType>& operands);
Shape infer_scatter_shape(const ScatterAttributes& attributes, const Refs<TensorType>& operands);

}  // namespace tenfold
