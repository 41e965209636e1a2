#pragma once

#include <span>
#include <vector>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/layout.h"

namespace tenfold {

/// Where a value lies if it is in memory: in the buffer of the node `base`.
struct Placement {
  NodeId base = 0;
  Layout layout = {};
};

/// A view lies in its operand's buffer wherever strides can express it. Every other node has a
/// contiguous buffer of its own, and so has an output that is not already the whole of one.
/// `input_strides` are those of dense arrays; if there are none, the inputs are contiguous.
std::vector<Placement> place_values(const Graph& graph, std::span<const Strides> input_strides);

}  // namespace tenfold
