#include <algorithm>
#include <vector>

#include "graph/src/passes/passes.h"
#include "graph/src/sizes/graph_sizes.h"
#include "graph/src/tracing/replay.h"
#include "graph/src/tracing/trace.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/primitives/composite.h"
#include "runtime/src/primitives/conform.h"

namespace tenfold {
namespace {

Tensor expand(const Node& node, const Refs<Tensor>& operands) {
  if (!node.is(Op::Composite)) return bind_node(node, operands);
  const auto& attributes = node.get<CompositeAttributes>();
  Tensor result =
      conformed(attributes.definition->decompose(attributes, operands), node.type.shape);
  ensure(type_of(result) == node.type, "a decomposition has the type of its composite");
  return result;
}

}  // namespace

Graph expand_composites(const Graph& graph) {
  std::vector<TraceInput> inputs;
  inputs.reserve(graph.input_count);
  for (NodeId id = 0; id < graph.input_count; ++id) inputs.push_back({graph[id].type});
  const GraphHints hints(graph);
  Graph result = graph;
  // A decomposition may use other composites.
  while (std::ranges::any_of(result.nodes, [](const Node& n) { return n.is(Op::Composite); })) {
    result = trace(
        inputs,
        [&](std::span<const Tensor> arguments) { return replay(result, arguments, expand); },
        Defer::Failures);
  }
  return result;
}

}  // namespace tenfold
