// Runs computations with known answers, op by op and compiled, and fails if any is wrong.

#include <tenfold/tenfold.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <numbers>

#include "../timing.h"
#include "ising.h"

namespace tn = tenfold;

namespace {

constexpr double tolerance = 1e-13;

/// Prints one row of a table, and tells whether its result is right.
bool report(const char* mode, const std::function<tn::Tensor()>& function, double exact) {
  const TimedResult timed = time_calls(function, 5);
  const auto value = timed.result.item<double>();
  const double error = std::abs(value - exact);
  const bool is_right = error <= tolerance;
  std::printf("  %-9s %11.2f ms %11.3f ms   %18.15f %9.1e%s\n", mode, timed.first_milliseconds,
              timed.best_milliseconds, value, error, is_right ? "" : "  WRONG");
  return is_right;
}

bool compare_modes(const std::function<tn::Tensor(const tn::Tensor&)>& function,
                   const tn::Tensor& argument, double exact) {
  const auto compiled = tn::jit(function);
  std::printf("  %-9s %14s %14s   %-18s %9s\n", "", "first call", "later calls", "result", "error");
  std::printf("  %-39s   %18.15f\n", "exact", exact);
  const bool eager_is_right = report("eager", [&] { return function(argument); }, exact);
  const bool compiled_is_right = report("compiled", [&] { return compiled(argument); }, exact);

  const std::vector<tn::KernelReport> kernels = tn::explain(function, argument).kernels;
  const auto generated = std::ranges::count(kernels, true, &tn::KernelReport::generated);
  std::printf("  kernels: %zu, of which %td generated and %td precompiled or BLAS\n\n",
              kernels.size(), generated, std::ssize(kernels) - generated);
  return eager_is_right && compiled_is_right;
}

/// For each site.
struct Thermodynamics {
  double log_partition;
  double energy;
  double specific_heat;
};

bool contract_ising_torus(int side, double beta, const Thermodynamics& exact) {
  const auto log_z = [side](const tn::Tensor& b) { return ising_log_partition(b, side); };
  const auto energy = [&](const tn::Tensor& b) { return -tn::grad(log_z)(b); };
  const auto specific_heat = [&](const tn::Tensor& b) { return -b * b * tn::grad(energy)(b); };
  std::printf("Ising model on a torus of %d x %d tensors at beta = %g: ln Z a site\n", side, side,
              beta);
  bool is_right = compare_modes(log_z, tn::scalar(beta), exact.log_partition);
  std::puts("Its energy, -d ln Z / d beta, by differentiating the contraction");
  is_right &= compare_modes(energy, tn::scalar(beta), exact.energy);
  std::puts("Its specific heat, -beta^2 d energy / d beta, by differentiating that again");
  is_right &= compare_modes(specific_heat, tn::scalar(beta), exact.specific_heat);
  return is_right;
}

/// The term with tanh is odd, and the rest are Fourier transforms of a Gaussian. On so smooth and
/// narrow a function, equal weights are exact to rounding.
bool integrate_wave_packet() {
  constexpr int points = 1 << 21;
  constexpr double reach = 8;
  std::printf("Integral of exp(-x^2) (cos 3x + x sin 3x) (1 + tanh x), on %d points\n", points);
  const auto integral = [](const tn::Tensor& x) {
    const tn::Tensor wave = tn::cos(3 * x) + x * tn::sin(3 * x);
    return tn::sum(tn::exp(-x * x) * wave * (1 + tn::tanh(x)) * (2 * reach / points));
  };
  return compare_modes(integral, tn::linspace(-reach, reach, points, {.endpoint = false}),
                       2.5 * std::sqrt(std::numbers::pi) * std::exp(-2.25));
}

}  // namespace

int main(int argument_count, char** /*arguments*/) try {
  if (argument_count > 1) {
    std::fputs("tenfold_demo takes no arguments\n", stderr);
    return EXIT_FAILURE;
  }
  constexpr double beta = 0.4;
  // The sum over all 65,536 states.
  bool is_right =
      contract_ising_torus(4, beta, {0.910068313990253, -1.37911648225935, 0.812515229440458});
  // Kaufman's closed form, and its derivatives in 50-digit arithmetic.
  is_right &= contract_ising_torus(
      8, beta, {exact_ising_log_partition(beta, 8), -1.222320643250913, 1.100475889362432});
  is_right &= integrate_wave_packet();
  std::printf(is_right ? "Every result is within %g of the exact one.\n"
                       : "A result is not within %g of the exact one.\n",
              tolerance);
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_demo: %s\n", error.what());
  return EXIT_FAILURE;
}
