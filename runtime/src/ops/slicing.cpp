#include "runtime/src/ops/slicing.h"

#include <algorithm>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/sizes.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"
#include "runtime/src/primitives/substitution.h"
#include "tenfold/detail/size_guards.h"

namespace tenfold {
namespace {

/// No axis that memory can hold is this long, and sums of a few such numbers do not overflow.
constexpr std::int64_t farthest = std::int64_t{1} << 60;

AxisRange static_range(const Slice& slice, Dim extent) {
  const std::int64_t step = std::max(slice.step, -(std::int64_t{1} << 62));
  const Dim lowest = step > 0 ? 0 : -1;
  const Dim highest = extent + lowest;
  const auto resolve = [&](const std::optional<Dim>& bound, Dim otherwise) {
    if (!bound) return otherwise;
    return bound->value() < 0 ? maximum(*bound + extent, lowest) : minimum(*bound, highest);
  };
  const Dim start = resolve(slice.start, step > 0 ? lowest : highest);
  const Dim stop = resolve(slice.stop, step > 0 ? highest : lowest);
  const Dim distance = step > 0 ? stop - start : start - stop;
  return {start, maximum(((distance - 1) / std::abs(step)) + 1, 0), step};
}

/// The position that a bound names, or one that lies beyond the same end of the axis.
Dim position_of(Dim bound, Dim extent, bool ascends) {
  if (bound.is_static() && std::abs(bound.value()) >= farthest)
    return bound.value() < 0 ? -1 : extent;
  if (surely_less(bound, 0)) return bound + extent;
  // Where n - 1 or n - 2 is negative, counting it from the end changes nothing.
  if (surely_at_most(0, bound) || surely_at_most(extent - (ascends ? 2 : 1), bound)) return bound;
  return bound + (extent * minimum(maximum(-bound, 0), 1));
}

/// Slices of equal length get the same expression as far as possible, so that x[1:] + x[:-1] needs
/// no constraint. That is why the count is clamped once, and not made of clamped bounds.
AxisRange symbolic_range(const Slice& slice, Dim extent) {
  const bool ascends = slice.step > 0;
  const std::int64_t stride = std::abs(std::clamp(slice.step, -farthest, farthest));
  const auto along_walk = [&](Dim position) { return ascends ? position : extent - 1 - position; };
  const Dim from = slice.start ? along_walk(position_of(*slice.start, extent, ascends)) : 0;
  const Dim to = slice.stop ? along_walk(position_of(*slice.stop, extent, ascends)) : extent;
  const Dim first = surely_at_most(0, from) ? from : extent - minimum(extent - from, extent);
  const Dim count = maximum((minimum(to, extent) - first + (stride - 1)) / stride, 0);
  return {along_walk(minimum(first, extent)), count, ascends ? stride : -stride};
}

}  // namespace

AxisRange resolve_slice(std::string_view op, const Slice& slice, Dim extent) {
  if (slice.step == 0) fail<ArgumentError>("{}: the step of a slice cannot be 0", op);
  const bool is_known = extent.is_static() && slice.start.value_or(0).is_static() &&
                        slice.stop.value_or(0).is_static();
  return is_known ? static_range(slice, extent) : symbolic_range(slice, extent);
}

SliceAttributes whole_region(const Shape& shape) {
  return {Shape::filled(shape.size(), 0), Strides::filled(shape.size(), 1), shape};
}

void restrict_region(SliceAttributes& region, int axis, const AxisRange& range) {
  region.starts[axis] = range.count == 0 ? 0 : range.start;
  region.steps[axis] = range.count == 0 || range.count == 1 ? 1 : range.step;
  region.shape[axis] = range.count;
}

bool has_unit_steps(const SliceAttributes& region) {
  return std::ranges::all_of(region.steps, [](std::int64_t step) { return step == 1; });
}

bool is_whole(const SliceAttributes& region, const Shape& shape) {
  return region.shape == shape && has_unit_steps(region);
}

Tensor slice_region(const Tensor& x, const SliceAttributes& region) {
  return is_whole(region, x.shape()) ? with_weakness(x, false) : bind(Op::Slice, region, {x});
}

Tensor slice_along(const Tensor& x, int axis, const AxisRange& range) {
  SliceAttributes region = whole_region(x.shape());
  restrict_region(region, axis, range);
  return slice_region(x, region);
}

Tensor slice(const Tensor& x, const std::vector<Slice>& slices) {
  if (slices.size() > x.shape().size()) {
    fail<ShapeError>("slice: {} slices are too many for shape {}", slices.size(), x.shape());
  }
  SliceAttributes region = whole_region(x.shape());
  for (int axis = 0; axis < std::ssize(slices); ++axis) {
    restrict_region(region, axis, resolve_slice("slice", slices[axis], x.shape()[axis]));
  }
  return slice_region(x, region);
}

Tensor flip(const Tensor& x, const Axes& axes) {
  SliceAttributes region = whole_region(x.shape());
  for (const int axis : resolve_axes("flip", axes, x.ndim())) {
    restrict_region(region, axis, {x.shape()[axis] - 1, x.shape()[axis], -1});
  }
  return slice_region(x, region);
}

std::vector<Tensor> unstack(const Tensor& x, int axis) {
  const int along = resolve_axis("unstack", axis, x.ndim());
  const Dim extent = x.shape()[along];
  if (!extent.is_static() && !hinted_value(extent, current_hints())) {
    fail<ShapeError>(
        "unstack: axis {} of shape {} is symbolic, so the number of results is not known; loop "
        "over it with scan or vmap, or make that axis static",
        along, x.shape());
  }
  const std::int64_t count = detail::decide_value("unstack", extent);
  std::vector<Tensor> parts;
  try {
    parts.reserve(count);
  } catch (const std::exception&) {
    fail<MemoryError>("unstack: cannot allocate a view for each of {} positions", count);
  }
  for (std::int64_t i = 0; i < count; ++i) {
    parts.push_back(squeeze(slice_along(x, along, {i, 1}), along));
  }
  return parts;
}

}  // namespace tenfold
