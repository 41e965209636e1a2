#pragma once

#include <span>
#include <string>
#include <vector>

#include "autodiff/src/gradcheck/elements.h"
#include "tenfold/detail/flat_gradcheck.h"
#include "tenfold/detail/flat_transforms.h"

namespace tenfold::checking {

/// A function and a point to check it at: the user's, or a derivative of it for a higher order.
struct Subject {
  detail::TensorFunction function;
  std::vector<Tensor> arguments;
  std::vector<std::string> argument_names;
  std::vector<Tensor> results;
  std::vector<std::string> result_names;
  /// How many derivatives `function` has taken.
  int order = 0;
  /// Their modes, outermost first, as in " over jvp over vjp".
  std::string modes = {};
};

Subject make_subject(const detail::TensorFunction& function, std::span<const Tensor> arguments,
                     std::span<const std::string> names);

/// The positions of the tensors that have derivatives: those of floats and of complex numbers.
std::vector<std::size_t> inexact_positions(std::span<const Tensor> tensors);

/// `jvp` along one tangent for each inexact argument, at these arguments.
detail::Derivatives push_forward(const detail::TensorFunction& function,
                                 std::span<const Tensor> arguments,
                                 std::span<const Tensor> tangents);

/// `vjp`, whose pullback gives one cotangent for each inexact argument.
std::pair<detail::Outputs, detail::FlatPullback> linearise(const detail::TensorFunction& function,
                                                           std::span<const Tensor> arguments);

// These take random tangents or cotangents as further arguments, and give the results as well as
// their derivatives, since in a larger program either may be differentiated again.

Subject forward_derivative(const Subject& subject, Directions& directions);
Subject reverse_derivative(const Subject& subject, Directions& directions);

}  // namespace tenfold::checking
