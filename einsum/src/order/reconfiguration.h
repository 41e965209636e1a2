#pragma once

#include "einsum/src/order/dice.h"
#include "einsum/src/order/effort.h"
#include "einsum/src/order/mutable_tree.h"

namespace tenfold::contraction {

/// Cuts a piece with up to `width` inputs from below each costly merge, dearest first, and puts the
/// best order of those inputs in its place. It goes on until that gains little. The cost never
/// rises.
void reconfigure(MutableTree& tree, int width, Dice& dice, Effort& effort);

}  // namespace tenfold::contraction
