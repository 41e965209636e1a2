#include "graph/src/control_flow/captures.h"

#include <unordered_map>
#include <utility>

#include "graph/src/calls/subgraph.h"
#include "runtime/src/core/tensor_impl.h"

namespace tenfold {

Tensors lift_shared_captures(std::span<Graph> graphs, std::span<const Tensor> arguments) {
  Tensors operands;
  std::unordered_map<const TensorImpl*, NodeId> places;
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) {
      if (node.is_capture() &&
          places.emplace(&TensorImpl::of(node.constant), static_cast<NodeId>(operands.size()))
              .second) {
        operands.push_back(node.constant);
      }
    }
  }
  for (Graph& graph : graphs) {
    Graph lifted;
    NodeCopier copier(graph, lifted);
    for (const Tensor& capture : operands) add_input(lifted, type_of(capture));
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (id < graph.input_count) copier.replace_by_input(id);
      if (graph[id].is_capture()) copier.replace(id, places[&TensorImpl::of(graph[id].constant)]);
    }
    lifted.outputs = copier.copy_with_failures(graph.outputs);
    graph = std::move(lifted);
  }
  operands.insert(operands.end(), arguments.begin(), arguments.end());
  return operands;
}

void keep_constraints(const Graph& dropped) {
  for (const Constraint& constraint : dropped.constraints)
    require(active_interpreter(), constraint);
}

}  // namespace tenfold
