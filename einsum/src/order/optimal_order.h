#pragma once

#include <cstddef>
#include <vector>

#include "einsum/src/order/contraction_tree.h"

namespace tenfold::contraction {

/// The search takes time in proportion to 3 to the power of the number of operands.
inline constexpr std::size_t most_operands_for_optimal_order = 10;

/// An order with the fewest flops of all, outer products included. Every label must be in two
/// terms or in the output.
std::vector<Merge> optimal_order(const Hypergraph& graph);

}  // namespace tenfold::contraction
