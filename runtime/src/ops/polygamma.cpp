#include <array>
#include <cmath>
#include <iterator>
#include <limits>
#include <numbers>
#include <vector>

#include "runtime/src/core/fail.h"
#include "runtime/src/core/float_mode.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/elementwise_composite.h"
#include "runtime/src/ops/polynomial.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/elementwise.h"
#include "tenfold/special.h"

// In float64: the recurrence moves the argument up to where the asymptotic series holds, and the
// reflection formula serves negative ones (DLMF, sections 5.5, 5.11 and 5.15).

namespace tenfold {
namespace {

constexpr int highest_order = 20;
constexpr int shift = 10;
/// The Bernoulli numbers B2, B4 and so on.
constexpr std::array bernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                  5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

/// The value at the root is taken from each term, which leaves the distance from the root as a
/// factor of all of them. So nothing cancels there. The argument is `x` plus the tiny `lost`.
Tensor positive_digamma(const Tensor& x, const Tensor& lost) {
  constexpr double root = 0x1.762d86356be3fp+0;
  constexpr double root_rest = 0x1.b86a722197829p-54;
  constexpr double b = root + shift;
  // The sum of B(2k) u^k / 2k, less its value at u = 1 / b², over the difference in u.
  std::array<double, bernoulli.size()> quotient = {};
  double carried = 0;
  for (std::size_t k = bernoulli.size(); k-- > 0;) {
    quotient[k] = carried =
        (carried / (b * b)) + (bernoulli[k] / (2.0 * static_cast<double>(k + 1)));
  }
  const Tensor finite = minimum(x, 0x1p500);
  const Tensor inverse = 1 / (finite + shift);
  Tensor total =
      (inverse / b) * (0.5 + ((inverse + (1 / b)) * polynomial(square(inverse), quotient)));
  for (int k = shift - 1; k > 0; --k) total += (1 / (root + k)) / (finite + k);
  const Tensor distance = (finite - root) + (lost - root_rest);
  return (distance * total) + log1p(((x - root) + (lost - root_rest)) / b) +
         ((distance / root) / finite);
}

Tensor power(const Tensor& x, int exponent) {
  if (exponent == 1) return x;
  const Tensor even = square(power(x, exponent / 2));
  return exponent % 2 == 0 ? even : even * x;
}

Tensor positive_polygamma(int order, const Tensor& x) {
  std::array<double, bernoulli.size()> series = {};
  double weight = (order + 1) / 2.0;
  for (int k = 0; k < std::ssize(series); ++k) {
    series[k] = bernoulli[k] * weight;
    weight *=
        (order + (2.0 * k) + 2) * (order + (2.0 * k) + 3) / (((2.0 * k) + 3) * ((2.0 * k) + 4));
  }
  const Tensor inverse = 1 / (x + shift);
  Tensor total =
      power(inverse, order) *
      ((1.0 / order) + (inverse * (0.5 + (inverse * polynomial(square(inverse), series)))));
  for (int k = shift - 1; k > 0; --k) total += power(1 / (x + k), order + 1);
  total += power(1 / x, order + 1);
  double factor = -1;
  for (int k = 1; k <= order; ++k) factor *= -k;
  return factor * total;
}

/// The derivative of π cot(πx) of this order, which is a polynomial in the cotangent.
Tensor cotangent_derivative(int order, const Tensor& x) {
  std::vector<double> coefficients = {0, std::numbers::pi};
  for (int step = 0; step < order; ++step) {
    std::vector<double> next(coefficients.size() + 1);
    for (std::size_t k = 1; k < coefficients.size(); ++k) {
      const double term = -std::numbers::pi * static_cast<double>(k) * coefficients[k];
      next[k - 1] += term;
      next[k + 1] += term;
    }
    coefficients = std::move(next);
  }
  const Tensor rest = x - round(x);
  const Tensor is_steep = abs(rest) > 0.25;
  const Tensor tangent = tan(std::numbers::pi * where(is_steep, copysign(0.5, rest) - rest, rest));
  const Tensor value = polynomial(where(is_steep, tangent, 1 / tangent), coefficients);
  // A pole of odd order has no sign.
  return order % 2 == 0 ? where(rest == 0, std::numeric_limits<double>::quiet_NaN(), value) : value;
}

Tensor decompose(const CompositeAttributes& attributes, const Refs<Tensor>& operands) {
  const DefaultFloatMode mode;
  const auto order = static_cast<int>(attributes.parameter);
  const Tensor x = astype(operands[0], float64);
  const Tensor is_negative = x < 0;
  const Tensor positive = where(is_negative, 1 - x, x);
  const auto lost = [&] { return where(is_negative & (x > -1), (1 - positive) - x, 0); };
  const Tensor value =
      order == 0 ? positive_digamma(positive, lost()) : positive_polygamma(order, positive);
  const Tensor reflected =
      (order % 2 == 0 ? value : -value) - cotangent_derivative(order, minimum(x, -0.0));
  return astype(where(is_negative, reflected, value), operands[0].dtype());
}

TensorType infer_type(const CompositeAttributes& attributes, const Refs<TensorType>& operands) {
  const double order = attributes.parameter;
  if (!(order >= 0 && order <= highest_order)) {
    fail<ArgumentError>("polygamma: the order must be from 0 to {}, not {}", highest_order, order);
  }
  return operands[0];
}

Tensor next_order(const CompositeUse& use, std::size_t /*operand*/) {
  return polygamma(static_cast<int>(use.attributes.parameter) + 1, use.operands[0]);
}

constexpr Composite polygamma_definition{.name = "polygamma",
                                         .infer = infer_type,
                                         .decompose = decompose,
                                         .rule = {.reads_operands = 0b1, .partial = next_order},
                                         .is_elementwise = true};

Tensor of_order(std::string_view op, int order, const Tensor& x) {
  return bind(Op::Composite,
              CompositeAttributes{&polygamma_definition, {}, static_cast<double>(order)},
              {*Converted(op, x, float_dtype(op, x.dtype()))});
}

}  // namespace

std::vector<const Composite*> polygamma_composites() { return {&polygamma_definition}; }

Tensor digamma(const Tensor& x) { return of_order("digamma", 0, x); }
Tensor polygamma(int order, const Tensor& x) { return of_order("polygamma", order, x); }

}  // namespace tenfold
