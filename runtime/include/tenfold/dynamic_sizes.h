#pragma once

#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Sizes that depend on data. Under a trace, each becomes a new symbol, which a compiled function
// reads when it has computed the value.

namespace tenfold {

/// The first `size` entries of `x` along `axis`. `size` is an integer scalar, and is clamped to lie
/// between 0 and the extent. The result is a view.
Tensor dynamic_truncate(const Tensor& x, int axis, const Operand& size);

/// `x` with zeros after it along `axis`, up to the extent that `reference` has there. If `x` is at
/// least that long, it stays as it is.
Tensor pad_to_match(const Tensor& x, const Tensor& reference, int axis);

/// The extents of `x`, as an int64 vector on its device.
Tensor shape_of(const Tensor& x);
/// One of them, as an int64 scalar.
Tensor shape_of(const Tensor& x, int axis);

}  // namespace tenfold
