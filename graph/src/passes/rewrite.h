#pragma once

#include <functional>
#include <optional>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// Is given a node whose operands are already in `result`. It returns the node of `result`, old or
/// just added, that has the same value, or nothing to keep the node as it is.
using RewriteRule = std::function<std::optional<NodeId>(Graph& result, const Node& node)>;

/// Builds a new graph by applying `rule` to each node but the inputs, in order.
Graph rewrite(const Graph& graph, const RewriteRule& rule);

/// `id` broadcast to `shape` by NumPy's rule.
NodeId broadcast_node(Graph& graph, NodeId id, const Shape& shape);

}  // namespace tenfold
