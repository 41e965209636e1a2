#pragma once

#include "autodiff/src/mask.h"
#include "graph/src/ir/graph.h"

namespace tenfold {

/// `graph` with a new input for each output that is `summed`, all before input number `position`.
/// Each of those outputs becomes its sum with the new input.
///
/// Where such an output is scatter-adds into zeros, also inside control flow, they go straight into
/// the total instead. A loop that reads a few elements of a large array at each step thus has a
/// gradient that updates only as many.
Graph with_totals(const Graph& graph, const Mask& summed, int position);

}  // namespace tenfold
