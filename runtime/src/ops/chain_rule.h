#pragma once

#include "tenfold/tensor.h"

// Ops that exist for derivative rules. They take floats or complex numbers, and do not promote.

namespace tenfold {

/// +0 where either factor is zero, even if the other is infinite or NaN, and else the product.
Tensor chain_multiply(const Tensor& a, const Tensor& b);

/// The derivative of tanh, with relative accuracy in the tails.
Tensor sech_squared(const Tensor& x);

}  // namespace tenfold
