#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "autodiff/src/calls/call_rules.h"
#include "graph/src/ir/footprint.h"

// Forward mode and vmap turn a call into another of its kind, on transformed graphs. In forward
// mode each tangent that is present stands right after its value, so that invariants, carries and
// sequences stay in their groups.

namespace tenfold {

struct DerivedGraph {
  Graph graph;
  /// Which of the original's outputs have a tangent, or are batched.
  Mask outputs;
};

// In these two, the outputs that `at_least` marks are given a tangent or a batch axis even if they
// need none. It may be shorter than the list of outputs.

DerivedGraph push_graph(std::string_view op, const Graph& graph, const Mask& moving,
                        const Mask& at_least = {});
DerivedGraph batch_graph(std::string_view op, const Graph& graph, const Mask& batched,
                         const BatchAxis& axis, const Mask& at_least = {});

/// Parts the values from the tangents that follow those which are `moving`.
Duals separate(std::span<const Tensor> interleaved, const Mask& moving);

/// `types`, of which the `batched` ones gain an axis.
std::vector<TensorType> batched_types(std::vector<TensorType> types, const Mask& batched,
                                      const BatchAxis& axis);

/// The values, repeated for each item where `wanted` asks for a batch that they are not.
Tensors as_batched(Batch batch, const Mask& wanted, const BatchAxis& axis);

TraceFunction replaying(const Graph& graph);

Batch replay_batched(const Graph& graph, std::span<const Tensor> operands, const Mask& batched,
                     const BatchAxis& axis);

struct DerivedCall {
  CallRef call;
  /// Which of the original's operands and results have a tangent in it, or are batched.
  Mask operands;
  Mask results;
  /// Of a jitted function: what must hold of its symbols, beyond what the original needs.
  std::vector<Constraint> conditions = {};

  friend std::size_t held_bytes(const DerivedCall& derived) { return held_bytes(derived.call); }
};

Duals apply_derived(const DerivedCall& derived, const ForwardRequest& request);
Batch apply_derived(const DerivedCall& derived, const BatchRequest& request);

}  // namespace tenfold
