#include <cmath>
#include <limits>
#include <thread>

#include "autodiff/tests/flow_cases.h"

namespace tenfold::flat_cases {
namespace {

using testing::ElementsAre;

class ControlFlow : public testing::TestWithParam<FlowCase> {
 protected:
  Function real_ = GetParam().with(real_flow);
  Function plain_ = GetParam().with(plain_flow);
};

void expect_agreement(const Function& real, const Function& plain, int depth,
                      const std::string& applied = "f") {
  EXPECT_TRUE(agree(real(sample()), plain(sample()))) << applied;
  if (depth == 0) return;
  for (const Transform& transform : transforms) {
    expect_agreement(transform.apply(real), transform.apply(plain), depth - 1,
                     transform.name + (" of " + applied));
  }
}

TEST_P(ControlFlow, AgreesWithPlainCodeUnderAnyThreeTransforms) {
  expect_agreement(real_, plain_, 3);
}

TEST_P(ControlFlow, AgreesWithPlainCodeWhenItsPredicatesAreTraced) {
  const auto staged = [&](const Tensor& x) {
    return detail::checkpoint([&](Span y) { return List{real_(y[0])}; }, {&x, 1})[0];
  };
  expect_agreement(staged, plain_, 2);
}

TEST_P(ControlFlow, IsDifferentiatedOnceAndTwiceByTheTape) {
  const Tensor x = sample().requires_grad_();
  const Tensor first = pulled(plain_)(sample());
  EXPECT_TRUE(agree(taped_pull(real_(x), x, false), first));
  const Tensor recorded = taped_pull(real_(x), x, true);
  EXPECT_TRUE(agree(recorded, first));
  EXPECT_TRUE(agree(taped_pull(recorded, x, false), pulled(pulled(plain_))(sample())));
}

TEST_P(ControlFlow, IsTransposedWhereAJvpRuleDifferentiatesIt) {
  const auto rule = [f = real_](Span x) {
    const auto [outputs, tangents] = detail::jvp("jvp", flat(f), x.first(1), x.subspan(1));
    return List{outputs.values[0], tangents[0]};
  };
  const auto ruled = [&](const Tensor& x) {
    return detail::custom_jvp("ruled", [&](Span y) { return List{real_(y[0])}; }, rule, {&x, 1})[0];
  };
  EXPECT_TRUE(agree(pulled(ruled)(sample()), pulled(plain_)(sample())));
  EXPECT_TRUE(agree(pulled(batched(ruled))(sample()), pulled(batched(plain_))(sample())));
}

TEST_P(ControlFlow, IsTransposedWhereAVjpRuleDifferentiatesIt) {
  const auto rule = [f = real_](Span x) {
    auto [outputs, pullback] = detail::vjp("vjp", flat(f), x);
    return std::pair(outputs.values, pullback);
  };
  const auto ruled = [&](const Tensor& x) {
    return detail::custom_vjp("ruled", [&](Span y) { return List{real_(y[0])}; }, rule, {&x, 1})[0];
  };
  EXPECT_TRUE(agree(pushed(ruled)(sample()), pushed(plain_)(sample())));
  EXPECT_TRUE(agree(pushed(batched(ruled))(sample()), pushed(batched(plain_))(sample())));
}

INSTANTIATE_TEST_SUITE_P(Each, ControlFlow, testing::ValuesIn(flow_cases), name_of_case);

/// Squares `x` until it passes 100.
Tensor squared_past_100(const Tensor& x) {
  return detail::while_loop([](Span y) { return List{y[0] <= 100}; },
                            [](Span y) { return List{y[0] * y[0]}; }, {&x, 1})[0];
}

TEST(WhileLoop, HasForwardDerivativesForEachItemsOwnSteps) {
  const Tensor x = tensor({2.0, 11.0, 200.0});
  EXPECT_THAT(values(mapped(squared_past_100)(x)), ElementsAre(256, 121, 200));
  EXPECT_THAT(values(mapped(forward(squared_past_100))(x)), ElementsAre(1024, 22, 1));
  EXPECT_THAT(values(forward(mapped(squared_past_100))(x)), ElementsAre(1024, 22, 1));
  EXPECT_EQ(at(forward(forward(squared_past_100)), 2), 56 * 64);
  EXPECT_THAT(values(mapped(mapped(squared_past_100))(stack({x, flip(x)}))),
              ElementsAre(256, 121, 200, 200, 121, 256));
  EXPECT_EQ(mapped(squared_past_100)(zeros({0})).size(), 0);
}

TEST(WhileLoop, CarriesATangentOrABatchFromACapture) {
  const auto cube = [](const Tensor& x) {
    return detail::while_loop([](Span y) { return List{y[0] < 3}; },
                              [&](Span y) { return List{y[0] + 1, y[1] * x}; },
                              List{scalar(0), scalar(1.0)})[1];
  };
  EXPECT_THAT(values(mapped(forward(cube))(tensor({2.0, 3.0}))), ElementsAre(12, 27));
}

TEST(WhileLoop, RefusesOnlyACotangentThatReachesIt) {
  const auto use_instead = refuses<UnsupportedError>("use scan, or fori_loop with static bounds");
  EXPECT_THAT([] { at(reverse(squared_past_100), 2); }, use_instead);
  EXPECT_EQ(at(reverse([](const Tensor& x) { return x * stop_gradient(squared_past_100(x)); }), 2),
            256);

  const auto result_of_scan = [](int which) {
    return [which](const Tensor& x) {
      const auto step = [](Span y) { return List{y[0] * y[0], squared_past_100(y[0])}; };
      return detail::scan(step, List{x, x}, {}, {.length = 2})[which];
    };
  };
  EXPECT_EQ(at(reverse(result_of_scan(0)), 2), 32);
  EXPECT_THAT([&] { at(reverse(result_of_scan(1)), 2); }, use_instead);
}

TEST(IdleItems, DoNotIndexOutOfRange) {
  const Tensor table = tensor({1.0, 2.0, 4.0});
  const auto look_up = [&](const Tensor& i) {
    return detail::cond(
        i < 3, [&](Span) { return List{table[i]}; }, [](Span) { return List{scalar(-1.0)}; },
        {})[0];
  };
  EXPECT_THAT(values(mapped(look_up)(tensor({9, 2, 0}))), ElementsAre(-1, 4, 1));
  EXPECT_THAT(values(mapped(look_up)(tensor({9, 7}))), ElementsAre(-1, -1));
  EXPECT_THAT(values(mapped(mapped(look_up))(tensor({9, 7, 8, 1}, {2, 2}))),
              ElementsAre(-1, -1, -1, 2));
  EXPECT_EQ(mapped(look_up)(zeros({0}, int32)).size(), 0);
  EXPECT_THROW(mapped(look_up)(tensor({9, -4})), IndexError);

  const auto sum_from = [&](const Tensor& first) {
    return detail::fori_loop(
        first, 3, [&](Span y) { return List{y[1] + table[y[0]]}; }, List{scalar(0.0)})[0];
  };
  EXPECT_THAT(values(mapped(sum_from)(tensor({3, 0, 2}))), ElementsAre(0, 7, 4));
}

TEST(IdleItems, DoNotLoopForEver) {
  const auto guarded = [](const Tensor& x) {
    return detail::cond(
        x > 1, [](Span y) { return List{squared_past_100(y[0])}; },
        [](Span y) { return List{y[0]}; }, {&x, 1})[0];
  };
  EXPECT_THAT(values(mapped(guarded)(tensor({0.5, 11.0}))), ElementsAre(0.5, 121));
  EXPECT_THAT(values(mapped(guarded)(tensor({0.5, 1.0}))), ElementsAre(0.5, 1));
}

TEST(IdleItems, DoNotPoisonTheGradientOfWhatTheyShare) {
  using Product = Tensor (*)(const Tensor&, const Tensor&);
  const Product products[] = {matmul, [](const Tensor& a, const Tensor& b) { return sum(a * b); }};
  for (const Product product : products) {
    const auto loss = [&](const Tensor& w, const Tensor& rows) {
      const auto item = [&](const Tensor& x) {
        return detail::cond(
            x[0] > 0, [&](Span) { return List{product(sqrt(x), w)}; },
            [&](Span) { return List{x[1]}; }, {})[0];
      };
      return sum(mapped(item)(rows));
    };
    const Tensor rows = tensor({-1.0, -1.0, 4.0, 16.0}, {2, 2});
    EXPECT_THAT(values(reverse([&](const Tensor& w) { return loss(w, rows); })(ones({2}))),
                ElementsAre(2, 4));
    EXPECT_THAT(values(reverse([&](const Tensor& w) { return loss(w, -abs(rows)); })(ones({2}))),
                ElementsAre(0, 0));
    EXPECT_THAT(values(reverse([&](const Tensor& x) { return loss(ones({2}), x); })(rows)),
                ElementsAre(0, 1, 0.25, 0.125));
  }
}

TEST(Pullback, OfALoopServesAnyCotangentsOnAnyThread) {
  const auto powers = [](Span x) {
    const auto step = [&](Span y) { return List{y[0] * x[0], y[1] + x[1], y[0]}; };
    return detail::Outputs{detail::scan(step, List{x[0], x[1]}, {}, {.length = 2})};
  };
  const auto pullback = detail::vjp("vjp", powers, List{scalar(2.0), scalar(5.0)}).second;
  const auto pull = [&](const List& cotangents) { return values(stack(pullback(cotangents))); };
  std::thread other([&] { EXPECT_THAT(pull({scalar(1.0), {}, {}}), ElementsAre(12, 0)); });
  EXPECT_THAT(pull({{}, scalar(1.0), {}}), ElementsAre(0, 3));
  EXPECT_THAT(pull({{}, {}, ones({2})}), ElementsAre(5, 0));
  other.join();
}

TEST(CheckpointedScan, GivesThePlainScansBitsAndDerivativesAtAnyLength) {
  for (const int length : {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 27, 31}) {
    for (const bool backwards : {false, true}) {
      const auto with = [&](std::optional<std::int64_t> checkpoints) -> Function {
        return [=](const Tensor& x) {
          const auto step = [&](Span s) { return List{sin((s[0] * x) + s[1]), s[0] * s[1]}; };
          const Tensor sequence = outer(linspace(0, 1, length), x);
          const List results = detail::scan(step, {&x, 1}, {&sequence, 1},
                                            {.reverse = backwards, .checkpoints = checkpoints});
          return results[0] + sum(results[1] * sequence, 0);
        };
      };
      const Function plain = with({});
      const Tensor x = sample();
      for (const int checkpoints : {2, 3, 10}) {
        SCOPED_TRACE(testing::Message() << length << " steps, " << checkpoints << " checkpoints");
        const Function nested = with(checkpoints);
        EXPECT_EQ(values(detail::vjp("vjp", flat(nested), {&x, 1}).first.values[0]),
                  values(plain(x)));
        EXPECT_TRUE(agree(pulled(nested)(x), pulled(plain)(x)));
        EXPECT_TRUE(agree(pulled(pulled(nested))(x), pulled(pulled(plain))(x)));
      }
    }
  }
}

}  // namespace
}  // namespace tenfold::flat_cases
