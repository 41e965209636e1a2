#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

#include "tenfold/dim.h"
#include "tenfold/inline_vector.h"

namespace tenfold {

inline constexpr int max_rank = 64;

using Shape = InlineVector<Dim>;

/// Steps between neighbours along each axis, in elements. They may be zero or negative.
using Strides = InlineVector<std::int64_t>;

/// Axis numbers in a stated order, such as a permutation. Negative ones count from the end.
using AxisList = InlineVector<int>;

/// How a dense array lies in memory.
enum class Order : std::uint8_t { RowMajor, ColumnMajor };

/// The axes that an op works over: `1`, `{0, -1}`, `{}` for none, or `Axes::all()`.
class Axes {
 public:
  Axes() = default;
  Axes(int axis) : list_{axis} {}
  /// `max(x, 0.0)` is a slip for `maximum`, and would reduce the first axis.
  template <class T>
    requires std::floating_point<T> || std::same_as<T, bool>
  Axes(T) = delete;
  Axes(std::initializer_list<int> axes) : list_(axes) {}
  Axes(AxisList axes) : list_(std::move(axes)) {}
  Axes(const std::vector<int>& axes) : list_(axes) {}

  static Axes all() {
    Axes axes;
    axes.all_ = true;
    return axes;
  }

  bool is_all() const { return all_; }
  /// The axes as they were given; empty for `all()`.
  const AxisList& list() const { return list_; }

 private:
  AxisList list_;
  bool all_ = false;
};

/// The product of the extents; throws ShapeError if it overflows.
Dim element_count(const Shape& shape);

/// As in "[2, n]".
std::string to_string(const Shape& shape);
std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace tenfold
