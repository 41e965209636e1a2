// Rule 3: elementary functions are within 2 ULP, or 4 ULP of the modulus, with C99's special values
// and branch cuts, and sums have pairwise-sized error along every axis.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <iomanip>
#include <limits>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

using Long = long double;
using Wide = std::complex<Long>;
constexpr Long inf = std::numeric_limits<Long>::infinity();
constexpr Long nan = std::numeric_limits<Long>::quiet_NaN();
constexpr Long pi = std::numbers::pi_v<Long>;

template <class T>
Long ulp_of(Long size) {
  using Limits = std::numeric_limits<T>;
  const int exponent = std::clamp(std::ilogb(size), Limits::min_exponent - 1, Limits::max_exponent);
  return std::ldexp(Long{1}, exponent - Limits::digits + 1);
}

/// The distance of one part from its exact value. A special value must be met exactly.
template <class T>
Long distance(T actual, Long exact) {
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) && std::isnan(actual) ? 0 : inf;
  if (std::isinf(actual) && actual == static_cast<T>(exact)) return 0;
  if (exact == 0 && actual == 0) return std::signbit(actual) == std::signbit(exact) ? 0 : inf;
  return std::abs(actual - exact);
}

template <class T>
Long ulps(T actual, Long exact) {
  const Long error = distance(actual, exact);
  return error == 0 ? 0 : error / ulp_of<T>(exact);
}

/// An infinite part would excuse any error in the other, so the modulus leaves it out.
template <class T>
Long ulps(std::complex<T> actual, Wide exact) {
  const auto finite = [](Long part) { return std::isfinite(part) ? part : 0; };
  const Long error =
      std::hypot(distance(actual.real(), exact.real()), distance(actual.imag(), exact.imag()));
  return error == 0 ? 0 : error / ulp_of<T>(std::hypot(finite(exact.real()), finite(exact.imag())));
}

/// `exact(i)` is the reference for element i, and `argument(i)` names it.
template <class T, class Exact, class Argument>
void expect_within(Long bound, const std::string& name, const Tensor& result, const Exact& exact,
                   const Argument& argument) {
  const std::vector<T> actual = result.to_vector<T>();
  Long worst = 0;
  std::size_t at = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (const Long error = ulps(actual[i], exact(i)); error > worst) {
      worst = error;
      at = i;
    }
  }
  EXPECT_LE(worst, bound) << std::setprecision(20) << name << " of " << argument(at) << " is "
                          << actual[at] << ", not " << exact(at);
}

template <class T>
class Accuracy : public ::testing::Test {
 protected:
  using Limits = std::numeric_limits<T>;

  T uniform(Long low, Long high) {
    return static_cast<T>(low + (high - low) * std::ldexp(static_cast<Long>(engine_()), -64));
  }
  /// Spread evenly over the exponents from `low` to `high`, with either sign.
  T any_size(int low = Limits::min_exponent - Limits::digits, int high = Limits::max_exponent) {
    const int exponent = low + static_cast<int>(engine_() % static_cast<unsigned>(high - low));
    return std::ldexp(uniform(1, 1.999L), exponent) * (engine_() % 2 == 0 ? 1 : -1);
  }

  static std::vector<T> special_values() {
    std::vector<T> values = {Limits::quiet_NaN()};
    for (const T x : {T{0}, Limits::denorm_min(), Limits::min(), T{0.5}, T{1}, T{2}, T{3},
                      Limits::max(), Limits::infinity()}) {
      values.insert(values.end(), {x, -x});
    }
    return values;
  }

  std::vector<T> real_arguments() {
    std::vector<T> values = special_values();
    const Long overflow = std::log(Long{Limits::max()});
    const Long underflow = std::log(Long{Limits::denorm_min()});
    T edge = static_cast<T>(overflow * (1 - 20 * Long{Limits::epsilon()}));
    for (int i = 0; i < 60; ++i) values.push_back(edge = std::nextafter(edge, Limits::infinity()));
    for (int i = 0; i < 4000; ++i) {
      values.insert(
          values.end(),
          {any_size(), any_size(-30, 30), uniform(-1, 1), uniform(-7, 7), uniform(-40, 40),
           1 + any_size(-Limits::digits, 0), any_size(-Limits::digits, 0) - 1,
           uniform(overflow - 2, overflow + 0.1L), uniform(underflow - 2, underflow + 40),
           static_cast<T>(pi / 2 * std::round(any_size(0, 40))),
           any_size(Limits::max_exponent - 8, Limits::max_exponent),
           any_size(Limits::min_exponent - 4, Limits::min_exponent + 60)});
    }
    return values;
  }

  std::vector<std::complex<T>> complex_arguments() {
    std::vector<std::complex<T>> values;
    const Long overflow = std::log(Long{Limits::max()});
    for (int i = 0; i < 1500; ++i) {
      const auto unit = std::polar(T{1}, any_size(-Limits::digits, 2));
      const T edge = uniform(overflow - 12, overflow - 0.1L);
      values.insert(values.end(), {{uniform(-2, 2), uniform(-2, 2)},
                                   {uniform(-20, 20), uniform(-20, 20)},
                                   {any_size(-60, 4), any_size(-60, 4)},
                                   {any_size(), any_size()},
                                   {any_size(-9, 4), any_size()},
                                   {any_size(), any_size(-9, 4)},
                                   {edge, uniform(-4, 4)},
                                   {uniform(-4, 4), -edge},
                                   {any_size(-30, 0), static_cast<T>(pi / 2 * (i % 9))},
                                   unit,
                                   unit - T{1}});
    }
    return values;
  }

 private:
  std::mt19937_64 engine_;
};

using FloatTypes = ::testing::Types<float, double>;
TYPED_TEST_SUITE(Accuracy, FloatTypes, );

template <class Number>
struct Function {
  const char* name;
  Tensor (*tensor)(const Tensor&);
  Number (*exact)(Number);
};

const Function<Long> real_functions[] = {
    {"exp", exp, expl},    {"expm1", expm1, expm1l},
    {"log", log, logl},    {"log1p", log1p, log1pl},
    {"sin", sin, sinl},    {"cos", cos, cosl},
    {"tanh", tanh, tanhl}, {"erf", erf, erfl},
    {"sqrt", sqrt, sqrtl}, {"rsqrt", rsqrt, [](Long x) { return 1 / sqrtl(x); }}};

/// Those whose special values C99 lists.
const Function<Wide> standard_functions[] = {{"exp", exp, [](Wide z) { return std::exp(z); }},
                                             {"log", log, [](Wide z) { return std::log(z); }},
                                             {"sin", sin, [](Wide z) { return std::sin(z); }},
                                             {"cos", cos, [](Wide z) { return std::cos(z); }},
                                             {"tanh", tanh, [](Wide z) { return std::tanh(z); }},
                                             {"sqrt", sqrt, [](Wide z) { return std::sqrt(z); }}};

const Function<Wide> derived_functions[] = {
    {"expm1", expm1,
     [](Wide z) {
       return std::abs(z.real()) < 1 ? 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L)
                                     : std::exp(z) - 1.0L;
     }},
    {"log1p", log1p,
     [](Wide z) {
       return std::abs(z) < 0.5L ? 2.0L * std::atanh(z / (z + 2.0L)) : std::log(z + 1.0L);
     }},
    {"rsqrt", rsqrt, [](Wide z) { return std::conj(std::sqrt(z)) / std::abs(z); }},
    {"sign", sign, [](Wide z) { return z / std::abs(z); }}};

template <class T, class Number>
void expect_function_within(Long bound, const Function<Number>& function, const std::vector<T>& x) {
  expect_within<T>(
      bound, function.name, function.tensor(tensor(x)),
      [&](std::size_t i) { return function.exact(Number(x[i])); },
      [&](std::size_t i) { return x[i]; });
}

TYPED_TEST(Accuracy, RealFunctionsAreWithinTwoUlpEverywhere) {
  const std::vector<TypeParam> x = this->real_arguments();
  for (const Function<Long>& function : real_functions) expect_function_within(2, function, x);
}

TYPED_TEST(Accuracy, ErfcIsWithinFiveUlpDownToUnderflow) {
  std::vector<TypeParam> x = this->real_arguments();
  for (int i = -7000; i <= 28000; ++i) x.push_back(static_cast<TypeParam>(i / 1000.0));
  expect_function_within(5, Function<Long>{"erfc", erfc, erfcl}, x);
}

TYPED_TEST(Accuracy, RealPowersAreWithinTwoUlpEverywhere) {
  using T = TypeParam;
  std::vector<T> base;
  std::vector<T> exponent;
  const auto add_case = [&](T x, Long y) {
    base.push_back(x);
    exponent.push_back(static_cast<T>(y));
  };
  for (const T x : this->special_values()) {
    for (const T y : this->special_values()) add_case(x, y);
  }
  const Long overflow = std::log(Long{std::numeric_limits<T>::max()});
  for (int i = 0; i < 6000; ++i) {
    add_case(this->any_size(), this->any_size());
    add_case(this->any_size(-8, 8), std::round(this->uniform(-20, 20)));
    add_case(-1, std::round(this->any_size(0, 70)));
    for (const T x :
         {std::abs(this->any_size()), 1 + this->any_size(-std::numeric_limits<T>::digits, 0)}) {
      add_case(x, this->uniform(-1.2L, 1.01L) * overflow / std::log(Long{x}));
      add_case(x, (overflow - std::abs(this->any_size(-30, 0))) / std::log(Long{x}));
    }
  }
  expect_within<T>(
      2, "pow", pow(tensor(base), tensor(exponent)),
      [&](std::size_t i) { return powl(base[i], exponent[i]); },
      [&](std::size_t i) { return std::complex(base[i], exponent[i]); });
}

TYPED_TEST(Accuracy, ComplexFunctionsAreWithinFourUlpOfTheModulus) {
  const auto z = this->complex_arguments();
  for (const auto& function : standard_functions) expect_function_within(4, function, z);
  std::vector<std::complex<TypeParam>> off_the_axes = z;
  std::erase_if(off_the_axes, [](auto x) { return x.real() == 0 || x.imag() == 0; });
  for (const auto& function : derived_functions) expect_function_within(4, function, off_the_axes);
}

TYPED_TEST(Accuracy, ComplexFunctionsHaveTheSpecialValuesOfC99) {
  std::vector<std::complex<TypeParam>> z;
  for (const TypeParam x : this->special_values()) {
    for (const TypeParam y : this->special_values()) z.emplace_back(x, y);
  }
  for (const auto& function : standard_functions) expect_function_within(4, function, z);
}

TYPED_TEST(Accuracy, TheSignOfZeroPicksTheSideOfABranchCut) {
  using Complex = std::complex<TypeParam>;
  const auto expect = [](const char* name, const Tensor& result, Wide above) {
    expect_within<Complex>(
        4, name, result, [&](std::size_t i) { return i == 0 ? above : std::conj(above); },
        [](std::size_t i) { return i == 0 ? "the upper side" : "the lower side"; });
  };
  const auto sides = [](TypeParam x) { return tensor({Complex(x, 0.0), Complex(x, -0.0)}); };
  expect("sqrt", sqrt(sides(-4)), {0, 2});
  expect("rsqrt", rsqrt(sides(-4)), {0, -0.5L});
  expect("log", log(sides(-1)), {0, pi});
  expect("log", log(sides(0)), {-inf, 0});
  expect("log1p", log1p(sides(-2)), {0, pi});
  expect("log1p", log1p(sides(-1)), {-inf, 0});
  expect("expm1", expm1(sides(0)), {0, 0});
  expect("expm1", expm1(sides(-std::numeric_limits<TypeParam>::infinity())), {-1, 0});
  expect("pow", pow(sides(-16), 0.25), {std::sqrt(2.0L), std::sqrt(2.0L)});
}

TYPED_TEST(Accuracy, ComplexDivisionAndAbsNeverOverflowEarly) {
  using Complex = std::complex<TypeParam>;
  const std::vector<Complex> a = this->complex_arguments();
  std::vector<Complex> b = a;
  for (std::size_t i = 0; i < b.size(); ++i) {
    b[i] = i % 3 == 0 ? Complex(a[i].imag(), a[i].real() / 3) : a[(i + 11 * (i % 5)) % a.size()];
    if (b[i] == Complex(0)) b[i] = 1;
  }
  expect_within<Complex>(
      4, "divide", divide(tensor(a), tensor(b)),
      [&](std::size_t i) { return Wide(a[i]) * std::conj(Wide(b[i])) / std::norm(Wide(b[i])); },
      [&](std::size_t i) { return i; });
  expect_within<TypeParam>(
      2, "abs", abs(tensor(a)), [&](std::size_t i) { return std::abs(Wide(a[i])); },
      [&](std::size_t i) { return a[i]; });
  const Complex infinite(static_cast<TypeParam>(-inf), static_cast<TypeParam>(nan));
  EXPECT_EQ(abs(tensor({infinite})).template item<TypeParam>(), inf);
  EXPECT_EQ(divide(1, tensor({infinite})).template item<Complex>(), Complex(0));
  EXPECT_EQ(divide(tensor({Complex(1, -1)}), 0).template item<Complex>(), Complex(Wide(inf, -inf)));
}

TYPED_TEST(Accuracy, ComplexPowersAreWithinFourUlpOfTheModulus) {
  using Complex = std::complex<TypeParam>;
  std::vector<Complex> base;
  std::vector<Complex> exponent;
  std::vector<Wide> exact;
  const auto add_case = [&](Complex z, Complex w, Wide power) {
    base.push_back(z);
    exponent.push_back(w);
    exact.push_back(power);
  };
  for (int i = 0; i < 2000; ++i) {
    const Complex z(this->any_size(-5, 5), this->any_size(-5, 5));
    const Complex w = i % 2 == 0 ? Complex(this->uniform(-6, 6), this->uniform(-6, 6))
                                 : Complex(i % 19 - 9.0F + (i % 19 == 9));
    add_case(z, w, std::exp(Wide(w) * std::log(Wide(z))));
  }
  add_case({1, 1}, 201, {0x1p100L, 0x1p100L});
  add_case({0, 1}, 4000001, {0, 1});
  add_case({1, 2}, 2, {-3, 4});
  add_case(0, 0, 1);
  add_case(static_cast<TypeParam>(nan), 0, 1);
  add_case(0, {2.5, 1}, 0);
  expect_within<Complex>(
      4, "pow", pow(tensor(base), tensor(exponent)), [&](std::size_t i) { return exact[i]; },
      [&](std::size_t i) { return base[i]; });
}

/// Adding equal terms one by one is the worst case: it is off by thousands of ULP at this length.
TYPED_TEST(Accuracy, SumsHavePairwiseErrorAlongEveryAxis) {
  using T = TypeParam;
  constexpr std::int64_t length = 300007;
  const T term = static_cast<T>(0.1);
  const auto expect = [&](const char* name, const Tensor& sums, std::int64_t terms) {
    expect_within<T>(
        std::log2(Long{length}), name, sums, [&](std::size_t) { return terms * Long{term}; },
        [](std::size_t i) { return i; });
  };
  const auto filled = [&](const Shape& shape) { return full(shape, term, dtype_of<T>); };
  expect("all", sum(filled({length})), length);
  expect("rows", sum(filled({3, length}), 1), length);
  expect("narrow columns", sum(filled({length, 3}), 0), length);
  expect("wide columns", sum(filled({length / 10, 300}), 0), length / 10);
  expect("middle axis", sum(filled({2, length, 2}), 1), length);
  expect("outer and inner axes", sum(filled({length, 2, 2}), {0, 2}), 2 * length);
  expect("strided", sum(slice(filled({2 * length}), {Slice{.step = 2}})), length);
  expect("broadcast", sum(broadcast_to(filled({}), {length, 2}), 0), length);
  expect("complex", real(sum(complex(filled({length}), 0))), length);
}

}  // namespace
}  // namespace tenfold
