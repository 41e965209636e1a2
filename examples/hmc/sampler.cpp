#include "sampler.h"

#include <cmath>
#include <cstddef>
#include <numeric>
#include <random>

namespace {

struct Point {
  std::vector<double> position;
  std::vector<double> gradient;
  double log_density = 0;
};

double kinetic_energy(const std::vector<double>& momentum) {
  return std::inner_product(momentum.begin(), momentum.end(), momentum.begin(), 0.0) / 2;
}

void leapfrog(const LogDensity& log_density, const std::vector<double>& scales, double step,
              Point& point, std::vector<double>& momentum) {
  for (std::size_t i = 0; i < scales.size(); ++i) {
    momentum[i] += step / 2 * scales[i] * point.gradient[i];
    point.position[i] += step * scales[i] * momentum[i];
  }
  point.log_density = log_density(point.position, point.gradient);
  for (std::size_t i = 0; i < scales.size(); ++i) {
    momentum[i] += step / 2 * scales[i] * point.gradient[i];
  }
}

}  // namespace

void run_chain(const LogDensity& log_density, const ChainOptions& options,
               const std::function<void(std::span<const double>)>& visit) {
  std::mt19937_64 random(options.seed);
  std::normal_distribution<double> normal;
  std::uniform_real_distribution<double> uniform;

  std::vector<double> momentum(options.scales.size());
  Point current{momentum, momentum};
  current.log_density = log_density(current.position, current.gradient);
  Point proposal;
  for (int draw = -options.warm_up; draw < options.draws; ++draw) {
    for (double& component : momentum) component = normal(random);
    const double before = current.log_density - kinetic_energy(momentum);
    const double step = options.longest_step * (1 + uniform(random)) / 2;
    proposal = current;
    for (int i = 0; i < options.leapfrog_steps; ++i) {
      leapfrog(log_density, options.scales, step, proposal, momentum);
    }
    const double after = proposal.log_density - kinetic_energy(momentum);
    // A trajectory that has diverged to NaN fails the comparison.
    if (std::log(uniform(random)) < after - before) current = proposal;
    if (draw >= 0) visit(current.position);
  }
}
