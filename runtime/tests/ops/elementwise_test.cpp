#include <cmath>
#include <numbers>

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

using std::numbers::e;
using std::numbers::ln2;
using std::numbers::pi;

constexpr double tight = 1e-15;

TEST(Arithmetic, BroadcastsAndMixesInNumbers) {
  const Tensor column = tensor({10.0, 20.0}, {2, 1});
  const Tensor row = tensor({1.0, 2.0, 4.0});
  EXPECT_TRUE(holds(column + row, float64, {2, 3}, {11, 12, 14, 21, 22, 24}));
  EXPECT_TRUE(holds(column - row, float64, {2, 3}, {9, 8, 6, 19, 18, 16}));
  EXPECT_TRUE(holds(column * row, float64, {2, 3}, {10, 20, 40, 20, 40, 80}));
  EXPECT_TRUE(holds(column / row, float64, {2, 3}, {10, 5, 2.5, 20, 10, 5}));
  EXPECT_TRUE(holds(1 - row, float64, {0, -1, -3}));
  EXPECT_TRUE(holds(-row, float64, {-1, -2, -4}));
  EXPECT_TRUE(holds(square(+row), float64, {1, 4, 16}));
  EXPECT_TRUE(holds(reciprocal(row), float64, {1, 0.5, 0.25}));
  EXPECT_TRUE(holds(add(1, 2.5), float64, {}, {3.5}));
}

TEST(Arithmetic, FloatsFloorTowardsMinusInfinity) {
  const Tensor a = tensor({7.5, -7.5, 7.5, -7.5});
  const Tensor b = tensor({2.0, 2.0, -2.0, -2.0});
  EXPECT_TRUE(holds(floor_divide(a, b), float64, {3, -4, -4, 3}));
  EXPECT_TRUE(holds(a % b, float64, {1.5, 0.5, -0.5, -1.5}));
}

TEST(Pow, CheapExponentsKeepTheSpecialValuesOfC) {
  const std::vector<double> bases = {-inf, -4.0, -0.0, 0.0, 0.25, 4.0, inf, nan};
  for (const double exponent : {0.0, 1.0, 2.0, 3.0, -1.0, 0.5, -2.0, 1.5}) {
    std::vector<Scalar> expected;
    expected.reserve(bases.size());
    for (const double base : bases) expected.emplace_back(std::pow(base, exponent));
    EXPECT_TRUE(holds(pow(tensor(bases), exponent), float64, expected)) << exponent;
  }
  EXPECT_TRUE(holds(pow(2, tensor({-1.0, 10.0})), float64, {0.5, 1024}));
  EXPECT_TRUE(holds(pow(tensor({1.0 + i1}), 2), complex128, {2.0 * i1}));
}

TEST(Complex, IsTakenApartAndPutTogether) {
  const Tensor z = tensor({3.0 + (4.0 * i1), -2.0 * i1});
  EXPECT_TRUE(holds(real(z[0]), float64, {}, {3}));
  EXPECT_TRUE(holds(imag(z), float64, {4, -2}));
  EXPECT_TRUE(holds(conj(z), complex128, {3.0 - (4.0 * i1), 2.0 * i1}));
  EXPECT_TRUE(holds(abs(z), float64, {5, 2}));
  EXPECT_TRUE(near(sign(z), complex128, {0.6 + (0.8 * i1), -i1}, tight));
  EXPECT_TRUE(holds(complex(1, tensor({inf})), complex128, {std::complex(1.0, inf)}));
  EXPECT_TRUE(holds(imag(tensor({1.0F})), float32, {0}));
}

TEST(Elementary, RealFunctionsGiveKnownValues) {
  EXPECT_TRUE(near(exp(tensor({0.0, 1.0, -inf})), float64, {1, e, 0}, tight));
  EXPECT_TRUE(near(expm1(tensor({1e-20, ln2})), float64, {1e-20, 1}, tight));
  EXPECT_TRUE(near(log(tensor({2.0, 0.0, -1.0})), float64, {ln2, -inf, nan}, tight));
  EXPECT_TRUE(near(log1p(tensor({1e-20, 1.0})), float64, {1e-20, ln2}, tight));
  EXPECT_TRUE(near(sin(tensor({pi / 6, pi / 2})), float64, {0.5, 1}, tight));
  EXPECT_TRUE(near(cos(tensor({pi / 3, pi})), float64, {0.5, -1}, tight));
  EXPECT_TRUE(near(tanh(tensor({ln2, -inf})), float64, {0.6, -1}, tight));
  EXPECT_TRUE(holds(sqrt(tensor({9.0, -0.0, -1.0})), float64, {3, -0.0, nan}));
  EXPECT_TRUE(near(rsqrt(tensor({4.0, 0.0})), float64, {0.5, inf}, tight));
  EXPECT_TRUE(near(erf(tensor({1.0, -inf})), float64, {std::erf(1.0), -1}, tight));
}

TEST(Elementary, ComplexFunctionsGiveKnownValues) {
  EXPECT_TRUE(near(exp(tensor({pi * i1})), complex128, {-1}, tight));
  EXPECT_TRUE(near(log(tensor({i1})), complex128, {pi / 2 * i1}, tight));
  EXPECT_TRUE(near(sin(tensor({ln2 * i1})), complex128, {0.75 * i1}, tight));
  EXPECT_TRUE(near(cos(tensor({ln2 * i1})), complex128, {1.25}, tight));
  EXPECT_TRUE(near(sqrt(tensor({std::complex(-9.0, -0.0), std::complex(-9.0, 0.0)})), complex128,
                   {-3.0 * i1, 3.0 * i1}, tight));
}

TEST(Comparison, IsFalseOfNanButForNotEqual) {
  const Tensor x = tensor({1.0, 2.0, 3.0, nan});
  EXPECT_TRUE(holds(x == 2, bool_, {false, true, false, false}));
  EXPECT_TRUE(holds(x != 2, bool_, {true, false, true, true}));
  EXPECT_TRUE(holds(x < 2, bool_, {true, false, false, false}));
  EXPECT_TRUE(holds(x <= 2, bool_, {true, true, false, false}));
  EXPECT_TRUE(holds(x > 2, bool_, {false, false, true, false}));
  EXPECT_TRUE(holds(x >= 2, bool_, {false, true, true, false}));
}

TEST(Logic, AnythingButZeroIsTrue) {
  const Tensor a = tensor({0.0, 0.0, nan, -2.0});
  const Tensor b = tensor({0, 5, 0, 1});
  EXPECT_TRUE(holds(logical_and(a, b), bool_, {false, false, false, true}));
  EXPECT_TRUE(holds(logical_or(a, b), bool_, {false, true, true, true}));
  EXPECT_TRUE(holds(logical_xor(a, b), bool_, {false, true, true, false}));
  EXPECT_TRUE(holds(!a, bool_, {true, true, false, false}));
  EXPECT_TRUE(
      holds(((a != 0) & ~(b != 0)) | ((b == 5) ^ false), bool_, {false, true, true, false}));
  EXPECT_TRUE(holds(where(b, a, 7), float64, {7, 0, 7, -2}));
}

TEST(Classification, CoversEveryKind) {
  const Tensor x = tensor({1.0, -inf, nan});
  EXPECT_TRUE(holds(isnan(x), bool_, {false, false, true}));
  EXPECT_TRUE(holds(isinf(x), bool_, {false, true, false}));
  EXPECT_TRUE(holds(isfinite(x), bool_, {true, false, false}));
  EXPECT_TRUE(holds(isinf(complex(1e308, x * 1e308)), bool_, {false, true, false}));
  EXPECT_TRUE(holds(isinf(tensor({1})), bool_, {false}));
  EXPECT_TRUE(holds(sign(x), float64, {1, -1, nan}));
}

TEST(Clip, AppliesTheBoundsThatAreGiven) {
  const Tensor x = tensor({-2.0, 0.5, 3.0, nan});
  EXPECT_TRUE(holds(clip(x, 0, 1), float64, {0, 0.5, 1, nan}));
  EXPECT_TRUE(holds(clip(x, {}, 1), float64, {-2, 0.5, 1, nan}));
  EXPECT_TRUE(holds(clip(x, 0), float64, {0, 0.5, 3, nan}));
  EXPECT_TRUE(holds(clip(x, 2, 1), float64, {1, 1, 1, nan}));
  EXPECT_TRUE(holds(clip(tensor({0, 5}), 1, 2.5), float64, {1, 2.5}));
}

TEST(Clip, IsNotHeldBackByABoundBeyondTheDtype) {
  for (const DType dtype : {int8, int32, int64}) {
    EXPECT_TRUE(holds(clip(counting({3}, dtype), 1, UINT64_MAX), dtype, {1, 1, 2}));
  }
}

TEST(Creation, FillsAndCounts) {
  EXPECT_TRUE(holds(zeros({2}), float64, {0, 0}));
  EXPECT_TRUE(holds(ones({1, 2}, complex64), complex64, {1, 2}, {1, 1}));
  EXPECT_TRUE(holds(full({2}, -0.0), float64, {-0.0, -0.0}));
  EXPECT_TRUE(holds(full_like(tensor({1, 2}), 7), int32, {7, 7}));
  EXPECT_TRUE(holds(ones_like(tensor({1, 2}), bool_), bool_, {true, true}));
  EXPECT_TRUE(holds(iota({2, 2}, -2), int64, {2, 2}, {0, 0, 1, 1}));
  EXPECT_TRUE(holds(eye(2, {.columns = 3, .k = 1}), float64, {2, 3}, {0, 1, 0, 0, 0, 1}));
  EXPECT_TRUE(holds(eye(2, {.k = INT64_MIN, .dtype = int32}), int32, {2, 2}, {0, 0, 0, 0}));
}

TEST(Creation, RangesStopShortOfTheirEnd) {
  EXPECT_TRUE(holds(arange(3), int64, {0, 1, 2}));
  EXPECT_TRUE(holds(arange(5, 0, -2), int64, {5, 3, 1}));
  EXPECT_TRUE(holds(arange(1, 2, 0.25, float32), float32, {1, 1.25, 1.5, 1.75}));
  EXPECT_TRUE(holds(arange(3, 1), int64, {}));
  EXPECT_TRUE(
      holds(arange(INT64_MIN, INT64_MAX, INT64_MAX), int64, {INT64_MIN, -1, INT64_MAX - 1}));
}

TEST(Creation, LinspaceHitsBothEnds) {
  EXPECT_TRUE(holds(linspace(0, 1, 5), float64, {0, 0.25, 0.5, 0.75, 1}));
  EXPECT_TRUE(holds(linspace(0, 1, 2, {.endpoint = false}), float64, {0, 0.5}));
  EXPECT_TRUE(holds(linspace(2, 9, 1), float64, {2}));
  EXPECT_TRUE(holds(linspace(-1e308, 1e308, 3), float64, {-1e308, 0, 1e308}));
  EXPECT_TRUE(
      holds(linspace(0, 2.0 + (4.0 * i1), 3), complex128, {0, 1.0 + (2.0 * i1), 2.0 + (4.0 * i1)}));
  EXPECT_TRUE(holds(linspace(-1, 0, 3, {.dtype = int32}), int32, {-1, -1, 0}));
  EXPECT_EQ(linspace(0, 1, 50).item<double>({-1}), 1.0);
}

}  // namespace
}  // namespace tenfold::op_tests
