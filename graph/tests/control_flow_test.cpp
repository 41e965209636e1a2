#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>

#include "graph/src/tracing/replay.h"
#include "graph/tests/traced.h"
#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/detail/weak_tensor.h"

namespace tenfold::tests {
namespace {

using detail::weak_tensor;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tensors unchanged(Arguments x) { return {x.begin(), x.end()}; }
Tensors doubled(Arguments x) { return {x[0] * 2}; }
Tensors running_sum(Arguments x) { return {x[0] + x[1], x[0] + x[1]}; }

TEST(Cond, TakesTheBranchThatItsPredicateNames) {
  const Tensors x{scalar(3.0)};
  EXPECT_EQ(detail::cond(true, doubled, unchanged, x)[0].item<double>(), 6);
  EXPECT_EQ(detail::cond(scalar(0.0), doubled, unchanged, x)[0].item<double>(), 3);
  const Graph graph = traced(Shape{}, [](const Tensor& y) {
    return detail::cond(y > 1, doubled, [&](Arguments) { return Tensors{-y}; }, {&y, 1})[0];
  });
  EXPECT_EQ(replay(graph, x)[0].item<double>(), 6);
  EXPECT_EQ(replay(graph, Tensors{scalar(0.5)})[0].item<double>(), -0.5);
}

TEST(Cond, DoesNotFailInTheBranchNotTaken) {
  const Tensor table = tensor({1.0, 2.0});
  const auto beyond = [&](Arguments) { return Tensors{table[scalar(5)]}; };
  const auto fallback = [](Arguments) { return Tensors{weak_tensor(-1)}; };
  EXPECT_EQ(detail::cond(false, beyond, fallback, {})[0].item<double>(), -1);
  EXPECT_THROW(detail::cond(true, beyond, fallback, {}), IndexError);
}

TEST(Cond, GivesAWeakResultTheOtherBranchsDType) {
  const auto zero = [](Arguments) { return Tensors{weak_tensor(0.0)}; };
  EXPECT_EQ(detail::cond(true, zero, doubled, Tensors{scalar(1, float32)})[0].dtype(), float32);
  EXPECT_THROW(detail::cond(true, zero, doubled, Tensors{scalar(1)}), DTypeError);
}

TEST(Cond, RefusesBranchesThatDifferWhicheverIsTaken) {
  const Tensors x{ones({2})};
  const auto with = [&](const TraceFunction& other) {
    return [=] { detail::cond(true, unchanged, other, x); };
  };
  EXPECT_THAT(with([](Arguments y) { return Tensors{sum(y[0])}; }),
              ThrowsMessage<ShapeError>(HasSubstr("[2] in the true branch but []")));
  EXPECT_THAT(with([](Arguments y) { return Tensors{astype(y[0], float32)}; }),
              ThrowsMessage<DTypeError>(HasSubstr("astype")));
  EXPECT_THAT(with([](Arguments) { return Tensors{}; }),
              ThrowsMessage<ArgumentError>(HasSubstr("same structure")));
  EXPECT_THAT([&] { detail::cond(x[0] > 0, unchanged, unchanged, x); },
              ThrowsMessage<ShapeError>(HasSubstr("any() or all()")));
}

TEST(WhileLoop, CountsTheCollatzStepsOf27) {
  const auto step = [](Arguments x) {
    const Tensors next = detail::cond(
        remainder(x[0], 2) == 0, [](Arguments n) { return Tensors{floor_divide(n[0], 2)}; },
        [](Arguments n) { return Tensors{(3 * n[0]) + 1}; }, x.first(1));
    return Tensors{next[0], x[1] + 1};
  };
  const auto steps_from = [&](int n) {
    return detail::while_loop([](Arguments x) { return Tensors{x[0] != 1}; }, step,
                              Tensors{scalar(n), weak_tensor(0)})[1]
        .item<std::int64_t>();
  };
  EXPECT_EQ(steps_from(27), 111);
  EXPECT_EQ(steps_from(1), 0);
}

TEST(WhileLoop, NeedsOneBoolFromItsCondition) {
  const auto run = [](const TraceFunction& condition) {
    return [=] { detail::while_loop(condition, doubled, Tensors{ones({2})}); };
  };
  EXPECT_THAT(run([](Arguments x) { return Tensors{x[0] < 3}; }),
              ThrowsMessage<ShapeError>(HasSubstr("any() or all()")));
  EXPECT_THAT(run([](Arguments x) { return Tensors{sum(x[0])}; }),
              ThrowsMessage<DTypeError>(HasSubstr("must give a bool")));
  EXPECT_THROW(run([](Arguments) { return Tensors{}; })(), ArgumentError);
}

TEST(ForiLoop, HasAnIndexThatPromotesAsANumberDoes) {
  const auto add_index = [](Arguments x) { return Tensors{x[1] + x[0]}; };
  EXPECT_EQ(detail::fori_loop(-2, 5, add_index, Tensors{scalar(0, float32)})[0].item<float>(), 7);
  EXPECT_EQ(detail::fori_loop(5, 2, add_index, Tensors{scalar(9, int32)})[0].item<int>(), 9);
  const auto index = [](Arguments x) { return Tensors{copy(x[0])}; };
  EXPECT_EQ(detail::fori_loop(0, scalar(4, int32), index, Tensors{weak_tensor(0)})[0].item<int>(),
            3);

  const Graph graph = traced(
      Shape{}, [&](const Tensor& n) { return detail::fori_loop(0, n, add_index, {&n, 1})[0]; },
      int32);
  EXPECT_EQ(replay(graph, Tensors{scalar(4, int32)})[0].item<int>(), 10);
  EXPECT_THROW(detail::fori_loop(0, 2.5, add_index, Tensors{scalar(0.0)}), DTypeError);
  EXPECT_THROW(detail::fori_loop(0, arange(2), add_index, Tensors{scalar(0.0)}), ShapeError);
  EXPECT_THROW(detail::fori_loop(INT64_MIN, 1, add_index, Tensors{scalar(0.0)}), ArgumentError);
}

TEST(ForiLoop, UpdatesACarryWithoutChangingWhatItWasGiven) {
  const Tensors start{zeros({1000}, int64)};
  const auto extend = [](Arguments x) { return Tensors{x[1].at(x[0]).set(x[1][x[0] - 1] + x[0])}; };
  const Tensor triangular = detail::fori_loop(1, 1000, extend, start)[0];
  EXPECT_TRUE(all(2 * triangular == arange(1000) * (arange(1000) + 1)).item<bool>());
  EXPECT_FALSE(any(start[0]).item<bool>());
  EXPECT_THROW(detail::fori_loop(1, 1001, extend, start), IndexError);
}

TEST(Scan, KeepsTheOldValueOfACarryThatIsStillRead) {
  const auto step = [](Arguments x) { return Tensors{x[0] + 1, x[0], x[0]}; };
  const Tensors results =
      detail::scan(step, Tensors{zeros({600}), zeros({600})}, {}, {.length = 3});
  EXPECT_EQ(results[0].item<double>({599}), 3);
  EXPECT_EQ(results[1].item<double>({599}), 2);
  EXPECT_THAT((results[2][{Slice{}, 0}].to_vector<double>()), ElementsAre(0, 1, 2));
}

TEST(Scan, StacksInTheSequencesOrderWhicheverWayItRuns) {
  const Tensors zero{scalar(0.0)};
  const Tensors x{tensor({1.0, 2.0, 4.0})};
  EXPECT_THAT(detail::scan(running_sum, zero, x, {})[1].to_vector<double>(), ElementsAre(1, 3, 7));
  EXPECT_THAT(detail::scan(running_sum, zero, x, {.reverse = true})[1].to_vector<double>(),
              ElementsAre(7, 6, 4));
  const Tensors none = detail::scan(running_sum, Tensors{ones({2})}, Tensors{ones({0, 2})}, {});
  EXPECT_THAT(none[0].to_vector<double>(), ElementsAre(1, 1));
  EXPECT_EQ(none[1].shape(), (Shape{0, 2}));
}

TEST(Scan, GivesAWeakCarryTheDTypeThatItsBodyDoes) {
  const Tensors x{tensor({0.5F, 2.0F})};
  EXPECT_EQ(detail::scan(running_sum, Tensors{weak_tensor(0.0)}, x, {})[0].item<float>(), 2.5F);
  EXPECT_EQ(detail::scan(running_sum, Tensors{weak_tensor(1)}, x, {})[0].item<float>(), 3.5F);
  const auto halve = [](Arguments c) { return Tensors{c[0] / 2, weak_tensor(0)}; };
  const Tensors results =
      detail::scan(halve, Tensors{weak_tensor(1), scalar(1, float32)}, {}, {.length = 2});
  EXPECT_EQ(results[0].item<double>(), 0.25);
  EXPECT_EQ(results[1].item<float>(), 0);
}

TEST(Scan, DoesNotRoundAWeakCarryThatItsBodyWidens) {
  const auto step = [](Arguments c) { return Tensors{(c[0] * scalar(1, float32)) + scalar(0.1)}; };
  EXPECT_EQ(detail::scan(step, Tensors{weak_tensor(0.0)}, {}, {.length = 2})[0].item<double>(),
            0.2);
}

TEST(Scan, SaysHowToMendACarryThatChanges) {
  const Tensors x{ones({3, 2})};
  EXPECT_THAT(
      [&] { detail::scan(running_sum, Tensors{scalar(0.0)}, x, {}); },
      ThrowsMessage<ShapeError>(HasSubstr("carry 0 has shape [] going into the body but [2]")));
  EXPECT_THAT([&] { detail::scan(running_sum, Tensors{zeros({2}, float32)}, x, {}); },
              ThrowsMessage<DTypeError>(HasSubstr("float32 going into the body but float64")));
  EXPECT_THROW(detail::scan(doubled, Tensors{x[0], x[0]}, x, {}), ArgumentError);
  EXPECT_EQ(active_interpreter(), nullptr);
}

TEST(Scan, RefusesALengthThatIsMissingOrUnclear) {
  const auto run = [](const Tensors& sequences, const ScanOptions& options) {
    return [=] { detail::scan(unchanged, {}, sequences, options); };
  };
  EXPECT_THAT(run({}, {}), ThrowsMessage<ArgumentError>(HasSubstr("give length")));
  EXPECT_THAT(run({}, {.length = -1}), ThrowsMessage<ArgumentError>(HasSubstr("negative")));
  EXPECT_THAT(run({ones({2}), ones({3})}, {}),
              ThrowsMessage<ShapeError>(HasSubstr("length 3 but sequence 0 has length 2")));
  EXPECT_THAT(run({ones({2})}, {.length = 3}), ThrowsMessage<ShapeError>(HasSubstr("length is 3")));
  EXPECT_THAT(run({scalar(1.0)}, {}), ThrowsMessage<ShapeError>(HasSubstr("rank 0")));
  EXPECT_THAT(run({ones({2})}, {.checkpoints = 1}),
              ThrowsMessage<ArgumentError>(HasSubstr("at least 2")));
}

TEST(ControlFlow, GivesResultsThatDoNotBorrow) {
  double memory[] = {1, 2};
  const Tensors x{borrow(memory, {2})};
  const Tensors results{detail::cond(true, unchanged, unchanged, x)[0],
                        detail::checkpoint(unchanged, x)[0],
                        detail::scan(unchanged, x, {}, {.length = 0})[0],
                        detail::scan(unchanged, x, {}, {.length = 2})[0]};
  memory[0] = 7;
  for (const Tensor& result : results) EXPECT_THAT(result.to_vector<double>(), ElementsAre(1, 2));
}

TEST(GraphText, DoesNotGrowWithTheNumberOfSteps) {
  const auto text = [](int steps) {
    return detail::graph_text(
        [&](Arguments x) { return detail::scan(doubled, x, {}, {.length = steps}); },
        Tensors{ones({2})});
  };
  EXPECT_THAT(text(1'000'000), HasSubstr("multiply"));
  EXPECT_EQ(std::ranges::count(text(1'000'000), '\n'), std::ranges::count(text(2), '\n'));
}

}  // namespace
}  // namespace tenfold::tests
