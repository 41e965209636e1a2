#include <limits>
#include <numbers>

#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/elementwise_composite.h"
#include "tenfold/composites.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold {
namespace {

/// The derivative of the sigmoid, given exp(-|x|). s (1 - s) would cancel for large x.
Tensor bell(const Tensor& small) { return small / square(1 + small); }

Tensor logistic_density(const Tensor& x);
Tensor stable_logistic_density(const Tensor& x) { return bell(exp(-abs(x))); }
Tensor logistic_density_slope(const Tensor& x) { return tanh(-0.5 * x) * logistic_density(x); }

constexpr Composite logistic_density_definition =
    unary_composite<stable_logistic_density, logistic_density_slope>("logistic_density");

Tensor logistic_density(const Tensor& x) { return bind_unary(logistic_density_definition, x); }

/// cosh(z) is cos(iz), which does not cancel near the poles as a sum of exponentials would.
Tensor stable_sech_squared(const Tensor& x) {
  if (is_complex(x.dtype())) return square(1 / cos(complex(-imag(x), real(x))));
  return 4 * bell(exp(-2 * abs(x)));
}

Tensor sech_squared_slope(const Tensor& x) { return (-2 * tanh(x)) * sech_squared(x); }

/// exp(-|x|) cannot overflow, and serves both signs.
Tensor stable_sigmoid(const Tensor& x) {
  const Tensor small = exp(-abs(x));
  return where(x < 0, small, 1) / (1 + small);
}

/// `x` times a gate that has fallen to 0 long before `x` is -inf, where the product would be NaN.
Tensor gated(const Tensor& x, const Tensor& gate) {
  return maximum(x, std::numeric_limits<float>::lowest()) * gate;
}

/// The sigmoid is subnormal before the product is, so `x` goes between two halves of its exponent.
Tensor stable_silu(const Tensor& x) {
  const Tensor root = exp(-0.5 * abs(x));
  return where(x < 0, gated(x, root) * root, x) / (1 + square(root));
}

Tensor silu_slope(const Tensor& x) { return sigmoid(x) + chain_multiply(x, logistic_density(x)); }

Tensor stable_softplus(const Tensor& x) { return maximum(x, 0) + log1p(exp(-abs(x))); }

constexpr double inverse_root_two = std::numbers::sqrt2 / 2;

Tensor normal_distribution(const Tensor& x) { return 0.5 * erfc(x * -inverse_root_two); }

Tensor stable_gelu(const Tensor& x) { return gated(x, normal_distribution(x)); }

Tensor gelu_slope(const Tensor& x) {
  constexpr double peak = inverse_root_two * std::numbers::inv_sqrtpi;
  return normal_distribution(x) + chain_multiply(x, peak * exp(-0.5 * square(x)));
}

/// (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u. This is 2u, or with
/// `Weight` 3, x times its derivative.
template <int Weight>
Tensor gelu_cubic(const Tensor& x) {
  constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double cubic = Weight * 0.044715 * linear;
  return x * (linear + (cubic * square(x)));
}

Tensor stable_gelu_tanh(const Tensor& x) { return gated(x, stable_sigmoid(gelu_cubic<1>(x))); }

Tensor gelu_tanh_slope(const Tensor& x) {
  const Tensor cubic = gelu_cubic<1>(x);
  return sigmoid(cubic) + chain_multiply(gelu_cubic<3>(x), logistic_density(cubic));
}

Tensor stable_logaddexp(const Tensor& a, const Tensor& b) {
  // Equal infinities have no difference.
  return maximum(a, b) + log1p(exp(where(a == b, 0, -abs(a - b))));
}

/// Only infinite ties are set apart: at finite ones, the difference carries the higher derivatives.
Tensor logaddexp_partial(const Tensor& a, const Tensor& b, std::size_t operand) {
  const Tensor gap = a - b;
  return sigmoid(where((a == b) & isnan(gap), 0, operand == 0 ? gap : -gap));
}

constexpr Composite sech_squared_definition =
    unary_composite<stable_sech_squared, sech_squared_slope>("sech_squared");
constexpr Composite sigmoid_definition =
    unary_composite<stable_sigmoid, logistic_density>("sigmoid");
constexpr Composite silu_definition = unary_composite<stable_silu, silu_slope>("silu");
constexpr Composite softplus_definition = unary_composite<stable_softplus, sigmoid>("softplus");
constexpr Composite gelu_definition = unary_composite<stable_gelu, gelu_slope>("gelu");
constexpr Composite gelu_tanh_definition =
    unary_composite<stable_gelu_tanh, gelu_tanh_slope>("gelu_tanh");
constexpr Composite logaddexp_definition =
    binary_composite<stable_logaddexp, logaddexp_partial>("logaddexp");

}  // namespace

std::vector<const Composite*> activation_composites() {
  return {&logistic_density_definition, &sech_squared_definition,
          &sigmoid_definition,          &silu_definition,
          &softplus_definition,         &gelu_definition,
          &gelu_tanh_definition,        &logaddexp_definition};
}

Tensor sech_squared(const Tensor& x) { return bind_unary(sech_squared_definition, x); }
Tensor sigmoid(const Tensor& x) { return apply_to_reals(sigmoid_definition, x); }
Tensor silu(const Tensor& x) { return apply_to_reals(silu_definition, x); }
Tensor softplus(const Tensor& x) { return apply_to_reals(softplus_definition, x); }
Tensor gelu(const Tensor& x) { return apply_to_reals(gelu_definition, x); }
Tensor gelu_tanh(const Tensor& x) { return apply_to_reals(gelu_tanh_definition, x); }

Tensor logaddexp(const Operand& a, const Operand& b) {
  return apply_to_reals(logaddexp_definition, a, b);
}

}  // namespace tenfold
