#include <cmath>
#include <memory>

#include "autodiff/tests/tree_cases.h"
#include "tenfold/custom_rules.h"
#include "tenfold/grad.h"
#include "tenfold/graph_of.h"
#include "tenfold/linearisation.h"
#include "tenfold/vmap.h"

namespace tenfold::tree_cases {
namespace {

/// Its rule calls it again, so that every order uses the rule.
Tensor opaque_exp(const Tensor& x) {
  const auto value = [](const Tensor& a) { return exp(stop_gradient(a)); };
  const auto rule = [](const Tensor& a, const Tensor& da) {
    const Tensor y = opaque_exp(a);
    return std::pair(y, y * da);
  };
  return custom_jvp(value, rule, {.name = "opaque_exp"})(x);
}

TEST(TreeCustomJvp, ServesBothModesAtEveryOrder) {
  EXPECT_EQ(number(opaque_exp(scalar(0.0))), 1);
  EXPECT_EQ(number(jvp(opaque_exp, 0.0, 2.0).second), 2);
  EXPECT_THAT(values(vmap(grad(grad(opaque_exp)))(tensor({0.0, 1.0}))), near({1, std::exp(1.0)}));
  EXPECT_THAT(graph_of(opaque_exp, 0.0), testing::HasSubstr("opaque_exp"));
}

TEST(TreeCustomJvp, GivesStaticArgumentsNoTangent) {
  const auto f =
      custom_jvp([](const Tensor& x, int, const Line& line) { return x * line.slope; },
                 [](const Tensor& x, int n, const Line& line, const Tensor& dx, const Line& dline) {
                   return std::pair(x * line.slope, n * dx + 10 * dline.slope);
                 });
  const auto [dx, dline] = grad<0, 2>(f)(2.0, 7, Line{scalar(3.0), std::nullopt});
  EXPECT_EQ(number(dx), 7);
  EXPECT_EQ(number(dline.slope), 10);
}

TEST(TreeCustomJvp, ComparesTheTangentWithTheResult) {
  const auto twice = [](const Tensor& x) { return std::vector{x, x}; };
  const auto f = custom_jvp(twice, [twice](const Tensor& x, const Tensor& dx) {
    return std::pair(twice(x), std::vector{dx});
  });
  EXPECT_THAT([&] { jvp(f, 1.0, 1.0); },
              refuses<ArgumentError>("custom_jvp: the tangent has a container of 1 item(s)"));
}

TEST(TreeCustomVjp, HandsResidualsToTheBackwardRule) {
  const auto clipped = custom_vjp(
      [](const Tensor& x, double, const Tensor& y) { return x * y; },
      [](const Tensor& x, double limit, const Tensor& y) {
        return std::pair(x * y, std::pair(y, limit));
      },
      [](const auto& residuals, const Tensor& cotangent) {
        return std::tuple(minimum(cotangent * residuals.first, residuals.second), Tensor());
      });
  const auto [dx, dy] = vmap(grad<0, 2>(clipped))(ones({2}), 4.0, tensor({3.0, 5.0}));
  EXPECT_EQ(values(dx), (Values{3, 4}));
  EXPECT_EQ(values(dy), (Values{0, 0}));
}

TEST(TreeCustomVjp, OwnsItsRulesForAsLongAsTheTapeNeedsThem) {
  auto factor = std::make_shared<double>(5);
  const std::weak_ptr<double> watched = factor;
  const Tensor x = scalar(2.0).requires_grad_();
  Tensor y = custom_vjp(
      cube, [](const Tensor& a) { return std::pair(cube(a), a); },
      [factor = std::move(factor)](const Tensor& a, const Tensor& cotangent) {
        return *factor * a * cotangent;
      })(x);
  y.backward();
  EXPECT_EQ(number(x.grad()), 10);
  y = Tensor();
  EXPECT_TRUE(watched.expired());
}

TEST(TreeCustomVjp, ComparesTheCotangentWithItsArgument) {
  const auto slope = [](const Line& line) { return line.slope; };
  const auto f = custom_vjp(
      slope, [](const Line& line) { return std::pair(line.slope, 0); },
      [](int, const Tensor& cotangent) { return Line{cotangent, std::nullopt}; });
  EXPECT_EQ(number(grad(f)(Line{scalar(1.0), std::nullopt}).slope), 1);
  EXPECT_THAT([&] { grad(f)(Line{scalar(1.0), scalar(1.0)}); },
              refuses<ArgumentError>("custom_vjp: the cotangent has an empty optional"));
}

}  // namespace
}  // namespace tenfold::tree_cases
