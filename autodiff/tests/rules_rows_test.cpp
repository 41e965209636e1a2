#include <cmath>

#include "autodiff/tests/rules_cases.h"

namespace tenfold::flat_cases {
namespace {

using X = const Tensor&;

Tensor product(X x) { return prod(x); }

TEST(ProductDerivatives, ZerosAreRightAtEveryOrder) {
  EXPECT_TRUE(has_jacobian(product, tensor({2.0, 0.0, 3.0, 5.0, 7.0}), {0, 210, 0, 0, 0}));
  EXPECT_TRUE(has_jacobian(reverse(product), tensor({0.0, 0.0, 3.0}), {0, 3, 0, 3, 0, 0, 0, 0, 0}));
  const auto quintic = [](X x) { return prod(x + tensor({0.0, 1.0, 0.0, 2.0, 0.0})); };
  EXPECT_TRUE(has_derivatives(quintic, 0, {0, 0, 12, 72}));
}

TEST(ProductDerivatives, EveryLengthAndChoiceOfAxesGivesTheOtherFactors) {
  for (int count = 0; count < 12; ++count) {
    const Tensor x = arange(1.0, count + 1.0);
    EXPECT_EQ(values(reverse(product)(x)), values(prod(x) / x));
  }
  const Tensor x = reshape(arange(1.0, 13.0), {2, 2, 3});
  for (const Axes& axes : {Axes{}, Axes{0}, Axes{0, 2}, Axes{0, 1}}) {
    EXPECT_EQ(values(reverse([&](X y) { return sum(prod(y, axes)); })(x)),
              values(prod(x, axes, {.keepdims = true}) / x));
  }
}

TEST(ExtremeElementDerivatives, TiesShareEquallyAndANanTakesAll) {
  EXPECT_TRUE(has_jacobian([](X x) { return max(x, 1); },
                           tensor({2.0, 1.0, 2.0, 1.0, nan, 3.0}, {2, 3}),
                           {0.5, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 1, 0}));
  const auto least = [](X t) { return min(t * t * tensor({2.0, 2.0, 5.0, 2.0})); };
  EXPECT_TRUE(has_derivatives(least, 3, {12, 4, 0}));
}

TEST(SoftmaxDerivatives, AWeightNearOneKeepsRelativeAccuracy) {
  const Tensor x = tensor({0.0, 50.0});
  const double small = std::exp(-50);
  EXPECT_TRUE(has_jacobian([](X y) { return softmax(y); }, x, {small, -small, -small, small}));
  EXPECT_TRUE(has_jacobian([](X y) { return log_softmax(y); }, x, {1, -1, -small, small}));
  const auto pair = [](X t) { return stack({scalar(0.0), t}); };
  EXPECT_TRUE(
      has_derivatives([&](X t) { return softmax(pair(t))[1]; }, 50, {small, -small, small}));
  EXPECT_TRUE(
      has_derivatives([&](X t) { return log_softmax(pair(t))[1]; }, 50, {small, -small, small}));
  EXPECT_TRUE(has_derivatives([&](X t) { return logsumexp(pair(t)); }, 50, {1, small, -small}));
}

TEST(SoftmaxDerivatives, MaskedEntriesAndTheirTangentsMayBeNan) {
  const Tensor mask = tensor({true, false, true, false, false, false}, {2, 3});
  const Tensor x = tensor({1.0, nan, 1.0, inf, nan, 0.0}, {2, 3});
  const Tensor v = tensor({3.0, nan, 1.0, nan, inf, 1.0}, {2, 3});
  const auto weights = [&](X y) { return masked_softmax(y, mask); };
  const auto logarithms = [&](X y) { return masked_log_softmax(y, mask); };
  for (const auto apply : {pushed, pulled}) {
    EXPECT_TRUE(is_near(apply(weights, x, v), {0.5, 0, -0.5, 0, 0, 0}));
    EXPECT_TRUE(is_near(apply(logarithms, x, v), {1, 0, -1, 0, 0, 0}));
  }
  const auto logits = [](X t) { return t * tensor({1.0, nan, 0.0}); };
  EXPECT_TRUE(has_derivatives([&](X t) { return masked_softmax(logits(t), mask[0])[0]; }, 0,
                              {0.25, 0, -0.125}));
  EXPECT_TRUE(has_derivatives([&](X t) { return masked_log_softmax(logits(t), mask[0])[0]; }, 0,
                              {0.5, -0.25, 0}));
}

TEST(ZeroBeatsNan, ARowThatTheLossNeverReadsHasNoEffect) {
  const auto rows = [](X t) {
    return t * tensor({0.0, 1.0, 2.0, 5.0}, {2, 2}) + tensor({0.0, -inf}, {2, 1});
  };
  EXPECT_TRUE(has_derivatives([&](X t) { return softmax(rows(t))[{0, 1}]; }, 0, {0.25, 0, -0.125}));
  EXPECT_TRUE(has_derivatives([&](X t) { return log_softmax(rows(t))[{0, 1}]; }, 0, {0.5, -0.25}));
  EXPECT_TRUE(has_derivatives([&](X t) { return rms_norm(rows(t), {.epsilon = 4})[{0, 1}]; }, 0,
                              {0.5, 0, -0.1875}));
}

TEST(LogsumexpDerivatives, ImpossibleStatesAndHugeValuesAreRight) {
  const auto total = [](X x) { return logsumexp(x); };
  for (const double x : {-inf, 1e300, inf}) {
    EXPECT_TRUE(has_jacobian(total, tensor({x, x}), {0.5, 0.5}));
  }
  EXPECT_TRUE(has_jacobian(total, tensor({-inf, 900.0, inf}), {0, 0, 1}));
  const auto recursion = [](X t) { return logaddexp(logsumexp(t + full({2}, -inf)), t * t); };
  EXPECT_TRUE(has_derivatives(recursion, 3, {6, 2, 0}));
}

TEST(NormDerivatives, ScaleAsTheInverseOfTheRow) {
  const auto root_mean = [](X x) { return rms_norm(x, {.epsilon = 0}); };
  const auto centred = [](X x) { return layer_norm(x, {.epsilon = 0})[0]; };
  for (const double scale : {0x1p-1000, 0x1p-500, 1.0, 0x1p500, 0x1p1000}) {
    const double unit = 0.004 / scale;
    EXPECT_TRUE(has_jacobian(root_mean, tensor({1.0, 7.0}) * scale,
                             {49 * unit, -7 * unit, -7 * unit, unit}, 1e-13));
    EXPECT_TRUE(has_jacobian(centred, tensor({3.0, 1.0, 1.0, 3.0}) * scale,
                             {0.5 / scale, 0, 0, -0.5 / scale}));
  }
  // With u = t / scale this is u / sqrt((1 + u²) / 2).
  for (const double scale : {1e-150, 1.0, 1e150}) {
    const auto f = [&](X t) { return root_mean(stack({t, scalar(scale)}))[0]; };
    EXPECT_TRUE(has_derivatives(f, scale, {0.5 / scale, -0.75 / scale / scale}));
  }
}

TEST(NormDerivatives, AConstantRowIsDividedByTheRootOfEpsilon) {
  const auto f = [](X x) { return layer_norm(x, {.epsilon = 0.25}); };
  for (const double level : {0.0, 0.1, -1e300}) {
    EXPECT_TRUE(has_jacobian(f, full({2}, level), {1, -1, -1, 1}));
    const auto spread = [&](X t) { return f(level + t * tensor({1.0, -1.0}))[0]; };
    EXPECT_TRUE(has_derivatives(spread, 0, {2, 0, -24}));
  }
}

}  // namespace
}  // namespace tenfold::flat_cases
