#pragma once

#include <optional>
#include <string_view>

#include "runtime/src/core/refs.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/call.h"
#include "runtime/src/primitives/op.h"
#include "tenfold/tensor.h"

// Symbolic extents may be equal, by a constraint or by a proof, and yet be different expressions.

namespace tenfold {

/// `assume_equal` for each axis. False also if the ranks differ.
bool assume_same_shape(std::string_view op, const Shape& a, const Shape& b);

/// The same value with its extents written as those of `shape`, which are known or assumed to equal
/// them.
Tensor conformed(Tensor x, const Shape& shape);

/// True if `extent` is symbolic but at most 1, like that of `x[:1]`, and is to be repeated to `to`.
bool stretches(Dim extent, Dim to);

/// The operands of an op that broadcasts them to `result`, with each extent that `stretches` padded
/// to a static 1, which is all that rules and kernels repeat. Nothing if there is no such extent.
std::optional<Tensors> with_static_ones(Op op, const Attributes& attributes,
                                        const Refs<Tensor>& operands, const Shape& result);

/// The same for these axes of one tensor, whatever they are repeated to.
Tensor with_static_ones(const Tensor& x, const AxisList& axes);

}  // namespace tenfold
