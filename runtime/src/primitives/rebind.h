#pragma once

#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// `target = bind(op, attributes, operands)` for an Elementwise op or Scatter. It overwrites the
/// buffer if `target` is the first operand, and nothing else can see that buffer.
void rebind(Tensor& target, Op op, const Attributes& attributes, const Refs<Tensor>& operands);

/// The value of `x` as the result of an op that is not a view, which neither borrows nor is weak.
Tensor as_result(const Tensor& x);

}  // namespace tenfold
