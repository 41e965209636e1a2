#include <algorithm>
#include <optional>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/dim_polynomial.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/ops/plain_views.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/detail/size_guards.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

Tensor unchanged(const Tensor& x) { return with_weakness(x, false); }

/// `shape` with its -1, if it has one, worked out.
Shape completed_shape(Shape shape, const Shape& operand) {
  Dim* const unknown = std::ranges::find(shape, Dim(-1));
  if (unknown == shape.end()) return shape;
  if (std::ranges::count(shape, Dim(-1)) > 1) {
    fail<ShapeError>("reshape: only one extent of shape {} can be -1", shape);
  }
  *unknown = 1;
  check_size("reshape", {bool_, shape});
  const Dim known = element_count(shape);
  const Dim total = element_count(operand);
  if (!assume_less_equal("reshape", 1, known) || is_equal(total % known, 0) == Truth::No) {
    *unknown = -1;
    fail<ShapeError>(
        "reshape: no single extent in place of -1 gives shape {} the {} elements of {}", shape,
        total, operand);
  }
  const std::optional<Dim> exact =
      known.is_static() ? std::nullopt : symbolic::exact_quotient(total, known);
  *unknown = exact ? *exact : total / known;
  return shape;
}

Tensor repeat(const Tensor& x, const Shape& shape, AxisList ascending_axes) {
  if (shape == x.shape()) return unchanged(x);
  return bind(Op::Broadcast, BroadcastAttributes{shape, std::move(ascending_axes)}, {x});
}

AxisList listed_axes(std::string_view op, const Axes& axes, int rank) {
  return axes.is_all() ? axis_range(0, rank) : resolve_axis_list(op, axes.list(), rank);
}

}  // namespace

Tensor permute_dims(const Tensor& x, const AxisList& axes) {
  if (Tensor view = permuted_if_plain(x, axes); view.defined()) return view;
  AxisList resolved = resolve_axis_list("permute_dims", axes, x.ndim());
  if (resolved == axis_range(0, x.ndim())) return unchanged(x);
  return bind(Op::Permute, AxesAttributes{std::move(resolved)}, {x});
}

Tensor matrix_transpose(const Tensor& x) {
  if (x.ndim() < 2) {
    fail<ShapeError>("matrix_transpose: shape {} has fewer than two axes", x.shape());
  }
  AxisList axes = axis_range(0, x.ndim());
  std::swap(axes[x.ndim() - 2], axes.back());
  return permute_dims(x, axes);
}

Tensor moveaxis(const Tensor& x, const Axes& source, const Axes& destination) {
  const AxisList from = listed_axes("moveaxis", source, x.ndim());
  const AxisList to = listed_axes("moveaxis", destination, x.ndim());
  if (from.size() != to.size()) {
    fail<ShapeError>("moveaxis: the source axes {} and destination axes {} differ in number", from,
                     to);
  }
  const AxisList old_places = joined(from, other_axes(from, x.ndim()));
  const AxisList new_places = joined(to, other_axes(to, x.ndim()));
  AxisList order = old_places;
  for (int i = 0; i < x.ndim(); ++i) order[new_places[i]] = old_places[i];
  return permute_dims(x, order);
}

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (Tensor view = reshaped_if_plain(x, shape); view.defined()) return view;
  Shape completed = completed_shape(shape, x.shape());
  if (completed == x.shape()) return unchanged(x);
  return bind(Op::Reshape, ShapeAttributes{std::move(completed)}, {x});
}

Tensor squeeze(const Tensor& x, const Axes& axes) {
  const Shape& shape = x.shape();
  AxisList dropped;
  for (const int axis : resolve_axes("squeeze", axes, x.ndim())) {
    if (axes.is_all() && !detail::decide_equal("squeeze with no axes", shape[axis], 1)) continue;
    if (!assume_equal("squeeze", shape[axis], 1)) {
      fail<ShapeError>("squeeze: axis {} of shape {} does not have extent 1", axis, shape);
    }
    dropped.push_back(axis);
  }
  return reshape(x, extents_of(shape, other_axes(dropped, x.ndim())));
}

Tensor expand_dims(const Tensor& x, const Axes& axes) {
  if (axes.is_all()) fail<ArgumentError>("expand_dims: name the positions of the new axes");
  Shape shape = Shape::filled(x.shape().size() + axes.list().size(), 1);
  check_size("expand_dims", {x.dtype(), shape});
  const int rank = static_cast<int>(shape.size());
  AxisList old_axes = other_axes(resolve_axes("expand_dims", axes, rank), rank);
  for (int i = 0; i < x.ndim(); ++i) shape[old_axes[i]] = x.shape()[i];
  return repeat(x, shape, std::move(old_axes));
}

Shape broadcast_shapes(const std::vector<Shape>& shapes) {
  Shape result;
  for (const Shape& shape : shapes) result = broadcast_shape("broadcast_shapes", result, shape);
  check_size("broadcast_shapes", {bool_, result});
  return result;
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  check_size("broadcast_to", {x.dtype(), shape});
  check_broadcasts_to("broadcast_to", x.shape(), shape);
  const int rank = static_cast<int>(shape.size());
  return repeat(x, shape, axis_range(rank - x.ndim(), rank));
}

Tensor broadcast_in_dim(const Tensor& x, const Shape& shape, const AxisList& axes) {
  check_size("broadcast_in_dim", {x.dtype(), shape});
  AxisList targets = resolve_axis_list("broadcast_in_dim", axes, static_cast<int>(shape.size()));
  if (targets.size() != x.shape().size()) {
    fail<ShapeError>("broadcast_in_dim: axes {} must have one entry for each axis of shape {}",
                     axes, x.shape());
  }
  check_broadcasts_to("broadcast_in_dim", x.shape(), extents_of(shape, targets));
  AxisList order = axis_range(0, x.ndim());
  std::ranges::sort(order, {}, [&](int axis) { return targets[axis]; });
  std::ranges::sort(targets);
  return repeat(permute_dims(x, order), shape, std::move(targets));
}

std::vector<Tensor> broadcast_arrays(const std::vector<Tensor>& tensors) {
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast_shape("broadcast_arrays", shape, x.shape());
  std::vector<Tensor> views;
  views.reserve(tensors.size());
  for (const Tensor& x : tensors) views.push_back(broadcast_to(x, shape));
  return views;
}

std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, GridIndexing indexing) {
  const auto axis_of = [&](std::size_t i) {
    return static_cast<int>(
        indexing == GridIndexing::Cartesian && i < 2 && vectors.size() > 1 ? 1 - i : i);
  };
  Shape shape = Shape::filled(vectors.size(), 0);
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    if (vectors[i].ndim() != 1)
      fail<ShapeError>("meshgrid: operand {} has shape {}, and is no vector", i,
                       vectors[i].shape());
    shape[axis_of(i)] = vectors[i].shape()[0];
  }
  std::vector<Tensor> grids;
  grids.reserve(vectors.size());
  for (const Tensor& vector : vectors)
    grids.push_back(broadcast_in_dim(vector, shape, {axis_of(grids.size())}));
  return grids;
}

}  // namespace tenfold
