#pragma once

#include "runtime/src/cpu/loops/isa/arithmetic.h"

// Floor division, remainders and integer powers. Nothing traps.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

template <IntegerLane T>
T floor_divide(T a, T b) {
  if (b == 0) return 0;
  if (b == -1) return subtract(T{0}, a);
  return a / b - static_cast<T>(a % b != 0 && (a < 0) != (b < 0));
}

template <IntegerLane T>
T floor_remainder(T a, T b) {
  if (b == 0 || b == -1) return 0;
  const T truncated = a % b;
  return truncated != 0 && (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

template <FloatLane T>
T floor_remainder(T a, T b) {
  const T truncated = fmod(a, b);
  if (truncated == 0) return copysign(T{0}, b);
  return (truncated < 0) != (b < 0) ? truncated + b : truncated;
}

/// The quotient that goes with `floor_remainder`; floor(a / b) can be one greater.
template <FloatLane T>
T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const T truncated = fmod(a, b);
  T quotient = (a - truncated) / b;
  if (truncated != 0 && (truncated < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return copysign(T{0}, a / b);
  // The quotient is an integer but for rounding.
  const T below = floor(quotient);
  return quotient - below > T{0.5} ? below + 1 : below;
}

/// A negative exponent gives the true power, truncated; for a base of 0 that is a division by zero.
template <IntegerLane T>
T integer_pow(T base, T exponent) {
  if (exponent < 0) {
    if (base != 1 && base != -1) return 0;
    return exponent % 2 == 0 ? 1 : base;
  }
  T power = 1;
  for (; exponent > 0; exponent /= 2, base = multiply(base, base)) {
    if (exponent % 2 == 1) power = multiply(power, base);
  }
  return power;
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
