#include "schedules/src/fusion/view_layouts.h"

#include "runtime/src/primitives/view_rules.h"
#include "schedules/src/kernel/size_algebra.h"

namespace tenfold {
namespace {

/// Walks both shapes from the last axis. `left` is what the new axes have not yet used of a run of
/// old ones with even steps.
std::optional<DimLayout> reshaped(const Shape& from, const DimLayout& layout, const Shape& to) {
  DimLayout result{layout.offset, DimLayout::dense(to).strides};
  if (is_contiguous(from, layout)) return result;
  std::size_t unused = from.size();
  Dim left = 1;
  Dim stride = 1;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    std::optional<Dim> rest;
    while (!(rest = cofactor(left, to[axis]))) {
      if (unused-- == 0) return std::nullopt;
      if (from[unused] == 1) continue;
      if (left == 1) stride = layout.strides[unused];
      if (layout.strides[unused] != stride * left) return std::nullopt;
      left = left * from[unused];
    }
    result.strides[axis] = stride;
    stride = stride * to[axis];
    left = *rest;
  }
  return result;
}

}  // namespace

std::optional<DimLayout> layout_of_view(const Node& view, const Shape& operand_shape,
                                        const DimLayout& operand_layout) {
  const Shape& shape = view.type.shape;
  const auto& [offset, strides] = operand_layout;
  if (shape.contains(0)) return DimLayout{offset, DimLayout::dense(shape).strides};
  DimLayout result{offset, Shape::filled(shape.size(), 0)};
  if (view.is(Op::Reshape)) {
    if (!is_static(shape) || !is_static(operand_shape) || !operand_layout.is_static())
      return reshaped(operand_shape, operand_layout, shape);
    const std::optional<Layout> fixed =
        view_layout(view.op, view.attributes(), operand_shape, operand_layout.fixed(), shape);
    return fixed ? std::optional(DimLayout::of(*fixed)) : std::nullopt;
  }
  for (std::size_t axis = 0; axis < operand_shape.size(); ++axis) {
    if (view.is(Op::Permute)) {
      result.strides[axis] = strides[view.get<AxesAttributes>().axes[axis]];
    } else if (view.is(Op::Slice)) {
      const auto& slice = view.get<SliceAttributes>();
      result.offset = result.offset + slice.starts[axis] * strides[axis];
      // The step of a single element is never taken, and may be large enough to overflow.
      result.strides[axis] =
          strides[axis] * (surely_at_most(shape[axis], 1) ? 1 : slice.steps[axis]);
    } else if (operand_shape[axis] != 1) {
      Dim& along =
          result.strides[view.is(Op::Broadcast) ? view.get<BroadcastAttributes>().axes[axis]
                                                : view.get<AxesAttributes>().axes[axis]];
      along = along + strides[axis];
    }
  }
  return result;
}

}  // namespace tenfold
