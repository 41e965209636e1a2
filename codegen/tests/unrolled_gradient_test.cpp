#include <cmath>

#include "codegen/tests/compiled.h"
#include "graph/src/passes/passes.h"
#include "graph/src/tracing/trace.h"
#include "schedules/src/plan.h"
#include "tenfold/grad.h"

namespace tenfold::tests {
namespace {

constexpr double step_size = 0.01;

template <class Field>
Tensor runge_kutta(const Field& field, Tensor u, int steps) {
  for (int step = 0; step < steps; ++step) {
    const Tensor a = field(u);
    const Tensor b = field(u + (step_size / 2 * a));
    const Tensor c = field(u + (step_size / 2 * b));
    const Tensor d = field(u + (step_size * c));
    u += step_size / 6 * (a + (2 * b) + (2 * c) + d);
  }
  return u;
}

Plan plan_gradient(int steps) {
  const auto cost = [&](const Tensor& rate, const Tensor& start) {
    return sum(
        runge_kutta([&](const Tensor& u) { return (rate * sin(u)) - (u * u); }, start, steps));
  };
  const Graph graph = trace(inputs_like(Tensors{ones({}), ones({1000})}),
                            [&](auto x) { return Tensors{grad(cost)(x[0], x[1])}; });
  return schedule(optimise(graph), host_cpu());
}

TEST(UnrolledGradient, GrowsLinearlyAndNeedsNoMoreKernels) {
  const Plan half = plan_gradient(50);
  const Plan whole = plan_gradient(100);
  EXPECT_LE(whole.summaries.size(), 2.1 * half.summaries.size());
  EXPECT_LE(whole.program.arena_bytes.value(), 2.1 * half.program.arena_bytes.value());
  EXPECT_LE(whole.kernels.size(), 1.2 * half.kernels.size());
}

TEST(UnrolledGradient, OfLinearGrowthIsThatOfAPolynomial) {
  const auto grown = [](const Tensor& rate) {
    return runge_kutta([&](const Tensor& u) { return rate * u; }, ones({}), 100);
  };
  // Each step multiplies by the first five terms of exp(z).
  const double z = 0.7 * step_size;
  const double slope = 1 + z + (z * z / 2) + (z * z * z / 6);
  const double factor = slope + (z * z * z * z / 24);
  EXPECT_NEAR(jit(grad(grown))(0.7).item<double>(), 100 * std::pow(factor, 99) * slope * step_size,
              1e-12);
}

}  // namespace
}  // namespace tenfold::tests
