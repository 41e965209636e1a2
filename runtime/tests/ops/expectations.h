#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <exception>
#include <functional>
#include <limits>
#include <string_view>
#include <typeinfo>
#include <vector>

#include "tenfold/composites.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::op_tests {

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::complex<double> i1 = {0, 1};

/// 0, 1, 2, ... in row-major order.
Tensor counting(const Shape& shape, DType dtype = int64);

/// Whether `x` has this type and these elements. Integers must be equal. Floats may differ by
/// `tolerance` times the expected modulus; with none, they must be equal, as must the sign of a
/// real zero.
testing::AssertionResult holds(const Tensor& x, DType dtype, const Shape& shape,
                               const std::vector<Scalar>& expected, double tolerance = 0);

/// The same for a vector.
testing::AssertionResult holds(const Tensor& x, DType dtype, const std::vector<Scalar>& expected);
testing::AssertionResult near(const Tensor& x, DType dtype, const std::vector<Scalar>& expected,
                              double tolerance);

/// Whether `action` throws exactly `kind` with `cause` in its message, and leaves the library
/// working.
testing::AssertionResult throws(const std::type_info& kind, const std::function<void()>& action,
                                std::string_view cause);

}  // namespace tenfold::op_tests

#define EXPECT_REFUSED(Kind, cause, ...) \
  EXPECT_TRUE(                           \
      ::tenfold::op_tests::throws(typeid(Kind), [&] { static_cast<void>(__VA_ARGS__); }, cause))
