#include <algorithm>

#include "graph/src/ir/check.h"
#include "graph/src/passes/passes.h"
#include "graph/src/sizes/graph_sizes.h"

namespace tenfold {
namespace {

Graph expand(const Graph& graph) {
  return expand_composites(inline_calls(remove_dead_code(graph)));
}

Graph simplify_nodes(const Graph& graph) { return move_views(simplify(fold_constants(graph))); }

Graph tidy(const Graph& graph) {
  return remove_dead_code(merge_common_subexpressions(simplify_nodes(graph)));
}

Graph finish(const Graph& graph) {
  if (std::ranges::none_of(graph.nodes, [](const Node& node) { return node.is(Op::Barrier); })) {
    return graph;
  }
  return remove_dead_code(simplify_nodes(remove_barriers(graph)));
}

}  // namespace

Graph expand_to_primitives(const Graph& graph) { return at_every_depth(graph, expand); }

Graph optimise(const Graph& graph) {
  const GraphHints hints(graph);
  Graph result = prune_control_flow(unify_sizes(expand_to_primitives(graph)));
  // Merging exposes identities, and simplifying exposes equal nodes, so there are two rounds.
  for (int round = 0; round < 2; ++round) {
    result = prune_control_flow(simplify_control_flow(result, tidy));
  }
  result = at_every_depth(result, finish);
  check(result);
  return result;
}

}  // namespace tenfold
