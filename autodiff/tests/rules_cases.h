#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <limits>
#include <vector>

#include "autodiff/tests/flat_cases.h"
#include "tenfold/composites.h"

// Compares derivatives with known values, in every mixture of the two modes.

namespace tenfold::flat_cases {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

using Complex = std::complex<double>;
using Numbers = std::vector<Complex>;

Tensor pushed(const Function& f, const Tensor& x, const Tensor& tangent);
Tensor pulled(const Function& f, const Tensor& x, const Tensor& cotangent);

/// Each element is equal, or within `tolerance` times the expected modulus, so 0 must be exact.
testing::AssertionResult is_near(const Tensor& found, const Numbers& expected,
                                 double tolerance = 1e-14);

/// Whether a function of one number has these first, second and further derivatives at `x`.
testing::AssertionResult has_derivatives(const Function& f, double x,
                                         const std::vector<double>& expected,
                                         double tolerance = 1e-14);

/// Whether a real function has this Jacobian, with a row for each element of its result.
testing::AssertionResult has_jacobian(const Function& f, const Tensor& x, const Numbers& expected,
                                      double tolerance = 1e-14);

/// For a real linear function, whose Jacobian follows from its values at unit vectors.
testing::AssertionResult is_its_own_derivative(const Function& f, const Shape& shape);

}  // namespace tenfold::flat_cases
