#pragma once

#include <complex>
#include <optional>
#include <tuple>
#include <vector>

#include "autodiff/tests/flat_cases.h"
#include "tenfold/tree.h"

namespace tenfold::tree_cases {

using flat_cases::refuses;
using flat_cases::values;
using Values = std::vector<double>;
using Complex = std::complex<double>;

struct Line {
  Tensor slope;
  std::optional<Tensor> intercept;
  int power = 1;
};

inline double number(const Tensor& x) { return x.item<double>(); }

inline auto near(const Values& expected) {
  return testing::Pointwise(testing::DoubleNear(1e-13), expected);
}

inline Tensor cube(const Tensor& x) { return x * x * x; }

/// a x², summed.
inline Tensor weighted_squares(const Tensor& x, const Tensor& a) { return sum(a * x * x); }

}  // namespace tenfold::tree_cases

template <>
inline constexpr auto tenfold::tree_members<tenfold::tree_cases::Line> =
    std::tuple(&tree_cases::Line::slope, &tree_cases::Line::intercept, &tree_cases::Line::power);
