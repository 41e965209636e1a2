#pragma once

#include <cstdint>
#include <string_view>

#include "runtime/src/primitives/attributes.h"
#include "tenfold/manipulation.h"
#include "tenfold/tensor.h"

namespace tenfold {

/// The positions `start + i * step` for i below `count`, all inside their axis.
struct AxisRange {
  Dim start;
  Dim count;
  std::int64_t step = 1;
};

/// The positions that Python's slice picks from an axis. A step of 0 is an ArgumentError.
AxisRange resolve_slice(std::string_view op, const Slice& slice, Dim extent);

/// The region that is all of `shape`.
SliceAttributes whole_region(const Shape& shape);

/// Narrows one axis of a region. Of fewer than two positions, the step becomes 1.
void restrict_region(SliceAttributes& region, int axis, const AxisRange& range);

bool has_unit_steps(const SliceAttributes& region);
bool is_whole(const SliceAttributes& region, const Shape& shape);

/// A view of a region, or of a range along one axis.
Tensor slice_region(const Tensor& x, const SliceAttributes& region);
Tensor slice_along(const Tensor& x, int axis, const AxisRange& range);

}  // namespace tenfold
