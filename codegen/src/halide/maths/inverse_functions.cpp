#include "codegen/src/halide/maths/elementary.h"

// The textbook formulas, with the argument of the last function in twice the precision.

namespace tenfold::halide {
namespace {

DoubleWord normalised(const DoubleWord& x) { return exact_ordered_sum(x.high, x.low); }

/// sqrt(a b + shift), where that is above 0.
DoubleWord root_of(const Lanes& a, const Lanes& b, double shift) {
  const DoubleWord square = normalised(exact_product(a, b) + a.like(shift));
  const Lanes root = sqrt(square.high);
  return {root, (fma(-root, root, square.high) + square.low) / (root + root)};
}

/// Completes an odd function with a slope of 1 at 0, given its value at |x|.
Lanes odd(const Lanes& x, const Lanes& value) {
  return select(abs(x) < by_width(x, 0x1p-13, 0x1p-28), x, value | sign_bit(x));
}

}  // namespace

Lanes asin(const Lanes& x) {
  const DoubleWord cosine = root_of(x, -x, 1);
  return atan2(x, cosine.high, -abs(x) * cosine.low);
}

Lanes acos(const Lanes& x) {
  const DoubleWord sine = root_of(x, -x, 1);
  return atan2(sine.high, x, x * sine.low);
}

Lanes asinh(const Lanes& x) { return odd(x, log(normalised(root_of(x, x, 1) + abs(x)))); }
Lanes acosh(const Lanes& x) { return log(normalised(root_of(x, x, -1) + x)); }

Lanes atanh(const Lanes& x) {
  return odd(x,
             log(normalised(exact_ordered_sum(1, abs(x)) / exact_ordered_sum(1, -abs(x)))) * 0.5);
}

}  // namespace tenfold::halide
