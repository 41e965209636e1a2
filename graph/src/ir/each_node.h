#pragma once

#include <unordered_set>
#include <vector>

#include "graph/src/calls/graph_call.h"
#include "graph/src/ir/graph.h"

namespace tenfold {

/// Calls `visit` on every node at every depth, once for each call that holds it. The graph's own
/// nodes come first, in order.
template <class Visit>
void for_each_node(const Graph& graph, const Visit& visit) {
  std::unordered_set<const GraphCall*> seen;
  std::vector<const Graph*> waiting = {&graph};
  while (!waiting.empty()) {
    const Graph& next = *waiting.back();
    waiting.pop_back();
    for (const Node& node : next.nodes) {
      visit(node);
      const GraphCall* const call = graph_call_of(node);
      if (call == nullptr || !seen.insert(call).second) continue;
      for (const Graph& inner : call->graphs()) waiting.push_back(&inner);
    }
  }
}

}  // namespace tenfold
