#include "graph/src/calls/graph_call.h"

#include <algorithm>

#include "runtime/src/primitives/nesting.h"

namespace tenfold {

GraphCall::GraphCall(Kind kind, std::vector<TensorType> result_types, std::vector<Graph>&& graphs)
    : Call(kind, std::move(result_types)),
      graphs_(std::move(graphs)),
      can_fail_(std::ranges::any_of(graphs_, [](const Graph& graph) {
        return std::ranges::any_of(graph.nodes, &Node::can_fail);
      })) {
  for (const Graph& graph : graphs_) {
    for (const Node& node : graph.nodes) {
      const GraphCall* const inner = graph_call_of(node);
      if (inner != nullptr) depth_ = std::max(depth_, inner->depth_ + 1);
    }
  }
  check_nesting(depth_);
}

const GraphCall* graph_call_of(const Node& node) {
  if (!node.is(Op::Call) || node.call()->kind() == Call::Kind::Extension) return nullptr;
  return static_cast<const GraphCall*>(node.call().get());
}

std::vector<Graph> only(Graph&& graph) {
  std::vector<Graph> graphs;
  graphs.push_back(std::move(graph));
  return graphs;
}

}  // namespace tenfold
