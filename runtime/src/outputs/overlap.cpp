#include "runtime/src/outputs/overlap.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include "tenfold/inline_vector.h"

namespace tenfold::outputs {
namespace {

/// The bytes that an array which is not empty covers, whichever way its axes run.
class Footprint {
 public:
  struct Axis {
    std::int64_t step;
    std::int64_t extent;
  };

  explicit Footprint(const ArrayRef& array)
      : lowest_(reinterpret_cast<std::uintptr_t>(array.data)),
        item_(static_cast<std::int64_t>(itemsize(array.dtype))) {
    for (int axis = 0; axis < array.rank(); ++axis) {
      if (array.extent(axis) == 1) continue;
      const std::int64_t step = array.strides[axis] * item_;
      if (step < 0) lowest_ += static_cast<std::uint64_t>(step * (array.extent(axis) - 1));
      axes_.push_back({std::abs(step), array.extent(axis)});
    }
  }

  std::uint64_t lowest() const { return lowest_; }
  const InlineVector<Axis>& axes() const { return axes_; }

  /// How many bytes the axes reach whose steps are not multiples of `period`.
  std::uint64_t reach(std::int64_t period = std::numeric_limits<std::int64_t>::max()) const {
    std::int64_t bytes = item_;
    for (const Axis& axis : axes_) {
      if (axis.step % period != 0) bytes += axis.step * (axis.extent - 1);
    }
    return static_cast<std::uint64_t>(bytes);
  }

 private:
  std::uint64_t lowest_;
  std::int64_t item_;
  InlineVector<Axis> axes_;
};

/// Modulo `period`, each array lies in one arc of a circle.
bool are_apart_modulo(std::int64_t period, const Footprint& a, const Footprint& b) {
  if (period == 0) return false;
  const auto circle = static_cast<std::uint64_t>(period);
  const std::uint64_t ahead = (b.lowest() % circle + circle - a.lowest() % circle) % circle;
  return a.reach(period) <= ahead && b.reach(period) <= circle - ahead;
}

}  // namespace

bool may_overlap_itself(const ArrayRef& array) {
  if (is_contiguous(array.shape, array.strides)) return false;
  InlineVector<Footprint::Axis> axes = Footprint(array).axes();
  std::ranges::sort(axes, {}, &Footprint::Axis::step);
  auto reach = static_cast<std::int64_t>(itemsize(array.dtype));
  for (const Footprint::Axis& axis : axes) {
    if (axis.step < reach) return true;
    reach += axis.step * (axis.extent - 1);
  }
  return false;
}

bool may_overlap(const ArrayRef& a, const ArrayRef& b) {
  if (a.shape.contains(0) || b.shape.contains(0)) return false;
  const Footprint first(a);
  const Footprint second(b);
  if (first.lowest() + first.reach() <= second.lowest() ||
      second.lowest() + second.reach() <= first.lowest()) {
    return false;
  }
  const auto separates = [&](const Footprint::Axis& axis) {
    return are_apart_modulo(axis.step, first, second);
  };
  return std::ranges::none_of(first.axes(), separates) &&
         std::ranges::none_of(second.axes(), separates);
}

bool is_same_array(const ArrayRef& a, const ArrayRef& b) {
  if (a.data != b.data || a.dtype != b.dtype || a.shape != b.shape) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a.extent(axis) != 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return true;
}

}  // namespace tenfold::outputs
