#include <utility>
#include <vector>

#include "graph/src/passes/passes.h"

namespace tenfold {

Graph remove_dead_code(const Graph& graph) {
  std::vector<bool> live(graph.nodes.size());
  for (const NodeId output : graph.outputs) live[output] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const Node& node = graph[id];
    if (id < graph.input_count || node.can_fail()) live[id] = true;
    if (!live[id]) continue;
    for (const NodeId operand : node.operands) live[operand] = true;
  }

  Graph result{
      .input_count = graph.input_count, .constraints = graph.constraints, .hints = graph.hints};
  std::vector<NodeId> renamed(graph.nodes.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    Node node = graph[id];
    for (NodeId& operand : node.operands) operand = renamed[operand];
    renamed[id] = result.add(std::move(node));
  }
  for (const NodeId output : graph.outputs) result.outputs.push_back(renamed[output]);
  return result;
}

}  // namespace tenfold
