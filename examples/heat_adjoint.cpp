// The adjoint of a time-stepped PDE, in bounded memory.
//
// The heat equation on a ring starts as sin 2πx and takes explicit Euler steps. J is the integral
// of u²/2 at the end, as a function of the diffusivity ν. This program computes J, J' and J'', and
// given --memory it measures what the derivatives hold. It fails if anything is not as expected.

#include <tenfold/tenfold.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <numbers>
#include <optional>
#include <string_view>
#include <utility>

namespace tn = tenfold;

namespace {

struct Problem {
  std::int64_t points = 64;
  double dt = 1e-4;
  std::int64_t steps = 10'000;
  std::optional<std::int64_t> checkpoints = 10;
};

auto final_energy(const Problem& problem) {
  return [problem](const tn::Tensor& nu) {
    const double dx = 1.0 / problem.points;
    const tn::Tensor rate = nu * (problem.dt / (dx * dx));
    const auto step = [&](const tn::Tensor& u, std::nullopt_t none) {
      return std::pair(u + rate * (tn::roll(u, 1) - 2 * u + tn::roll(u, -1)), none);
    };
    const tn::Tensor start = tn::sin(2 * std::numbers::pi * dx * tn::arange(problem.points));
    const tn::ScanOptions options = {.length = problem.steps, .checkpoints = problem.checkpoints};
    const tn::Tensor end = tn::scan(step, start, std::nullopt, options).first;
    return dx * tn::sum(end * end) / 2;
  };
}

bool report(const char* name, const tn::Tensor& found, double exact) {
  const double error = std::abs(found.item<double>() / exact - 1);
  std::printf("%-3s = %.15g, exactly %.15g, relative error %.1e\n", name, found.item<double>(),
              exact, error);
  // Each of ten thousand steps rounds.
  return error <= 1e-12;
}

bool differentiate() {
  const auto all_three = tn::jit(
      [](const tn::Tensor& nu) { return tn::jvp(tn::value_and_grad(final_energy({})), nu, 1.0); });
  const auto [values, slopes] = all_three(0.01);
  // Each step multiplies the sine by g = 1 - 4 ν dt sin²(π dx) / dx², so J = g^(2 steps) / 4.
  bool is_right = report("J", values.first, 0.113580402135245);
  is_right &= report("J'", values.second, -8.96110192296816);
  is_right &= report("J''", slopes.second, 706.964679618112);
  return is_right;
}

using Function = std::function<tn::Tensor(const tn::Tensor&)>;
using Derivative = Function (*)(const Function&);
/// In units of one state, for three step counts in a geometric series.
using Sizes = std::array<double, 3>;

/// Freed buffers stay in the allocator's cache, so after a call it holds all that the call needed.
std::size_t allocated_bytes(const Function& function, const tn::Tensor& nu) {
  tn::set_buffer_cache_limit(std::size_t{1} << 32);
  tn::clear_buffer_cache();
  tn::jit(function)(nu);
  return tn::buffer_cache_statistics().bytes;
}

/// A logarithm gains as much from the second step count to the third as from the first to the
/// second, and a linear function many times more. The allocator rounds sizes up.
bool grows_logarithmically(const Sizes& sizes) {
  return sizes[0] >= 1 && sizes[2] - sizes[1] <= 1.5 * (sizes[1] - sizes[0]) + 2;
}

bool measure(const char* name, Derivative derivative, std::optional<std::int64_t> checkpoints) {
  // A state is large enough for the allocator's cache, and the time step keeps Euler stable.
  constexpr std::int64_t points = 4096;
  constexpr double state_bytes = points * sizeof(double);
  constexpr std::array step_counts = {16, 128, 1024};
  const tn::Tensor nu = tn::scalar(0.01);
  Sizes planned = {};
  Sizes allocated = {};
  for (std::size_t i = 0; i < step_counts.size(); ++i) {
    const Function function = derivative(final_energy({points, 1e-6, step_counts[i], checkpoints}));
    planned[i] = tn::explain(function, nu).peak_bytes / state_bytes;
    allocated[i] = allocated_bytes(function, nu) / state_bytes;
  }
  std::printf("%-26s %-11s %6.0f %6.0f %6.0f   %6.0f %6.0f %6.0f\n", name,
              checkpoints ? "checkpoints" : "plain", planned[0], planned[1], planned[2],
              allocated[0], allocated[1], allocated[2]);
  // The plain scan shows that both measures can see a state for every step.
  return checkpoints ? grows_logarithmically(planned) && grows_logarithmically(allocated)
                     : planned[2] >= step_counts[2] && allocated[2] >= step_counts[2];
}

bool measure_memory() {
  const std::array<std::pair<const char*, Derivative>, 3> derivatives = {{
      {"J'", [](const Function& f) -> Function { return tn::grad(f); }},
      {"J'', forward over reverse", [](const Function& f) -> Function { return tn::hessian(f); }},
      {"J'', reverse over reverse",
       [](const Function& f) -> Function { return tn::grad(tn::grad(f)); }},
  }};
  std::printf("%-38s %20s   %20s\n", "States held at 16, 128 and 1024 steps", "planned",
              "allocated");
  bool is_right = true;
  for (const auto& [name, derivative] : derivatives) {
    is_right &= measure(name, derivative, 2);
    is_right &= measure(name, derivative, std::nullopt);
  }
  return is_right;
}

}  // namespace

int main(int argument_count, char** arguments) try {
  const bool wants_memory = argument_count == 2 && std::string_view(arguments[1]) == "--memory";
  if (argument_count > 1 && !wants_memory) {
    std::fputs("usage: tenfold_heat_adjoint [--memory]\n", stderr);
    return EXIT_FAILURE;
  }
  const bool is_right = wants_memory ? measure_memory() : differentiate();
  std::puts(is_right ? "All is as expected." : "Something is WRONG.");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "tenfold_heat_adjoint: %s\n", error.what());
  return EXIT_FAILURE;
}
