#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <iomanip>
#include <limits>
#include <vector>

#include "codegen/tests/maths_samples.h"

namespace tenfold::maths_samples {
namespace {

using Long = long double;
using LongComplex = std::complex<Long>;
constexpr Long wrong = std::numeric_limits<Long>::infinity();

template <class Wide>
struct Reference {
  Function function;
  Wide (*exact)(Wide a, Wide b);
};

#define TENFOLD_STANDARD(name) {TENFOLD_UNARY(name), [](auto a, auto) { return std::name(a); }}

/// NaN, infinity and the sign, that of a zero included, must be right.
template <class T>
Long error_in_ulps(T found, Long exact) {
  if (std::isnan(found) || std::isnan(exact))
    return std::isnan(found) == std::isnan(exact) ? 0 : wrong;
  if (found == static_cast<T>(exact) && std::isinf(found)) return 0;
  if (std::signbit(found) != std::signbit(exact)) return wrong;
  return std::abs(found - exact) / ulp<T>(std::abs(exact));
}

/// Results beyond the range are left to the comparison with eager code.
template <class T>
Long error_in_ulps(std::complex<T> found, LongComplex exact) {
  if (!(std::abs(exact) < std::numeric_limits<T>::max())) return 0;
  const Long error = std::abs(LongComplex(found) - exact) / ulp<T>(std::abs(exact));
  return std::isnan(error) ? wrong : error;
}

template <class T, class Wide>
void expect_within(Long bound, const std::vector<Reference<Wide>>& references,
                   const Pairs<T>& pairs) {
  std::vector<Function> functions;
  functions.reserve(references.size());
  for (const auto& reference : references) functions.push_back(reference.function);
  const std::vector<Tensor> results = run_compiled(functions, tensor(pairs.a), tensor(pairs.b));
  for (std::size_t k = 0; k < references.size(); ++k) {
    const std::vector<T> found = astype(results[k], dtype_of<T>).template to_vector<T>();
    Long worst = 0;
    std::size_t at = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      const Long error = error_in_ulps(found[i], references[k].exact(pairs.a[i], pairs.b[i]));
      if (error > worst) at = i;
      worst = std::max(worst, error);
    }
    EXPECT_LE(worst, bound) << std::setprecision(17) << functions[k].name << " of " << pairs.a[at]
                            << " (and " << pairs.b[at] << ") gave " << found[at];
  }
}

template <class T>
class MathsOfReals : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(MathsOfReals, Reals, );

/// Every exponent this large is even, but glibc's powl takes -2^63 for odd.
Long exact_power(Long a, Long b) { return std::pow(std::abs(b) > 0x1p62 ? std::abs(a) : a, b); }

const Reference<Long> real_power = {TENFOLD_BINARY(pow), exact_power};

TYPED_TEST(MathsOfReals, FunctionsAreWithinTwoUlpOverTheWholeRange) {
  const std::vector<Reference<Long>> references = {
      TENFOLD_STANDARD(exp),
      TENFOLD_STANDARD(expm1),
      TENFOLD_STANDARD(log),
      TENFOLD_STANDARD(log1p),
      TENFOLD_STANDARD(sin),
      TENFOLD_STANDARD(cos),
      TENFOLD_STANDARD(tanh),
      TENFOLD_STANDARD(erf),
      {TENFOLD_UNARY(rsqrt), [](Long a, Long) { return 1 / std::sqrt(a); }},
      real_power};
  Pairs<TypeParam> pairs = random_pairs<TypeParam>(60001);
  const Pairs<TypeParam> special = special_pairs<TypeParam>();
  for (std::size_t i = 0; i < special.a.size(); ++i) pairs.add(special.a[i], special.b[i]);
  expect_within(2, references, pairs);
}

TYPED_TEST(MathsOfReals, ErfcIsWithinFiveUlpDownToUnderflow) {
  Pairs<TypeParam> pairs = random_pairs<TypeParam>(20001);
  for (int i = -7000; i <= 28000; ++i) pairs.add(static_cast<TypeParam>(i / 1000.0), 0);
  for (const TypeParam special : special_values<TypeParam>()) pairs.add(special, 0);
  expect_within<TypeParam, Long>(5, {TENFOLD_STANDARD(erfc)}, pairs);
}

TYPED_TEST(MathsOfReals, PowerIsWithinTwoUlpUpToOverflowAndUnderflow) {
  Pairs<TypeParam> pairs = random_pairs<TypeParam>(30001);
  const auto count = static_cast<double>(pairs.a.size());
  for (std::size_t i = 0; i < pairs.a.size(); ++i) {
    const double exponent =
        1.2 * std::numeric_limits<TypeParam>::max_exponent * (2 * i / count - 1);
    pairs.a[i] = std::abs(pairs.a[i]);
    pairs.b[i] = static_cast<TypeParam>(exponent / std::log2(pairs.a[i]));
  }
  expect_within<TypeParam, Long>(2, {real_power}, pairs);
}

TYPED_TEST(MathsOfReals, PowersThatCanBeExactAre) {
  Pairs<TypeParam> pairs;
  std::vector<TypeParam> products;
  for (int base = -40; base <= 40; ++base) {
    Long product = 1;
    for (int exponent = 0; exponent < 30 && product == static_cast<TypeParam>(product);
         ++exponent) {
      pairs.add(base, exponent);
      products.push_back(static_cast<TypeParam>(product));
      product *= base;
    }
  }
  const Tensor powers = run_compiled({real_power.function}, tensor(pairs.a), tensor(pairs.b))[0];
  EXPECT_EQ(powers.to_vector<TypeParam>(), products);
}

TYPED_TEST(MathsOfReals, TanhAndErfReachOneAndNeverPassIt) {
  std::vector<TypeParam> x;
  for (int i = 0; i <= 30000; ++i) x.push_back(static_cast<TypeParam>(i / 1000.0));
  for (const Tensor& y :
       run_compiled({TENFOLD_UNARY(tanh), TENFOLD_UNARY(erf)}, tensor(x), tensor(x))) {
    const std::vector<TypeParam> values = y.to_vector<TypeParam>();
    EXPECT_EQ(std::ranges::max(values), 1);
    EXPECT_EQ(values.back(), 1);
  }
}

template <class T>
class MathsOfComplexes : public testing::Test {};
using Complexes = testing::Types<std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(MathsOfComplexes, Complexes, );

LongComplex exact_expm1(LongComplex z, LongComplex) {
  if (std::abs(z.real()) > 1) return std::exp(z) - 1.0L;
  return 2.0L * std::exp(z / 2.0L) * std::sinh(z / 2.0L);
}

LongComplex exact_log1p(LongComplex z, LongComplex) {
  if (std::abs(z) > 0.5) return std::log(LongComplex(1 + z.real(), z.imag()));
  return 2.0L * std::atanh(z / (2.0L + z));
}

template <class T>
Pairs<T> finite_pairs(std::size_t count) {
  const Pairs<T> all = random_pairs<T>(count);
  Pairs<T> finite;
  for (std::size_t i = 0; i < count; ++i) {
    if (std::isfinite(std::abs(LongComplex(all.a[i])) + std::abs(LongComplex(all.b[i])))) {
      finite.add(all.a[i], all.b[i]);
    }
  }
  return finite;
}

TYPED_TEST(MathsOfComplexes, FunctionsAreWithinFourUlpOfTheModulus) {
  const std::vector<Reference<LongComplex>> references = {
      TENFOLD_STANDARD(exp),
      TENFOLD_STANDARD(log),
      TENFOLD_STANDARD(sin),
      TENFOLD_STANDARD(cos),
      TENFOLD_STANDARD(tanh),
      TENFOLD_STANDARD(sqrt),
      {TENFOLD_UNARY(expm1), exact_expm1},
      {TENFOLD_UNARY(log1p), exact_log1p},
      {TENFOLD_UNARY(rsqrt), [](auto a, auto) { return 1.0L / std::sqrt(a); }},
      {TENFOLD_UNARY(abs), [](auto a, auto) { return LongComplex(std::abs(a)); }},
      {TENFOLD_UNARY(sign), [](auto a, auto) { return a / std::abs(a); }},
      {TENFOLD_BINARY(divide), [](auto a, auto b) { return a / b; }}};
  expect_within(4, references, finite_pairs<TypeParam>(20001));
}

TYPED_TEST(MathsOfComplexes, PowerIsWithinFourUlpOfTheModulus) {
  const Pairs<TypeParam> all = finite_pairs<TypeParam>(30001);
  Pairs<TypeParam> pairs;
  for (std::size_t i = 0; i < all.a.size(); ++i) {
    const TypeParam exponent = i % 16 == 0 ? 2 : all.b[i];
    // Past this, long double itself is not exact enough.
    if (std::abs(LongComplex(exponent) * std::log(LongComplex(all.a[i]))) < 250) {
      pairs.add(all.a[i], exponent);
    }
  }
  ASSERT_GT(pairs.a.size(), 10000);
  expect_within<TypeParam, LongComplex>(
      4, {{TENFOLD_BINARY(pow), [](auto a, auto b) { return std::exp(b * std::log(a)); }}}, pairs);
}

}  // namespace
}  // namespace tenfold::maths_samples
