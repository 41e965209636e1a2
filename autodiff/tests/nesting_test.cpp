#include <cmath>
#include <thread>

#include "autodiff/tests/flat_cases.h"

namespace tenfold::flat_cases {
namespace {

using testing::DoubleEq;
using testing::ElementsAre;
using Mode = Function (*)(const Function&);
constexpr Mode modes[] = {forward, reverse};

TEST(Nesting, NeverConfusesPerturbations) {
  for (const Mode outer : modes) {
    for (const Mode inner : modes) {
      const auto f = [&](const Tensor& x) {
        return x * inner([&](const Tensor& y) { return x + y; })(x);
      };
      EXPECT_EQ(at(outer(f), 3), 1);
    }
  }
}

TEST(Nesting, GivesAFourthDerivativeInEveryOrderOfModes) {
  for (int choice = 0; choice < 16; ++choice) {
    Function f = [](const Tensor& x) { return x * sin(x); };
    for (int order = 0; order < 4; ++order) f = modes[(choice >> order) & 1](f);
    EXPECT_NEAR(at(f, 0.7), (0.7 * std::sin(0.7)) - (4 * std::cos(0.7)), 1e-14);
  }
}

TEST(EagerDerivative, LetsCodeBranchButNotReadWhatVaries) {
  for (const Mode mode : modes) {
    const auto kinked = [](const Tensor& x) { return (x > 0).item<bool>() ? x * x : -x; };
    EXPECT_EQ(at(mode(kinked), 3), 6);
    EXPECT_EQ(at(mode(kinked), -3), -1);
    EXPECT_EQ(at(mode([](const Tensor& x) { return x * stop_gradient(x).item<double>(); }), 3), 3);
    EXPECT_THAT([&] { at(mode([](const Tensor& x) { return x * x.item<double>(); }), 3); },
                refuses<ArgumentError>("stop_gradient"));
  }
}

TEST(StandIn, CannotBeUsedAfterItsTransformOrOnAnotherThread) {
  for (const Mode mode : {forward, reverse, mapped}) {
    Tensor kept;
    mode([&](const Tensor& x) {
      kept = x;
      std::jthread([&] {
        EXPECT_THAT([&] { x + 1; }, refuses<ArgumentError>("another thread"));
      }).join();
      return sum(x);
    })(ones({2}));
    EXPECT_THAT([&] { kept + 1; }, refuses<ArgumentError>("escaped"));
    EXPECT_THAT([&] { mode([&](const Tensor&) { return kept; })(ones({2})); },
                refuses<ArgumentError>("escaped"));
  }
}

/// Its rules give twice the true derivative, so that a test can tell whether they were used.
Tensor cube_by_jvp(const Tensor& x) {
  return detail::custom_jvp(
      "cube", [](Span a) { return List{a[0] * a[0] * a[0]}; },
      [](Span a) { return List{cube_by_jvp(a[0]), 6 * a[0] * a[0] * a[1]}; }, {&x, 1})[0];
}

Tensor cube_by_vjp(const Tensor& x) {
  return detail::custom_vjp(
      "cube", [](Span a) { return List{a[0] * a[0] * a[0]}; },
      [](Span a) {
        const detail::FlatPullback pullback = [t = a[0]](Span c) { return List{6 * t * t * c[0]}; };
        return std::pair(List{cube_by_vjp(a[0])}, pullback);
      },
      {&x, 1})[0];
}

TEST(CustomRule, ServesBothModesAtEveryOrderAndUnderVmap) {
  for (const Function cube : {cube_by_jvp, cube_by_vjp}) {
    EXPECT_EQ(at(cube, 2), 8);
    for (const Mode outer : modes) {
      EXPECT_EQ(at(outer(cube), 2), 24);
      for (const Mode inner : modes) EXPECT_EQ(at(outer(inner(cube)), 2), 24);
      EXPECT_THAT(values(mapped(outer(cube))(tensor({1.0, 2.0}))), ElementsAre(6, 24));
      const auto total = [&](const Tensor& x) { return sum(mapped(cube)(x * tensor({1.0, 2.0}))); };
      EXPECT_EQ(at(outer(total), 1), 6 + 48);
    }
    const Tensor x = scalar(3.0).requires_grad_();
    cube(x).backward({.create_graph = true});
    const Tensor slope = x.grad();
    x.clear_grad();
    slope.backward();
    EXPECT_EQ(slope.item<double>(), 54);
    EXPECT_EQ(x.grad().item<double>(), 36);
  }
}

Tensor tripled(const Tensor& x) {
  return detail::custom_jvp(
      "tripled", [](Span a) { return List{3 * a[0]}; },
      [](Span a) { return List{tripled(a[0]), tripled(a[1])}; }, {&x, 1})[0];
}

TEST(CustomRule, MayApplyItsOwnFunctionToATangent) { EXPECT_EQ(at(reverse(tripled), 1), 3); }

Tensor scaled_by(const Tensor& factor, const Tensor& x) {
  return detail::custom_vjp(
      "scaled", [&](Span a) { return List{factor * a[0]}; },
      [factor](Span a) {
        const detail::FlatPullback pullback = [factor](Span c) { return List{factor * c[0]}; };
        return std::pair(List{factor * a[0]}, pullback);
      },
      {&x, 1})[0];
}

TEST(CustomRule, MayCaptureWhatIsMappedButNotWhatIsDifferentiated) {
  const auto total = [](const Tensor& x) {
    return sum(
        mapped([&](const Tensor& factor) { return scaled_by(factor, x); })(tensor({2., 5.})));
  };
  for (const Mode mode : modes) {
    EXPECT_EQ(at(mode(total), 1), 7);
    EXPECT_THAT([&] { at(mode([](const Tensor& x) { return scaled_by(x, x); }), 1); },
                refuses<ArgumentError>("custom rule"));
  }
  const Tensor x = scalar(1.0).requires_grad_();
  EXPECT_THAT([&] { scaled_by(x, x); }, refuses<ArgumentError>("captures"));
}

TEST(CustomRule, ThatIsNotLinearCannotBeTransposed) {
  const auto f = [](const Tensor& x) {
    return detail::custom_jvp(
        "clipped", [](Span a) { return List{a[0]}; },
        [](Span a) { return List{a[0], minimum(a[1], 0.5)}; }, {&x, 1})[0];
  };
  EXPECT_EQ(at(forward(f), 1), 0.5);
  EXPECT_THAT([&] { at(reverse(f), 1); }, refuses<ArgumentError>("minimum"));
}

TEST(Jacobian, HasABlockForEachResultAndArgumentInBothModes) {
  const detail::DifferentiableFunction f = [](Span x) {
    return detail::Outputs{{x[0] * x[1], sum(x[0] * x[0])}, {x[1] + 1}};
  };
  for (const auto jacobian : {detail::jacfwd, detail::jacrev}) {
    const auto [outputs, blocks] =
        jacobian("jacobian", f, List{tensor({1., 2.}), scalar(3.)}, false);
    ASSERT_EQ(blocks.size(), 4);
    EXPECT_THAT(values(blocks[0]), ElementsAre(3, 0, 0, 3));
    EXPECT_THAT(values(blocks[1]), ElementsAre(1, 2));
    EXPECT_THAT(values(blocks[2]), ElementsAre(2, 4));
    EXPECT_THAT(values(blocks[3]), ElementsAre(DoubleEq(0)));
    EXPECT_EQ(outputs.auxiliary[0].item<double>(), 4);
    EXPECT_EQ(jacobian("jacobian", f, List{ones({0}), scalar(3.)}, false).derivatives[0].shape(),
              Shape({0, 0}));
  }
}

}  // namespace
}  // namespace tenfold::flat_cases
