#include "einsum/src/program/scaling.h"

#include <limits>

#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::contraction {
namespace {

/// `least` if there are no elements, which a symbolic extent may turn out to mean.
Tensor greatest(const Tensor& x, double least) {
  const Dim count = element_count(x.shape());
  if (is_less_equal(1, count) == Truth::Yes) return max(x);
  return max(pad(reshape(x, {count}), {{0, 1}}, {.value = least}));
}

/// The largest magnitude of any real or imaginary part.
Tensor largest_part(const Tensor& x) {
  const Tensor value = stop_gradient(x);
  return astype(
      greatest(is_complex(x.dtype()) ? maximum(abs(real(value)), abs(imag(value))) : abs(value), 0),
      float64);
}

/// The power of two must be a normal number of the dtype.
double reach_of(const Tensor& x) { return real_dtype(x.dtype()) == float32 ? 126 : 1022; }

/// It is put together from its bits, so it is exact on every device.
Tensor times_power_of_two(const Tensor& x, const Tensor& exponent) {
  const Tensor biased = astype(maximum(exponent + 1023, 0), int64);
  return x * astype(bitcast(biased << 52, float64), real_dtype(x.dtype()));
}

/// The mantissa that has the same value with `exponent`. Only zeros are ever scaled up.
Tensor mantissa_at(const ScaledTensor& x, const Tensor& exponent) {
  return times_power_of_two(x.mantissa, minimum(x.exponent - exponent, reach_of(x.mantissa)));
}

}  // namespace

ScaledTensor normalised(const ScaledTensor& x) {
  if (!x.exponent.defined()) return x;
  const Tensor largest = largest_part(x.mantissa);
  const double reach = reach_of(x.mantissa);
  const Tensor power = astype((bitcast(largest, int64) >> 52) - 1023, float64);
  const Tensor taken = where(isfinite(largest) & (largest > 0), clip(power, -reach, reach), 0);
  return {times_power_of_two(x.mantissa, -taken), x.exponent + taken};
}

// Zeros must not set the scale, since their exponent may be far above the others'.

ScaledTensor sum_of(const ScaledTensor& a, const ScaledTensor& b) {
  if (!a.exponent.defined()) return {a.mantissa + b.mantissa, {}};
  const Tensor exponent =
      where(any(a.mantissa), where(any(b.mantissa), maximum(a.exponent, b.exponent), a.exponent),
            b.exponent);
  return {mantissa_at(a, exponent) + mantissa_at(b, exponent), exponent};
}

ScaledTensor with_one_exponent(const ScaledTensor& stack) {
  if (!stack.exponent.defined()) return stack;
  constexpr double none = -std::numeric_limits<double>::infinity();
  AxisList rest;
  for (int axis = 1; axis < stack.mantissa.ndim(); ++axis) rest.push_back(axis);
  const Tensor highest = greatest(where(any(stack.mantissa, rest), stack.exponent, none), none);
  const Tensor exponent = where(highest == none, greatest(stack.exponent, 0), highest);
  return {mantissa_at({stack.mantissa, expand_dims(stack.exponent, rest)}, exponent), exponent};
}

}  // namespace tenfold::contraction
