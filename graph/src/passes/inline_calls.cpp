#include <algorithm>
#include <optional>

#include "graph/src/calls/function_calls.h"
#include "graph/src/passes/control_flow/signature.h"
#include "graph/src/passes/passes.h"
#include "graph/src/passes/rewrite.h"

namespace tenfold {
namespace {

std::optional<NodeIds> inline_call(Graph& result, const Node& node, NodeId /*original*/) {
  const GraphCall* const call = graph_call_of(node);
  if (call == nullptr || control_flow_of(node) != nullptr) return std::nullopt;
  NodeIds arguments = node.operands;
  if (call->kind() == Call::Kind::Checkpoint &&
      static_cast<const CheckpointCall*>(call)->is_recomputation()) {
    for (NodeId& argument : arguments) argument = result.add(Op::Barrier, {}, {argument});
  }
  return splice(result, call->graphs()[0], arguments, inline_call);
}

Graph without(Op identity_op, const Graph& graph) {
  return rewrite(graph, [&](Graph&, const Node& node) {
    return node.is(identity_op) ? std::optional(node.operands[0]) : std::nullopt;
  });
}

}  // namespace

Graph inline_calls(const Graph& graph) {
  if (std::ranges::none_of(graph.nodes, [](const Node& node) {
        return node.is(Op::Call) || node.is(Op::StopGradient);
      })) {
    return graph;
  }
  return without(Op::StopGradient, rewrite_calls(graph, inline_call));
}

Graph remove_barriers(const Graph& graph) { return without(Op::Barrier, graph); }

}  // namespace tenfold
