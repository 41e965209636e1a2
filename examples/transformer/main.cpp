// Checks the transformer of model.h, and then trains it with Adam to count in steps that it has to
// work out from the first two tokens. It fails if anything is not as expected.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <tuple>
#include <utility>

#include "model.h"

namespace tn = tenfold;
using transformer::Dropout;
using transformer::Model;
using transformer::vocabulary;

struct Training {
  Model model, mean, variance;
  tn::Tensor steps;
};

template <>
inline constexpr auto tn::tree_members<Training> =
    std::tuple(&Training::model, &Training::mean, &Training::variance, &Training::steps);

namespace {

bool report(const char* what, double found, double expected, double tolerance) {
  std::printf("%-52s %.15g, expected %.15g\n", what, found, expected);
  return std::abs(found - expected) <= tolerance;
}

/// A sum in which every element has a weight of its own.
double fingerprint(const Model& model) {
  double total = 0;
  for (const tn::Tensor& x : tn::tree_leaves(model)) {
    total += tn::sum(tn::reshape(x, {-1}) * tn::cos(tn::arange(x.size()))).item<double>();
  }
  return total;
}

bool check(const Model& model) {
  const tn::Tensor tokens = tn::tensor({3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 5}, {2, 6});
  const Dropout kept = {tn::random::key(1), 0.25};
  Model blank = model;
  blank.head = tn::zeros_like(model.head);
  bool is_right = report("loss with a zero head", loss(blank, tokens, kept).item<double>(),
                         std::log(vocabulary), 1e-14);

  const auto third_output = [&](const tn::Tensor& x) {
    return tn::sum(logits(model, x, kept)[{tn::Slice{}, 2}]);
  };
  const tn::Tensor reach = tn::any(tn::grad(third_output)(embed(model, tokens)), {0, 2});
  is_right &= report("last position that the third output depends on",
                     tn::max(tn::nonzero(reach)[0]).item().real(), 2, 0);

  // These two numbers are from reference.py, which is the same model in JAX.
  for (const bool recomputes : {false, true}) {
    const auto [value, gradient] = tn::value_and_grad(transformer::loss)(
        model, tokens, Dropout{kept.key, kept.rate, recomputes});
    is_right &= report("loss", value.item<double>(), 3.3614752973040396, 1e-13);
    is_right &= report(recomputes ? "fingerprint of the gradient, with recomputation"
                                  : "fingerprint of the gradient",
                       fingerprint(gradient), 1.2094679259479584, 1e-12);
  }
  return is_right;
}

std::pair<Training, tn::Tensor> adam_step(Training state, const tn::Tensor& tokens,
                                          const tn::Tensor& key) {
  const auto [value, gradient] =
      tn::value_and_grad(transformer::loss)(state.model, tokens, Dropout{key, 0.02, true});
  state.steps += 1;
  state.mean =
      tn::tree_map([](const tn::Tensor& m, const tn::Tensor& g) { return 0.9 * m + 0.1 * g; },
                   state.mean, gradient);
  state.variance =
      tn::tree_map([](const tn::Tensor& v, const tn::Tensor& g) { return 0.99 * v + 0.01 * g * g; },
                   state.variance, gradient);
  const tn::Tensor rate =
      0.01 * tn::sqrt(1 - tn::pow(0.99, state.steps)) / (1 - tn::pow(0.9, state.steps));
  const auto descend = [&](const tn::Tensor& w, const tn::Tensor& m, const tn::Tensor& v) {
    return w - rate * m / (tn::sqrt(v) + 1e-8);
  };
  state.model = tn::tree_map(descend, state.model, state.mean, state.variance);
  return {std::move(state), value};
}

/// Sequences that go up or down by 1 or 2, round the vocabulary.
tn::Tensor sequences(const tn::Tensor& key, std::int64_t length) {
  const tn::Tensor keys = tn::random::split(key);
  const tn::Tensor strides =
      tn::take(tn::tensor({-2, -1, 1, 2}), tn::random::integers(keys[0], {32, 1}, 0, 4));
  return (tn::random::integers(keys[1], {32, 1}, 0, vocabulary) + strides * tn::arange(length)) %
         vocabulary;
}

double buffers_taken() {
  const tn::CacheStatistics buffers = tn::buffer_cache_statistics();
  return static_cast<double>(buffers.hits + buffers.misses);
}

bool train(Model model) {
  const auto zeros = [&] {
    return tn::tree_map([](const tn::Tensor& w) { return tn::zeros_like(w); }, model);
  };
  Training state = {{}, zeros(), zeros(), tn::zeros({})};
  state.model = std::move(model);
  const auto step = tn::jit(adam_step, {.dynamic = {{1, 1}}, .donate_argnums = {0}});
  std::uint64_t compiled = 0;
  double taken = 0;
  tn::Tensor value;
  for (int i = 0; i <= 600; ++i) {
    const tn::Tensor keys = tn::random::split(tn::random::fold_in(tn::random::key(2), i));
    const tn::Tensor tokens = sequences(keys[0], 12 - i % 8);
    const double before = buffers_taken();
    std::tie(state, value) = step(std::move(state), tokens, keys[1]);
    taken = buffers_taken() - before;
    if (i == 0) compiled = tn::cache_statistics(tn::Cache::Kernels).misses;
    if (i % 120 == 0) std::printf("step %3d: loss %.4f\n", i, value.item<double>());
    std::fflush(stdout);
  }
  // Of the 11 predictions in the last sequences, the first is a guess among 4.
  bool is_right = report("loss after training", value.item<double>(), std::log(4) / 11, 0.1);
  is_right &=
      report("kernels compiled after the first step",
             static_cast<double>(tn::cache_statistics(tn::Cache::Kernels).misses - compiled), 0, 0);
  // The state's 43 tensors are updated where they lie, which leaves the arena and the loss.
  return report("buffers that a step takes", taken, 2, 1) && is_right;
}

}  // namespace

int main() try {
  const bool is_right = check(transformer::initialise(tn::random::key(0))) &&
                        train(transformer::initialise(tn::random::key(0)));
  std::puts(is_right ? "All is as expected." : "Something is WRONG.");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_transformer: %s\n", error.what());
  return EXIT_FAILURE;
}
