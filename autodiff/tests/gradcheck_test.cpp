#include "tenfold/gradcheck.h"

#include <cmath>

#include "autodiff/tests/tree_cases.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/composites.h"
#include "tenfold/custom_rules.h"
#include "tenfold/grad.h"

namespace tenfold::tree_cases {
namespace {

using flat_cases::Function;

/// `value`, whose derivative is said to be `slope`.
Function with_slope(const Function& value, const Function& slope) {
  return custom_jvp(
      value, [=](const Tensor& x, const Tensor& dx) { return std::pair(value(x), slope(x) * dx); });
}

/// `value`, whose cotangent is said to be multiplied by `factor`.
Function with_adjoint(const Function& value, const Function& factor) {
  return custom_vjp(
      value, [=](const Tensor& x) { return std::pair(value(x), x); },
      [=](const Tensor& x, const Tensor& cotangent) { return factor(x) * cotangent; });
}

std::string complaint(const Function& f, const Tensor& x, const GradcheckOptions& options = {}) {
  try {
    gradcheck(f, x, options);
  } catch (const NumericalError& error) {
    return error.what();
  }
  return "";
}

Tensor minus_cos(const Tensor& x) { return -cos(x); }

Tensor point(DType dtype, int size = 5) {
  const Tensor x = linspace(0.3, 2.0, size);
  return astype(is_complex(dtype) ? complex(x, 1 - x) : x, dtype);
}

using testing::HasSubstr;

class GradcheckOf : public testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(Inexact, GradcheckOf,
                         testing::Values(float32, float64, complex64, complex128));

TEST_P(GradcheckOf, PassesRightRulesWhateverTheSeed) {
  const Function conjugate_cos = [](const Tensor& x) { return conj(cos(x)); };
  const Function mixed = [](const Tensor& x) { return sum(abs(x) * log(x)) * tanh(x * 0.3); };
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const Tensor x = point(GetParam());
    EXPECT_EQ(complaint(with_slope(sin, cos), x, {.vmap = true, .seed = seed}), "");
    EXPECT_EQ(
        complaint(with_adjoint(sin, conjugate_cos), x, {.forward = seed % 2 == 0, .seed = seed}),
        "");
    EXPECT_EQ(complaint(mixed, x, {.order = seed == 0 ? 3 : 2, .vmap = true, .seed = seed}), "");
  }
}

TEST_P(GradcheckOf, CatchesAWrongSignInEitherModeWhateverTheSize) {
  for (const int size : {1, 5000}) {
    const Tensor x = point(GetParam(), size);
    EXPECT_THAT(complaint(with_slope(sin, minus_cos), x),
                HasSubstr("jvp, of order 1, is wrong for argument 0"));
    EXPECT_THAT(complaint(with_adjoint(sin, minus_cos), x, {.forward = false}),
                HasSubstr("vjp, of order 1, is wrong for argument 0"));
  }
}

TEST_P(GradcheckOf, CatchesAWrongSecondOrderOnlyIfAsked) {
  const Function f = with_slope(sin, [](const Tensor& x) { return cos(stop_gradient(x)); });
  const Tensor x = point(GetParam());
  EXPECT_EQ(complaint(f, x, {.order = 1}), "");
  EXPECT_THAT(complaint(f, x), HasSubstr("jvp over jvp, of order 2"));
  EXPECT_THAT(complaint(f, x, {.forward = false}), HasSubstr("vjp over vjp, of order 2"));
}

TEST(Gradcheck, CatchesAMissingConjugate) {
  for (const DType dtype : {complex64, complex128}) {
    EXPECT_THAT(complaint(with_adjoint(sin, cos), point(dtype), {.forward = false}),
                HasSubstr("<J^H u, v>"));
    // Forward mode transposes the same rule.
    EXPECT_THAT(complaint(with_adjoint(sin, cos), point(dtype)), HasSubstr("jvp, of order 1"));
  }
}

TEST(Gradcheck, CatchesNaN) {
  const Function not_a_number = [](const Tensor& x) { return x * NAN; };
  EXPECT_THAT(complaint(with_slope(sin, not_a_number), point(float64)), HasSubstr("nan"));
  EXPECT_THAT(complaint(with_adjoint(sin, not_a_number), point(float64), {.forward = false}),
              HasSubstr("nan"));
  EXPECT_THAT(complaint(log, scalar(1e-9)), HasSubstr("give a smaller step"));
  EXPECT_EQ(complaint(log, scalar(1e-9), {.step = 1e-13}), "");
}

TEST(Gradcheck, CatchesSmallErrorsAndThoseOfTinyFunctions) {
  const Function nearly = with_slope(sin, [](const Tensor& x) { return cos(x) * 1.0001; });
  EXPECT_NE(complaint(nearly, point(float64)), "");
  EXPECT_EQ(complaint(nearly, point(float64), {.tolerance = 1e-3}), "");
  EXPECT_NE(complaint(with_slope([](const Tensor& x) { return 1e-30 * sin(x); },
                                 [](const Tensor& x) { return -1e-30 * cos(x); }),
                      point(float64)),
            "");
}

TEST(Gradcheck, CatchesARuleThatChangesTheValueOrFreezesItsTangent) {
  const auto other_value = [](const Tensor& x, const Tensor& dx) {
    return std::pair(sin(x) + 1, cos(x) * dx);
  };
  EXPECT_THAT(complaint(custom_jvp(Function(sin), other_value), point(float64)),
              HasSubstr("changes a value"));
  const auto frozen = custom_vjp(
      Function(sin), [](const Tensor& x) { return std::pair(sin(x), x); },
      [](const Tensor& x, const Tensor& cotangent) { return cos(x) * stop_gradient(cotangent); });
  EXPECT_THAT(complaint(frozen, point(float64), {.forward = false}),
              HasSubstr("is wrong for the cotangent of result 0"));
}

TEST(Gradcheck, IsNotFooledByZerosCancellationOrScale) {
  EXPECT_EQ(complaint(cube, zeros({3})), "");
  EXPECT_EQ(complaint(cube, tensor({1e9, -1e-3})), "");
  EXPECT_EQ(complaint([](const Tensor& x) { return square(sin(x)) + square(cos(x)) - 1; },
                      point(float64)),
            "");
  EXPECT_EQ(complaint([](const Tensor& x) { return sum(softmax(x)); }, point(float32, 100)), "");
  EXPECT_EQ(complaint(cube, zeros({0})), "");
}

TEST(Gradcheck, DoesNotExcuseAJump) { EXPECT_NE(complaint(sign, scalar(0.0)), ""); }

TEST(Gradcheck, ComparesVmapWithALoopIfAsked) {
  const Function f = [](const Tensor& x) { return active_interpreter() != nullptr ? -x : x; };
  EXPECT_THAT(complaint(f, point(float64), {.forward = false, .reverse = false, .vmap = true}),
              HasSubstr("mapped over argument 0"));
}

TEST(Gradcheck, NamesTheTensorAndGivesBothNumbersTheSameWayEachTime) {
  const Function doubled = with_slope(copy, [](const Tensor& x) { return full_like(x, 2); });
  const auto f = [&](int times, const Tensor& index, const Line& line) {
    return times * line.slope[index] + doubled(*line.intercept);
  };
  const auto arguments = std::tuple(2, scalar(1), Line{ones({2}), scalar(0.5)});
  EXPECT_THAT([&] { gradcheck(f, arguments); },
              refuses<NumericalError>("wrong for tensor 1 of argument 2"));

  const std::string text = complaint(doubled, scalar(0.0));
  const auto after = [&](const std::string& words) {
    return std::stod(text.substr(text.find(words) + words.size()));
  };
  EXPECT_NEAR(after("it gives "), 2 * after("differences give "), 1e-8);
  EXPECT_EQ(complaint(doubled, scalar(0.0)), text);
  EXPECT_NE(complaint(doubled, scalar(0.0), {.seed = 1}), text);
}

TEST(Gradcheck, TakesNumbersAndLeavesTheTapeAlone) {
  const Tensor x = point(float32).requires_grad_();
  gradcheck(weighted_squares, std::tuple(x, 0.5), {.vmap = true});
  EXPECT_FALSE(x.grad().defined());
}

TEST(Gradcheck, RefusesToCheckNothing) {
  const Function f = cube;
  const Tensor x = point(float64);
  EXPECT_THAT([&] { complaint(f, x, {.order = 0}); }, refuses<ArgumentError>("at least 1"));
  EXPECT_THAT([&] { complaint(f, x, {.step = 0}); }, refuses<ArgumentError>("positive"));
  EXPECT_THAT([&] { complaint(f, x, {.tolerance = INFINITY}); }, refuses<ArgumentError>("finite"));
  EXPECT_THAT([&] { complaint(f, x, {.forward = false, .reverse = false}); },
              refuses<ArgumentError>("nothing is checked"));
  EXPECT_THAT([&] { complaint(f, scalar(2)); }, refuses<DTypeError>("no argument"));
  EXPECT_THAT([&] { complaint(isfinite, x); }, refuses<DTypeError>("no result"));
  const auto inside = [&](const Tensor& y) { return complaint(f, y), y; };
  EXPECT_THAT([&] { grad(inside)(1.0); }, refuses<ArgumentError>("call it outside"));
}

}  // namespace
}  // namespace tenfold::tree_cases
