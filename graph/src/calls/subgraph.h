#pragma once

#include <span>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// Copies parts of one graph into another. Calls are shared and not looked into, so what has been
/// derived from them is kept.
class NodeCopier {
 public:
  /// Both graphs must outlive this. `to` takes on the constraints and hints of `from`.
  NodeCopier(const Graph& from, Graph& to);

  /// Has `copy` use a node of `to` for one of `from`, and look no further.
  void replace(NodeId original, NodeId replacement) { renamed_[original] = replacement; }
  /// The same with a new input of `to`, which has only inputs so far.
  void replace_by_input(NodeId original);

  /// Copies all that `roots` need, which includes no input that is not replaced, and gives their
  /// new places.
  std::vector<NodeId> copy(std::span<const NodeId> roots);
  /// The same, and with them every node that can fail.
  std::vector<NodeId> copy_with_failures(std::span<const NodeId> roots);

 private:
  const Graph& from_;
  Graph& to_;
  std::vector<NodeId> renamed_;
};

/// Adds an input to a graph that has only inputs so far.
NodeId add_input(Graph& graph, TensorType type);

/// Which nodes `roots` depend on, themselves included.
std::vector<bool> find_needed(const Graph& graph, std::span<const NodeId> roots);

/// `graph` with these outputs, and without the nodes that they do not need and that cannot fail.
Graph with_outputs(const Graph& graph, std::span<const NodeId> outputs);

}  // namespace tenfold
