#pragma once

#include <functional>
#include <span>
#include <vector>

#include "graph/src/ir/graph.h"

namespace tenfold {

/// What a trace knows of one argument.
struct TraceInput {
  TensorType type;
  bool weak = false;
};

using TraceFunction = std::function<std::vector<Tensor>(std::span<const Tensor> arguments)>;

/// Calls `function` once on stand-ins, and records the primitives that depend on them or that
/// create a tensor from nothing. Ops on concrete tensors alone run at once. Concrete operands are
/// frozen as constants, borrowed ones by a copy.
Graph trace(std::span<const TraceInput> inputs, const TraceFunction& function);

}  // namespace tenfold
