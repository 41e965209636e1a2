#include <utility>
#include <vector>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/widening.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"

namespace tenfold {
namespace {

/// Counts negative axes from the end. Those still out of range are left for the shape rule.
void wrap_axes(AxisList& axes, int rank) {
  for (int& axis : axes) {
    if (axis < 0 && axis >= -rank) axis += rank;
  }
}

/// The indices with their vectors along the last axis, and the dimension numbers to match.
Tensor with_vectors_last(std::string_view op, const Tensor& indices, int& index_vector_dim,
                         AxisList& batching_dims) {
  const int rank = indices.ndim();
  wrap_axes(batching_dims, rank);
  if (index_vector_dim == rank || (rank == 0 && index_vector_dim == -1)) {
    index_vector_dim = rank;
    return expand_dims(indices, -1);
  }
  const int from = resolve_axis(op, index_vector_dim, rank);
  if (batching_dims.contains(from)) {
    fail<ShapeError>("{}: index_vector_dim {} cannot also be a batching axis", op, from);
  }
  for (int& axis : batching_dims) axis -= axis > from ? 1 : 0;
  index_vector_dim = rank - 1;
  return moveaxis(indices, from, -1);
}

/// Rules and kernels need the length of the index vectors as an integer. If it cannot be `entries`,
/// that is left for the shape rule.
Tensor with_entries(std::string_view op, Tensor vectors, std::size_t entries) {
  Shape shape = vectors.shape();
  if (shape.back().is_static() || !assume_equal(op, shape.back(), entries)) return vectors;
  shape.back() = entries;
  return conformed(std::move(vectors), shape);
}

void check_block(std::string_view op, const Shape& array, const Shape& block,
                 const std::vector<OwnedOperand>& starts) {
  if (starts.size() != array.size()) {
    fail<ShapeError>("{}: {} starts do not suit shape {}; give one for each axis", op,
                     starts.size(), array);
  }
  bool fits = block.size() == array.size();
  for (std::size_t axis = 0; fits && axis < array.size(); ++axis) {
    fits = assume_less_equal(op, 0, block[axis]) && assume_less_equal(op, block[axis], array[axis]);
  }
  if (!fits) fail<ShapeError>("{}: a block of shape {} does not fit shape {}", op, block, array);
}

std::vector<Tensor> start_tensors(std::string_view op, const Tensor& x,
                                  const std::vector<OwnedOperand>& starts) {
  Placement placement(op);
  placement.include(x);
  std::vector<Tensor> tensors;
  for (const Operand& start : starts) {
    placement.include(start);
    if (kind(dtype_of_operand(start)) != DTypeKind::Integer) {
      fail<DTypeError>("{}: starts must be integers, not {}", op, dtype_of_operand(start));
    }
    if (!shape_of_operand(start).empty()) {
      fail<ShapeError>("{}: each start must have rank 0, not shape {}", op,
                       shape_of_operand(start));
    }
    tensors.push_back(dtype_of_operand(start) == uint64 ? as_indices(*Converted(op, start, uint64))
                                                        : *Converted(op, start, int64));
  }
  return tensors;
}

}  // namespace

Tensor gather(const Tensor& x, const Tensor& indices, const GatherDimensions& dimensions,
              const Shape& slice_sizes) {
  GatherDimensions numbers = dimensions;
  Tensor vectors = with_vectors_last("gather", indices, numbers.index_vector_dim,
                                     numbers.start_indices_batching_dims);
  vectors = with_entries("gather", std::move(vectors), numbers.start_index_map.size());
  wrap_axes(numbers.offset_dims, vectors.ndim() - 1 + static_cast<int>(numbers.offset_dims.size()));
  wrap_axes(numbers.collapsed_slice_dims, x.ndim());
  wrap_axes(numbers.start_index_map, x.ndim());
  wrap_axes(numbers.operand_batching_dims, x.ndim());
  return bind(Op::Gather, GatherAttributes{std::move(numbers), slice_sizes}, {x, vectors});
}

Tensor scatter(const Tensor& x, const Tensor& indices, const Tensor& updates,
               const ScatterDimensions& dimensions, const ScatterOptions& options) {
  if (options.mode == ScatterMode::Add) check_updatable("scatter", x.dtype(), updates.dtype());
  ScatterDimensions numbers = dimensions;
  Tensor vectors = with_vectors_last("scatter", indices, numbers.index_vector_dim,
                                     numbers.scatter_indices_batching_dims);
  vectors =
      with_entries("scatter", std::move(vectors), numbers.scatter_dims_to_operand_dims.size());
  wrap_axes(numbers.update_window_dims, updates.ndim());
  wrap_axes(numbers.inserted_window_dims, x.ndim());
  wrap_axes(numbers.scatter_dims_to_operand_dims, x.ndim());
  wrap_axes(numbers.input_batching_dims, x.ndim());
  return bind(Op::Scatter, ScatterAttributes{std::move(numbers), options.mode},
              {x, vectors, *Converted("scatter", updates, x.dtype())});
}

Tensor dynamic_slice(const Tensor& x, const std::vector<OwnedOperand>& starts, const Shape& sizes) {
  check_block("dynamic_slice", x.shape(), sizes, starts);
  if (x.ndim() == 0) return as_result(x);
  const AxisList axes = axis_range(0, x.ndim());
  const GatherDimensions numbers{
      .offset_dims = axes, .start_index_map = axes, .index_vector_dim = 0};
  return bind(Op::Gather, GatherAttributes{numbers, sizes},
              {x, stack(start_tensors("dynamic_slice", x, starts))});
}

Tensor dynamic_update_slice(const Tensor& x, const Tensor& update,
                            const std::vector<OwnedOperand>& starts) {
  constexpr std::string_view op = "dynamic_update_slice";
  check_block(op, x.shape(), update.shape(), starts);
  common_device(op, {x, update});
  const Converted block(op, update, x.dtype());
  if (x.ndim() == 0) return as_result(*block);
  // Scatter would drop what lies outside, so the starts are clamped here.
  std::vector<Tensor> clamped = start_tensors(op, x, starts);
  for (int axis = 0; axis < x.ndim(); ++axis) {
    clamped[axis] =
        clip(clamped[axis], 0, size_as_tensor(x.shape()[axis] - update.shape()[axis], int64));
  }
  const AxisList axes = axis_range(0, x.ndim());
  const ScatterDimensions numbers{
      .update_window_dims = axes, .scatter_dims_to_operand_dims = axes, .index_vector_dim = 0};
  return bind(Op::Scatter, ScatterAttributes{numbers, ScatterMode::Set},
              {x, stack(clamped), *block});
}

}  // namespace tenfold
