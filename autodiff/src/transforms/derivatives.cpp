#include <algorithm>
#include <utility>

#include "autodiff/src/modes/forward.h"
#include "autodiff/src/modes/reverse.h"
#include "autodiff/src/modes/tangents.h"
#include "autodiff/src/transforms/checks.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/rebind.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"

namespace tenfold::detail {
namespace {

/// A function whose auxiliary outputs follow its values in one list.
class JoinedOutputs {
 public:
  explicit JoinedOutputs(const DifferentiableFunction& function) : function_(function) {}

  Tensors operator()(std::span<const Tensor> primals) {
    auto [values, auxiliary] = function_(primals);
    value_count_ = values.size();
    values.insert(values.end(), auxiliary.begin(), auxiliary.end());
    return std::move(values);
  }

  Outputs split(std::span<const Tensor> results) const {
    const auto middle = results.begin() + static_cast<std::ptrdiff_t>(value_count_);
    return {as_results({results.begin(), middle}), as_results({middle, results.end()})};
  }

 private:
  const DifferentiableFunction& function_;
  std::size_t value_count_ = 0;
};

void check_primal(std::string_view op, std::span<const Tensor> primals, std::size_t i) {
  const bool named = primals.size() > 1 && !is_inexact(primals[i].dtype());
  check_differentiable(op, named ? fmt::format("tensor {} of the arguments", i) : "the argument",
                       primals[i]);
}

/// Derivatives as users get them: present, and contiguous rather than broadcast or transposed.
Tensors finished(std::span<const Tensor> derivatives, std::span<const TensorType> types) {
  Tensors all = instantiate(derivatives.first(types.size()), types);
  for (Tensor& x : all) x = as_result(contiguous(x));
  return all;
}

std::pair<Outputs, FlatPullback> linearise(std::string_view op,
                                           const DifferentiableFunction& function,
                                           std::span<const Tensor> primals, Sweeps sweeps) {
  for (std::size_t i = 0; i < primals.size(); ++i) check_primal(op, primals, i);
  JoinedOutputs joined(function);
  Linearised linearised =
      run_reverse(std::ref(joined), primals, Mask::filled(primals.size(), true), sweeps);
  Outputs outputs = joined.split(linearised.results);
  auto pullback = [name = std::string(op), pull = std::move(linearised.pullback),
                   count = linearised.results.size(), value_types = types_of(outputs.values),
                   primal_types = types_of(primals)](std::span<const Tensor> given) {
    Tensors cotangents = as_tangents(name, "cotangent", given, value_types);
    cotangents.resize(count);
    return finished(pull(cotangents), primal_types);
  };
  return {std::move(outputs), std::move(pullback)};
}

void check_has_gradient(std::string_view op, std::span<const Tensor> values, bool holomorphic) {
  if (values.size() != 1) {
    fail<ArgumentError>(
        "{}: the function gives {} tensors, not one scalar; use has_aux for results that are not "
        "to be differentiated, or jacrev or vjp for several that are",
        op, values.size());
  }
  const Tensor& value = values[0];
  if (value.ndim() != 0) {
    fail<ShapeError>(
        "{}: the function gives shape {}, not a scalar; return its sum, or use jacrev, vjp or "
        "vmap(grad(f))",
        op, value.shape());
  }
  if (!is_inexact(value.dtype())) {
    fail<DTypeError>(
        "{}: the function gives {}, and an integer or a bool has no derivative; return a float", op,
        value.dtype());
  }
  if (is_complex(value.dtype()) && !holomorphic) {
    fail<DTypeError>(
        "{}: the function gives {}, but a gradient is of a real value; return its real() or abs(), "
        "or pass holomorphic if it is analytic",
        op, value.dtype());
  }
}

}  // namespace

Derivatives value_and_grad(std::string_view op, const DifferentiableFunction& function,
                           std::span<const Tensor> primals, bool holomorphic) {
  auto [outputs, pullback] = linearise(op, function, primals, Sweeps::One);
  check_has_gradient(op, outputs.values, holomorphic);
  if (holomorphic) check_holomorphic(op, primals, outputs.values);
  // Made by an op, so that a trace folds it instead of freezing arrays that are computed from it.
  const Tensor seed = ones_like(outputs.values[0]);
  Tensors gradients = pullback({&seed, 1});
  if (holomorphic) std::ranges::transform(gradients, gradients.begin(), conj);
  return {std::move(outputs), std::move(gradients)};
}

Derivatives jvp(std::string_view op, const DifferentiableFunction& function,
                std::span<const Tensor> primals, std::span<const Tensor> tangents) {
  const Tensors checked = as_tangents(op, "tangent", tangents, types_of(primals));
  for (std::size_t i = 0; i < primals.size(); ++i) {
    if (tangents[i].defined()) check_primal(op, primals, i);
  }
  JoinedOutputs joined(function);
  const Duals duals = run_forward(std::ref(joined), primals, checked);
  Outputs outputs = joined.split(duals.primals);
  Tensors derivatives = finished(duals.tangents, types_of(outputs.values));
  return {std::move(outputs), std::move(derivatives)};
}

std::pair<Outputs, FlatPullback> vjp(std::string_view op, const DifferentiableFunction& function,
                                     std::span<const Tensor> primals) {
  return linearise(op, function, primals, Sweeps::Many);
}

}  // namespace tenfold::detail
