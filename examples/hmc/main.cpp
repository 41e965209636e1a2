// A sampler that calls a compiled gradient a million times, on its own arrays and threads.
//
// The model is Rubin's eight schools, non-centred. A position holds the mean effect μ, the
// logarithm of the spread τ, and a standardised effect for each school. The program fails unless
// the gradient and the posterior means are the exact ones.

#include <tenfold/compile.h>
#include <tenfold/creation.h>
#include <tenfold/elementwise.h>
#include <tenfold/grad.h>
#include <tenfold/indexing.h>
#include <tenfold/operators.h>
#include <tenfold/reductions.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <future>
#include <numeric>
#include <span>
#include <vector>

#include "sampler.h"

namespace tn = tenfold;

namespace {

constexpr int dimensions = 10;

tn::Tensor eight_schools(const tn::Tensor& position) {
  const tn::Tensor y = tn::tensor({28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0});
  const tn::Tensor sigma = tn::tensor({15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0});
  const tn::Tensor mu = position[0];
  const tn::Tensor log_tau = position[1];
  const tn::Tensor z = position[{tn::Slice{2}}];
  const tn::Tensor tau = tn::exp(log_tau);
  const tn::Tensor residual = (y - mu - tau * z) / sigma;
  const tn::Tensor prior = log_tau - mu * mu / 50 - tn::log1p(tau * tau / 25);
  return prior - tn::sum(z * z + residual * residual) / 2;
}

tn::Executable compile_model() {
  return tn::compile(tn::value_and_grad(eight_schools), tn::Spec{tn::float64, {dimensions}});
}

/// Threads share the Executable, and each makes one of these.
class CompiledDensity {
 public:
  explicit CompiledDensity(const tn::Executable& model)
      : model_(model), workspace_(model, {}, {.threads = 1}) {}

  double operator()(std::span<const double> position, std::span<double> gradient) {
    double value = 0;
    model_.run({position}, {{&value, 1}, gradient}, workspace_);
    return value;
  }

 private:
  tn::Executable model_;
  tn::Workspace workspace_;
};

bool is_near(const char* name, double found, double exact, double tolerance) {
  std::printf("%-10s %17.13f, exactly %17.13f\n", name, found, exact);
  return std::abs(found - exact) <= tolerance;
}

bool has_the_exact_gradient(const tn::Executable& model) {
  std::vector<double> position(dimensions, 0.25);
  position[0] = 1;
  position[1] = 0.5;
  std::vector<double> gradient(dimensions);
  CompiledDensity density(model);
  // The exact values have twelve decimals or more.
  bool is_right = is_near("lp", density(position, gradient), -3.4135699311282, 1e-12);
  is_right &= is_near("d mu", gradient[0], 0.338361732692, 1e-12);
  is_right &= is_near("d log tau", gradient[1], 0.9598168719882, 1e-12);
  is_right &= is_near("d z[0]", gradient[2], -0.05517376065872, 1e-12);
  return is_right;
}

struct Draws {
  std::vector<double> mu;
  std::vector<double> tau;
};

Draws sample(const tn::Executable& model, std::uint64_t seed) {
  ChainOptions options{.scales = std::vector<double>(dimensions, 1), .draws = 25'000, .seed = seed};
  options.scales[0] = 3;
  CompiledDensity density(model);
  Draws draws;
  run_chain(std::ref(density), options, [&](std::span<const double> position) {
    draws.mu.push_back(position[0]);
    draws.tau.push_back(std::exp(position[1]));
  });
  return draws;
}

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// Neighbouring draws are correlated, so the error comes from the scatter of long batches.
bool has_mean(const char* name, std::span<const double> draws, double exact) {
  constexpr std::size_t batches = 100;
  const std::size_t length = draws.size() / batches;
  const double mean = mean_of(draws);
  double scatter = 0;
  for (std::size_t i = 0; i < batches; ++i) {
    scatter += std::pow(mean_of(draws.subspan(i * length, length)) - mean, 2);
  }
  const double error = std::sqrt(scatter / (batches * (batches - 1)));
  std::printf("mean %-5s %.3f +- %.3f, exactly %.7f\n", name, mean, error, exact);
  return error <= 0.02 && std::abs(mean - exact) <= 4 * error;
}

bool recovers_the_means(const tn::Executable& model) {
  std::vector<std::future<Draws>> chains(4);
  for (std::size_t seed = 0; seed < chains.size(); ++seed) {
    chains[seed] = std::async(std::launch::async, sample, model, seed);
  }
  Draws all;
  for (std::future<Draws>& chain : chains) {
    const Draws draws = chain.get();
    all.mu.insert(all.mu.end(), draws.mu.begin(), draws.mu.end());
    all.tau.insert(all.tau.end(), draws.tau.begin(), draws.tau.end());
  }
  const bool has_mu = has_mean("mu", all.mu, 4.3968207);
  return has_mean("tau", all.tau, 3.5977055) && has_mu;
}

}  // namespace

int main() try {
  const tn::Executable model = compile_model();
  const bool is_right = has_the_exact_gradient(model) && recovers_the_means(model);
  std::puts(is_right ? "All is as expected." : "Something is WRONG.");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_hmc: %s\n", error.what());
  return EXIT_FAILURE;
}
