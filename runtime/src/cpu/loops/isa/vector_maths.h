#pragma once

#include <sleef.h>

#include "runtime/src/cpu/loops/isa/lanes.h"

// SLEEF's functions with an error of 1 ULP, on this instruction set's vectors. The "cinz" and
// "finz" versions are those in which no lane's result depends on the other lanes.

namespace tenfold::cpu_kernels::TENFOLD_ISA {

#if defined(__AVX512F__)
#define TENFOLD_SLEEF_FLOAT(name) Sleef_finz_##name##f16_u10avx512f
#define TENFOLD_SLEEF_DOUBLE(name) Sleef_finz_##name##d8_u10avx512f
#elif defined(__AVX2__)
#define TENFOLD_SLEEF_FLOAT(name) Sleef_finz_##name##f8_u10avx2
#define TENFOLD_SLEEF_DOUBLE(name) Sleef_finz_##name##d4_u10avx2
#elif defined(__x86_64__)
#define TENFOLD_SLEEF_FLOAT(name) Sleef_cinz_##name##f4_u10sse2
#define TENFOLD_SLEEF_DOUBLE(name) Sleef_cinz_##name##d2_u10sse2
#endif

#if defined(__x86_64__)
#define TENFOLD_VECTOR_FUNCTION(name)                 \
  template <FloatLane T, class... Rest>               \
  Vector<T> sleef_##name(Vector<T> x, Rest... rest) { \
    if constexpr (sizeof(T) == 4) {                   \
      return TENFOLD_SLEEF_FLOAT(name)(x, rest...);   \
    } else {                                          \
      return TENFOLD_SLEEF_DOUBLE(name)(x, rest...);  \
    }                                                 \
  }
#else
#define TENFOLD_VECTOR_FUNCTION(name)                 \
  template <FloatLane T, class... Rest>               \
  Vector<T> sleef_##name(Vector<T> x, Rest... rest) { \
    for (std::int64_t i = 0; i < lanes<T>; ++i) {     \
      if constexpr (sizeof(T) == 4) {                 \
        x[i] = Sleef_##name##f_u10(x[i], rest[i]...); \
      } else {                                        \
        x[i] = Sleef_##name##_u10(x[i], rest[i]...);  \
      }                                               \
    }                                                 \
    return x;                                         \
  }
#endif

TENFOLD_VECTOR_FUNCTION(atan2)
TENFOLD_VECTOR_FUNCTION(cos)
TENFOLD_VECTOR_FUNCTION(cosh)
TENFOLD_VECTOR_FUNCTION(erf)
TENFOLD_VECTOR_FUNCTION(exp)
TENFOLD_VECTOR_FUNCTION(expm1)
TENFOLD_VECTOR_FUNCTION(log)
TENFOLD_VECTOR_FUNCTION(log1p)
TENFOLD_VECTOR_FUNCTION(pow)
TENFOLD_VECTOR_FUNCTION(sin)
TENFOLD_VECTOR_FUNCTION(sinh)
TENFOLD_VECTOR_FUNCTION(tanh)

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
