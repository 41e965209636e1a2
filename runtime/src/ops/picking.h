#pragma once

#include "tenfold/tensor.h"

namespace tenfold {

/// `take_along_axis` on the last axis, for positions that are known to be in range. The other axes
/// of the two are the same, or `x` is a vector.
Tensor pick(const Tensor& x, const Tensor& positions);

}  // namespace tenfold
