#pragma once

#include <span>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// Rewrites graphs that have the same inputs so that each first takes all that any of them
/// captured. Gives the operands for them: those captures, and then `arguments`.
Tensors lift_shared_captures(std::span<Graph> graphs, std::span<const Tensor> arguments);

/// Gives the active interpreter the constraints of a body that will not run. With integers for its
/// symbols, tracing it would have checked them.
void keep_constraints(const Graph& dropped);

}  // namespace tenfold
