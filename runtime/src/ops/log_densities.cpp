#include <numbers>

#include "runtime/src/ops/chain_rule.h"
#include "runtime/src/ops/composite_table.h"
#include "runtime/src/ops/elementwise_composite.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/special.h"

namespace tenfold {
namespace {

constexpr double root_half = std::numbers::sqrt2 / 2;
constexpr double normal_peak = root_half * std::numbers::inv_sqrtpi;

Tensor xlogy_formula(const Tensor& x, const Tensor& y) {
  return where((x == 0) & ~isnan(y), 0, x * log(y));
}

Tensor xlogy_partial(const Tensor& x, const Tensor& y, std::size_t operand) {
  return operand == 0 ? log(y) : chain_multiply(x, 1 / y);
}

/// φ(-t) / Φ(-t), by Laplace's continued fraction. Nothing cancels in it or in its derivatives.
Tensor hazard_in_tail(const Tensor& t, int depth) {
  Tensor fraction = t;
  for (int k = depth; k > 0; --k) fraction = t + (k / fraction);
  return fraction;
}

Tensor log_ndtr_formula(const Tensor& x) {
  const Tensor lesser_tail = 0.5 * erfc(abs(x) * root_half);
  // The tail of a float32 underflows at 13, and that of a float64 at 38.
  const bool is_single = x.dtype() == float32;
  const Tensor is_far = x < (is_single ? -10 : -30);
  const Tensor scaled =
      where(is_far, normal_peak / hazard_in_tail(-x, is_single ? 3 : 6), lesser_tail);
  return where(x > 0, log1p(-lesser_tail), log(scaled) - where(is_far, (0.5 * x) * x, 0));
}

/// Later derivatives are those of this formula, and lose up to x⁴ ULP short of the tail.
Tensor log_ndtr_slope(const Tensor& x) {
  const Tensor wide = astype(x, float64);
  const Tensor is_far = wide < -5;
  const Tensor near = where(is_far, 0, wide);
  const Tensor quotient = (2 * normal_peak) * exp(-0.5 * square(near)) / erfc(near * -root_half);
  const Tensor tail = hazard_in_tail(where(is_far, -wide, 5), x.dtype() == float32 ? 14 : 32);
  return astype(where(is_far, tail, quotient), x.dtype());
}

constexpr Composite xlogy_definition = binary_composite<xlogy_formula, xlogy_partial>("xlogy");
constexpr Composite log_ndtr_definition =
    unary_composite<log_ndtr_formula, log_ndtr_slope>("log_ndtr");

}  // namespace

std::vector<const Composite*> log_density_composites() {
  return {&xlogy_definition, &log_ndtr_definition};
}

Tensor xlogy(const Operand& x, const Operand& y) { return apply_to_reals(xlogy_definition, x, y); }
Tensor log_ndtr(const Tensor& x) { return apply_to_reals(log_ndtr_definition, x); }

}  // namespace tenfold
