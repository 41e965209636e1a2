#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenfold/detail/flat_control_flow.h"
#include "tenfold/tensor.h"

/// What the transforms are made of, for language bindings. It is not a stable interface.
///
/// These work on flat lists of tensors, and check dtypes and shapes; whoever flattens trees checks
/// their structure, and closes over the arguments that are not differentiated. `op` is the name for
/// errors. A tangent or cotangent that is passed in may be a weak tensor, which is converted, or
/// not `defined`, which is zero. Those that come out are always tensors.
namespace tenfold::detail {

struct Outputs {
  std::vector<Tensor> values;
  /// Passed through, and not differentiated.
  std::vector<Tensor> auxiliary = {};
};

/// It is called exactly once, before the transform returns.
using DifferentiableFunction = std::function<Outputs(std::span<const Tensor> primals)>;

struct Derivatives {
  Outputs outputs;
  std::vector<Tensor> derivatives;
};

/// A gradient for each primal. With `holomorphic`, the value and the primals are complex, and each
/// gradient is the complex derivative.
Derivatives value_and_grad(std::string_view op, const DifferentiableFunction& function,
                           std::span<const Tensor> primals, bool holomorphic = false);

/// A tangent for each value. That of a bool or an integer is zeros.
Derivatives jvp(std::string_view op, const DifferentiableFunction& function,
                std::span<const Tensor> primals, std::span<const Tensor> tangents);

/// It takes a cotangent for each value and gives one for each primal, as often as it is called,
/// from any thread. It holds no reference to the function.
using FlatPullback = TensorFunction;

std::pair<Outputs, FlatPullback> vjp(std::string_view op, const DifferentiableFunction& function,
                                     std::span<const Tensor> primals);

/// A block for each value and, within that, each primal, whose shape is the value's and then the
/// primal's. Unless `holomorphic`, jacfwd needs real primals and jacrev real values.
Derivatives jacfwd(std::string_view op, const DifferentiableFunction& function,
                   std::span<const Tensor> primals, bool holomorphic = false);
Derivatives jacrev(std::string_view op, const DifferentiableFunction& function,
                   std::span<const Tensor> primals, bool holomorphic = false);

/// The axis, which may be negative, that is mapped over, or nothing if all items share the tensor.
using MappedAxis = std::optional<int>;

/// `function` is called once, and then `out_axis` with the position of each result.
std::vector<Tensor> vmap(const TensorFunction& function, std::span<const Tensor> arguments,
                         std::span<const MappedAxis> in_axes,
                         const std::function<MappedAxis(std::size_t result)>& out_axis,
                         std::optional<Dim> axis_size = {});

// The next two call `function` or the rule before they return. They may also keep the rule, call it
// later, and destroy it on any thread, so it must own all that it refers to, and should hold no
// argument.

/// It takes the arguments and then a tangent for each, and gives the results and then a tangent for
/// each, which is linear in those that it took. It is given zeros, never an absent tangent.
using JvpRule = TensorFunction;

std::vector<Tensor> custom_jvp(std::string name, const TensorFunction& function, JvpRule rule,
                               std::span<const Tensor> arguments);

/// It gives the results, and a pullback that holds the residuals. That is given a cotangent for
/// each result, zeros included, and gives one for each argument.
using VjpRule =
    std::function<std::pair<std::vector<Tensor>, FlatPullback>(std::span<const Tensor> arguments)>;

std::vector<Tensor> custom_vjp(std::string name, const TensorFunction& function, VjpRule rule,
                               std::span<const Tensor> arguments);

}  // namespace tenfold::detail
