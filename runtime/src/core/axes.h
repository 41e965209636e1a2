#pragma once

#include <string_view>

#include "tenfold/shape.h"

// Turns the axes that a user gives into those that primitives take. An axis that is out of range or
// repeated is a ShapeError in the name of `op`.

namespace tenfold {

/// Counts a negative axis from the end.
int resolve_axis(std::string_view op, int axis, int rank);

/// The same for distinct axes, in the order given.
AxisList resolve_axis_list(std::string_view op, const AxisList& axes, int rank);

/// The same for a set of axes, in ascending order.
AxisList resolve_axes(std::string_view op, const Axes& axes, int rank);

/// `first`, `first + 1`, and so on below `last`.
AxisList axis_range(int first, int last);

/// The axes below `rank` that are not in `axes`, ascending.
AxisList other_axes(const AxisList& axes, int rank);

/// The extents of `axes`, in their order.
Shape extents_of(const Shape& shape, const AxisList& axes);

/// `a` followed by `b`.
template <class T>
InlineVector<T> joined(InlineVector<T> a, const InlineVector<T>& b) {
  a.append(b.begin(), b.end());
  return a;
}

}  // namespace tenfold
