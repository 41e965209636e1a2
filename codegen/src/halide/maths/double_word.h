#pragma once

#include "codegen/src/halide/maths/lanes.h"

// Arithmetic with about twice the precision of a float. Nothing is renormalised, so an error is
// small beside the operands, but not beside a result in which they cancel.

namespace tenfold::halide {

/// The unevaluated sum of a float and a much smaller one.
struct DoubleWord {
  Lanes high;
  Lanes low;
};

/// The first two entries of a constant, in the type of `model`.
inline DoubleWord double_word(const Table& constant, const Lanes& model) {
  return {model.like(constant(model)[0]), model.like(constant(model)[1])};
}

/// Knuth's sum without error.
inline DoubleWord exact_sum(const Lanes& a, const Lanes& b) {
  const Lanes sum = a + b;
  const Lanes b_part = sum - a;
  return {sum, (a - (sum - b_part)) + (b - b_part)};
}

/// Dekker's, for a `large` that is 0 or has an exponent no lower than that of `small`.
inline DoubleWord exact_ordered_sum(const Lanes& large, const Lanes& small) {
  const Lanes sum = large + small;
  return {sum, (large - sum) + small};
}

inline DoubleWord exact_product(const Lanes& a, const Lanes& b) {
  const Lanes product = a * b;
  return {product, fma(a, b, -product)};
}

inline DoubleWord operator-(const DoubleWord& x) { return {-x.high, -x.low}; }

inline DoubleWord operator+(const DoubleWord& a, const Lanes& b) {
  const DoubleWord sum = exact_sum(a.high, b);
  return {sum.high, sum.low + a.low};
}

inline DoubleWord operator+(const DoubleWord& a, const DoubleWord& b) {
  const DoubleWord sum = a + b.high;
  return {sum.high, sum.low + b.low};
}

inline DoubleWord operator*(const DoubleWord& a, const Lanes& b) {
  const DoubleWord product = exact_product(a.high, b);
  return {product.high, fma(a.low, b, product.low)};
}

inline DoubleWord operator*(const DoubleWord& a, const DoubleWord& b) {
  const DoubleWord product = a * b.high;
  return {product.high, fma(a.high, b.low, product.low)};
}

inline DoubleWord operator/(const DoubleWord& a, const DoubleWord& b) {
  const Lanes reciprocal = 1 / b.high;
  const Lanes quotient = a.high * reciprocal;
  const Lanes rest = fma(-quotient, b.high, a.high) + fma(-quotient, b.low, a.low);
  return {quotient, rest * reciprocal};
}

inline DoubleWord select(const Lanes& condition, const DoubleWord& a, const DoubleWord& b) {
  return {select(condition, a.high, b.high), select(condition, a.low, b.low)};
}

}  // namespace tenfold::halide
