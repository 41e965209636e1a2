#include <cmath>
#include <stdexcept>
#include <thread>

#include "autodiff/tests/flat_cases.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold::flat_cases {
namespace {

using testing::ElementsAre;

Tensor leaf(std::initializer_list<double> elements) { return tensor(elements).requires_grad_(); }

/// True if something other than this handle holds its elements.
bool is_held(const Tensor& x) {
  const TensorImpl& impl = TensorImpl::of(x);
  return impl.references > 1 || !impl.storage.is_reusable();
}

/// The identity, which calls `hook` when a sweep passes through it.
Tensor hooked(const Tensor& x, const std::function<void()>& hook) {
  const auto same = [](Span given) { return List(given.begin(), given.end()); };
  const auto rule = [=](Span given) {
    return std::pair(same(given), detail::FlatPullback([=](Span cotangents) {
                       hook();
                       return same(cotangents);
                     }));
  };
  return detail::custom_vjp("hooked", same, rule, {&x, 1})[0];
}

TEST(Tape, AccumulatesUntilCleared) {
  const Tensor x = leaf({1, 2});
  EXPECT_FALSE(x.grad().defined());
  sum(x * x).backward();
  const Tensor first = x.grad();
  sum(3 * x).backward();
  EXPECT_THAT(values(first), ElementsAre(2, 4));
  EXPECT_THAT(values(x.grad()), ElementsAre(5, 7));
  x.clear_grad();
  EXPECT_FALSE(x.grad().defined());
}

TEST(Tape, TakesASeedOfTheResultsShape) {
  const Tensor x = leaf({1, 2});
  EXPECT_THAT([&] { (x * x).backward(); }, refuses<ShapeError>("pass a seed"));
  EXPECT_THAT([&] { (x * x).backward({.seed = ones({3})}); }, refuses<ShapeError>("[2]"));
  (x * x).backward({.seed = tensor({10.0, 100.0})});
  EXPECT_THAT(values(x.grad()), ElementsAre(20, 400));
}

TEST(Tape, DifferentiatesItsOwnSweeps) {
  const Tensor x = scalar(0.5).requires_grad_();
  Tensor y = exp(2 * x);
  for (int order = 1; order <= 3; ++order) {
    y.backward({.create_graph = true});
    y = x.grad();
    x.clear_grad();
    EXPECT_DOUBLE_EQ(y.item<double>(), std::pow(2, order) * std::exp(1.0));
  }
}

TEST(Tape, RecordsThroughATransform) {
  const Tensor x = scalar(2.0).requires_grad_();
  reverse([&](const Tensor& t) { return t * t * x * x; })(x).backward();
  EXPECT_EQ(x.grad().item<double>(), 24);
}

TEST(Tape, RefusesASecondSweepUnlessRetained) {
  const Tensor x = leaf({1, 2});
  const Tensor squares = x * x;
  const Tensor y = sum(squares);
  y.backward({.retain_graph = true});
  y.backward();
  EXPECT_THAT([&] { y.backward(); }, refuses<ArgumentError>("retain_graph"));
  EXPECT_THAT([&] { sum(squares + x).backward(); }, refuses<ArgumentError>("retain_graph"));
  EXPECT_THAT(values(x.grad()), ElementsAre(4, 8));
}

TEST(Tape, KeepsOnlyWhatARuleReads) {
  const Tensor x = leaf({1, 2});
  const Tensor added = x + 1;
  const Tensor scaled = added * 2;
  const Tensor exponent = -scaled;
  const Tensor power = exp(exponent);
  const Tensor angle = power + x;
  const Tensor y = sin(angle);
  EXPECT_FALSE(is_held(added) || is_held(scaled) || is_held(exponent) || is_held(y));
  EXPECT_TRUE(is_held(power) && is_held(angle));
}

TEST(Tape, FreesValuesAsTheSweepPassesThem) {
  Tensor angle;
  bool was_held = true;
  angle = hooked(leaf({1, 2}), [&] { was_held = is_held(angle); }) + 1;
  const Tensor y = sum(sin(angle));
  y.backward();
  EXPECT_FALSE(was_held);
}

TEST(Tape, CopiesBorrowedMemoryThatItKeeps) {
  std::vector<double> memory = {3, 4};
  const Tensor x = leaf({1, 2});
  const Tensor y = sum(x * borrow(memory.data(), {2}));
  const auto pullback =
      detail::vjp("vjp", flat([&](const Tensor& t) { return t * borrow(memory.data(), {2}); }),
                  List{ones({2})})
          .second;
  memory = {0, 0};
  y.backward();
  EXPECT_THAT(values(x.grad()), ElementsAre(3, 4));
  EXPECT_THAT(values(pullback(List{ones({2})})[0]), ElementsAre(3, 4));
}

TEST(Tape, OfAMillionOpsNeedsNoStack) {
  const Tensor x = scalar(3.0).requires_grad_();
  {
    Tensor y = x;
    for (int i = 0; i < 1'000'001; ++i) y = -y;
    y.backward();
  }
  EXPECT_EQ(x.grad().item<double>(), -1);
}

TEST(Tape, ThatHoldsItsValuesIsFreedWithNoStack) {
  const Tensor one = scalar(1.0).requires_grad_();
  Tensor y = one;
  for (int i = 0; i < 200'000; ++i) y = y * one;
  y = Tensor();
  EXPECT_FALSE(is_held(one));
}

TEST(Leaf, IsSharedByItsCopiesButNotByResultsOfOps) {
  const Tensor x = leaf({1, 2});
  Tensor same = x;
  Tensor changed = copy(x);
  changed.assign(0, 5);
  sum(changed * same).backward();
  EXPECT_THAT(values(same.grad()), ElementsAre(5, 4));
  EXPECT_FALSE(changed.grad().defined());
  EXPECT_THAT([&] { same += 1; }, refuses<ArgumentError>("no_grad"));
  EXPECT_THAT([&] { same.assign(0, 1); }, refuses<ArgumentError>("no_grad"));
}

TEST(Leaf, StaysOneWhenUpdatedUnderNoGrad) {
  Tensor x = leaf({1, 2});
  const Tensor y = sum(x * x);
  {
    const auto paused = no_grad();
    x -= 1;
    x.assign(0, 7);
    EXPECT_THROW(x += ones({3}), ShapeError);
    EXPECT_FALSE((x * 2).requires_grad() || copy(x).requires_grad() || (+x).requires_grad());
  }
  y.backward();
  EXPECT_THAT(values(x), ElementsAre(7, 1));
  EXPECT_THAT(values(x.grad()), ElementsAre(2, 4));
}

TEST(Leaf, IsFreedThoughItsGradientRefersToIt) {
  const Tensor constant = tensor({3.0, 4.0});
  {
    const Tensor x = leaf({1, 2});
    sum(sin(x * constant)).backward({.create_graph = true});
    EXPECT_TRUE(is_held(constant));
  }
  EXPECT_FALSE(is_held(constant));
}

TEST(Leaf, MustBeAConcreteFloat) {
  EXPECT_THAT([] { tensor({1}).requires_grad_(); }, refuses<DTypeError>("astype"));
  EXPECT_THAT([] { at(reverse([](Tensor t) { return t.requires_grad_(); }), 1); },
              refuses<ArgumentError>("use grad()"));
  EXPECT_THAT([] { sum(leaf({1}).detach()).backward(); },
              refuses<ArgumentError>("not on the tape"));
}

TEST(Tape, AddsNothingAndKeepsItsModeIfASweepThrows) {
  const Tensor x = leaf({1, 2});
  const Tensor failing = hooked(x, [] { throw std::runtime_error("from a rule"); });
  EXPECT_THROW(sum(failing + (x * x)).backward(), std::runtime_error);
  EXPECT_FALSE(x.grad().defined());
  EXPECT_TRUE(is_grad_enabled());
}

TEST(Tape, HasAModeForEachThreadAndSumsWhatAllOfThemAdd) {
  const Tensor x = leaf({1, 2});
  const Tensor shared = x * x;
  const auto paused = no_grad();
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&] {
        for (int i = 0; i < 250; ++i) sum(shared).backward({.retain_graph = true});
      });
    }
  }
  EXPECT_FALSE(is_grad_enabled());
  EXPECT_THAT(values(x.grad()), ElementsAre(2000, 4000));
}

}  // namespace
}  // namespace tenfold::flat_cases
