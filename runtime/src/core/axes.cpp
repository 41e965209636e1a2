#include "runtime/src/core/axes.h"

#include <algorithm>

#include "runtime/src/core/fail.h"

namespace tenfold {

int resolve_axis(std::string_view op, int axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail<ShapeError>("{}: axis {} is out of range for rank {}", op, axis, rank);
  }
  return axis < 0 ? axis + rank : axis;
}

AxisList resolve_axis_list(std::string_view op, const AxisList& axes, int rank) {
  AxisList resolved;
  for (const int given : axes) {
    const int axis = resolve_axis(op, given, rank);
    if (resolved.contains(axis)) fail<ShapeError>("{}: axis {} is repeated in {}", op, axis, axes);
    resolved.push_back(axis);
  }
  return resolved;
}

AxisList resolve_axes(std::string_view op, const Axes& axes, int rank) {
  if (axes.is_all()) return axis_range(0, rank);
  AxisList resolved = resolve_axis_list(op, axes.list(), rank);
  std::ranges::sort(resolved);
  return resolved;
}

AxisList axis_range(int first, int last) {
  AxisList axes;
  for (int axis = first; axis < last; ++axis) axes.push_back(axis);
  return axes;
}

AxisList other_axes(const AxisList& axes, int rank) {
  AxisList others;
  for (int axis = 0; axis < rank; ++axis) {
    if (!axes.contains(axis)) others.push_back(axis);
  }
  return others;
}

Shape extents_of(const Shape& shape, const AxisList& axes) {
  Shape extents;
  for (const int axis : axes) extents.push_back(shape[axis]);
  return extents;
}

}  // namespace tenfold
