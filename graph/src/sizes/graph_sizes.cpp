#include "graph/src/sizes/graph_sizes.h"

#include <algorithm>

#include "runtime/src/core/axes.h"

namespace tenfold {

void inherit_sizes(Graph& to, const Graph& from) {
  to.hints.insert(from.hints.begin(), from.hints.end());
  if (to.constraints.empty()) {
    to.constraints = from.constraints;
    return;
  }
  for (const Constraint& constraint : from.constraints) {
    if (std::ranges::count(to.constraints, constraint) == 0) to.constraints.push_back(constraint);
  }
}

NodeId conformed_node(Graph& graph, NodeId id, const Shape& shape) {
  if (graph[id].type.shape == shape) return id;
  return graph.add(Op::Broadcast, BroadcastAttributes{shape, axis_range(0, graph[id].type.rank())},
                   {id});
}

Substitution hints_after(const Substitution& hints, const Substitution& sizes) {
  Substitution after = current_hints();
  for (const auto& [name, hint] : hints) {
    if (!sizes.contains(name)) after.emplace(name, hint);
  }
  for (const auto& [name, size] : sizes) {
    const auto hint = hints.find(name);
    if (hint != hints.end() && is_symbol(size)) after.emplace(to_string(size), hint->second);
  }
  return after;
}

GraphHints::GraphHints(const Graph& graph) {
  if (graph.hints.empty()) return;
  Substitution hints = current_hints();
  hints.insert(graph.hints.begin(), graph.hints.end());
  scope_.emplace(hints);
}

}  // namespace tenfold
