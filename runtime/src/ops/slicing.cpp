#include "runtime/src/ops/slicing.h"

#include <algorithm>

#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/interpreter.h"
#include "runtime/src/primitives/size_checks.h"

namespace tenfold {
namespace {

/// A symbolic bound is taken to keep the sign that it seems to have, and that is a constraint.
Dim clamp_bound(std::string_view op, Dim bound, Dim extent, Dim lowest, Dim highest) {
  const bool from_end = bound != 0 && is_less_equal(bound, 0) == Truth::Yes;
  ensure(from_end ? assume_less_equal(op, bound, -1) : assume_less_equal(op, 0, bound),
         "a bound is negative or it is not");
  return from_end ? maximum(bound + extent, lowest) : minimum(bound, highest);
}

}  // namespace

AxisRange resolve_slice(std::string_view op, const Slice& slice, Dim extent) {
  if (slice.step == 0) fail<ArgumentError>("{}: the step of a slice cannot be 0", op);
  const std::int64_t step = std::max(slice.step, -(std::int64_t{1} << 62));
  const Dim lowest = step > 0 ? 0 : -1;
  const Dim highest = extent + lowest;
  const auto resolve = [&](const std::optional<Dim>& bound, Dim otherwise) {
    return bound ? clamp_bound(op, *bound, extent, lowest, highest) : otherwise;
  };
  const Dim start = resolve(slice.start, step > 0 ? lowest : highest);
  const Dim stop = resolve(slice.stop, step > 0 ? highest : lowest);
  const Dim distance = step > 0 ? stop - start : start - stop;
  return {start, maximum(((distance - 1) / std::abs(step)) + 1, 0), step};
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
  std::vector<Tensor> parts;
  try {
    parts.reserve(x.size(along));
  } catch (const std::exception&) {
    fail<MemoryError>("unstack: cannot allocate a view for each of {} positions", x.size(along));
  }
  for (std::int64_t i = 0; i < x.size(along); ++i) {
    parts.push_back(squeeze(slice_along(x, along, {i, 1}), along));
  }
  return parts;
}

}  // namespace tenfold
