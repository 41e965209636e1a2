#pragma once

#include "graph/src/ir/graph.h"

namespace tenfold {

/// True if the graph is short and all its values are small, so that to start a step costs about as
/// much as the step's work. The graphs of its control flow do not count.
bool is_tiny(const Graph& graph);

/// In each tiny graph of an optimised one, writes contractions and scatters in terms of ops that
/// fuse. A contraction's terms may then be summed in another order.
Graph spell_out_tiny_graphs(const Graph& graph);

}  // namespace tenfold
