#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/src/core/layout.h"
#include "runtime/src/core/refs.h"
#include "runtime/src/cpu/loops/loops.h"
#include "runtime/src/cpu/traversal/loop_nest.h"

namespace tenfold::cpu_kernels {

/// A loop and its arrays. Operands come first, and the result is always array `result`.
struct Map {
  static constexpr int result = 3;

  MapLoop loop = nullptr;
  int operand_count = 0;
  /// The time of one element, in additions.
  int cost = 1;
  std::array<std::byte*, 4> data = {};
  Offsets item_bytes = {};
};

/// Applies the loop at each position of `nest`, in whose order the result is dense.
void map_nest(const Map& given, LoopNest nest);

/// Computes an Elementwise primitive. The dtype of `result` stands for Convert's attribute.
void elementwise(Op op, const Refs<ArrayRef>& operands, const ArrayRef& result);

}  // namespace tenfold::cpu_kernels
