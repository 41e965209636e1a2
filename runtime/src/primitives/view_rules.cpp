#include "runtime/src/primitives/view_rules.h"

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

/// Walks both shapes from the last axis. Old axes join a run only when a new axis needs more
/// elements than the run has left, and then they must continue it evenly.
std::optional<Strides> reshaped_strides(const Shape& from, const Strides& strides,
                                        const Shape& to) {
  Strides result = Strides::filled(to.size(), 0);
  std::size_t unused = from.size();
  std::int64_t left = 1;
  std::int64_t stride = 1;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    const std::int64_t extent = to[axis].value();
    while (left % extent != 0) {
      const std::int64_t next = from[--unused].value();
      if (next == 1) continue;
      if (left == 1) stride = strides[unused];
      if (strides[unused] != stride * left) return std::nullopt;
      left *= next;
    }
    result[axis] = stride;
    stride *= extent;
    left /= extent;
  }
  return result;
}

/// The strides where each operand axis runs along the result axis that `axes` names.
Strides mapped_strides(const AxisList& axes, const Shape& from, const Strides& strides,
                       std::size_t rank) {
  Strides result = Strides::filled(rank, 0);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (from[i] != 1) result[axes[i]] += strides[i];
  }
  return result;
}

Layout sliced_layout(const SliceAttributes& slice, Layout layout) {
  for (std::size_t axis = 0; axis < slice.shape.size(); ++axis) {
    layout.offset += slice.starts[axis].value() * layout.strides[axis];
    // The step of a single element is never taken, and may be large enough to overflow.
    if (slice.shape[axis].value() > 1) layout.strides[axis] *= slice.steps[axis];
  }
  return layout;
}

}  // namespace

std::optional<Layout> view_layout(Op op, const Attributes& attributes, const Shape& operand_shape,
                                  const Layout& operand_layout, const Shape& result_shape) {
  const auto& [offset, strides] = operand_layout;
  if (is_empty(result_shape)) return Layout{offset, dense_strides(result_shape)};
  switch (op) {
    case Op::Permute: {
      Layout layout{offset};
      for (const int axis : std::get<AxesAttributes>(attributes).axes) {
        layout.strides.push_back(strides[axis]);
      }
      return layout;
    }
    case Op::Reshape: {
      std::optional<Strides> reshaped = reshaped_strides(operand_shape, strides, result_shape);
      if (!reshaped) return std::nullopt;
      return Layout{offset, std::move(*reshaped)};
    }
    case Op::Broadcast:
      return Layout{offset, mapped_strides(std::get<BroadcastAttributes>(attributes).axes,
                                           operand_shape, strides, result_shape.size())};
    case Op::Diagonal:
      return Layout{offset, mapped_strides(std::get<AxesAttributes>(attributes).axes, operand_shape,
                                           strides, result_shape.size())};
    case Op::Slice: return sliced_layout(std::get<SliceAttributes>(attributes), operand_layout);
    default: fail<InternalError>("{}: only a view has a layout", info(op).name);
  }
}

}  // namespace tenfold
