// What `Executable::run` costs on tiny programs, beside the same work written by hand.

#include <benchmark/benchmark.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "tenfold/compile.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/grad.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::perf {
namespace {

constexpr std::size_t schools = 8;
using Column = std::array<double, schools>;
using Position = std::array<double, schools + 2>;

constexpr Column effects = {28, 8, -3, 7, -1, 1, 18, 12};
constexpr Column errors = {15, 10, 16, 11, 9, 11, 10, 18};
constexpr Column inverse_errors = [] {
  Column inverses = errors;
  for (double& value : inverses) value = 1 / value;
  return inverses;
}();
constexpr Position start = {1, 0.5, 0.25, -0.5, 0.75, 1, -1.25, 0.125, 2, -0.25};

/// The model of examples/hmc.
Tensor eight_schools(const Tensor& position) {
  const Tensor y = tensor(std::vector(effects.begin(), effects.end()));
  const Tensor sigma = tensor(std::vector(errors.begin(), errors.end()));
  const Tensor mu = position[0];
  const Tensor log_tau = position[1];
  const Tensor z = position[{Slice{2}}];
  const Tensor tau = exp(log_tau);
  const Tensor residual = (y - mu - tau * z) / sigma;
  const Tensor prior = log_tau - mu * mu / 50 - log1p(tau * tau / 25);
  return prior - sum(z * z + residual * residual) / 2;
}

/// As a careful programmer would write it: one pass, and no division that can be avoided.
[[gnu::noinline]] double eight_schools_by_hand(const Position& position, Position& gradient) {
  const double mu = position[0];
  const double tau = std::exp(position[1]);
  double squares = 0;
  double by_mu = 0;
  double by_tau = 0;
  for (std::size_t j = 0; j < schools; ++j) {
    const double z = position[j + 2];
    const double residual = (effects[j] - mu - tau * z) * inverse_errors[j];
    const double pull = residual * inverse_errors[j];
    squares += z * z + residual * residual;
    by_mu += pull;
    by_tau += pull * z;
    gradient[j + 2] = pull * tau - z;
  }
  const double ratio = tau * tau * 0.04;
  gradient[0] = by_mu - mu * 0.04;
  gradient[1] = by_tau * tau + 1 - 2 * ratio / (1 + ratio);
  return position[1] - mu * mu * 0.02 - std::log1p(ratio) - squares * 0.5;
}

/// If it is chained, each position waits for the last gradient, as in a sampler. If not, the
/// processor may overlap one call with the next.
template <class Density>
void time_gradient(benchmark::State& state, const Density& density) {
  Position position = start;
  Position gradient = {};
  Position expected = {};
  bool agrees =
      std::abs(density(position, gradient) - eight_schools_by_hand(position, expected)) < 1e-13;
  for (std::size_t i = 0; i < gradient.size(); ++i) {
    agrees &= std::abs(gradient[i] - expected[i]) < 1e-13;
  }
  if (!agrees) return state.SkipWithError("the two gradients differ");
  const bool is_chained = state.range(0) != 0;
  for ([[maybe_unused]] auto iteration : state) {
    if (is_chained) {
      for (std::size_t i = 0; i < start.size(); ++i) position[i] = start[i] + gradient[i] / 64;
    }
    benchmark::DoNotOptimize(position);
    benchmark::DoNotOptimize(density(position, gradient));
    benchmark::DoNotOptimize(gradient);
  }
}

void gradient_by_hand(benchmark::State& state) { time_gradient(state, eight_schools_by_hand); }

void gradient_compiled(benchmark::State& state) {
  const Executable model = compile(value_and_grad(eight_schools), Spec{float64, {schools + 2}});
  Workspace workspace(model, {}, {.threads = 1});
  double value = 0;
  time_gradient(state, [&](const Position& position, Position& gradient) {
    model.run({position}, {{&value, 1}, gradient}, workspace);
    return value;
  });
}

/// With a `turn` of 1, every buffer lies elsewhere than it did in the call before.
void add(benchmark::State& state, std::size_t turn) {
  const Spec four{float64, {4}};
  const Executable sum =
      compile([](const Tensor& a, const Tensor& b) { return a + b; }, four, four);
  Workspace workspace(sum, {}, {.threads = 1});
  std::array<std::array<std::array<double, 4>, 3>, 2> sets = {};
  std::size_t set = 0;
  for ([[maybe_unused]] auto iteration : state) {
    auto& [a, b, c] = sets[set ^= turn];
    sum.run({a, b}, {c}, workspace);
  }
}

}  // namespace
}  // namespace tenfold::perf

int main(int argc, char** argv) {
  using namespace tenfold::perf;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RegisterBenchmark("eight_schools/by_hand", gradient_by_hand)
      ->ArgName("chained")
      ->DenseRange(0, 1);
  benchmark::RegisterBenchmark("eight_schools/compiled", gradient_compiled)
      ->ArgName("chained")
      ->DenseRange(0, 1);
  benchmark::RegisterBenchmark("add/same_buffers", add, 0);
  benchmark::RegisterBenchmark("add/other_buffers", add, 1);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
