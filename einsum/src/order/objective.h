#pragma once

#include <algorithm>
#include <compare>

#include "tenfold/einsum.h"

namespace tenfold::contraction {

/// What the cost of one merge depends on. Sizes count elements.
struct MergeWork {
  double flops = 0;
  double left = 0;
  double right = 0;
  double result = 0;
};

/// A search's costs stop here, so that those of any number of merges can still be added.
inline constexpr double greatest_merge_cost = 1e290;

/// A processor does about this many flops in the time that it reads or writes an element.
inline constexpr double flops_to_move_an_element = 32;

/// The term that a merge adds to the sum which a search makes small.
inline double cost_of(EinsumObjective objective, const MergeWork& work) {
  double cost = work.flops;
  if (objective == EinsumObjective::Time) {
    cost += flops_to_move_an_element * (work.left + work.right + work.result);
  } else if (objective == EinsumObjective::Memory) {
    // The largest term rules a sum of cubes, and yet every other gives the search a slope.
    cost += 16 * work.result * work.result * work.result;
  }
  return std::min(cost, greatest_merge_cost);
}

/// Ranks whole orders. Lower is better.
struct Merit {
  double first = 0;
  double second = 0;

  auto operator<=>(const Merit&) const = default;
};

}  // namespace tenfold::contraction
