#pragma once

#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Special functions of real numbers, with SciPy's names and special values. Integers and bools give
// float64. `erf` and `erfc` are in elementwise.h.

namespace tenfold {

/// The inverse of `erf`, within 8 ULP. It gives the same bits on every device.
Tensor erfinv(const Tensor& x);

/// log |Γ(x)|, within 8 ULP. Below 0 that is of the larger of the result and 1.
Tensor lgamma(const Tensor& x);
/// Its derivative, within 8 ULP. Below 0 that is of the larger term of the reflection formula.
Tensor digamma(const Tensor& x);
/// The derivative of `digamma` of an order from 0 to 20, within 8 + 4 `order` ULP in the same
/// sense, where the result is above 1e-290.
Tensor polygamma(int order, const Tensor& x);

/// x log(y), but 0 where x is 0 and y is not NaN.
Tensor xlogy(const Operand& x, const Operand& y);

/// The logarithm of the normal distribution function, within 8 ULP; above 0, 8 + 2x².
Tensor log_ndtr(const Tensor& x);

}  // namespace tenfold
