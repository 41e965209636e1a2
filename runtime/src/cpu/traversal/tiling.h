#pragma once

#include <cstdint>

#include "runtime/src/cpu/traversal/loop_nest.h"

namespace tenfold::cpu_kernels {

/// Cuts a nest that is not empty into boxes. They start as single positions, and are then widened.
/// All are alike, but for those that the end of a loop cuts short.
class Tiling {
 public:
  explicit Tiling(const LoopNest& nest);

  /// Widens the boxes along the loops that take the smallest steps in array `array`, until those
  /// loops span about `positions`.
  void widen_along(int array, std::int64_t positions);
  /// Widens the boxes along the innermost loops, while they hold at most `positions`.
  void widen_to(std::int64_t positions);

  /// The loops of a whole box, one for each loop of the nest.
  const LoopNest& box() const { return box_; }
  /// The loops over the boxes, one for each loop of the nest.
  const LoopNest& boxes() const { return boxes_; }

  /// Whether the box at a position of `boxes()` is whole, and its loops.
  bool is_whole(const Odometer& position) const {
    return std::ranges::none_of(uneven_loops_, [&](std::size_t loop) {
      return position.index(loop) == boxes_[loop].extent - 1;
    });
  }
  LoopNest box_at(const Odometer& position) const;

 private:
  void widen(std::size_t loop, std::int64_t at_most);

  const LoopNest& nest_;
  LoopNest box_;
  LoopNest boxes_;
  AxisVector<std::size_t> uneven_loops_;
};

/// True if a walk in the order of the nest uses little of each cache line of array `array` before
/// it moves on, although another order would use more.
bool is_transposed(const LoopNest& nest, int array);

}  // namespace tenfold::cpu_kernels
