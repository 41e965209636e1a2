#pragma once

#include "tenfold/tensor.h"

// Ops that exist for derivative rules. They take floats or complex numbers, and do not promote.

namespace tenfold {

/// +0 where either factor is zero, even if the other is infinite or NaN, and else the product.
Tensor chain_multiply(const Tensor& a, const Tensor& b);

/// The derivative of tanh, with relative accuracy in the tails.
Tensor sech_squared(const Tensor& x);

// The derivatives of functions that are primitives for real numbers and composites for complex
// ones.
Tensor asin_slope(const Tensor& x);
Tensor acos_slope(const Tensor& x);
Tensor asinh_slope(const Tensor& x);
Tensor acosh_slope(const Tensor& x);
Tensor atanh_slope(const Tensor& x);

}  // namespace tenfold
