#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

// Hamiltonian Monte Carlo on plain arrays. It knows nothing of Tenfold.

/// Gives the log-density at `position`, and writes its gradient.
using LogDensity =
    std::function<double(std::span<const double> position, std::span<double> gradient)>;

struct ChainOptions {
  /// About the posterior's standard deviation along each axis.
  std::vector<double> scales;
  /// In units of the scales. Each trajectory draws its own step from half to all of this.
  double longest_step = 0.3;
  int leapfrog_steps = 10;
  int warm_up = 500;
  int draws = 20'000;
  std::uint64_t seed = 0;
};

/// Starts at the origin, and calls `visit` with each draw after the warm-up.
void run_chain(const LogDensity& log_density, const ChainOptions& options,
               const std::function<void(std::span<const double>)>& visit);
