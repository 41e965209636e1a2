#include "extensions/linalg/krylov/closed_operator.h"

#include <utility>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "tenfold/creation.h"
#include "tenfold/detail/closure.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"

namespace tenfold::linalg::krylov {

using extensions::fail;

LinearOperator ClosedOperator::at(std::span<const Tensor> parameters) const {
  if (!apply) return [](const Tensor& x) { return x; };
  return [this, parameters](const Tensor& x) { return apply(parameters, x); };
}

ClosedOperator ClosedOperator::adjoint() const {
  if (!apply) return {};
  const auto transposed = [forward = apply](std::span<const Tensor> parameters, const Tensor& y) {
    const auto product = [&](std::span<const Tensor> x) {
      return detail::Outputs{{forward(parameters, x[0])}};
    };
    return detail::vjp("the operator's adjoint", product, {&y, 1}).second({&y, 1})[0];
  };
  return {transposed, parameter_count};
}

Tensors ClosedOperator::parameter_gradients(std::span<const Tensor> parameters, const Tensor& x,
                                            const Tensor& y) const {
  std::vector<std::size_t> places;
  Tensors inexact;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!is_inexact(parameters[i].dtype())) continue;
    places.push_back(i);
    inexact.push_back(parameters[i]);
  }
  const auto placed = [&](std::span<const Tensor> given, Tensors all) {
    for (std::size_t i = 0; i < places.size(); ++i) all[places[i]] = given[i];
    return all;
  };
  const auto product = [&](std::span<const Tensor> given) {
    return detail::Outputs{{apply(placed(given, {parameters.begin(), parameters.end()}), x)}};
  };
  if (places.empty()) return Tensors(parameters.size());
  return placed(detail::vjp("the operator", product, inexact).second({&y, 1}),
                Tensors(parameters.size()));
}

Tensor flattened(const Tensor& x, DType dtype) {
  return reshape(astype(x, dtype), {element_count(x.shape())});
}

TracedOperator trace_operator(std::string_view caller, std::string_view what,
                              const LinearOperator& a, const Tensor& example) {
  if (!a) fail<ArgumentError>("{}: {} is an empty function", caller, what);
  const Shape& shape = example.shape();
  const DType dtype = working_dtype(caller, example.dtype());
  DType needed = dtype;
  const auto flat = [&](std::span<const Tensor> x) {
    const Tensor y = a(reshape(x[0], shape));
    bool fits = y.shape().size() == shape.size();
    for (std::size_t axis = 0; fits && axis < shape.size(); ++axis) {
      fits = is_equal(y.shape()[axis], shape[axis]) != Truth::No;
    }
    if (!fits) {
      fail<ShapeError>("{}: {} gives shape {} for a vector of shape {}, but must keep the shape",
                       caller, what, to_string(y.shape()), to_string(shape));
    }
    needed = result_type(dtype, y.dtype());
    return Tensors{reshape(astype(y, needed), x[0].shape())};
  };
  const Tensor vector = flattened(example, dtype);
  auto [function, captures] = detail::close_over_captures(flat, {&vector, 1});
  if (needed != dtype) return trace_operator(caller, what, a, astype(example, needed));

  auto apply = [closed = std::move(function)](std::span<const Tensor> parameters, const Tensor& x) {
    Tensors all(parameters.begin(), parameters.end());
    all.push_back(x);
    return closed(all)[0];
  };
  return {{std::move(apply), captures.size()}, std::move(captures), dtype};
}

}  // namespace tenfold::linalg::krylov
