#pragma once

#include "tenfold/einsum.h"

// Arithmetic on a mantissa and an exponent. While it goes on, the exponent is a float64. With no
// exponent, nothing is scaled.

namespace tenfold::contraction {

/// The same value, with the largest magnitude in the mantissa near 1.
ScaledTensor normalised(const ScaledTensor& x);

ScaledTensor sum_of(const ScaledTensor& a, const ScaledTensor& b);

/// For a stack that has an exponent for each item along its first axis.
ScaledTensor with_one_exponent(const ScaledTensor& stack);

}  // namespace tenfold::contraction
