#include "graph/src/calls/function_calls.h"

#include <memory>
#include <utility>

#include "graph/src/tracing/replay.h"

namespace tenfold {

JitCall::JitCall(Graph body, Compiler compile)
    : JitCall(output_types(body), std::move(body), compile) {}

JitCall::JitCall(std::vector<TensorType> result_types, Graph&& body, Compiler compile)
    : GraphCall(Kind::Jit, std::move(result_types), only(std::move(body))),
      compiler_(compile),
      run_(compile(graphs()[0])) {}

CallRef JitCall::with_graphs(std::vector<Graph> graphs) const {
  return std::make_shared<JitCall>(std::move(graphs[0]), compiler_);
}

CheckpointCall::CheckpointCall(Graph body, bool is_recomputation)
    : CheckpointCall(output_types(body), std::move(body), is_recomputation) {}

CheckpointCall::CheckpointCall(std::vector<TensorType> result_types, Graph&& body,
                               bool is_recomputation)
    : GraphCall(Kind::Checkpoint, std::move(result_types), only(std::move(body))),
      is_recomputation_(is_recomputation) {}

CallRef CheckpointCall::with_graphs(std::vector<Graph> graphs) const {
  return std::make_shared<CheckpointCall>(std::move(graphs[0]), is_recomputation_);
}

Tensors CheckpointCall::evaluate(std::span<const Tensor> operands) const {
  return as_results(replay(body(), operands));
}

}  // namespace tenfold
