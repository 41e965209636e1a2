// The numbered rules of docs/semantics.md, for compiled code.

#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <limits>

#include "codegen/tests/compiled.h"

namespace tenfold::tests {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

template <class T>
Tensor awkward_values() {
  using Limits = std::numeric_limits<T>;
  const Tensor positive =
      tensor({T(0), Limits::denorm_min(), Limits::min(), T(0.1), T(1), T(1) + Limits::epsilon(),
              T(3), Limits::max(), Limits::infinity(), Limits::quiet_NaN()});
  return concat({positive, -positive});
}

TEST(Rule1Types, ATracedScalarNeverWidensATensor) {
  const auto scale = jit([](const Tensor& x, const Tensor& s) { return x * (s + 1); });
  EXPECT_EQ(scale(ones({2}, float32), 0.5).dtype(), float32);
  EXPECT_EQ(scale(ones({2}, int32), 2).dtype(), int32);
  EXPECT_EQ(scale(ones({2}, float32), scalar(0.5)).dtype(), float64);
}

TEST(Rule2Kernel, ArithmeticAgreesWithEagerBitForBit) {
  for (const Tensor& values : {awkward_values<float>(), awkward_values<double>()}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          const Tensor a = expand_dims(x[0], 1);
          const Tensor& b = x[0];
          return Tensors{a * b + a,     (a + b) - b,        a / b * b,          sqrt(a * a + b * b),
                         a * 0 + b,     subtract(a, a) + b, -a + 0.0 * b,       (a + 1) + (b + 2),
                         a / 3 + b / 4, maximum(a, b),      minimum(a, b),      a >= b,
                         a != b,        !(a < b),           where(a > b, a, b), max(a * b, 0),
                         min(a * b, 1)};
        },
        {values});
  }
}

TEST(Rule2Kernel, NeighboursInAVectorDoNotMix) {
  for (const Tensor& values : {awkward_values<double>(), tensor({INT32_MIN, INT32_MAX, -5})}) {
    expect_same_as_eager(
        [](const Tensors& x) {
          return Tensors{pad(minimum(x[0], 2), {{1, 0, 1}}, {.value = x[0][-1]}),
                         stack({x[0] * 3, x[0] - 1}, 1),
                         pad(x[0] > 0, {{1, 0, 1}}, {.value = x[0][0] == 0})};
        },
        {values});
  }
}

TEST(Rule2Kernel, AProductIsRoundedBeforeItIsAddedTo) {
  // (1 + 2^-30)^2 is 1 + 2^-29 + 2^-60, whose last term only a fused multiply-add would keep.
  const auto residue = jit([](const Tensor& x, const Tensor& y) { return x * x - y; });
  EXPECT_THAT(residue(full({16}, 1 + 0x1p-30), full({16}, 1 + 0x1p-29)).to_vector<double>(),
              testing::Each(0.0));
}

TEST(Rule2Kernel, ConstantsKeepEveryBit) {
  const Tensor result = jit(
      [](const Tensor& x) { return stack({x * -0.0, x * 0.0, x * 5e-324, x * 0.1}); })(scalar(1.0));
  EXPECT_TRUE(same_bits(result, tensor({-0.0, 0.0, 5e-324, 0.1})));
}

TEST(Rule2Kernel, TheHostsRoundingModeNeitherMattersNorChanges) {
  const Tensor x = full({200000}, 1.0);
  const double third = 1.0 / 3;
  ASSERT_EQ(std::fesetround(FE_UPWARD), 0);
  const Tensor result = jit([](const Tensor& v) { return v / 3 + 0x1p-80; })(x);
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
  EXPECT_TRUE(same_bits(result, full({200000}, third)));
}

TEST(Rule3Accuracy, SumsHavePairwiseErrorAlongEveryAxis) {
  // One after another in float32, these sums would be wrong by about 1%.
  constexpr int n = 1 << 20;
  const auto sums = jit([](const Tensor& x, int axis) { return sum(x * 0.1, axis); });
  for (const auto& [shape, axis] :
       std::vector<std::pair<Shape, int>>{{{n}, 0}, {{n, 3}, 0}, {{n, 19}, 0}, {{19, n}, 1}}) {
    for (const float total : sums(ones(shape, float32), axis).to_vector<float>()) {
      EXPECT_NEAR(total / (n * double{0.1F}), 1, 20 * std::numeric_limits<float>::epsilon())
          << shape;
    }
  }
}

TEST(Rule4Repeatability, BitsDoNotDependOnTheThreadCount) {
  const Program program = [](const Tensors& x) {
    return Tensors{sum(x[0]), sum(x[0], 0), softmax(x[0], 1),
                   layer_norm(x[0], {.axes = Axes::all()})};
  };
  const Tensors arguments{sin(reshape(arange(600000.0), {30, 20000}))};
  const int threads = num_threads();
  set_num_threads(1);
  const Tensors expected = jit(program)(arguments);
  for (const int count : {2, 3, 7}) {
    set_num_threads(count);
    const Tensors results = jit(program)(arguments);
    for (std::size_t i = 0; i < results.size(); ++i)
      EXPECT_TRUE(same_bits(results[i], expected[i])) << i;
  }
  set_num_threads(threads);
}

TEST(Rule5Integers, WrapFloorAndNeverTrap) {
  constexpr std::int32_t least = std::numeric_limits<std::int32_t>::min();
  const Tensors results = jit([](const Tensor& a, const Tensor& b) {
    return Tensors{floor_divide(a, b), a % b, a - 1, a - 1 < a};
  })(tensor({least, -7, 9}), tensor({-1, 2, 0}));
  EXPECT_THAT(results[0].to_vector<std::int32_t>(), ElementsAre(least, -4, 0));
  EXPECT_THAT(results[1].to_vector<std::int32_t>(), ElementsAre(0, 1, 0));
  EXPECT_THAT(results[2].to_vector<std::int32_t>(), ElementsAre(-(least + 1), -8, 8));
  EXPECT_THAT(results[3].to_vector<bool>(), ElementsAre(false, true, true));
}

TEST(Rule6Edges, MaxPropagatesANanFromAnyPlace) {
  const Tensor x = where(eye(67) == 1, not_a_number, full({67, 67}, infinity));
  const Tensors results =
      jit([](const Tensor& v) { return Tensors{max(v, 0), min(v, 1), argmax(v, 1)}; })(x);
  EXPECT_TRUE(all(isnan(results[0]) & isnan(results[1])).item<bool>());
  EXPECT_TRUE(same_bits(results[2], arange(67)));
}

TEST(Rule6Edges, EmptyReductionsGiveTheirIdentityOrAreRefused) {
  const auto reduce =
      jit([](const Tensor& x) { return stack({sum(exp(x), 0), prod(x, 0), mean(x, 0)}); });
  EXPECT_TRUE(same_bits(reduce(ones({0, 1})), tensor({0.0, 1.0, not_a_number}, {3, 1})));
  EXPECT_THROW(jit([](const Tensor& x) { return max(x); })(ones({0})), ShapeError);
}

TEST(Rule6Edges, RankSixtyFourWorks) {
  Shape shape = Shape::filled(64, 1);
  shape[3] = 5;
  shape[60] = 11;
  expect_same_as_eager(
      [](const Tensors& x) { return Tensors{x[0] - sum(x[0], 60, {.keepdims = true})}; },
      {small_numbers(shape)});
}

TEST(Rule6Edges, MoreThanTwoToThe31ElementsAreAddressed) {
  static constexpr std::int64_t n = (std::int64_t{1} << 31) + 5;
  const Tensor x = zeros({n}, bool_).at({n - 2}).set(true);
  const Tensors results =
      jit([](const Tensor& v) { return Tensors{any(v), (!v)[Slice{n - 3, n}]}; })(x);
  EXPECT_TRUE(results[0].item<bool>());
  EXPECT_THAT(results[1].to_vector<bool>(), ElementsAre(true, false, true));

  const auto count = jit([](const Tensor& v) { return sum(expand_dims(v, 1) * v); });
  EXPECT_EQ(count(ones({50000})).item<double>(), 2.5e9);
}

TEST(Rule7Indexes, TakeRaisesAndTheFunctionWorksAfterwards) {
  const auto pick = jit([](const Tensor& x, const Tensor& i) { return take(x, i) + 1; });
  EXPECT_THAT([&] { pick(arange(3.0), tensor({0, 3})); },
              ThrowsMessage<IndexError>(HasSubstr("index 3")));
  EXPECT_THAT(pick(arange(3.0), tensor({0, -1})).to_vector<double>(), ElementsAre(1, 3));
}

TEST(Rule7Indexes, StartsAreClampedAndTheLastWriteWins) {
  const auto window =
      jit([](const Tensor& x, const Tensor& start) { return dynamic_slice(x, {start}, {2}); });
  EXPECT_THAT(window(arange(5.0), std::int64_t{1} << 40).to_vector<double>(), ElementsAre(3, 4));
  EXPECT_THAT(window(arange(5.0), -9).to_vector<double>(), ElementsAre(0, 1));
  const auto write =
      jit([](const Tensor& i, const Tensor& v) { return zeros({2}).at({i}).set(v); });
  EXPECT_THAT(write(tensor({1, 0, 1}), tensor({5.0, 6.0, 7.0})).to_vector<double>(),
              ElementsAre(6, 7));
}

}  // namespace
}  // namespace tenfold::tests
