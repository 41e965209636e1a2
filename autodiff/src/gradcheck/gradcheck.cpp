#include "tenfold/gradcheck.h"

#include <cmath>
#include <deque>

#include "autodiff/src/gradcheck/checks.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold::detail {
namespace {

void check_options(const GradcheckOptions& options) {
  if (options.order < 1) {
    fail<ArgumentError>("gradcheck: the order is {}, but must be at least 1", options.order);
  }
  if (!options.forward && !options.reverse && !options.vmap) {
    fail<ArgumentError>("gradcheck: nothing is checked; ask for forward, reverse or vmap");
  }
  for (const auto& [name, value] :
       {std::pair("step", options.step), std::pair("tolerance", options.tolerance)}) {
    if (value && (!std::isfinite(*value) || *value <= 0)) {
      fail<ArgumentError>("gradcheck: the {} is {}, but must be positive and finite", name, *value);
    }
  }
}

void check_is_differentiable(std::span<const Tensor> tensors, std::string_view role) {
  if (checking::inexact_positions(tensors).empty()) {
    fail<DTypeError>(
        "gradcheck: no {} is a tensor of floats or complex numbers, so there is no derivative to "
        "check; convert with astype",
        role);
  }
}

/// The default step would not move a half at all, and right derivatives would be called wrong.
void check_precision(std::span<const Tensor> tensors, const GradcheckOptions& options) {
  if (options.step && options.tolerance) return;
  for (const Tensor& x : tensors) {
    if (!is_half(x.dtype())) continue;
    fail<DTypeError>(
        "gradcheck: {} has too few digits for the default differences; check in float64, or give a "
        "step and a tolerance",
        x.dtype());
  }
}

}  // namespace

void gradcheck(const TensorFunction& function, std::span<const Tensor> arguments,
               const GradcheckOptions& options, std::span<const std::string> names) {
  check_options(options);
  if (active_interpreter() != nullptr) {
    fail<ArgumentError>(
        "gradcheck: it reads values, so it cannot run inside a transform; call it outside, on the "
        "transformed function");
  }
  const bool differentiates = options.forward || options.reverse;
  if (differentiates) check_is_differentiable(arguments, "argument");
  // First in, first out, so that the lowest order that is wrong is the one reported.
  std::deque<checking::Subject> waiting = {checking::make_subject(function, arguments, names)};
  if (differentiates) {
    check_is_differentiable(waiting.front().results, "result");
    check_precision(arguments, options);
    check_precision(waiting.front().results, options);
  }
  checking::Directions directions(options.seed);
  for (; !waiting.empty(); waiting.pop_front()) {
    const checking::Subject& subject = waiting.front();
    if (differentiates) check_derivatives(subject, options, directions);
    if (options.vmap) check_batching(subject, options, directions);
    if (subject.order + 1 == options.order) continue;
    if (options.forward) waiting.push_back(forward_derivative(subject, directions));
    if (options.reverse) waiting.push_back(reverse_derivative(subject, directions));
  }
}

std::vector<std::string> name_tensors(const std::vector<std::size_t>& argument_sizes) {
  std::vector<std::string> names;
  for (std::size_t argument = 0; argument < argument_sizes.size(); ++argument) {
    for (std::size_t i = 0; i < argument_sizes[argument]; ++i) {
      names.push_back(argument_sizes[argument] == 1
                          ? fmt::format("argument {}", argument)
                          : fmt::format("tensor {} of argument {}", i, argument));
    }
  }
  return names;
}

}  // namespace tenfold::detail
