#pragma once

#include <vector>

#include "einsum/src/order/contraction_tree.h"

namespace tenfold::contraction {

/// Merges each operand into the smallest other that has all its labels, for as long as there is
/// one, and gives the roots that are left. That takes in scalars, vectors and repeated terms, and
/// never makes anything larger. `tree` has no merges yet.
std::vector<Node> simplify(ContractionTree& tree, std::size_t label_count);

}  // namespace tenfold::contraction
