#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/src/calls/graph_call.h"

// Calls that mean just what their one graph does. They differ in how they run and are transformed.

namespace tenfold {

/// Runs as compiled code. A transform derives another JitCall from it, and a trace inlines it.
/// If its graph has symbols, they are its own: it takes operands of any sizes that fit.
class JitCall final : public GraphCall {
 public:
  using Runner = std::function<Tensors(std::span<const Tensor> arguments)>;
  /// Gives what runs a graph, from any thread. The graph outlives it.
  using Compiler = Runner (*)(const Graph& graph);

  JitCall(Graph body, Compiler compiler);

  const Graph& body() const { return graphs()[0]; }
  Compiler compiler() const { return compiler_; }

  std::string_view name() const override { return "jit"; }
  CallRef with_graphs(std::vector<Graph> graphs) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override { return run_(operands); }

 private:
  JitCall(std::vector<TensorType> result_types, Graph&& body, Compiler compiler);

  Compiler compiler_;
  Runner run_;
};

/// Reverse mode keeps its operands alone, and computes the rest again.
class CheckpointCall final : public GraphCall {
 public:
  /// A recomputation is inlined behind barriers, so that it is not merged with the first run.
  CheckpointCall(Graph body, bool is_recomputation);

  const Graph& body() const { return graphs()[0]; }
  bool is_recomputation() const { return is_recomputation_; }

  std::string_view name() const override { return is_recomputation_ ? "recompute" : "checkpoint"; }
  CallRef with_graphs(std::vector<Graph> graphs) const override;
  Tensors evaluate(std::span<const Tensor> operands) const override;

 private:
  CheckpointCall(std::vector<TensorType> result_types, Graph&& body, bool is_recomputation);

  bool is_recomputation_;
};

}  // namespace tenfold
