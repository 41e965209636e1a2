#include <cmath>
#include <numbers>

#include "autodiff/tests/rules_cases.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold::flat_cases {
namespace {

using X = const Tensor&;

TEST(DerivativesAtZeros, PolynomialsAreRightAtEveryOrder) {
  EXPECT_TRUE(has_derivatives([](X x) { return sum(pow(x, arange(5.0))); }, 0, {1, 2, 6, 24}));
  EXPECT_TRUE(has_derivatives([](X x) { return pow(x, 4); }, 0, {0, 0, 0, 24, 0}));
  EXPECT_TRUE(has_derivatives([](X x) { return pow(x, 2.5); }, 0, {0, 0, inf}));
  EXPECT_TRUE(has_derivatives([](X x) { return x * x * x; }, 0, {0, 0, 6, 0}));
}

TEST(DerivativesAtZeros, PowerKeepsItsMixedPartials) {
  const auto slope_at = [](double x) {
    return [x](X p) { return reverse([&](X base) { return pow(base, p); })(scalar(x)); };
  };
  EXPECT_TRUE(has_derivatives(slope_at(4), 0, {0.25, std::log(4) / 2}));
  EXPECT_TRUE(has_derivatives(slope_at(0), 2, {0, 0}));
  EXPECT_TRUE(has_derivatives([](X p) { return pow(0, p); }, 2, {0, 0}));
}

TEST(DerivativesAtZeros, StableFormulasLeaveNoKink) {
  EXPECT_TRUE(has_derivatives(softplus, 0, {0.5, 0.25, 0, -0.125}));
  EXPECT_TRUE(has_derivatives(silu, 0, {0.5, 0.5, 0, -0.5}));
  EXPECT_TRUE(has_derivatives(tanh, 0, {1, 0, -2, 0}));
  const double peak = std::sqrt(2 / std::numbers::pi);
  EXPECT_TRUE(has_derivatives(gelu, 0, {0.5, peak, 0, -2 * peak}));
  EXPECT_TRUE(has_derivatives(gelu_tanh, 0, {0.5, peak, 0}));
  EXPECT_TRUE(has_derivatives([](X x) { return logaddexp(x, 3); }, 3, {0.5, 0.25, 0, -0.125}));
  EXPECT_TRUE(has_derivatives([](X x) { return sum_squares(x * Complex(3, 4)); }, 0, {0, 50, 0}));
}

TEST(DerivativesInTheTails, NothingCancels) {
  const double small = std::exp(-50);
  EXPECT_TRUE(has_derivatives(sigmoid, 50, {small, -small, small}));
  EXPECT_TRUE(has_derivatives(softplus, 50, {1, small, -small}));
  EXPECT_TRUE(has_derivatives(tanh, -25, {4 * small, 8 * small, 16 * small}));
  EXPECT_TRUE(has_derivatives(expm1, -50, {small, small}));
  EXPECT_TRUE(has_derivatives(silu, -50, {-49 * small, -48 * small, -47 * small}));
  const double slope = 2 * std::numbers::inv_sqrtpi * std::exp(-400);
  EXPECT_TRUE(has_derivatives(erfc, 20, {-slope, 40 * slope, -1598 * slope}));
}

TEST(DerivativesInTheTails, GatesHaveTheirLimitsAtInfinity) {
  for (const Function& gate : std::vector<Function>{silu, gelu, gelu_tanh, softplus}) {
    for (const double x : {1e200, inf}) {
      EXPECT_TRUE(has_derivatives(gate, x, {1, 0, 0}));
      EXPECT_TRUE(has_derivatives(gate, -x, {0, 0, 0}));
    }
  }
  for (const Function& step : std::vector<Function>{sigmoid, tanh, erf, erfc}) {
    EXPECT_TRUE(has_derivatives(step, inf, {0, 0, 0}));
    EXPECT_TRUE(has_derivatives(step, -inf, {0, 0, 0}));
  }
}

TEST(DerivativesAtExtremeScales, NoSquareOverflowsOrVanishes) {
  EXPECT_TRUE(has_derivatives([](X x) { return 1e300 / x; }, 1e200, {-1e-100, 2e-300}));
  EXPECT_TRUE(has_derivatives([](X x) { return 1e-300 / x; }, 1e-200, {-1e100, 2e300}));
  EXPECT_TRUE(has_derivatives(sqrt, 1e-200, {0.5e100, -0.25e300}));
  EXPECT_TRUE(has_derivatives(rsqrt, 1e200, {-0.5e-300}));
  EXPECT_TRUE(has_derivatives([](X x) { return abs(x * Complex(3, 4)); }, 1e-300, {5}));
  EXPECT_TRUE(has_derivatives([](X x) { return abs(x * Complex(3, 4)); }, -1e300, {-5}));
}

TEST(DerivativesAtTies, OperandsShareEqually) {
  const auto greater = [](X x) { return maximum(x[0], x[1]); };
  const auto lesser = [](X x) { return minimum(x[0], x[1]); };
  EXPECT_TRUE(has_jacobian(greater, tensor({2.0, 2.0}), {0.5, 0.5}));
  EXPECT_TRUE(has_jacobian(greater, tensor({-inf, -inf}), {0.5, 0.5}));
  EXPECT_TRUE(has_jacobian(greater, tensor({1.0, 2.0}), {0, 1}));
  EXPECT_TRUE(has_jacobian(lesser, tensor({1.0, 2.0}), {1, 0}));
  EXPECT_TRUE(has_derivatives([](X x) { return square(maximum(x, x)); }, 3, {6, 2, 0}));
  EXPECT_TRUE(has_derivatives([](X x) { return maximum(x, 0); }, nan, {1}));
}

TEST(DerivativesAtTies, LogaddexpSharesBetweenEqualInfinities) {
  const auto f = [](X x) { return logaddexp(x[0], x[1]); };
  EXPECT_TRUE(has_jacobian(f, tensor({-inf, -inf}), {0.5, 0.5}));
  EXPECT_TRUE(has_jacobian(f, tensor({inf, inf}), {0.5, 0.5}));
  EXPECT_TRUE(has_jacobian(f, tensor({-inf, 1.0}), {0, 1}));
}

TEST(ZeroBeatsNan, TheBranchNotTakenHasNoEffectAtAnyOrder) {
  const std::vector<Function> undefined_below_zero = {
      sqrt,
      rsqrt,
      [](X x) { return pow(x, 1.5); },
      [](X x) { return x / log(x); },
      [](X x) { return gelu(log1p(x)); },
      [](X x) { return abs(sign(sqrt(x) * Complex(0, 1))); }};
  for (const Function& f : undefined_below_zero) {
    const auto guarded = [&](X x) { return where(x > 0, f(x), x * x * x); };
    EXPECT_TRUE(has_derivatives(guarded, -1, {3, -6, 6}));
    EXPECT_TRUE(has_derivatives(guarded, 0, {0, 0, 6}));
  }
}

TEST(ZeroBeatsNan, AZeroTangentStaysZero) {
  EXPECT_TRUE(has_jacobian(sqrt, tensor({0.0, 4.0}), {inf, 0, 0, 0.25}));
  EXPECT_TRUE(is_near(pushed(exp, tensor({nan, inf}), zeros({2})), {0, 0}));
}

TEST(PiecewiseDerivatives, RemainderFollowsItsQuotient) {
  EXPECT_TRUE(has_jacobian([](X x) { return remainder(x[0], x[1]); }, tensor({-7.5, 2.0}), {1, 4}));
  EXPECT_TRUE(has_derivatives([](X x) { return floor_divide(x, 2) + sign(x) + x; }, 7.5, {1, 0}));
}

TEST(ComplexDerivatives, ReverseModeConjugatesTheDerivative) {
  const Complex z(0.3, -1.2);
  const Complex v(2, 5);
  const std::vector<std::pair<Function, Complex>> cases = {
      {exp, std::exp(z)},
      {log, 1.0 / z},
      {cos, -std::sin(z)},
      {tanh, std::pow(std::cosh(z), -2)},
      {rsqrt, -0.5 / (z * std::sqrt(z))},
      {[&](X x) { return v / x; }, -v / (z * z)},
      {[](X x) { return pow(x, x); }, std::pow(z, z) * (1.0 + std::log(z))}};
  for (const auto& [f, slope] : cases) {
    EXPECT_TRUE(is_near(pushed(f, scalar(z), scalar(v)), {slope * v}));
    EXPECT_TRUE(is_near(pulled(f, scalar(z), scalar(v)), {std::conj(slope) * v}));
  }
}

TEST(ComplexDerivatives, TanhIsAccurateNearAPoleAndFarFromTheAxis) {
  for (const Complex z : {Complex(1e-9, std::numbers::pi / 2), Complex(-300, 2), Complex(900, 2)}) {
    const auto sech = 1.0L / std::cosh(std::complex<long double>(z));
    EXPECT_TRUE(is_near(forward(tanh)(scalar(z)), {Complex(sech * sech)}));
  }
}

TEST(ComplexDerivatives, AbsAndSignAreFunctionsOfThePlane) {
  const Tensor z = scalar(Complex(3, 4));
  EXPECT_TRUE(is_near(reverse([](X x) { return square(abs(x)); })(z), {{6, 8}}));
  const auto unit = [](X x) {
    const Tensor s = sign(complex(x[0], x[1]));
    return stack({real(s), imag(s)});
  };
  EXPECT_TRUE(has_jacobian(unit, tensor({3.0, 4.0}), {0.128, -0.096, -0.096, 0.072}));
  EXPECT_TRUE(is_near(reverse(abs)(scalar(Complex(0))), {0}));
}

TEST(ComplexDerivatives, ARealInputGetsARealGradientOfItsOwnPrecision) {
  const Tensor gradient = pulled([](X x) { return conj(astype(x, complex128) * Complex(1, 2)); },
                                 scalar(1, float32), scalar(Complex(3, 5)));
  EXPECT_EQ(gradient.dtype(), float32);
  EXPECT_TRUE(is_near(gradient, {-7}));
}

TEST(CompositeDerivatives, OneWithNoRuleIsDifferentiatedThroughItsDecomposition) {
  static constexpr Composite definition{
      "times_square",
      [](const CompositeAttributes&, const Refs<TensorType>& types) { return types[0]; },
      [](const CompositeAttributes&, const Refs<Tensor>& x) { return x[0] * square(x[1]); }};
  const auto apply = [](X a, X b) {
    return bind(Op::Composite, CompositeAttributes{&definition}, {a, b});
  };
  EXPECT_TRUE(has_derivatives([&](X x) { return apply(x, x); }, 2, {12, 12, 6}));
  EXPECT_TRUE(has_derivatives([&](X x) { return apply(scalar(5.0), x); }, 2, {20, 10, 0}));
}

}  // namespace
}  // namespace tenfold::flat_cases
