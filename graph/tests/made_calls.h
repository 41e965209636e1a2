#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "graph/src/calls/control_flow_calls.h"
#include "graph/src/calls/function_calls.h"
#include "graph/tests/traced.h"
#include "runtime/src/core/tensor_impl.h"

// Calls made directly, so that a test decides what is an invariant and which calls are shared.

namespace tenfold::tests {

inline Graph body_for(const std::vector<TensorType>& types, const TraceFunction& function) {
  return trace_closed("test", types, function);
}

inline Tensors scanned(const ScanForm& form, const Tensors& operands, const TraceFunction& step) {
  std::vector<TensorType> types = types_of(operands);
  for (std::size_t i = form.invariants + form.carries; i < types.size(); ++i) {
    types[i].shape.erase(types[i].shape.begin());
  }
  return bind_call(std::make_shared<ScanCall>(body_for(types, step), form), operands);
}

inline Tensors looped(const Tensors& operands, const TraceFunction& condition,
                      const TraceFunction& body) {
  const std::vector<TensorType> types = types_of(operands);
  return bind_call(
      std::make_shared<WhileCall>(std::vector{body_for(types, condition), body_for(types, body)}),
      operands);
}

inline Tensors branched(const Tensor& predicate, Tensors operands, const TraceFunction& if_true,
                        const TraceFunction& if_false) {
  const std::vector<TensorType> types = types_of(operands);
  operands.insert(operands.begin(), predicate);
  return bind_call(
      std::make_shared<CondCall>(std::vector{body_for(types, if_false), body_for(types, if_true)}),
      operands);
}

inline Tensors checkpointed(bool is_recomputation, const Tensors& operands,
                            const TraceFunction& function) {
  return bind_call(
      std::make_shared<CheckpointCall>(body_for(types_of(operands), function), is_recomputation),
      operands);
}

/// Scans `depth` deep that take an invariant and a carry of `shape`. Each level has two nodes that
/// share the call below, with different constants, and a cond runs one of them. So the whole adds
/// `2^depth` to a positive carry, at the cost of that many steps.
inline CallRef shared_nest(int depth, const Shape& shape) {
  const std::vector<TensorType> types = {{float64}, {float64, shape}};
  CallRef call;
  for (int level = 0; level < depth; ++level) {
    const auto step = [&](Arguments x) {
      if (!call) return Tensors{x[1] + divide(x[0], x[0])};
      const auto below = [&](double factor) {
        return [&call, factor](Arguments y) {
          return bind_call(call, Tensors{y[0] * factor + 1, y[1]});
        };
      };
      return branched(sum(x[1]) > 0, {x[0], x[1]}, below(2), below(3));
    };
    call = std::make_shared<ScanCall>(body_for(types, step), ScanForm{1, 1, 2});
  }
  return call;
}

}  // namespace tenfold::tests
