#include <gtest/gtest.h>

#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "codegen/tests/maths_samples.h"
#include "runtime/src/core/visit_dtype.h"
#include "runtime/src/ops/chain_rule.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::maths_samples {
namespace {

/// Equal, to the sign of a zero, or both NaN, or both finite and within `tolerance`.
template <class T>
bool parts_agree(T a, T b, long double tolerance) {
  if constexpr (std::is_floating_point_v<T>) {
    if (a == b) return std::signbit(a) == std::signbit(b);
    return (std::isnan(a) && std::isnan(b)) ||
           std::abs(static_cast<long double>(a) - b) <= tolerance;
  } else {
    return a == b;
  }
}

template <class T>
bool agree(T found, T expected, int ulps) {
  if constexpr (is_complex_type<T>) {
    const auto finite = [](long double part) { return std::isfinite(part) ? part : 0; };
    const long double modulus = std::hypot(finite(expected.real()), finite(expected.imag()));
    const long double tolerance = ulps * ulp<PartOf<T>>(modulus);
    return parts_agree(found.real(), expected.real(), tolerance) &&
           parts_agree(found.imag(), expected.imag(), tolerance);
  } else if constexpr (std::is_floating_point_v<T>) {
    return parts_agree(found, expected,
                       std::isnan(expected) ? 0 : ulps * ulp<T>(std::abs(expected)));
  } else if constexpr (std::is_class_v<T>) {
    return parts_agree(static_cast<float>(found), static_cast<float>(expected), 0);
  } else {
    return found == expected;
  }
}

/// The position of the first element that differs, or -1.
std::int64_t first_difference(const Tensor& found, const Tensor& expected, int ulps = 0) {
  return visit_dtype(expected.dtype(), [&]<class T>(std::type_identity<T>) -> std::int64_t {
    const std::vector<T> a = found.to_vector<T>();
    const std::vector<T> b = expected.to_vector<T>();
    for (std::int64_t i = 0; i < std::ssize(b); ++i) {
      if (!agree<T>(a.at(i), b[i], ulps)) return i;
    }
    return -1;
  });
}

/// A complex result is exact only beside its modulus, so a part of it that underflows, as one does
/// from a subnormal part of an operand, may be either zero.
Tensor without_undecided_signs(const Tensor& result, const Tensor& a, const Tensor& b) {
  const double least = a.dtype() == complex64 ? std::numeric_limits<float>::min()
                                              : std::numeric_limits<double>::min();
  Tensor undecided = scalar(false);
  for (const Tensor& part : {real(a), imag(a), real(b), imag(b)}) {
    undecided = logical_or(undecided, logical_and(part != 0, abs(part) < least));
  }
  return where(undecided, result + 0, result);
}

void expect_as_eager(const std::vector<Function>& functions, const Tensor& a, const Tensor& b,
                     int ulps = 0) {
  std::vector<Tensor> compiled = run_compiled(functions, a, b);
  std::vector<Tensor> eager = run_eagerly(functions, a, b);
  for (std::size_t k = 0; k < functions.size(); ++k) {
    if (ulps > 0 && is_complex(a.dtype())) {
      compiled[k] = without_undecided_signs(compiled[k], a, b);
      eager[k] = without_undecided_signs(eager[k], a, b);
    }
    const std::int64_t at = first_difference(compiled[k], eager[k], ulps);
    const auto show = [&](const Tensor& x) { return to_string(x[at].item()); };
    EXPECT_EQ(at, -1) << functions[k].name << " of " << show(a) << " (and " << show(b) << ") gave "
                      << show(compiled[k]) << ", not " << show(eager[k]);
  }
}

template <class T>
Pairs<T> special_and_random_pairs() {
  Pairs<T> pairs = special_pairs<T>();
  const Pairs<T> random = random_pairs<T>(3001);
  for (std::size_t i = 0; i < random.a.size(); ++i) pairs.add(random.a[i], random.b[i]);
  return pairs;
}

std::vector<Function> exact_functions(DType dtype) {
  std::vector<Function> functions = {
      TENFOLD_UNARY(conj),
      TENFOLD_UNARY(real),
      TENFOLD_UNARY(imag),
      TENFOLD_UNARY(isnan),
      TENFOLD_UNARY(isfinite),
      TENFOLD_UNARY(logical_not),
      TENFOLD_BINARY(logical_and),
      TENFOLD_BINARY(logical_or),
      TENFOLD_BINARY(equal),
      TENFOLD_BINARY(not_equal),
      {"where", [](const Tensor& a, const Tensor& b) { return where(astype(a, bool_), b, a); }}};
  const auto append = [&](bool wanted, const std::vector<Function>& more) {
    if (wanted) functions.insert(functions.end(), more.begin(), more.end());
  };
  append(!is_complex(dtype), {TENFOLD_UNARY(abs), TENFOLD_BINARY(maximum), TENFOLD_BINARY(minimum),
                              TENFOLD_BINARY(less), TENFOLD_BINARY(less_equal),
                              TENFOLD_BINARY(greater), TENFOLD_BINARY(greater_equal)});
  append(dtype != bool_,
         {TENFOLD_UNARY(negative),
          TENFOLD_BINARY(add),
          TENFOLD_BINARY(subtract),
          TENFOLD_BINARY(multiply),
          {"a * a - b * b", [](const Tensor& a, const Tensor& b) { return a * a - b * b; }},
          {"a + b - a", [](const Tensor& a, const Tensor& b) { return a + b - a; }}});
  append(dtype != bool_ && !is_complex(dtype),
         {TENFOLD_UNARY(sign),
          TENFOLD_BINARY(floor_divide),
          TENFOLD_BINARY(remainder),
          {"a + 1 > a", [](const Tensor& a, const Tensor&) { return a + 1 > a; }}});
  append(is_inexact(dtype), {TENFOLD_BINARY(chain_multiply)});
  append(kind(dtype) == DTypeKind::Integer, {TENFOLD_BINARY(pow)});
  append(kind(dtype) == DTypeKind::Float,
         {TENFOLD_BINARY(divide),
          TENFOLD_UNARY(sqrt),
          TENFOLD_BINARY(complex),
          {"a + 0", [](const Tensor& a, const Tensor&) { return a + 0.0; }},
          {"a + -0", [](const Tensor& a, const Tensor&) { return a + -0.0; }},
          {"a * 0", [](const Tensor& a, const Tensor&) { return a * 0.0; }},
          {"a / 3", [](const Tensor& a, const Tensor&) { return a / 3.0; }}});
  return functions;
}

std::vector<Function> rounded_functions(DType dtype) {
  std::vector<Function> functions = {
      TENFOLD_UNARY(exp),   TENFOLD_UNARY(expm1), TENFOLD_UNARY(log),  TENFOLD_UNARY(log1p),
      TENFOLD_UNARY(sin),   TENFOLD_UNARY(cos),   TENFOLD_UNARY(tanh), TENFOLD_UNARY(sqrt),
      TENFOLD_UNARY(rsqrt), TENFOLD_UNARY(abs),   TENFOLD_UNARY(sign), TENFOLD_BINARY(divide),
      TENFOLD_BINARY(pow)};
  if (!is_complex(dtype)) {
    functions.insert(functions.end(), {TENFOLD_UNARY(erf), TENFOLD_UNARY(erfc)});
  }
  return functions;
}

template <class T>
class MathsOfEveryDType : public testing::Test {};
using EveryType = testing::Types<bool, std::int32_t, std::int64_t, float, double,
                                 std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(MathsOfEveryDType, EveryType, );

TYPED_TEST(MathsOfEveryDType, ExactOpsAndConversionsGiveTheBitsThatEagerCodeDoes) {
  std::vector<Function> functions = exact_functions(dtype_of<TypeParam>);
#define TENFOLD_X(enumerator, constant, name, ...)                                             \
  if (!is_complex_type<TypeParam> || is_complex(constant) || constant == bool_) {              \
    functions.push_back(                                                                       \
        {"astype " name, [](const Tensor& a, const Tensor&) { return astype(a, constant); }}); \
  }
  TENFOLD_DTYPES(TENFOLD_X)
#undef TENFOLD_X
  const auto pairs = special_and_random_pairs<TypeParam>();
  expect_as_eager(functions, tensor(pairs.a), tensor(pairs.b));
}

TEST(MathsOfConstants, DividingByAnIndexOfZeroGivesInfinity) {
  // So short a sum is unrolled, which makes each index a constant.
  const auto harmonic = jit([](const Tensor& x) { return sum(x / iota({2, 3}, 1, float64), 1); });
  constexpr double infinity = std::numeric_limits<double>::infinity();
  EXPECT_EQ(harmonic(tensor({1.0, -1.0}, {2, 1})).to_vector<double>(),
            std::vector({infinity, -infinity}));
}

template <class T>
class MathsOfInexactDTypes : public testing::Test {};
using InexactTypes = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(MathsOfInexactDTypes, InexactTypes, );

TYPED_TEST(MathsOfInexactDTypes, SpecialValuesAndBranchCutsAreThoseOfEagerCode) {
  const auto pairs = special_pairs<TypeParam>();
  expect_as_eager(rounded_functions(dtype_of<TypeParam>), tensor(pairs.a), tensor(pairs.b),
                  is_complex_type<TypeParam> ? 8 : 4);
}

TYPED_TEST(MathsOfInexactDTypes, AnElementDependsNeitherOnItsNeighboursNorOnTheVectorWidth) {
  const auto pairs = random_pairs<TypeParam>(203);
  const Tensor a = tensor(pairs.a);
  const Tensor b = tensor(pairs.b);
  const std::vector<Function> functions = rounded_functions(dtype_of<TypeParam>);
  const std::vector<Tensor> together = run_compiled(functions, a, b);
  const auto alone =
      jit([&](const Tensor& x, const Tensor& y) { return run_eagerly(functions, x, y); });
  for (std::int64_t i = 0; i < a.size(); ++i) {
    const std::vector<Tensor> results = alone(copy(a[i]), copy(b[i]));
    for (std::size_t k = 0; k < functions.size(); ++k) {
      ASSERT_EQ(first_difference(results[k], together[k][i]), -1)
          << functions[k].name << " of " << a[i] << " (and " << b[i] << ")";
    }
  }
}

}  // namespace
}  // namespace tenfold::maths_samples
