#include "autodiff/src/gradcheck/subject.h"

#include <utility>

#include "runtime/src/core/fail.h"
#include "tenfold/elementwise.h"

namespace tenfold::checking {
namespace {

std::vector<Tensor> inexact_ones(std::span<const Tensor> tensors) {
  std::vector<Tensor> chosen;
  for (const std::size_t i : inexact_positions(tensors)) chosen.push_back(tensors[i]);
  return chosen;
}

/// `function` of its inexact arguments alone. It refers to both parameters.
detail::DifferentiableFunction of_inexact(const detail::TensorFunction& function,
                                          std::span<const Tensor> arguments) {
  return [&function, arguments](std::span<const Tensor> primals) {
    std::vector<Tensor> all(arguments.begin(), arguments.end());
    const Tensor* next = primals.data();
    for (const std::size_t i : inexact_positions(arguments)) all[i] = *next++;
    return detail::Outputs{function(all)};
  };
}

/// The tape has no part in a check.
std::vector<Tensor> detached(std::span<const Tensor> tensors) {
  std::vector<Tensor> constants;
  for (const Tensor& x : tensors) constants.push_back(x.requires_grad() ? stop_gradient(x) : x);
  return constants;
}

void append(std::vector<Tensor>& tensors, const std::vector<Tensor>& more) {
  tensors.insert(tensors.end(), more.begin(), more.end());
}

Subject completed(Subject derivative, std::string_view mode) {
  derivative.results = detached(derivative.function(derivative.arguments));
  derivative.modes = fmt::format(" over {}{}", mode, derivative.modes);
  ++derivative.order;
  return derivative;
}

}  // namespace

Subject make_subject(const detail::TensorFunction& function, std::span<const Tensor> arguments,
                     std::span<const std::string> names) {
  Subject subject = {.function = function, .arguments = detached(arguments)};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    subject.argument_names.push_back(i < names.size() ? names[i] : fmt::format("argument {}", i));
  }
  subject.results = detached(function(subject.arguments));
  for (std::size_t i = 0; i < subject.results.size(); ++i) {
    subject.result_names.push_back(fmt::format("result {}", i));
  }
  return subject;
}

std::vector<std::size_t> inexact_positions(std::span<const Tensor> tensors) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (is_inexact(tensors[i].dtype())) positions.push_back(i);
  }
  return positions;
}

detail::Derivatives push_forward(const detail::TensorFunction& function,
                                 std::span<const Tensor> arguments,
                                 std::span<const Tensor> tangents) {
  return detail::jvp("gradcheck", of_inexact(function, arguments), inexact_ones(arguments),
                     tangents);
}

std::pair<detail::Outputs, detail::FlatPullback> linearise(const detail::TensorFunction& function,
                                                           std::span<const Tensor> arguments) {
  return detail::vjp("gradcheck", of_inexact(function, arguments), inexact_ones(arguments));
}

Subject forward_derivative(const Subject& subject, Directions& directions) {
  Subject derivative = subject;
  for (const std::size_t i : inexact_positions(subject.arguments)) {
    const Tensor& argument = subject.arguments[i];
    derivative.arguments.push_back(tensor_like(argument, directions.unit(argument)));
    derivative.argument_names.push_back("the tangent of " + subject.argument_names[i]);
  }
  for (const std::string& name : subject.result_names) {
    derivative.result_names.push_back("the tangent of " + name);
  }
  derivative.function = [function = subject.function,
                         count = subject.arguments.size()](std::span<const Tensor> all) {
    detail::Derivatives pushed = push_forward(function, all.first(count), all.subspan(count));
    append(pushed.outputs.values, pushed.derivatives);
    return std::move(pushed.outputs.values);
  };
  return completed(std::move(derivative), "jvp");
}

Subject reverse_derivative(const Subject& subject, Directions& directions) {
  Subject derivative = subject;
  for (const std::size_t i : inexact_positions(subject.results)) {
    const Tensor& result = subject.results[i];
    derivative.arguments.push_back(tensor_like(result, directions.unit(result)));
    derivative.argument_names.push_back("the cotangent of " + subject.result_names[i]);
  }
  for (const std::size_t i : inexact_positions(subject.arguments)) {
    derivative.result_names.push_back("the cotangent of " + subject.argument_names[i]);
  }
  derivative.function = [function = subject.function,
                         count = subject.arguments.size()](std::span<const Tensor> all) {
    auto [outputs, pullback] = linearise(function, all.first(count));
    std::vector<Tensor> cotangents(outputs.values.size());
    std::size_t next = count;
    for (const std::size_t i : inexact_positions(outputs.values)) cotangents[i] = all[next++];
    append(outputs.values, pullback(cotangents));
    return std::move(outputs.values);
  };
  return completed(std::move(derivative), "vjp");
}

}  // namespace tenfold::checking
