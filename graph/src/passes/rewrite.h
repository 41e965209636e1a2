#pragma once

#include <functional>
#include <optional>
#include <string>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// Is given a node whose operands are already in `result`. It returns the node of `result`, old or
/// just added, that has the same value, or nothing to keep the node as it is.
using RewriteRule = std::function<std::optional<NodeId>(Graph& result, const Node& node)>;

/// Builds a new graph by applying `rule` to each node but the inputs, in order.
Graph rewrite(const Graph& graph, const RewriteRule& rule);

/// The same for a Call node, which had the number `original`: it returns a node for each result.
using CallRule =
    std::function<std::optional<NodeIds>(Graph& result, const Node& node, NodeId original)>;

/// Adds the nodes of `graph` to `result`, with `arguments` for its inputs, and gives its outputs.
NodeIds splice(Graph& result, const Graph& graph, const NodeIds& arguments,
               const CallRule& rule = nullptr);

/// Builds a new graph by applying `rule` to each Call node, in order.
Graph rewrite_calls(const Graph& graph, const CallRule& rule);

/// A graph that has these inputs and nothing else yet.
Graph graph_of_inputs(const std::vector<TensorType>& types);

/// The nodes from `begin` up to `end`.
NodeIds node_range(NodeId begin, NodeId end);

/// `id` broadcast to `shape` by NumPy's rule.
NodeId broadcast_node(Graph& graph, NodeId id, const Shape& shape);

/// Text that is equal for two constants or primitives of one graph only if their values are.
std::string identity(const Node& node);

}  // namespace tenfold
