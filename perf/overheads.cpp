#include "perf/overheads.h"

#include <benchmark/benchmark.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "tenfold/tenfold.h"

namespace tenfold::perf {
namespace {

using Function = std::function<Tensor(const Tensor&)>;

/// So many that the cost of the call around them does not show.
constexpr std::int64_t steps = 1000;

/// Reports the time of one of the `steps` that `function` takes.
void register_steps(const std::string& name, const Shape& shape, const Function& function) {
  const auto run = [shape, function](benchmark::State& state) {
    try {
      const Tensor x = full(shape, 0.5);
      // The first call compiles, and warms the buffer cache.
      function(x);
      for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(function(x));
      state.counters["each"] = {
          steps, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
    } catch (const Error& error) {
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

Tensor relax(const Tensor& x) { return x * 0.5 + 1; }

Tensor scanned(const Tensor& x) {
  const auto step = [](const Tensor& y, std::nullopt_t none) { return std::pair(relax(y), none); };
  return scan(step, x, std::nullopt, {.length = steps}).first;
}

Tensor counted(const Tensor& x) {
  using State = std::tuple<Tensor, Tensor>;
  return std::get<1>(while_loop(
      [](const State& state) { return std::get<0>(state) < steps; },
      [](const State& state) { return State(std::get<0>(state) + 1, relax(std::get<1>(state))); },
      std::tuple(0, x)));
}

Tensor branched(const Tensor& x) {
  const auto step = [](const Tensor& /*i*/, const Tensor& y) {
    return cond(y < 1, relax, [](const Tensor& z) { return z - 1; }, y);
  };
  return fori_loop(0, steps, step, x);
}

Tensor updated(const Tensor& x) {
  return fori_loop(0, steps, [](const Tensor& i, const Tensor& y) { return y.at(i).add(1.0); }, x);
}

Tensor multiplied(const Tensor& x) {
  return fori_loop(0, steps, [&](const Tensor& /*i*/, const Tensor& y) { return matmul(x, y); }, x);
}

Tensor taped(const Tensor& x) {
  Tensor leaf = x.detach();
  leaf.requires_grad_();
  Tensor y = leaf;
  for (std::int64_t i = 0; i < steps; ++i) y = y * x;
  y.backward();
  return leaf.grad();
}

}  // namespace

void register_overheads() {
  register_steps("loop/scan/scalar", {}, jit(scanned));
  register_steps("loop/scan/1024", {1024}, jit(scanned));
  register_steps("loop/while/scalar", {}, jit(counted));
  register_steps("loop/cond/scalar", {}, jit(branched));
  register_steps("loop/update/1024", {1024}, jit(updated));
  register_steps("loop/matmul/2x2", {2, 2}, jit(multiplied));
  register_steps("tape/multiply_and_sweep/scalar", {}, taped);
}

}  // namespace tenfold::perf
