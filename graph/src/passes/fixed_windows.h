#pragma once

#include "graph/src/ir/graph.h"

namespace tenfold {

/// At every depth of an optimised graph, writes scatters of one window at a constant place as pads,
/// where that saves a pass over memory because they then fuse. No number changes, nor the sign of a
/// zero.
Graph spell_out_fixed_windows(const Graph& graph);

}  // namespace tenfold
