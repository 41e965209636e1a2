#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

using NodeRule = std::function<Tensor(const Node& node, const Refs<Tensor>& operands)>;

/// Applies a node's primitive through `bind`.
Tensor bind_node(const Node& node, const Refs<Tensor>& operands);

/// Applies `rule` to each primitive in turn, dropping values after their last use. By default this
/// is the reference evaluator when no interpreter is active, and inlines the graph under a trace.
/// Calls go to `bind_call`.
std::vector<Tensor> replay(const Graph& graph, std::span<const Tensor> arguments,
                           const NodeRule& rule = bind_node);

/// The same with `sizes` in place of their symbols, which the arguments' types already have. Each
/// size that the graph reads from data is read afresh, and added to `sizes`.
std::vector<Tensor> replay_reading_sizes(const Graph& graph, std::span<const Tensor> arguments,
                                         Substitution& sizes, const NodeRule& rule = bind_node);

/// Each as the result of a call or a transform: it borrows no memory, and is neither weak nor a
/// leaf.
Tensors as_results(Tensors values);

/// Runs one graph again and again on the eager kernels, while no interpreter is active. An update
/// overwrites its operand if that is not read again and nothing else can see it.
class EagerReplay {
 public:
  /// The graph must outlive this.
  explicit EagerReplay(const Graph& graph);

  /// Moves from `arguments`, which are concrete, off the tape, and of the inputs' types.
  Tensors run(std::span<Tensor> arguments);

 private:
  const Graph& graph_;
  std::vector<NodeId> last_reader_;
  Tensors values_;
};

}  // namespace tenfold
