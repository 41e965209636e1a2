#pragma once

#include <vector>

#include "einsum/src/order/contraction_tree.h"
#include "einsum/src/order/dice.h"

namespace tenfold::contraction {

/// The cheapest of left to right and a few orders that each merge the most promising pair of
/// neighbours again and again. It takes about n log n time on a sparse network, and is the same
/// every time.
std::vector<Merge> greedy_order(const Hypergraph& graph);

/// One such order, with a random way of rating pairs and noise in each rating.
std::vector<Merge> random_greedy_order(const Hypergraph& graph, Dice& dice);

}  // namespace tenfold::contraction
