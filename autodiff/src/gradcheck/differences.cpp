#include "autodiff/src/gradcheck/differences.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "runtime/src/core/fail.h"

namespace tenfold::checking {
namespace {

/// A result at -2, -1, 0, 1 and 2 times a spacing.
using Stencil = std::array<Elements, 5>;

/// Fourth-order differences. The third and fourth differences of a smooth function are tiny, so
/// they measure noise that its size does not explain, as when large terms cancel. They count only
/// up to the tolerance, or a jump would excuse any derivative.
Slope slope_of(const Stencil& f, double spacing, const Precision& precision) {
  Slope slope;
  double noise = 0;
  double steepest = 1;
  for (std::size_t i = 0; i < f[2].size(); ++i) {
    const std::complex<double> near = f[3][i] - f[1][i];
    const std::complex<double> far = f[4][i] - f[0][i];
    const std::complex<double> fourth =
        f[4][i] + f[0][i] - 4.0 * (f[3][i] + f[1][i]) + 6.0 * f[2][i];
    slope.values.push_back((8.0 * near - far) / (12 * spacing));
    slope.uncertainty.push_back(4 * precision.epsilon * std::abs(f[2][i]) / spacing);
    noise = std::max(noise, 2 * (std::abs(far - 2.0 * near) + std::abs(fourth)) / spacing);
    steepest = std::max(steepest, std::abs(slope.values.back()));
  }
  for (double& bound : slope.uncertainty) bound += std::min(noise, precision.tolerance * steepest);
  return slope;
}

bool is_finite(std::complex<double> z) {
  return std::isfinite(z.real()) && std::isfinite(z.imag());
}

}  // namespace

Precision choose_precision(const Subject& subject, const GradcheckOptions& options) {
  const auto is_single = [](const Tensor& x) { return real_dtype(x.dtype()) == float32; };
  const bool single = std::ranges::any_of(subject.arguments, is_single) ||
                      std::ranges::any_of(subject.results, is_single);
  const double epsilon =
      single ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  return {epsilon, options.step.value_or(std::cbrt(epsilon)),
          options.tolerance.value_or(single ? 1e-2 : 1e-6)};
}

std::vector<Slope> central_differences(const Subject& subject, std::size_t argument,
                                       const Elements& direction, const Precision& precision) {
  const double spacing = precision.step / 2;
  const std::vector<std::size_t> inexact = inexact_positions(subject.results);
  std::vector<Stencil> stencils(subject.results.size());
  for (int offset = -2; offset <= 2; ++offset) {
    std::vector<Tensor> arguments = subject.arguments;
    arguments[argument] = moved(arguments[argument], direction, offset * spacing);
    const std::vector<Tensor> results = offset == 0 ? subject.results : subject.function(arguments);
    if (!std::ranges::equal(results, subject.results, {}, &Tensor::shape, &Tensor::shape)) {
      fail<ShapeError>(
          "gradcheck: the results change in number or shape within a step of {}; check at a point "
          "where the function is smooth",
          subject.argument_names[argument]);
    }
    for (const std::size_t result : inexact) {
      stencils[result][offset + 2] = elements_of(results[result]);
      if (!std::ranges::all_of(stencils[result][offset + 2], is_finite)) {
        fail<NumericalError>(
            "gradcheck: {} is not finite within a step of {:.3g} of {}; check further from the "
            "singularity, or give a smaller step",
            subject.result_names[result], precision.step, subject.argument_names[argument]);
      }
    }
  }
  std::vector<Slope> slopes;
  slopes.reserve(stencils.size());
  for (const Stencil& stencil : stencils) slopes.push_back(slope_of(stencil, spacing, precision));
  return slopes;
}

}  // namespace tenfold::checking
