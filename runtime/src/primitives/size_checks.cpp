#include "runtime/src/primitives/size_checks.h"

#include <algorithm>
#include <string>

#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

bool assume(Truth truth, Constraint::Relation relation, std::string_view op, Dim left, Dim right) {
  if (truth != Truth::Unknown) return truth == Truth::Yes;
  require(active_interpreter(), {relation, left, right, std::string(op)});
  return true;
}

}  // namespace

bool assume_equal(std::string_view op, Dim left, Dim right) {
  return left == right ||
         assume(is_equal(left, right), Constraint::Relation::Equal, op, left, right);
}

bool assume_less_equal(std::string_view op, Dim left, Dim right) {
  if (left.is_static() && right.is_static()) return left.bits() <= right.bits();
  return assume(is_less_equal(left, right), Constraint::Relation::LessEqual, op, left, right);
}

bool assume_broadcasts(std::string_view op, Dim from, Dim to) {
  if (from == 1 || from == to) return true;
  return stretches(from, to) ? assume_less_equal(op, minimum(to, 1), from)
                             : assume_equal(op, from, to);
}

void check_size(std::string_view op, const TensorType& type) {
  if (type.shape.size() > max_rank) {
    fail<ShapeError>("{}: rank {} is more than the limit of {}", op, type.shape.size(), max_rank);
  }
  auto bytes = static_cast<std::int64_t>(itemsize(type.dtype));
  for (const Dim extent : type.shape) {
    if (!assume_less_equal(op, 0, extent)) {
      fail<ShapeError>("{}: shape {} has a negative extent", op, type.shape);
    }
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(extent.bits(), 1), &bytes)) {
      fail<ShapeError>("{}: the size of {} overflows 64 bits", op, to_string(type));
    }
  }
}

Shape broadcast_shape(std::string_view op, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  const std::size_t lead = result.size() - shorter.size();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Dim& extent = result[lead + i];
    const Dim other = shorter[i];
    if (extent == other || other == 1) continue;
    const bool takes_other = extent == 1 || stretches(extent, other);
    if (!(takes_other                ? assume_broadcasts(op, extent, other)
          : stretches(other, extent) ? assume_broadcasts(op, other, extent)
                                     : assume_equal(op, extent, other))) {
      fail<ShapeError>("{}: shapes {} and {} do not broadcast: extents {} and {} differ on axis {}",
                       op, a, b, extent, other, static_cast<int>(i - shorter.size()));
    }
    if (takes_other || other.is_static()) extent = other;
  }
  return result;
}

void check_broadcasts_to(std::string_view op, const Shape& from, const Shape& to) {
  bool fits = from.size() <= to.size();
  for (std::size_t i = 0; fits && i < from.size(); ++i) {
    fits = assume_broadcasts(op, from[i], to[to.size() - from.size() + i]);
  }
  if (!fits) fail<ShapeError>("{}: shape {} does not broadcast to shape {}", op, from, to);
}

void check_axes(std::string_view op, std::string_view what, const AxisList& axes, int rank,
                AxisOrder order) {
  for (const int* at = axes.begin(); at != axes.end(); ++at) {
    if (*at < 0 || *at >= rank) {
      fail<ShapeError>("{}: axis {} in {} {} is out of range for rank {}", op, *at, what, axes,
                       rank);
    }
    if (std::find(axes.begin(), at, *at) != at) {
      fail<ShapeError>("{}: axis {} is repeated in {} {}", op, *at, what, axes);
    }
  }
  if (order == AxisOrder::Ascending && !std::ranges::is_sorted(axes)) {
    fail<ShapeError>("{}: {} {} must be ascending", op, what, axes);
  }
}

}  // namespace tenfold
