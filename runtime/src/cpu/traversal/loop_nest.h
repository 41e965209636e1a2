#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/cpu/traversal/fixed_vector.h"

namespace tenfold::cpu_kernels {

/// A distance in bytes within each of the arrays that a nest walks together.
using Offsets = std::array<std::int64_t, 4>;

struct Loop {
  std::int64_t extent = 1;
  Offsets strides = {};

  bool operator==(const Loop& other) const = default;
};

/// An item for each axis of an array, and for a few that are cut in two.
template <class T>
using AxisVector = FixedVector<T, max_rank + 4>;

/// Nested loops, innermost first. With no loops it has one position.
using LoopNest = AxisVector<Loop>;

constexpr std::int64_t ceil_divide(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

inline std::int64_t item_bytes(const ArrayRef& array) {
  return static_cast<std::int64_t>(itemsize(array.dtype));
}

/// Zero for an axis of extent 1, whose stride may be anything.
inline std::int64_t byte_stride(const ArrayRef& array, int axis) {
  return array.extent(axis) == 1 ? 0 : array.strides[axis] * item_bytes(array);
}

inline bool is_empty(const ArrayRef& array) { return array.shape.contains(0); }

inline std::int64_t count_of(const ArrayRef& array) {
  if (is_empty(array)) return 0;
  std::int64_t count = 1;
  for (const Dim extent : array.shape) count *= extent.bits();
  return count;
}

std::int64_t count_of(const LoopNest& nest);

/// The innermost loop, or one of a single step.
inline Loop innermost(const LoopNest& nest) { return nest.empty() ? Loop() : nest[0]; }

/// Drops loops of one step, and joins neighbours that run as one loop in every array. The order of
/// the positions stays the same.
void merge_loops(LoopNest& nest);

/// Puts the loops that take the smallest steps in array `array` innermost, keeping ties in order.
/// Loops that do not move in it go outermost.
void sort_loops(LoopNest& nest, int array);

/// Gives array `array` the strides of a dense layout in the order of the nest.
void make_dense(LoopNest& nest, int array, std::int64_t item_bytes);

/// True if the nest walks array `array` from one item to the next, with no gaps.
bool is_dense(const LoopNest& nest, int array, std::int64_t item_bytes);

/// Steps through the positions of a nest that is not empty, in order. After the last comes the
/// first again.
class Odometer {
 public:
  explicit Odometer(const LoopNest& nest, std::int64_t position = 0);

  const Offsets& offsets() const { return offsets_; }
  std::int64_t index(std::size_t loop) const { return indexes_[loop]; }

  /// Takes one step of loop `first`, and carries outwards.
  void advance(std::size_t first = 0) {
    for (std::size_t i = first; i < nest_.size(); ++i) {
      const Loop& loop = nest_[i];
      if (++indexes_[i] < loop.extent) {
        move(loop, 1);
        return;
      }
      indexes_[i] = 0;
      move(loop, 1 - loop.extent);
    }
  }

  /// The steps from here to the end of the innermost loop.
  std::int64_t run_length() const { return nest_.empty() ? 1 : nest_[0].extent - indexes_[0]; }

  /// Takes from 1 to `run_length()` steps.
  void skip(std::int64_t steps) {
    if (nest_.empty()) return;
    indexes_[0] += steps - 1;
    move(nest_[0], steps - 1);
    advance();
  }

 private:
  void move(const Loop& loop, std::int64_t steps) {
    for (std::size_t i = 0; i < offsets_.size(); ++i) offsets_[i] += steps * loop.strides[i];
  }

  const LoopNest& nest_;
  AxisVector<std::int64_t> indexes_;
  Offsets offsets_ = {};
};

/// Calls `visit(odometer, done, length)` for each stretch of the innermost loop among the positions
/// [begin, end), where `done` of them came before.
template <class Visit>
void for_each_run(const LoopNest& nest, std::int64_t begin, std::int64_t end, const Visit& visit) {
  Odometer odometer(nest, begin);
  for (std::int64_t position = begin; position < end;) {
    const std::int64_t length = std::min(odometer.run_length(), end - position);
    visit(odometer, position - begin, length);
    odometer.skip(length);
    position += length;
  }
}

}  // namespace tenfold::cpu_kernels
