#include <cmath>
#include <numbers>

#include "runtime/tests/ops/expectations.h"

namespace tenfold::op_tests {
namespace {

using std::numbers::ln2;

constexpr double tight = 2e-15;
const double ln3 = std::log(3.0);

TEST(Sigmoid, KeepsRelativeAccuracyInBothTails) {
  EXPECT_TRUE(near(sigmoid(tensor({0.0, ln3, -ln3, -700.0, -800.0, 800.0, -inf, inf, nan})),
                   float64, {0.5, 0.75, 0.25, std::exp(-700.0), 0, 1, 0, 1, nan}, tight));
  EXPECT_TRUE(near(silu(tensor({ln3, -600.0, -inf, inf, nan})), float64,
                   {0.75 * ln3, -600 * std::exp(-600.0), 0, inf, nan}, tight));
}

TEST(Softplus, NeitherOverflowsNorVanishes) {
  EXPECT_TRUE(near(softplus(tensor({0.0, 800.0, -700.0, -inf, inf, nan})), float64,
                   {ln2, 800, std::exp(-700.0), 0, inf, nan}, tight));
  EXPECT_TRUE(near(logaddexp(tensor({0.0, 900.0, -inf, inf, inf, -inf, nan}),
                             tensor({ln2, 900.0, -inf, inf, -inf, 3.0, 0.0})),
                   float64, {ln3, 900 + ln2, -inf, inf, inf, 3, nan}, tight));
}

TEST(Gelu, FollowsItsDefinitions) {
  for (const double x : {-1.0, 1e-30, 0.5, 3.0}) {
    EXPECT_TRUE(
        near(gelu(tensor({x})), float64, {x * std::erfc(-x / std::numbers::sqrt2) / 2}, tight));
    const long double u =
        std::sqrt(2 / std::numbers::pi_v<long double>) * (x + (0.044715L * x * x * x));
    EXPECT_TRUE(near(gelu_tanh(tensor({x})), float64, {x * (1 + std::tanh(u)) / 2}, tight));
  }
  // Here 1 + tanh(u) is 2 exp(2u), and the error in u is multiplied by |2u|, which is 87.
  const long double u = std::sqrt(2 / std::numbers::pi_v<long double>) * (-10 - 44.715L);
  EXPECT_TRUE(near(gelu(tensor({-30.0})), float64, {-15 * erfcl(30 / sqrtl(2))}, 900 * tight));
  EXPECT_TRUE(near(gelu_tanh(tensor({-10.0})), float64, {-10 * std::exp(2 * u)}, 87 * tight));
  const Tensor extremes = tensor({-inf, -1e200, 1e200, inf, nan});
  EXPECT_TRUE(near(gelu(extremes), float64, {0, 0, 1e200, inf, nan}, tight));
  EXPECT_TRUE(near(gelu_tanh(extremes), float64, {0, 0, 1e200, inf, nan}, tight));
}

TEST(Logsumexp, HandlesInfinitiesAndEmptyRows) {
  const Tensor rows =
      tensor({0.0, ln2, 1e3, 1e3, -inf, -inf, inf, 1e3, -inf, 2.0, nan, inf}, {6, 2});
  EXPECT_TRUE(near(logsumexp(rows, 1), float64, {ln3, 1e3 + ln2, -inf, inf, 2, nan}, tight));
  EXPECT_TRUE(
      holds(logsumexp(zeros({2, 0}), 1, {.keepdims = true}), float64, {2, 1}, {-inf, -inf}));
  EXPECT_TRUE(holds(logsumexp(zeros({1, 3}, int32)), float64, {}, {ln3}, tight));
}

TEST(Softmax, IsUnmovedByLargeOffsets) {
  const Tensor x = tensor({0.0, ln3, 1e4, 1e4, -inf, 5.0, -inf, -inf}, {4, 2});
  EXPECT_TRUE(holds(softmax(x), float64, {4, 2}, {0.25, 0.75, 0.5, 0.5, 0, 1, nan, nan}, tight));
  EXPECT_TRUE(holds(log_softmax(matrix_transpose(x), 0), float64, {2, 4},
                    {-2 * ln2, -ln2, -inf, nan, ln3 - (2 * ln2), -ln2, 0, nan}, tight));
  EXPECT_TRUE(
      holds(softmax(ones({2, 2}, float32), {0, 1}), float32, {2, 2}, {0.25, 0.25, 0.25, 0.25}));
  EXPECT_TRUE(holds(softmax(zeros({2, 0})), float64, {2, 0}, {}));
}

TEST(MaskedSoftmax, IgnoresWhatIsMaskedOut) {
  const Tensor x = tensor({0.0, nan, ln3, inf, 1.0, 2.0}, {2, 3});
  const Tensor mask = tensor({true, false, true, false, false, false}, {2, 3});
  EXPECT_TRUE(holds(masked_softmax(x, mask), float64, {2, 3}, {0.25, 0, 0.75, 0, 0, 0}, tight));
  EXPECT_TRUE(holds(masked_log_softmax(x, mask), float64, {2, 3},
                    {-2 * ln2, -inf, ln3 - (2 * ln2), -inf, -inf, -inf}, tight));
  EXPECT_TRUE(holds(masked_softmax(zeros({2, 2}), tensor({true, false}), 0), float64, {2, 2},
                    {0.5, 0, 0.5, 0}));
}

TEST(Norms, FollowTheirDefinitions) {
  const Tensor x = tensor({1e9 - 3, 1e9 + 3, 5.0, 5.0}, {2, 2});
  EXPECT_TRUE(holds(layer_norm(x, {.epsilon = 16}), float64, {2, 2}, {-0.6, 0.6, 0, 0}, tight));
  EXPECT_TRUE(
      holds(layer_norm(x, {.weight = tensor({5.0, 10.0}), .bias = scalar(1), .epsilon = 16}),
            float64, {2, 2}, {-2, 7, 1, 1}, tight));
  EXPECT_TRUE(holds(rms_norm(tensor({1.0, 7.0}, {2, 1}), {.axes = 0, .epsilon = 0}), float64,
                    {2, 1}, {0.2, 1.4}, tight));
}

TEST(Norms, SurviveSquaresThatOverflowOrVanish) {
  EXPECT_TRUE(near(rms_norm(tensor({1e300, 7e300})), float64, {0.2, 1.4}, tight));
  EXPECT_TRUE(near(rms_norm(tensor({1e-300, 7e-300}), {.epsilon = 0}), float64, {0.2, 1.4}, tight));
  EXPECT_TRUE(near(layer_norm(tensor({3e38F, 1e38F})), float32, {1, -1}, 1e-6));
  EXPECT_TRUE(near(layer_norm(tensor({1e300, 1e300})), float64, {0, 0}, tight));
}

}  // namespace
}  // namespace tenfold::op_tests
