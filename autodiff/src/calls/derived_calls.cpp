#include "autodiff/src/calls/derived_calls.h"

#include <algorithm>
#include <utility>

#include "autodiff/src/calls/masks.h"
#include "autodiff/src/modes/forward.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/passes/passes.h"
#include "graph/src/sizes/with_sizes.h"
#include "graph/src/tracing/replay.h"

namespace tenfold {
namespace {

Tensors interleave(std::span<const Tensor> primals, std::span<const Tensor> tangents,
                   const Mask& moving) {
  Tensors all;
  for (std::size_t i = 0; i < primals.size(); ++i) {
    all.push_back(primals[i]);
    if (!moving[i]) continue;
    all.push_back(tangents[i].defined() ? tangents[i] : zeros_of(type_of(primals[i])));
  }
  return all;
}

Mask widened(const Mask& mask, Mask at_least) {
  at_least.resize(mask.size(), false);
  return either(std::move(at_least), mask);
}

}  // namespace

DerivedGraph push_graph(std::string_view op, const Graph& graph, const Mask& moving,
                        const Mask& at_least) {
  std::vector<TensorType> types;
  for (NodeId id = 0; id < graph.input_count; ++id) {
    types.insert(types.end(), moving[id] ? 2 : 1, graph[id].type);
  }
  DerivedGraph derived;
  derived.graph = remove_dead_code(trace_closed(op, types, [&](std::span<const Tensor> x) {
    const Duals given = separate(x, moving);
    const Duals results = run_forward(replaying(graph), given.primals, given.tangents);
    derived.outputs = widened(present(results.tangents), at_least);
    return interleave(results.primals, results.tangents, derived.outputs);
  }));
  return derived;
}

DerivedGraph batch_graph(std::string_view op, const Graph& graph, const Mask& batched,
                         const BatchAxis& axis, const Mask& at_least) {
  DerivedGraph derived;
  derived.graph = trace_closed(op, batched_types(input_types(graph), batched, axis),
                               [&](std::span<const Tensor> x) {
                                 Batch results = replay_batched(graph, x, batched, axis);
                                 derived.outputs = widened(results.batched, at_least);
                                 return as_batched(std::move(results), derived.outputs, axis);
                               });
  return derived;
}

Duals separate(std::span<const Tensor> interleaved, const Mask& moving) {
  Duals duals{Tensors(moving.size()), Tensors(moving.size())};
  auto next = interleaved.begin();
  for (std::size_t i = 0; i < moving.size(); ++i) {
    duals.primals[i] = *next++;
    if (moving[i]) duals.tangents[i] = *next++;
  }
  return duals;
}

std::vector<TensorType> batched_types(std::vector<TensorType> types, const Mask& batched,
                                      const BatchAxis& axis) {
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (batched[i]) types[i] = batch_type(std::move(types[i]), axis);
  }
  return types;
}

Tensors as_batched(Batch batch, const Mask& wanted, const BatchAxis& axis) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] && !batch.batched[i]) batch.values[i] = repeat_for_batch(batch.values[i], axis);
  }
  return std::move(batch.values);
}

TraceFunction replaying(const Graph& graph) {
  return
      [&graph](std::span<const Tensor> arguments) { return replay_with_sizes(graph, arguments); };
}

Batch replay_batched(const Graph& graph, std::span<const Tensor> operands, const Mask& batched,
                     const BatchAxis& axis) {
  return run_batched(replaying(graph), operands, batched, axis, numbers_among(input_types(graph)));
}

Duals apply_derived(const DerivedCall& derived, const ForwardRequest& request) {
  const Tensors operands = interleave(request.primals, request.tangents, derived.operands);
  return separate(bind_call(derived.call, operands), derived.results);
}

Batch apply_derived(const DerivedCall& derived, const BatchRequest& request) {
  const Tensors operands =
      as_batched({{request.operands.begin(), request.operands.end()}, request.batched},
                 derived.operands, request.axis);
  return {bind_call(derived.call, operands), derived.results};
}

}  // namespace tenfold
