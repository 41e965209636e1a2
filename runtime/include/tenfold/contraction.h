#pragma once

#include "tenfold/dimension_numbers.h"
#include "tenfold/tensor.h"

// Operands promote to one dtype. Integers wrap, and bools give the "or" of their "and"s.

namespace tenfold {

struct DotOptions {
  bool conjugate_lhs = false;
  bool conjugate_rhs = false;
};

/// StableHLO's dot_general. Paired axes have equal extents, and may be given as negative numbers.
Tensor dot_general(const Tensor& lhs, const Tensor& rhs, const DotDimensions& dimensions,
                   const DotOptions& options = {});

/// The product of the matrices in the last two axes; the others broadcast. A vector is taken as a
/// row on the left or a column on the right, and the result does not have the added axis.
Tensor matmul(const Tensor& a, const Tensor& b);

/// Contracts the last `count` axes of `a` with the first `count` of `b`.
Tensor tensordot(const Tensor& a, const Tensor& b, int count = 2);
/// Contracts axis `a_axes[i]` with axis `b_axes[i]`.
Tensor tensordot(const Tensor& a, const Tensor& b, const AxisList& a_axes, const AxisList& b_axes);

}  // namespace tenfold
