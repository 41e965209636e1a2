#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "graph/src/passes/control_flow/signature.h"
#include "graph/src/passes/passes.h"

namespace tenfold {
namespace {

using Rewritten = std::unordered_map<CallRef, std::shared_ptr<const Attributes>>;

Graph descend(const Graph& graph, Pass pass, Rewritten& rewritten) {
  Graph result = pass(graph);
  for (Node& node : result.nodes) {
    const GraphCall* const call = control_flow_of(node);
    if (call == nullptr) continue;
    std::shared_ptr<const Attributes>& attributes = rewritten[node.call()];
    if (!attributes) {
      std::vector<Graph> graphs;
      for (const Graph& inner : call->graphs()) graphs.push_back(descend(inner, pass, rewritten));
      attributes =
          std::make_shared<const Attributes>(CallAttributes{call->with_graphs(std::move(graphs))});
    }
    node.shared_attributes = attributes;
  }
  return result;
}

}  // namespace

Graph at_every_depth(const Graph& graph, Pass pass) {
  Rewritten rewritten;
  return descend(graph, pass, rewritten);
}

}  // namespace tenfold
