#include <memory>
#include <utility>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/calls/derived_calls.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/reverse_plan.h"
#include "autodiff/src/calls/split_graph.h"
#include "autodiff/src/modes/tangents.h"

// The rules of jitted and checkpointed functions.

namespace tenfold {
namespace {

DerivedCall on_graph(const GraphCall& call, const Mask& operands, DerivedGraph body) {
  return {call.with_graphs(only(std::move(body.graph))), operands, std::move(body.outputs)};
}

Duals push(const GraphCall& call, const ForwardRequest& request) {
  const Mask moving = present(request.tangents);
  const auto derived = call.derived(key_of(Derivation::Forward, moving), [&] {
    return on_graph(call, moving, push_graph(call.name(), call.graphs()[0], moving));
  });
  return apply_derived(*derived, request);
}

Batch batch(const GraphCall& call, const BatchRequest& request) {
  const Mask& batched = request.batched;
  const auto derived = call.derived(key_of(Derivation::Batched, batched, request.axis), [&] {
    return on_graph(call, batched,
                    batch_graph(call.name(), call.graphs()[0], batched, request.axis));
  });
  return apply_derived(*derived, request);
}

/// `make_call` turns a backward graph into a call.
ReversePlan plan_of(const std::shared_ptr<const SplitGraph>& split, CallRef forward,
                    std::function<CallRef(Graph)> make_call) {
  return {std::move(forward), split->active(), split->places(),
          [split, make_call = std::move(make_call)](const Mask& given) {
            auto [graph, reached] = split->backward(given);
            return backward_by(make_call(std::move(graph)), std::move(reached));
          },
          held_bytes(*split)};
}

}  // namespace

Duals transform(const JitCall& call, const ForwardRequest& request) { return push(call, request); }
Batch transform(const JitCall& call, const BatchRequest& request) { return batch(call, request); }

Linearised transform(const JitCall& call, const ReverseRequest& request) {
  return follow_plan(call, request, [&] {
    const auto split = std::make_shared<const SplitGraph>("jit", call.body(), request.wanted);
    const auto compile = [compiler = call.compiler()](Graph graph) {
      return std::make_shared<JitCall>(std::move(graph), compiler);
    };
    return plan_of(split, compile(split->forward()), compile);
  });
}

Duals transform(const CheckpointCall& call, const ForwardRequest& request) {
  return push(call, request);
}

Batch transform(const CheckpointCall& call, const BatchRequest& request) {
  return batch(call, request);
}

Linearised transform(const CheckpointCall& call, const ReverseRequest& request) {
  return follow_plan(call, request, [&] {
    const auto split = std::make_shared<const SplitGraph>("checkpoint", call.body(), request.wanted,
                                                          SplitOptions{.recompute = true});
    return plan_of(split, nullptr, [](Graph graph) {
      return std::make_shared<CheckpointCall>(std::move(graph), true);
    });
  });
}

}  // namespace tenfold
