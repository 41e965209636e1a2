#include <cmath>
#include <cstdint>
#include <memory>

#include "autodiff/tests/flow_cases.h"
#include "tenfold/caches.h"
#include "tenfold/detail/trace_cache.h"

namespace tenfold::flat_cases {
namespace {

using testing::ElementsAre;

detail::FlatFunction for_jit(const Function& f) {
  return [f](Span x) { return detail::FlatResult{{f(x[0])}, {}}; };
}

Function jitted(const Function& f) {
  return [f, traces = std::make_shared<detail::TraceCache>()](Tensor x) {
    return traces->call({.tensors = {&x, 1}}, for_jit(f)).tensors[0];
  };
}

std::int64_t peak_bytes(const Function& f, Tensor x) {
  return detail::explain({.tensors = {&x, 1}}, for_jit(f)).peak_bytes;
}

class CompiledFlow : public testing::TestWithParam<FlowCase> {};

TEST_P(CompiledFlow, HasThePlainCodesDerivative) {
  const Function real = GetParam().with(real_flow);
  const Function plain = GetParam().with(plain_flow);
  EXPECT_TRUE(agree(jitted(pulled(real))(sample()), pulled(plain)(sample())));
  EXPECT_TRUE(agree(pulled(jitted(real))(sample()), pulled(plain)(sample())));
}

INSTANTIATE_TEST_SUITE_P(Each, CompiledFlow, testing::ValuesIn(flow_cases), name_of_case);

Tensor layer(const Tensor& x) { return exp(x * x) * stop_gradient(x) * steepened(x); }

TEST(JittedFunction, IsTransformedInEveryPairOfWays) {
  const Function compiled = jitted(layer);
  for (const Transform& first : transforms) {
    for (const Transform& second : transforms) {
      EXPECT_TRUE(agree(second.apply(first.apply(compiled))(sample()),
                        second.apply(first.apply(layer))(sample())))
          << second.name << " of " << first.name;
    }
  }
  const Tensor x = sample().requires_grad_();
  EXPECT_TRUE(agree(taped_pull(taped_pull(compiled(x), x, true), x, false),
                    pulled(pulled(layer))(sample())));
}

TEST(JittedFunction, CompilesEachDerivativeOnce) {
  const Function compiled = jitted(layer);
  const auto use = [&] {
    for (const Transform& transform : transforms) transform.apply(compiled)(sample());
    const CacheStatistics kernels = cache_statistics(Cache::Kernels);
    return kernels.hits + kernels.misses;
  };
  const auto lookups = use();
  EXPECT_EQ(use(), lookups);
}

Tensor halved_below_one(const Tensor& x) {
  return detail::while_loop([](Span y) { return List{y[0] >= 1}; },
                            [](Span y) { return List{y[0] / 2}; }, {&x, 1})[0];
}

TEST(JittedFunction, RefusesOnlyACotangentThatReachesAWhileLoop) {
  const Function both = jitted([](const Tensor& x) { return x * halved_below_one(x); });
  EXPECT_THAT([&] { at(reverse(both), 3); }, refuses<UnsupportedError>("use scan"));
  EXPECT_EQ(at(both, 3), 2.25);

  detail::TraceCache traces;
  const auto first_of_two = [&](Tensor x) {
    const auto two = [](Span y) {
      return detail::FlatResult{{y[0] * y[0], halved_below_one(y[0])}, {}};
    };
    return traces.call({.tensors = {&x, 1}}, two).tensors[0];
  };
  EXPECT_EQ(at(reverse(first_of_two), 3), 6);
}

TEST(CompiledWhileLoop, StopsEachItemAtItsOwnStep) {
  EXPECT_THAT(values(jitted(mapped(forward(halved_below_one)))(tensor({0.5, 1.0, 5.0}))),
              ElementsAre(1, 0.5, 0.125));
}

/// The mean of a state of `size` ones after each has been multiplied by `x` at every step.
Function growth(std::int64_t size, std::int64_t steps, std::optional<std::int64_t> checkpoints) {
  return [=](const Tensor& x) {
    const auto step = [&](Span u) { return List{u[0] * x}; };
    return mean(detail::scan(step, List{ones({size})}, {},
                             {.length = steps, .checkpoints = checkpoints})[0]);
  };
}

TEST(CompiledCheckpointedScan, HoldsAFewCarriesForEachLevelAtFirstAndSecondOrder) {
  constexpr std::int64_t size = 4096;
  constexpr std::int64_t carry = size * sizeof(double);
  constexpr std::int64_t checkpoints = 10;
  const Tensor x = scalar(1.0);
  EXPECT_GE(peak_bytes(reverse(growth(size, 997, {})), x), 997 * carry);
  for (const auto& [steps, levels] : {std::pair{97, 2}, {99'991, 5}}) {
    const Function first = reverse(growth(size, steps, checkpoints));
    EXPECT_LE(peak_bytes(first, x), 2 * checkpoints * levels * carry);
    EXPECT_LE(peak_bytes(reverse(first), x), 6 * checkpoints * levels * carry);
  }
}

TEST(CompiledCheckpointedScan, GivesTheDerivativesOfAPower) {
  constexpr int steps = 101;
  const Function first = reverse(growth(4, steps, 5));
  EXPECT_NEAR(at(jitted(first), 1.01), steps * std::pow(1.01, steps - 1), 1e-10);
  EXPECT_NEAR(at(jitted(reverse(first)), 1.01), steps * (steps - 1) * std::pow(1.01, steps - 2),
              1e-8);
}

TEST(CompiledCheckpoint, HoldsOnlyTheOperandsOfEachBlock) {
  const auto network = [](const Flow& flow) -> Function {
    return [&flow](const Tensor& x) {
      const auto block = [&](Span h) {
        Tensor y = h[0];
        for (int i = 0; i < 8; ++i) y = tanh(matmul(y, x));
        return List{y};
      };
      List h{x};
      for (int i = 0; i < 8; ++i) h = flow.checkpoint(block, h);
      return sum(h[0]);
    };
  };
  const Tensor x = ones({128, 128});
  EXPECT_LT(2 * peak_bytes(reverse(network(real_flow)), x),
            peak_bytes(reverse(network(plain_flow)), x));
}

}  // namespace
}  // namespace tenfold::flat_cases
