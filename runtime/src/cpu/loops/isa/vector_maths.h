#pragma once

#include <sleef.h>

#include "runtime/src/cpu/loops/isa/lanes.h"

// SLEEF's most accurate functions ("u10" is 1.0 ULP), on this instruction set's vectors. The "cinz"
// and "finz" versions are those in which no lane's result depends on the other lanes.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

#if defined(__AVX512F__)
#define TENFOLD_SLEEF_FLOAT(name, error) Sleef_finz_##name##f16_##error##avx512f
#define TENFOLD_SLEEF_DOUBLE(name, error) Sleef_finz_##name##d8_##error##avx512f
#elif defined(__AVX2__)
#define TENFOLD_SLEEF_FLOAT(name, error) Sleef_finz_##name##f8_##error##avx2
#define TENFOLD_SLEEF_DOUBLE(name, error) Sleef_finz_##name##d4_##error##avx2
#elif defined(__x86_64__)
#define TENFOLD_SLEEF_FLOAT(name, error) Sleef_cinz_##name##f4_##error##sse2
#define TENFOLD_SLEEF_DOUBLE(name, error) Sleef_cinz_##name##d2_##error##sse2
#endif

#if defined(__x86_64__)
#define TENFOLD_VECTOR_FUNCTION(name, error)                \
  template <FloatLane T, class... Rest>                     \
  Vector<T> sleef_##name(Vector<T> x, Rest... rest) {       \
    if constexpr (sizeof(T) == 4) {                         \
      return TENFOLD_SLEEF_FLOAT(name, error)(x, rest...);  \
    } else {                                                \
      return TENFOLD_SLEEF_DOUBLE(name, error)(x, rest...); \
    }                                                       \
  }
#else
#define TENFOLD_VECTOR_FUNCTION(name, error)              \
  template <FloatLane T, class... Rest>                   \
  Vector<T> sleef_##name(Vector<T> x, Rest... rest) {     \
    for (std::int64_t i = 0; i < lanes<T>; ++i) {         \
      if constexpr (sizeof(T) == 4) {                     \
        x[i] = Sleef_##name##f_##error(x[i], rest[i]...); \
      } else {                                            \
        x[i] = Sleef_##name##_##error(x[i], rest[i]...);  \
      }                                                   \
    }                                                     \
    return x;                                             \
  }
#endif

TENFOLD_VECTOR_FUNCTION(acos, u10)
TENFOLD_VECTOR_FUNCTION(acosh, u10)
TENFOLD_VECTOR_FUNCTION(asin, u10)
TENFOLD_VECTOR_FUNCTION(asinh, u10)
TENFOLD_VECTOR_FUNCTION(atan2, u10)
TENFOLD_VECTOR_FUNCTION(atanh, u10)
TENFOLD_VECTOR_FUNCTION(cos, u10)
TENFOLD_VECTOR_FUNCTION(cosh, u10)
TENFOLD_VECTOR_FUNCTION(erf, u10)
TENFOLD_VECTOR_FUNCTION(erfc, u15)
TENFOLD_VECTOR_FUNCTION(exp, u10)
TENFOLD_VECTOR_FUNCTION(expm1, u10)
TENFOLD_VECTOR_FUNCTION(log, u10)
TENFOLD_VECTOR_FUNCTION(log10, u10)
TENFOLD_VECTOR_FUNCTION(log1p, u10)
TENFOLD_VECTOR_FUNCTION(log2, u10)
TENFOLD_VECTOR_FUNCTION(pow, u10)
TENFOLD_VECTOR_FUNCTION(sin, u10)
TENFOLD_VECTOR_FUNCTION(sinh, u10)
TENFOLD_VECTOR_FUNCTION(tan, u10)
TENFOLD_VECTOR_FUNCTION(tanh, u10)

#undef TENFOLD_VECTOR_FUNCTION
#undef TENFOLD_SLEEF_FLOAT
#undef TENFOLD_SLEEF_DOUBLE

/// What comparing two vectors gives: all ones or all zeros in each lane.
template <FloatLane T>
using Mask = decltype(Vector<T>{} < Vector<T>{});

template <FloatLane T>
bool any_lane(Mask<T> mask) {
  std::uint64_t words[vector_bytes / 8];
  store(words, mask);
  std::uint64_t any = 0;
  for (const std::uint64_t word : words) any |= word;
  return any != 0;
}

template <FloatLane T>
Vector<T> with_sign(Vector<T> x, Vector<T> sign) {
  return generate<T>([&](int i) { return copysign(x[i], sign[i]); });
}

template <FloatLane T>
Vector<T> magnitude(Vector<T> x) {
  return generate<T>([&](int i) { return fabs(x[i]); });
}

inline Vector<double> square_root(Vector<double> x) {
  return generate<double>([&](int i) { return sqrt(x[i]); });
}

/// SLEEF loses digits of arguments near the underflow threshold. Far above it, these functions
/// already round to their argument.
template <FloatLane T>
Vector<T> itself_if_tiny(Vector<T> x, Vector<T> value) {
  return magnitude<T>(x) < T{0x1p-60} ? x : value;
}

inline Vector<double> vector_sinh(Vector<double> x) {
  return itself_if_tiny<double>(x, sleef_sinh<double>(x));
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
