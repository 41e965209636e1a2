#pragma once

#include "tenfold/dtype.h"
#include "tenfold/scalar.h"

namespace tenfold {

/// The element of type `dtype` at `address`.
Scalar load_scalar(const void* address, DType dtype);

/// Writes `value` as the Convert primitive would give it: integers wrap, floats truncate and
/// saturate with NaN as 0, and a real type takes the real part.
void store_scalar(const Scalar& value, DType dtype, void* address);

/// The integer 0 stands for an element of a registered dtype whose bytes are all 0. For any other
/// value this throws DTypeError.
void check_blank(std::string_view op, const Scalar& value, DType dtype);

}  // namespace tenfold
