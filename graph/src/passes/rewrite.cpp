#include "graph/src/passes/rewrite.h"

#include <numeric>
#include <utility>
#include <vector>

#include "runtime/src/core/fail.h"

namespace tenfold {

Graph rewrite(const Graph& graph, const RewriteRule& rule) {
  Graph result{.input_count = graph.input_count, .constraints = graph.constraints};
  result.nodes.reserve(graph.nodes.size());
  std::vector<NodeId> renamed(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    Node node = graph[id];
    for (NodeId& operand : node.operands) operand = renamed[operand];
    const std::optional<NodeId> same = id < graph.input_count ? std::nullopt : rule(result, node);
    if (same) ensure(result[*same].type == node.type, "a rewrite keeps the type of a value");
    renamed[id] = same ? *same : result.add(std::move(node));
  }
  for (const NodeId output : graph.outputs) result.outputs.push_back(renamed[output]);
  return result;
}

NodeId broadcast_node(Graph& graph, NodeId id, const Shape& shape) {
  if (graph[id].type.shape == shape) return id;
  AxisList axes = AxisList::filled(graph[id].type.shape.size(), 0);
  std::iota(axes.begin(), axes.end(), static_cast<int>(shape.size() - axes.size()));
  return graph.add(Op::Broadcast, BroadcastAttributes{shape, axes}, {id});
}

}  // namespace tenfold
