#pragma once

#include "runtime/src/cpu/loops/isa/vector_maths.h"

// Complex elementary functions on vectors of parts. Each covers the usual arguments, and marks the
// lanes that it got right; complex_functions.h serves the others.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

template <FloatLane T>
struct ComplexLanes {
  Vector<T> real;
  Vector<T> imag;
  Mask<T> covered;
};

using Doubles = Vector<double>;

/// A number as the unevaluated sum of a double and a much smaller one.
struct DoubleWord {
  Doubles high;
  Doubles low;
};

/// Knuth's error-free sum.
inline DoubleWord exact_sum(Doubles a, Doubles b) {
  const Doubles sum = a + b;
  const Doubles from_b = sum - a;
  return {sum, (a - (sum - from_b)) + (b - from_b)};
}

/// Dekker's error-free product, by Veltkamp's split into halves.
inline DoubleWord exact_square(Doubles x) {
  const Doubles scaled = x * (0x1p27 + 1);
  const Doubles high = scaled - (scaled - x);
  const Doubles low = x - high;
  const Doubles square = x * x;
  return {square, ((high * high - square) + 2 * high * low) + low * low};
}

/// Whether x² + y² is far from overflow and underflow.
inline Mask<double> has_moderate_modulus(Doubles x, Doubles y) {
  const Doubles size = magnitude<double>(x) + magnitude<double>(y);
  return (size < 0x1p400) & (size > 0x1p-400);
}

/// Whether exp(growth) times a sine or a cosine of `angle` needs no scaling.
template <FloatLane T>
Mask<T> is_tame(Vector<T> growth, Vector<T> angle) {
  constexpr T greatest_growth = sizeof(T) == 4 ? 80 : 700;
  return (magnitude<T>(growth) < greatest_growth) & (magnitude<T>(angle) <= greatest<T>);
}

template <FloatLane T>
ComplexLanes<T> fast_exp(Vector<T> x, Vector<T> y) {
  const Vector<T> modulus = sleef_exp<T>(x);
  return {modulus * sleef_cos<T>(y), modulus * sleef_sin<T>(y), is_tame<T>(x, y)};
}

inline ComplexLanes<double> fast_sin(Doubles x, Doubles y) {
  return {sleef_sin<double>(x) * sleef_cosh<double>(y), sleef_cos<double>(x) * vector_sinh(y),
          is_tame<double>(y, x)};
}

inline ComplexLanes<double> fast_cos(Doubles x, Doubles y) {
  return {sleef_cos<double>(x) * sleef_cosh<double>(y), -sleef_sin<double>(x) * vector_sinh(y),
          is_tame<double>(y, x)};
}

/// Near the unit circle the real part cancels, so the squared modulus has twice the digits.
inline ComplexLanes<double> log_of(DoubleWord x, Doubles y) {
  const DoubleWord x_square = exact_square(x.high);
  const DoubleWord y_square = exact_square(y);
  const DoubleWord sum = exact_sum(x_square.high, y_square.high);
  const Doubles low = sum.low + (x_square.low + y_square.low + 2 * x.high * x.low);
  return {(sleef_log<double>(sum.high) + low / sum.high) / 2, sleef_atan2<double>(y, x.high),
          has_moderate_modulus(x.high, y) &
              (magnitude<double>(x.high - 1) + magnitude<double>(y) > 0x1p-20)};
}

inline ComplexLanes<double> fast_log(Doubles x, Doubles y) { return log_of({x, Doubles{}}, y); }

inline ComplexLanes<double> fast_log1p(Doubles x, Doubles y) {
  return log_of(exact_sum(Doubles{} + 1, x), y);
}

inline ComplexLanes<double> fast_sqrt(Doubles x, Doubles y) {
  const Doubles larger = square_root((magnitude<double>(x) + square_root(x * x + y * y)) / 2);
  const Doubles smaller = magnitude<double>(y) / (2 * larger);
  return {x < 0 ? smaller : larger, with_sign<double>(x < 0 ? larger : smaller, y),
          has_moderate_modulus(x, y)};
}

// The rounding errors of those below add up to several ULP of a double, so they suit complex64
// only.

inline ComplexLanes<double> rough_rsqrt(Doubles x, Doubles y) {
  const ComplexLanes<double> root = fast_sqrt(x, y);
  const Doubles modulus = root.real * root.real + root.imag * root.imag;
  return {root.real / modulus, -root.imag / modulus, root.covered};
}

inline ComplexLanes<double> rough_expm1(Doubles x, Doubles y) {
  const Doubles modulus = sleef_exp<double>(x);
  const Doubles half_sine = sleef_sin<double>(y / 2);
  return {sleef_expm1<double>(x) - 2 * half_sine * half_sine * modulus,
          modulus * sleef_sin<double>(y), is_tame<double>(x, y)};
}

inline ComplexLanes<double> rough_tanh(Doubles x, Doubles y) {
  const Doubles sinh = vector_sinh(x);
  const Doubles cosine = sleef_cos<double>(y);
  const Doubles divisor = sinh * sinh + cosine * cosine;
  return {sinh * square_root(1 + sinh * sinh) / divisor, sleef_sin<double>(y) * cosine / divisor,
          is_tame<double>(2 * x, y)};
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
