#pragma once

#include "runtime/src/cpu/loops/isa/arithmetic.h"

// The complex operations that need a squared modulus. Their textbook formulas serve, in double,
// where no product of two parts can overflow or underflow.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

// Conditions are combined without short circuits, which would keep loops from being vectorised.
template <class... Conditions>
bool all_of(Conditions... conditions) {
  return (static_cast<unsigned>(conditions) & ...) != 0;
}

template <class... Conditions>
bool any_of(Conditions... conditions) {
  return (static_cast<unsigned>(conditions) | ...) != 0;
}

template <FloatLane T>
bool is_moderate_part(T x) {
  if constexpr (sizeof(T) == 4) {
    return fabs(x) <= greatest<T>;
  } else {
    return all_of(fabs(x) < 0x1p500, any_of(fabs(x) > 0x1p-500, x == 0));
  }
}

template <ComplexLane T>
bool is_moderate(T z) {
  return all_of(is_moderate_part(z.real), is_moderate_part(z.imag));
}

template <ComplexLane T>
bool is_moderate_divisor(T z) {
  return all_of(is_moderate(z), any_of(z.real != 0, z.imag != 0));
}

template <ComplexLane T>
bool is_moderate_quotient(T a, T b) {
  return all_of(is_moderate(a), is_moderate_divisor(b));
}

template <ComplexLane T>
double squared_modulus(T z) {
  return double{z.real} * z.real + double{z.imag} * z.imag;
}

template <ComplexLane T>
T quotient_of_parts(double real, double imag, double divisor) {
  return {static_cast<PartOf<T>>(real / divisor), static_cast<PartOf<T>>(imag / divisor)};
}

template <ComplexLane T>
PartOf<T> moderate_abs(T z) {
  return static_cast<PartOf<T>>(sqrt(squared_modulus(z)));
}

template <ComplexLane T>
PartOf<T> general_abs(T z) {
  return static_cast<PartOf<T>>(__builtin_hypot(z.real, z.imag));
}

template <ComplexLane T>
T moderate_sign(T z) {
  return quotient_of_parts<T>(z.real, z.imag, sqrt(squared_modulus(z)));
}

template <ComplexLane T>
T moderate_divide(T a, T b) {
  // A real divisor is scaled to 1, so that each part is rounded once.
  const bool is_real = b.imag == 0;
  const double c = is_real ? copysign(1.0, double{b.real}) : double{b.real};
  const double d = b.imag;
  const auto numerator = multiply<Complex128>({a.real, a.imag}, {c, -d});
  return quotient_of_parts<T>(numerator.real, numerator.imag, b.real * c + d * d);
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
