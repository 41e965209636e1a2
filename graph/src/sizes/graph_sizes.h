#pragma once

#include <optional>

#include "graph/src/ir/graph.h"
#include "runtime/src/core/sizes.h"

// What must go along when a graph with symbols is rebuilt, or another is derived from it.

namespace tenfold {

/// Gives `to` the constraints and hints of `from` that it lacks.
void inherit_sizes(Graph& to, const Graph& from);

/// A node with the value of `id`, whose extents are written as those of `shape`. They are equal.
NodeId conformed_node(Graph& graph, NodeId id, const Shape& shape);

/// The hints of a graph after a substitution. Those in scope come first.
Substitution hints_after(const Substitution& hints, const Substitution& sizes);

/// While it lives, a graph's hints serve for the symbols that have none in scope.
class GraphHints {
 public:
  explicit GraphHints(const Graph& graph);

 private:
  std::optional<HintScope> scope_;
};

}  // namespace tenfold
