#include "autodiff/tests/rules_cases.h"

#include <cstddef>
#include <string>
#include <utility>

namespace tenfold::flat_cases {
namespace {

/// Stacks what `f` gives for each unit vector of this shape.
Tensor at_unit_vectors(const Function& f, const Shape& shape, int axis) {
  List columns;
  for (const Tensor& unit : unstack(eye(element_count(shape)))) {
    columns.push_back(reshape(f(reshape(unit, shape)), {-1}));
  }
  return stack(columns, axis);
}

}  // namespace

Tensor pushed(const Function& f, const Tensor& x, const Tensor& tangent) {
  return detail::jvp("jvp", flat(f), {&x, 1}, {&tangent, 1}).derivatives[0];
}

Tensor pulled(const Function& f, const Tensor& x, const Tensor& cotangent) {
  return detail::vjp("vjp", flat(f), {&x, 1}).second({&cotangent, 1})[0];
}

testing::AssertionResult is_near(const Tensor& found, const Numbers& expected, double tolerance) {
  const Numbers numbers = astype(found, complex128).to_vector<Complex>();
  bool near = numbers.size() == expected.size();
  for (std::size_t i = 0; near && i < numbers.size(); ++i) {
    const double error = std::abs(numbers[i] - expected[i]) / std::abs(expected[i]);
    near = numbers[i] == expected[i] || error <= tolerance;
  }
  if (near) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << testing::PrintToString(numbers) << " is not " << testing::PrintToString(expected);
}

testing::AssertionResult has_derivatives(const Function& f, double x,
                                         const std::vector<double>& expected, double tolerance) {
  std::vector<std::pair<std::string, Function>> derivatives = {{"f", f}};
  for (const double value : expected) {
    for (const auto& [name, lower] : std::exchange(derivatives, {})) {
      derivatives.emplace_back("forward " + name, forward(lower));
      derivatives.emplace_back("reverse " + name, reverse(lower));
    }
    for (const auto& [name, derivative] : derivatives) {
      testing::AssertionResult result = is_near(derivative(scalar(x)), {value}, tolerance);
      if (!result) return result << ", for " << name << " at " << x;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult has_jacobian(const Function& f, const Tensor& x, const Numbers& expected,
                                      double tolerance) {
  const auto column = [&](const Tensor& unit) { return pushed(f, x, unit); };
  const auto row = [&](const Tensor& unit) { return pulled(f, x, unit); };
  testing::AssertionResult result =
      is_near(at_unit_vectors(column, x.shape(), 1), expected, tolerance);
  if (!result) return result << ", in forward mode";
  return is_near(at_unit_vectors(row, f(x).shape(), 0), expected, tolerance) << ", in reverse mode";
}

testing::AssertionResult is_its_own_derivative(const Function& f, const Shape& shape) {
  return has_jacobian(f, ones(shape),
                      astype(at_unit_vectors(f, shape, 1), complex128).to_vector<Complex>());
}

}  // namespace tenfold::flat_cases
