#include "runtime/src/primitives/conform.h"

#include <algorithm>

#include "runtime/src/core/axes.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

/// `targets` has the extent that each axis is broadcast to. Nothing reads the padding, since there
/// is some only where the result is empty.
std::optional<Tensor> padded_to_ones(const Tensor& x, const Shape& targets) {
  const Shape none = Shape::filled(targets.size(), 0);
  PadAttributes widths{none, none, Strides::filled(targets.size(), 0)};
  for (std::size_t axis = 0; axis < targets.size(); ++axis) {
    if (stretches(x.shape()[axis], targets[axis])) widths.high[axis] = 1 - x.shape()[axis];
  }
  if (widths.high == none) return std::nullopt;
  return bind(Op::Pad, widths, {x, make_scalar(false, x.dtype())});
}

}  // namespace

bool assume_same_shape(std::string_view op, const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b,
                            [&](Dim left, Dim right) { return assume_equal(op, left, right); });
}

Tensor conformed(Tensor x, const Shape& shape) {
  if (type_of(x).shape == shape) [[likely]] {
    return x;
  }
  const Tensor result =
      bind(Op::Broadcast, BroadcastAttributes{shape, axis_range(0, x.ndim())}, {x});
  return with_weakness(result, x.is_weak());
}

bool stretches(Dim extent, Dim to) {
  return !extent.is_static() && extent != to && surely_at_most(extent, 1) &&
         (to == 0 || !surely_at_most(to, 1));
}

std::optional<Tensors> with_static_ones(Op op, const Attributes& attributes,
                                        const Refs<Tensor>& operands, const Shape& result) {
  const bool is_aligned =
      operands.size() > 1 && (class_of(op) == OpClass::Elementwise || op == Op::Composite);
  if (!is_aligned && op != Op::Broadcast) return std::nullopt;
  std::optional<Tensors> all;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Shape& shape = type_of(operands[i]).shape;
    if (is_static(shape) || shape.size() > result.size()) continue;
    std::optional<Tensor> padded = padded_to_ones(
        operands[i], is_aligned
                         ? Shape(result.end() - shape.size(), result.end())
                         : extents_of(result, std::get<BroadcastAttributes>(attributes).axes));
    if (!padded) continue;
    if (!all) {
      all.emplace();
      for (const Tensor& x : operands) all->push_back(x);
    }
    (*all)[i] = std::move(*padded);
  }
  return all;
}

Tensor with_static_ones(const Tensor& x, const AxisList& axes) {
  if (is_static(x.shape())) return x;
  Shape targets = x.shape();
  for (const int axis : axes) targets[axis] = 0;
  return padded_to_ones(x, targets).value_or(x);
}

}  // namespace tenfold
