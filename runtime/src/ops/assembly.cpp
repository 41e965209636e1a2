#include <algorithm>
#include <vector>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/ops/flattening.h"
#include "runtime/src/ops/promotion.h"
#include "runtime/src/ops/slicing.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/rebind.h"
#include "runtime/src/primitives/size_checks.h"
#include "tenfold/manipulation.h"
#include "tenfold/symbolic_ops.h"

namespace tenfold {
namespace {

DType joined_dtype(std::string_view op, const std::vector<Tensor>& tensors) {
  if (tensors.empty()) fail<ArgumentError>("{}: needs at least one tensor", op);
  Promotion promotion;
  for (const Tensor& x : tensors) promotion.include(x);
  return promotion.dtype();
}

Tensor join(const std::vector<Tensor>& parts, int axis) {
  return parts.size() == 1 ? as_result(parts[0]) : bind(Op::Concat, AxesAttributes{{axis}}, parts);
}

Tensor roll_along(const Tensor& x, int axis, Dim shift) {
  const Dim extent = x.shape()[axis];
  const Dim wrapped = shift % extent;
  if (wrapped == 0) return x;
  const Dim rest = extent - wrapped;
  return join({slice_along(x, axis, {rest, wrapped}), slice_along(x, axis, {0, rest})}, axis);
}

/// `shift_of` gives the shift of a listed axis, from its place in the list and its extent.
template <class ShiftOf>
Tensor roll_each(const Tensor& x, const Axes& axes, const ShiftOf& shift_of) {
  const AxisList listed = axes.is_all() ? AxisList{0} : axes.list();
  Tensor rolled = axes.is_all() ? flattened(x) : x;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const int axis = resolve_axis("roll", listed[i], rolled.ndim());
    rolled = roll_along(rolled, axis, shift_of(i, rolled.shape()[axis]));
  }
  return as_result(reshape(rolled, x.shape()));
}

}  // namespace

Tensor pad(const Tensor& x, const InlineVector<PadWidth>& widths, const PadOptions& options) {
  if (widths.size() != 1 && widths.size() != x.shape().size()) {
    fail<ShapeError>("pad: {} widths do not suit shape {}; give one, or one for each axis",
                     widths.size(), x.shape());
  }
  const auto width_of = [&](int axis) { return widths[widths.size() == 1 ? 0 : axis]; };
  PadAttributes added;
  for (int axis = 0; axis < x.ndim(); ++axis) {
    added.low.push_back(maximum(width_of(axis).low, 0));
    added.high.push_back(maximum(width_of(axis).high, 0));
    added.interior.push_back(width_of(axis).interior);
  }
  const Tensor padded = bind(Op::Pad, added, {x, *Converted("pad", options.value, x.dtype())});

  SliceAttributes kept = whole_region(padded.shape());
  for (int axis = 0; axis < x.ndim(); ++axis) {
    const PadWidth width = width_of(axis);
    const Dim start = added.low[axis] - width.low;
    const Dim count = kept.shape[axis] - start - (added.high[axis] - width.high);
    if (!assume_less_equal("pad", 0, count)) {
      fail<ShapeError>("pad: widths {} and {} crop more than all of axis {} of shape {}", width.low,
                       width.high, axis, x.shape());
    }
    restrict_region(kept, axis, {start, count});
  }
  return slice_region(padded, kept);
}

Tensor concat(const std::vector<Tensor>& tensors, std::optional<int> axis) {
  const DType dtype = joined_dtype("concat", tensors);
  const Device device = common_device("concat", tensors);
  const int along = axis ? resolve_axis("concat", *axis, tensors[0].ndim()) : 0;
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& x : tensors) {
    const Converted part("concat", x, dtype);
    parts.push_back(axis ? *part : flattened(on_device(*part, device)));
  }
  return join(parts, along);
}

Tensor stack(const std::vector<Tensor>& tensors, int axis) {
  const DType dtype = joined_dtype("stack", tensors);
  const Device device = common_device("stack", tensors);
  const Shape& first = tensors[0].shape();
  const int along = resolve_axis("stack", axis, tensors[0].ndim() + 1);
  std::vector<Tensor> parts;
  parts.reserve(tensors.size());
  for (const Tensor& x : tensors) {
    if (!assume_same_shape("stack", first, x.shape())) {
      fail<ShapeError>("stack: shapes {} (operand 0) and {} (operand {}) differ", first, x.shape(),
                       parts.size());
    }
    parts.push_back(expand_dims(on_device(*Converted("stack", x, dtype), device), along));
  }
  return join(parts, along);
}

Tensor roll(const Tensor& x, const InlineVector<std::int64_t>& shifts, const Axes& axes) {
  const std::size_t listed = axes.is_all() ? 1 : axes.list().size();
  if (shifts.size() != 1 && shifts.size() != listed) {
    fail<ShapeError>("roll: shifts {} do not suit {} axes; give one, or one for each axis", shifts,
                     listed);
  }
  return roll_each(x, axes, [&](std::size_t i, Dim extent) -> Dim {
    const std::int64_t shift = shifts[shifts.size() == 1 ? 0 : i];
    // A shift may lie below the range of a Dim, until it is reduced.
    return extent.is_static() ? shift % std::max<std::int64_t>(extent.value(), 1) : shift;
  });
}

Tensor roll(const Tensor& x, Dim shift, const Axes& axes) {
  return roll_each(x, axes, [&](std::size_t /*place*/, Dim /*extent*/) { return shift; });
}

Tensor roll(const Tensor& x, std::int64_t shift, const Axes& axes) {
  return roll(x, InlineVector<std::int64_t>{shift}, axes);
}

}  // namespace tenfold
