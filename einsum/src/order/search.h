#pragma once

#include <vector>

#include "einsum/src/order/contraction_tree.h"
#include "tenfold/einsum.h"

namespace tenfold::contraction {

/// The best order that the options allow it to find. Every label must be in two terms or in the
/// output. Unless there is a time limit, the result does not depend on the number of threads.
std::vector<Merge> search_order(const Hypergraph& graph, const EinsumSearch& options);

}  // namespace tenfold::contraction
