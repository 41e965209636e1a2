#include <algorithm>
#include <cmath>

#include "autodiff/src/gradcheck/checks.h"
#include "runtime/src/core/fail.h"

namespace tenfold::checking {
namespace {

/// One direction may by chance be nearly blind to an error.
constexpr int directions_for_each_argument = 2;

/// False if either is NaN or infinite.
bool is_near(std::complex<double> a, std::complex<double> b, double allowed) {
  const double error = std::abs(a - b);
  return std::isfinite(error) && error <= allowed;
}

/// Re<a, b>. With random signs, the terms' errors add in quadrature, and so does `size`.
struct Product {
  double value = 0;
  double size = 0;
};

Product inner_product(const Elements& a, const Elements& b) {
  Product product;
  for (std::size_t i = 0; i < a.size(); ++i) {
    product.value += a[i].real() * b[i].real() + a[i].imag() * b[i].imag();
    product.size = std::hypot(product.size, std::abs(a[i]) * std::abs(b[i]));
  }
  return product;
}

/// A random cotangent of one result, and what `vjp` makes of it for each inexact argument.
struct PulledBack {
  std::size_t result;
  Elements cotangent;
  std::vector<Tensor> gradients;
};

class DerivativeCheck {
 public:
  DerivativeCheck(const Subject& subject, const GradcheckOptions& options, Directions& directions)
      : subject_(subject),
        options_(options),
        directions_(directions),
        precision_(choose_precision(subject, options)),
        arguments_(inexact_positions(subject.arguments)),
        results_(inexact_positions(subject.results)) {}

  void run() {
    const std::vector<PulledBack> pulled =
        options_.reverse ? pull_back() : std::vector<PulledBack>();
    for (std::size_t primal = 0; primal < arguments_.size(); ++primal) {
      const Tensor& argument = subject_.arguments[arguments_[primal]];
      const Tensor tangent = tensor_like(argument, directions_.scaled(argument));
      const Elements direction = elements_of(tangent);
      std::vector<Slope> slopes =
          central_differences(subject_, arguments_[primal], direction, precision_);
      if (options_.forward) check_forward(primal, tangent, slopes);
      for (const PulledBack& each : pulled) {
        check_reverse(primal, direction, slopes[each.result], each);
      }
    }
  }

 private:
  std::string heading(std::string_view mode, std::size_t primal) const {
    return fmt::format("gradcheck: {}{}, of order {}, is wrong for {}", mode, subject_.modes,
                       subject_.order + 1, subject_.argument_names[arguments_[primal]]);
  }

  void check_values(std::string_view mode, const std::vector<Tensor>& values) const {
    for (const std::size_t result : results_) {
      check_value(elements_of(values[result]), elements_of(subject_.results[result]), precision_,
                  fmt::format("{}{}, of order {},", mode, subject_.modes, subject_.order + 1),
                  subject_.result_names[result], "a plain call");
    }
  }

  /// Replaces the values of `slopes` by those of `jvp`, once they are known to agree.
  void check_forward(std::size_t primal, const Tensor& tangent, std::vector<Slope>& slopes) const {
    std::vector<Tensor> tangents(arguments_.size());
    tangents[primal] = tangent;
    const detail::Derivatives pushed =
        push_forward(subject_.function, subject_.arguments, tangents);
    check_values("jvp", pushed.outputs.values);
    for (const std::size_t result : results_) {
      Elements found = elements_of(pushed.derivatives[result]);
      Slope& slope = slopes[result];
      for (std::size_t i = 0; i < found.size(); ++i) {
        const double allowed =
            precision_.tolerance * std::abs(slope.values[i]) + slope.uncertainty[i];
        if (is_near(found[i], slope.values[i], allowed)) continue;
        fail<NumericalError>(
            "{}: along a random direction, at element {} of {} it gives {}, but central "
            "differences give {}, to within "
            "{:.2g}",
            heading("jvp", primal), i, subject_.result_names[result], number_text(found[i]),
            number_text(slope.values[i]), allowed);
      }
      slope.values = std::move(found);
    }
  }

  /// One result at a time, so that a large one cannot hide an error in a small one.
  std::vector<PulledBack> pull_back() const {
    const auto [outputs, pullback] = linearise(subject_.function, subject_.arguments);
    check_values("vjp", outputs.values);
    std::vector<PulledBack> pulled;
    for (const std::size_t result : results_) {
      const Tensor& value = outputs.values[result];
      std::vector<Tensor> cotangents(outputs.values.size());
      cotangents[result] = tensor_like(value, directions_.unit(value));
      pulled.push_back({result, elements_of(cotangents[result]), pullback(cotangents)});
    }
    return pulled;
  }

  void check_reverse(std::size_t primal, const Elements& direction, const Slope& slope,
                     const PulledBack& pulled) const {
    const Product found = inner_product(elements_of(pulled.gradients[primal]), direction);
    const Product expected = inner_product(pulled.cotangent, slope.values);
    double uncertainty = 0;
    for (const double bound : slope.uncertainty) uncertainty = std::hypot(uncertainty, bound);
    const double allowed = precision_.tolerance * std::max(found.size, expected.size) + uncertainty;
    if (is_near(found.value, expected.value, allowed)) return;
    fail<NumericalError>(
        "{}: for a cotangent u of {} it gives <J^H u, v> = {}, but <u, J v> = {} by {}, to within "
        "{:.2g}",
        heading("vjp", primal), subject_.result_names[pulled.result], number_text(found.value),
        number_text(expected.value), options_.forward ? "jvp" : "central differences", allowed);
  }

  const Subject& subject_;
  const GradcheckOptions& options_;
  Directions& directions_;
  Precision precision_;
  std::vector<std::size_t> arguments_;
  std::vector<std::size_t> results_;
};

}  // namespace

void check_derivatives(const Subject& subject, const GradcheckOptions& options,
                       Directions& directions) {
  DerivativeCheck check(subject, options, directions);
  for (int i = 0; i < directions_for_each_argument; ++i) check.run();
}

}  // namespace tenfold::checking
