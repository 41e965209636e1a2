#include <numbers>

#include "autodiff/src/rules/elementwise.h"
#include "runtime/src/core/float_mode.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/special.h"

// Each derivative is written so that nothing cancels in it, or in its own derivatives: that of
// expm1 is not y + 1, and that of tanh is not 1 - y².

namespace tenfold {
namespace {

using Function = Tensor (*)(const Tensor&);

template <Function Derivative>
Tensor at_operand(const Application& use, std::size_t /*operand*/) {
  return Derivative(use.operands[0]);
}

template <Function Derivative>
Tensor at_result(const Application& use, std::size_t /*operand*/) {
  return Derivative(use.result);
}

template <Function Derivative>
constexpr Rule from_operand = rule_of_partials<at_operand<Derivative>>(always_reads<0b1>);

template <Function Derivative>
constexpr Rule from_result = rule_of_partials<at_result<Derivative>>(always_reads<0, true>);

Tensor exp_slope(const Tensor& y) { return y; }
Tensor log1p_slope(const Tensor& x) { return 1 / (1 + x); }
Tensor log2_slope(const Tensor& x) { return std::numbers::log2e / x; }
Tensor log10_slope(const Tensor& x) { return std::numbers::log10e / x; }
Tensor tan_slope(const Tensor& y) { return 1 + square(y); }
Tensor cos_slope(const Tensor& x) { return -sin(x); }
Tensor sqrt_slope(const Tensor& y) { return 0.5 / y; }
Tensor rsqrt_slope(const Tensor& y) { return (-0.5 * y) * square(y); }

template <int Sign>
Tensor erf_slope(const Tensor& x) {
  constexpr double peak = Sign * 2 * std::numbers::inv_sqrtpi;
  return peak * exp(-square(x));
}

/// The square of the radius could overflow or underflow.
Tensor atan2_partial(const Application& use, std::size_t operand) {
  const Tensor radius = hypot(use.operands[0], use.operands[1]);
  return chain_multiply((operand == 0 ? use.operands[1] : -use.operands[0]) / radius, 1 / radius);
}

Reads reads_pow(const Signature& /*signature*/, std::size_t operand) {
  return operand == 0 ? Reads{.operands = 0b11} : Reads{.operands = 0b01, .result = true};
}

/// An exponent that is a plain number lets `pow` multiply small powers out. Reading one
/// from a GPU would wait for it.
Tensor power_below(const Tensor& x, const Tensor& exponent) {
  if (exponent.ndim() > 0 || exponent.is_traced() || is_taped(exponent) ||
      is_complex(exponent.dtype()) || !exponent.device().is_cpu()) {
    return pow(x, exponent - 1);
  }
  const DefaultFloatMode mode;
  return pow(x, exponent.item().inexact().real() - 1);
}

/// At a base of 0, the chain product makes the slope of a constant or of a vanishing power 0. A
/// test for that case would do so too, but would hide the mixed derivatives.
Tensor pow_partial(const Application& use, std::size_t operand) {
  const Tensor& x = use.operands[0];
  if (operand == 1) return chain_multiply(use.result, log(x));
  return chain_multiply(use.operands[1], power_below(x, use.operands[1]));
}

}  // namespace

constexpr Rule exp_rule = from_result<exp_slope>;
constexpr Rule expm1_rule = from_operand<exp>;
constexpr Rule log_rule = from_operand<reciprocal>;
constexpr Rule log1p_rule = from_operand<log1p_slope>;
constexpr Rule sin_rule = from_operand<cos>;
constexpr Rule cos_rule = from_operand<cos_slope>;
constexpr Rule tanh_rule = from_operand<sech_squared>;
constexpr Rule sqrt_rule = from_result<sqrt_slope>;
constexpr Rule rsqrt_rule = from_result<rsqrt_slope>;
constexpr Rule erf_rule = from_operand<erf_slope<1>>;
constexpr Rule erfc_rule = from_operand<erf_slope<-1>>;
constexpr Rule log2_rule = from_operand<log2_slope>;
constexpr Rule log10_rule = from_operand<log10_slope>;
constexpr Rule tan_rule = from_result<tan_slope>;
constexpr Rule asin_rule = from_operand<asin_slope>;
constexpr Rule acos_rule = from_operand<acos_slope>;
constexpr Rule sinh_rule = from_operand<cosh>;
constexpr Rule cosh_rule = from_operand<sinh>;
constexpr Rule asinh_rule = from_operand<asinh_slope>;
constexpr Rule acosh_rule = from_operand<acosh_slope>;
constexpr Rule atanh_rule = from_operand<atanh_slope>;
constexpr Rule lgamma_rule = from_operand<digamma>;
constexpr Rule atan2_rule = rule_of_partials<atan2_partial>(always_reads<0b11>);
constexpr Rule real_abs_rule = from_operand<sign>;
constexpr Rule pow_rule = rule_of_partials<pow_partial>(reads_pow);

}  // namespace tenfold
