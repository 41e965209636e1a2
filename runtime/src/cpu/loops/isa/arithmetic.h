#pragma once

#include "runtime/src/cpu/loops/isa/lanes.h"

// The operations that maps, folds and products share. Integers wrap.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

template <class T>
T add(T a, T b) {
  if constexpr (ComplexLane<T>) {
    return {a.real + b.real, a.imag + b.imag};
  } else if constexpr (IntegerLane<T>) {
    return static_cast<T>(static_cast<BitsOf<T>>(a) + static_cast<BitsOf<T>>(b));
  } else {
    return a + b;
  }
}

template <class T>
T subtract(T a, T b) {
  if constexpr (ComplexLane<T>) {
    return {a.real - b.real, a.imag - b.imag};
  } else if constexpr (IntegerLane<T>) {
    return static_cast<T>(static_cast<BitsOf<T>>(a) - static_cast<BitsOf<T>>(b));
  } else {
    return a - b;
  }
}

/// A product that is rounded before it is used. GCC's vectoriser fuses the pattern of a complex
/// multiplication even under -ffp-contract=off.
template <FloatLane T>
T rounded_product(T a, T b) {
#if __has_builtin(__builtin_assoc_barrier)
  return __builtin_assoc_barrier(a * b);
#else
  return a * b;
#endif
}

template <class T>
T multiply(T a, T b) {
  if constexpr (ComplexLane<T>) {
    return {rounded_product(a.real, b.real) - rounded_product(a.imag, b.imag),
            rounded_product(a.real, b.imag) + rounded_product(a.imag, b.real)};
  } else if constexpr (IntegerLane<T>) {
    return static_cast<T>(static_cast<BitsOf<T>>(a) * static_cast<BitsOf<T>>(b));
  } else {
    return a * b;
  }
}

template <class T>
T conjugate(T x) {
  if constexpr (ComplexLane<T>) {
    return {x.real, -x.imag};
  } else {
    return x;
  }
}

inline Flag logical_and(Flag a, Flag b) { return static_cast<Flag>(lesser(a, b) != 0); }
inline Flag logical_or(Flag a, Flag b) { return static_cast<Flag>((a | b) != 0); }

// With -0 below +0 and one NaN for all, any order of operands gives the same bits. The two choices
// differ only between zeros, where "and" and "or" of their bits pick the right sign.

template <class T>
T maximum(T a, T b) {
  if constexpr (FlagLane<T>) {
    return logical_or(a, b);
  } else if constexpr (FloatLane<T>) {
    const BitsOf<T> bits =
        __builtin_bit_cast(BitsOf<T>, a > b ? a : b) & __builtin_bit_cast(BitsOf<T>, b > a ? b : a);
    return __builtin_isunordered(a, b) ? not_a_number<T> : __builtin_bit_cast(T, bits);
  } else {
    return a > b ? a : b;
  }
}

template <class T>
T minimum(T a, T b) {
  if constexpr (FlagLane<T>) {
    return logical_and(a, b);
  } else if constexpr (FloatLane<T>) {
    const BitsOf<T> bits =
        __builtin_bit_cast(BitsOf<T>, a < b ? a : b) | __builtin_bit_cast(BitsOf<T>, b < a ? b : a);
    return __builtin_isunordered(a, b) ? not_a_number<T> : __builtin_bit_cast(T, bits);
  } else {
    return a < b ? a : b;
  }
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
