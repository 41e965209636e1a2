#include <algorithm>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/class_shapes.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

template <class T>
void check_one_per_axis(std::string_view op, std::string_view what, const InlineVector<T>& list,
                        const Shape& operand) {
  if (list.size() != operand.size()) {
    fail<ShapeError>("{}: {} {} must have one entry for each axis of shape {}", op, what, list,
                     operand);
  }
}

Shape permuted_shape(const AxisList& axes, const Shape& operand) {
  check_one_per_axis("permute_dims", "axes", axes, operand);
  check_axes("permute_dims", "axes", axes, static_cast<int>(operand.size()));
  return extents_of(operand, axes);
}

Shape reshaped_shape(const Shape& shape, const Shape& operand) {
  check_size("reshape", {bool_, shape});
  const Dim before = element_count(operand);
  const Dim after = element_count(shape);
  if (!assume_equal("reshape", before, after)) {
    fail<ShapeError>("reshape: shape {} has {} elements, but shape {} has {}", operand, before,
                     shape, after);
  }
  return shape;
}

Shape repeated_shape(const BroadcastAttributes& attributes, const Shape& operand) {
  const auto& [shape, axes] = attributes;
  check_one_per_axis("broadcast", "axes", axes, operand);
  check_axes("broadcast", "axes", axes, static_cast<int>(shape.size()), AxisOrder::Ascending);
  for (std::size_t i = 0; i < operand.size(); ++i) {
    if (!assume_broadcasts("broadcast", operand[i], shape[axes[i]])) {
      fail<ShapeError>("broadcast: axis {} of shape {} cannot become axis {} of shape {}", i,
                       operand, axes[i], shape);
    }
  }
  return shape;
}

/// These relations also hold where a symbolic count turns out to be 0, given a clamped start.
bool slice_fits(Dim start, std::int64_t step, Dim count, Dim extent) {
  if (count == 0) return true;
  const Dim last = count == 1 ? start : start + ((count - 1) * step);
  return assume_less_equal("slice", 0, step > 0 ? start : last) &&
         assume_less_equal("slice", step > 0 ? last : start, extent - 1);
}

Shape sliced_shape(const SliceAttributes& attributes, const Shape& operand) {
  const auto& [starts, steps, shape] = attributes;
  check_one_per_axis("slice", "starts", starts, operand);
  check_one_per_axis("slice", "steps", steps, operand);
  check_one_per_axis("slice", "sizes", shape, operand);
  if (steps.contains(0)) fail<ArgumentError>("slice: a step in {} is 0", steps);
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (!slice_fits(starts[axis], steps[axis], shape[axis], operand[axis])) {
      fail<ShapeError>("slice: {} elements from {} in steps of {} leave axis {} of shape {}",
                       shape[axis], starts[axis], steps[axis], axis, operand);
    }
  }
  return shape;
}

Shape diagonal_shape(const AxisList& axes, const Shape& operand) {
  check_one_per_axis("diagonal", "axes", axes, operand);
  Shape shape;
  for (int axis = 0; axes.contains(axis); ++axis) {
    shape.push_back(operand[std::ranges::find(axes, axis) - axes.begin()]);
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i] < 0 || axes[i] >= std::ssize(shape)) {
      fail<ShapeError>("diagonal: axes {} must name each axis of the result, counting from 0",
                       axes);
    }
    if (!assume_equal("diagonal", shape[axes[i]], operand[i])) {
      fail<ShapeError>("diagonal: axes {} join extents {} and {} of shape {}", axes, shape[axes[i]],
                       operand[i], operand);
    }
  }
  return shape;
}

Shape padded_shape(const PadAttributes& attributes, const Shape& operand, const Shape& value) {
  const auto& [low, high, interior] = attributes;
  if (!value.empty()) fail<ShapeError>("pad: the value must have rank 0, not shape {}", value);
  check_one_per_axis("pad", "the low widths", low, operand);
  check_one_per_axis("pad", "the high widths", high, operand);
  check_one_per_axis("pad", "the interior widths", interior, operand);
  Shape shape;
  for (std::size_t axis = 0; axis < operand.size(); ++axis) {
    if (interior[axis] < 0 || !assume_less_equal("pad", 0, low[axis]) ||
        !assume_less_equal("pad", 0, high[axis])) {
      fail<ShapeError>("pad: a width on axis {} is negative: low {}, high {}, interior {}", axis,
                       low[axis], high[axis], interior[axis]);
    }
    const Dim gaps = maximum(operand[axis] - 1, 0);
    shape.push_back(low[axis] + operand[axis] + (gaps * interior[axis]) + high[axis]);
  }
  return shape;
}

Shape concatenated_shape(const AxisList& axes, const Refs<TensorType>& operands) {
  if (axes.size() != 1) fail<ArgumentError>("concat: joins along one axis, not {}", axes);
  check_axes("concat", "axes", axes, operands[0].rank());
  Shape shape = operands[0].shape;
  for (std::size_t i = 1; i < operands.size(); ++i) {
    const Shape& next = operands[i].shape;
    bool fits = next.size() == shape.size();
    for (int axis = 0; fits && axis < std::ssize(shape); ++axis) {
      fits = axis == axes[0] || assume_equal("concat", shape[axis], next[axis]);
    }
    if (!fits) {
      fail<ShapeError>(
          "concat: shapes {} (operand 0) and {} (operand {}) may differ only on axis {}",
          operands[0].shape, next, i, axes[0]);
    }
    shape[axes[0]] = shape[axes[0]] + next[axes[0]];
  }
  return shape;
}

}  // namespace

Shape infer_view_shape(Op op, const Attributes& attributes, const Shape& operand) {
  switch (op) {
    case Op::Permute: return permuted_shape(std::get<AxesAttributes>(attributes).axes, operand);
    case Op::Reshape: return reshaped_shape(std::get<ShapeAttributes>(attributes).shape, operand);
    case Op::Broadcast: return repeated_shape(std::get<BroadcastAttributes>(attributes), operand);
    case Op::Slice: return sliced_shape(std::get<SliceAttributes>(attributes), operand);
    case Op::Diagonal: return diagonal_shape(std::get<AxesAttributes>(attributes).axes, operand);
    default: fail<InternalError>("{}: this view has no shape rule", info(op).name);
  }
}

Shape infer_assembly_shape(Op op, const Attributes& attributes, const Refs<TensorType>& operands) {
  if (op == Op::Concat) {
    return concatenated_shape(std::get<AxesAttributes>(attributes).axes, operands);
  }
  return padded_shape(std::get<PadAttributes>(attributes), operands[0].shape, operands[1].shape);
}

}  // namespace tenfold
