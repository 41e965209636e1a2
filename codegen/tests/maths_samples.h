#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/jit.h"

// The inputs of the tests of generated maths, and the means to run many ops in one compilation.

namespace tenfold::maths_samples {

template <class T>
using PartOf = decltype(std::real(T()));

template <class T>
constexpr bool is_complex_type = is_complex(dtype_of<T>);

/// A function of one operand or two, whose name shows in failures.
struct Function {
  std::string name;
  Tensor (*apply)(const Tensor& a, const Tensor& b);
};

#define TENFOLD_UNARY(name)                                                \
  Function {                                                               \
    #name, [](const Tensor& a, const Tensor&) { return tenfold::name(a); } \
  }
#define TENFOLD_BINARY(name)                                                    \
  Function {                                                                    \
    #name, [](const Tensor& a, const Tensor& b) { return tenfold::name(a, b); } \
  }

inline std::vector<Tensor> run_eagerly(const std::vector<Function>& functions, const Tensor& a,
                                       const Tensor& b) {
  std::vector<Tensor> results;
  results.reserve(functions.size());
  for (const Function& function : functions) results.push_back(function.apply(a, b));
  return results;
}

inline std::vector<Tensor> run_compiled(const std::vector<Function>& functions, const Tensor& a,
                                        const Tensor& b) {
  return jit([&](const Tensor& x, const Tensor& y) { return run_eagerly(functions, x, y); })(a, b);
}

/// Numbers from each of the ranges in which some function is hard to get right.
template <class T>
T draw(std::mt19937_64& random) {
  const auto uniform = [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); };
  if constexpr (is_complex_type<T>) {
    const auto real = draw<PartOf<T>>(random);
    return {real, random() % 4 == 0 ? real * static_cast<PartOf<T>>(2 * uniform())
                                    : draw<PartOf<T>>(random)};
  } else if constexpr (std::is_same_v<T, bool>) {
    return random() % 2 == 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(random()) >> (random() % (8 * sizeof(T)));
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const double unit = uniform();
    switch (random() % 9) {
      case 0: return static_cast<T>(0.6 * unit);
      case 1: return static_cast<T>(1.5 * unit);
      case 2: return static_cast<T>(8 * unit);
      case 3: return static_cast<T>(0.85 * std::numeric_limits<T>::max_exponent * unit);
      case 4: return static_cast<T>(unit * std::exp2(50 * uniform() - 15));
      case 5:
        return static_cast<T>(std::round(2 * unit) + uniform() * std::exp2(30 * uniform() - 30));
      case 6: return static_cast<T>(std::round(std::exp2(16 * unit + 16)) * std::numbers::pi / 2);
      case 7: return static_cast<T>(std::round(20 * unit));
      default: return std::bit_cast<T>(static_cast<Bits>(random()));
    }
  }
}

/// Zeros, infinities, NaN, the ends of the range, and small numbers that mean something to an op.
template <class T>
std::vector<T> special_values() {
  std::vector<T> values;
  if constexpr (is_complex_type<T>) {
    for (const auto real : special_values<PartOf<T>>()) {
      for (const auto imag : special_values<PartOf<T>>()) values.emplace_back(real, imag);
    }
  } else if constexpr (std::is_same_v<T, bool>) {
    values = {false, true};
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    values = {0, 1, -1, 2, -2, 3, -7, 63, 64, Limits::max(), Limits::min(), Limits::min() + 1};
  } else {
    using Limits = std::numeric_limits<T>;
    for (const T value : {T{0}, Limits::denorm_min(), T{0.5}, T{1}, T{2}, T{3}, T{0x1p31},
                          T{0x1p63}, Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
      values.insert(values.end(), {value, -value});
    }
  }
  return values;
}

template <class T>
struct Pairs {
  std::vector<T> a;
  std::vector<T> b;

  void add(T first, T second) {
    a.push_back(first);
    b.push_back(second);
  }
};

template <class T>
Pairs<T> random_pairs(std::size_t count) {
  std::mt19937_64 random(count);
  Pairs<T> pairs;
  while (pairs.a.size() < count) {
    const T first = draw<T>(random);
    pairs.add(first, draw<T>(random));
  }
  return pairs;
}

/// Every pair of special values, or an even spread of them where they are very many.
template <class T>
Pairs<T> special_pairs() {
  const std::vector<T> values = special_values<T>();
  const std::size_t step = is_complex_type<T> ? 13 : 1;
  Pairs<T> pairs;
  for (std::size_t i = 0; i < values.size() * values.size(); i += step) {
    pairs.add(values[i / values.size()], values[i % values.size()]);
  }
  return pairs;
}

/// The gap between neighbouring numbers of type `T` at `magnitude`.
template <class T>
long double ulp(long double magnitude) {
  using Limits = std::numeric_limits<T>;
  const long double normal = std::clamp<long double>(magnitude, Limits::min(), Limits::max());
  return std::ldexp(1.0L, std::ilogb(normal) + 1 - Limits::digits);
}

}  // namespace tenfold::maths_samples
