#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/primitives/class_shapes.h"
#include "runtime/src/primitives/size_checks.h"

// The constraints of gather and scatter in the StableHLO specification.

namespace tenfold {
namespace {

/// A list of dimension numbers, with the name that the user knows it by.
struct NamedAxes {
  std::string_view name;
  const AxisList& axes;
};

/// The dimension numbers of either op: they mean the same under different names.
struct WindowDimensions {
  std::string_view op;
  NamedAxes window;
  NamedAxes collapsed;
  NamedAxes index_map;
  NamedAxes array_batching;
  NamedAxes indices_batching;
  int index_vector_dim;
};

void check_disjoint(std::string_view op, const NamedAxes& a, const NamedAxes& b) {
  for (const int axis : a.axes) {
    if (b.axes.contains(axis)) {
      fail<ShapeError>("{}: axis {} is in both {} {} and {} {}", op, axis, a.name, a.axes, b.name,
                       b.axes);
    }
  }
}

void check_batching(const WindowDimensions& numbers, const Shape& array, const Shape& indices) {
  const std::string_view op = numbers.op;
  const NamedAxes& ours = numbers.array_batching;
  const NamedAxes& theirs = numbers.indices_batching;
  check_axes(op, ours.name, ours.axes, static_cast<int>(array.size()), AxisOrder::Ascending);
  check_axes(op, theirs.name, theirs.axes, numbers.index_vector_dim);
  check_disjoint(op, numbers.collapsed, ours);
  check_disjoint(op, numbers.index_map, ours);
  bool fits = ours.axes.size() == theirs.axes.size();
  for (std::size_t i = 0; fits && i < ours.axes.size(); ++i) {
    fits = assume_equal(op, array[ours.axes[i]], indices[theirs.axes[i]]);
  }
  if (!fits) {
    fail<ShapeError>("{}: {} {} of shape {} and {} {} of shape {} must have the same extents", op,
                     ours.name, ours.axes, array, theirs.name, theirs.axes, indices);
  }
}

/// Checks all that the two ops share, and gives the axes of the array that windows run along.
AxisList check_dimensions(const WindowDimensions& numbers, const TensorType& array,
                          const TensorType& indices) {
  const std::string_view op = numbers.op;
  if (indices.rank() == 0 || numbers.index_vector_dim != indices.rank() - 1) {
    fail<ShapeError>("{}: index_vector_dim {} must be the last axis of indices of shape {}", op,
                     numbers.index_vector_dim, indices.shape);
  }
  if (indices.shape.back() != Dim(numbers.index_map.axes.size())) {
    fail<ShapeError>("{}: index vectors have {} entries, so {} {} must have as many", op,
                     indices.shape.back(), numbers.index_map.name, numbers.index_map.axes);
  }
  check_axes(op, numbers.index_map.name, numbers.index_map.axes, array.rank());
  check_axes(op, numbers.collapsed.name, numbers.collapsed.axes, array.rank(),
             AxisOrder::Ascending);
  check_batching(numbers, array.shape, indices.shape);
  AxisList window_axes =
      other_axes(joined(numbers.collapsed.axes, numbers.array_batching.axes), array.rank());
  if (window_axes.size() != numbers.window.axes.size()) {
    fail<ShapeError>("{}: {} {}, {} {} and {} {} must have one entry for each axis of shape {}", op,
                     numbers.window.name, numbers.window.axes, numbers.collapsed.name,
                     numbers.collapsed.axes, numbers.array_batching.name,
                     numbers.array_batching.axes, array.shape);
  }
  check_axes(op, numbers.window.name, numbers.window.axes,
             indices.rank() - 1 + static_cast<int>(window_axes.size()), AxisOrder::Ascending);
  return window_axes;
}

/// The window's extents at `window_dims`, and the batch extents of the indices at the other axes.
Shape interleave(const Shape& window, const AxisList& window_dims, const Shape& indices) {
  Shape shape;
  const Dim* next_window = window.begin();
  const Dim* next_batch = indices.begin();
  for (int axis = 0; axis < std::ssize(window) + std::ssize(indices) - 1; ++axis) {
    shape.push_back(window_dims.contains(axis) ? *next_window++ : *next_batch++);
  }
  return shape;
}

}  // namespace

Shape infer_gather_shape(const GatherAttributes& attributes, const Refs<TensorType>& operands) {
  const auto& [numbers, sizes] = attributes;
  const TensorType& array = operands[0];
  const AxisList window_axes =
      check_dimensions({"gather",
                        {"offset_dims", numbers.offset_dims},
                        {"collapsed_slice_dims", numbers.collapsed_slice_dims},
                        {"start_index_map", numbers.start_index_map},
                        {"operand_batching_dims", numbers.operand_batching_dims},
                        {"start_indices_batching_dims", numbers.start_indices_batching_dims},
                        numbers.index_vector_dim},
                       array, operands[1]);
  bool fits = sizes.size() == array.shape.size();
  for (int axis = 0; fits && axis < array.rank(); ++axis) {
    if (sizes[axis] == 1 && !window_axes.contains(axis)) continue;
    fits = assume_less_equal("gather", 0, sizes[axis]) &&
           assume_less_equal("gather", sizes[axis], array.shape[axis]);
  }
  if (!fits) fail<ShapeError>("gather: slice_sizes {} do not fit shape {}", sizes, array.shape);

  Shape shape = interleave(extents_of(sizes, window_axes), numbers.offset_dims, operands[1].shape);
  for (const int axis : other_axes(window_axes, array.rank())) {
    // A slice of no elements can fill only an empty result.
    if (sizes[axis] == 0 ? !is_empty(shape) : !assume_equal("gather", sizes[axis], 1)) {
      fail<ShapeError>("gather: slice_sizes {} must be 1 on the collapsed or batching axis {}",
                       sizes, axis);
    }
    // An empty result reads nothing, so one gather serves an axis whose extent may be 0.
    const bool is_read =
        numbers.collapsed_slice_dims.contains(axis) && !surely_at_most(1, array.shape[axis]);
    if (is_read &&
        !assume_less_equal("gather", minimum(element_count(shape), 1), array.shape[axis])) {
      fail<ShapeError>("gather: slice_sizes {} do not fit shape {}", sizes, array.shape);
    }
  }
  return shape;
}

Shape infer_scatter_shape(const ScatterAttributes& attributes, const Refs<TensorType>& operands) {
  const ScatterDimensions& numbers = attributes.dimensions;
  const TensorType& array = operands[0];
  const TensorType& indices = operands[1];
  const TensorType& updates = operands[2];
  const AxisList window_axes =
      check_dimensions({"scatter",
                        {"update_window_dims", numbers.update_window_dims},
                        {"inserted_window_dims", numbers.inserted_window_dims},
                        {"scatter_dims_to_operand_dims", numbers.scatter_dims_to_operand_dims},
                        {"input_batching_dims", numbers.input_batching_dims},
                        {"scatter_indices_batching_dims", numbers.scatter_indices_batching_dims},
                        numbers.index_vector_dim},
                       array, indices);
  const Shape largest =
      interleave(extents_of(array.shape, window_axes), numbers.update_window_dims, indices.shape);
  bool fits = updates.shape.size() == largest.size();
  for (int axis = 0; fits && axis < updates.rank(); ++axis) {
    fits = numbers.update_window_dims.contains(axis)
               ? assume_less_equal("scatter", updates.shape[axis], largest[axis])
               : assume_equal("scatter", updates.shape[axis], largest[axis]);
  }
  if (!fits) {
    fail<ShapeError>(
        "scatter: updates have shape {}, but need shape {}, or less on update_window_dims {}",
        updates.shape, largest, numbers.update_window_dims);
  }
  return array.shape;
}

}  // namespace tenfold
