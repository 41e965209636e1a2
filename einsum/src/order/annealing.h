#pragma once

#include <cstdint>

#include "einsum/src/order/dice.h"
#include "einsum/src/order/effort.h"
#include "einsum/src/order/mutable_tree.h"

namespace tenfold::contraction {

struct Cooling {
  /// Each proposes one move at every merge.
  std::int64_t sweeps = 0;
  /// A move that multiplies the local cost by r > 1 is made with probability r^-β.
  double first_beta = 1;
  double last_beta = 1;
};

/// Simulated annealing by rotations of the tree. It leaves the last tree that it reached, which may
/// not be the best.
void anneal(MutableTree& tree, const Cooling& cooling, Dice& dice, Effort& effort);

}  // namespace tenfold::contraction
