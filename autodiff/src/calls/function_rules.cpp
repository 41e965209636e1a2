#include <algorithm>
#include <memory>
#include <utility>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/derived_calls.h"
#include "autodiff/src/calls/reverse_plan.h"
#include "autodiff/src/calls/split_graph.h"
#include "autodiff/src/calls/symbolic_jit.h"
#include "autodiff/src/modes/forward.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/sizes/with_sizes.h"
#include "runtime/src/primitives/interpreter.h"

// The rules of jitted and checkpointed functions.

namespace tenfold {
namespace {

DerivedCall on_graph(const GraphCall& call, const Mask& operands, DerivedGraph body) {
  std::vector<Constraint> conditions = further_constraints(body.graph, call.graphs()[0]);
  return {call.with_graphs(only(std::move(body.graph))), operands, std::move(body.outputs),
          std::move(conditions)};
}

std::shared_ptr<const DerivedCall> pushed(const GraphCall& call, const ForwardRequest& request) {
  const Mask moving = present(request.tangents);
  return call.derived(key_of(Derivation::Forward, moving), [&] {
    return on_graph(call, moving, push_graph(call.name(), call.graphs()[0], moving));
  });
}

Batch batch(const GraphCall& call, const BatchRequest& request) {
  const Mask& batched = request.batched;
  const auto derived = call.derived(key_of(Derivation::Batched, batched, request.axis), [&] {
    return on_graph(call, batched,
                    batch_graph(call.name(), call.graphs()[0], batched, request.axis));
  });
  return apply_derived(*derived, request);
}

/// It has no call if some rule takes only batches of a known size.
DerivedCall for_any_batch(const JitCall& call, const BatchRequest& request) {
  const Dim size = batch_symbol(call.body());
  const HintScope hint({{to_string(size), std::max<std::int64_t>(estimate(request.axis.size), 2)}});
  try {
    return on_graph(
        call, request.batched,
        batch_graph(call.name(), call.body(), request.batched, {size, request.axis.home}));
  } catch (const ShapeError&) {
    // If the fault lies elsewhere, it is met again at the sizes themselves.
    return {};
  }
}

Batch batch_of_any_size(const JitCall& call, const BatchRequest& request) {
  const auto derived =
      call.derived(key_of(Derivation::Batched, request.batched, {-1, request.axis.home}),
                   [&] { return for_any_batch(call, request); });
  const auto* const mapped = static_cast<const JitCall*>(derived->call.get());
  if (mapped != nullptr &&
      (derived->conditions.empty() ||
       all_hold(derived->conditions, sizes_for(mapped->body(), request.operands)))) {
    return apply_derived(*derived, request);
  }
  std::vector<TensorType> items = types_of(request.operands);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (request.batched[i]) items[i].shape.erase(items[i].shape.begin());
  }
  return batch(static_cast<const GraphCall&>(*at_sizes(call, sizes_for(call.body(), items))),
               request);
}

/// A trace would inline a derived call anyway, and its rules are better asked at the trace's sizes.
bool is_inlined(const JitCall& call) {
  const Interpreter* const interpreter = active_interpreter();
  return interpreter != nullptr && interpreter->is_staging() && takes_any_size(call);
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

Duals transform(const JitCall& call, const ForwardRequest& request) {
  if (is_inlined(call))
    return run_forward(replaying(call.body()), request.primals, request.tangents);
  const auto derived = pushed(call, request);
  if (derived->conditions.empty() || !takes_any_size(call)) return apply_derived(*derived, request);
  const Substitution sizes = sizes_for(call.body(), request.primals);
  if (all_hold(derived->conditions, sizes)) return apply_derived(*derived, request);
  return transform_call(ForwardRequest{at_sizes(call, sizes), request.primals, request.tangents});
}

Batch transform(const JitCall& call, const BatchRequest& request) {
  if (is_inlined(call))
    return replay_batched(call.body(), request.operands, request.batched, request.axis);
  return takes_any_size(call) ? batch_of_any_size(call, request) : batch(call, request);
}

Linearised transform(const JitCall& call, const ReverseRequest& request) {
  if (is_inlined(call))
    return run_reverse(replaying(call.body()), request.operands, request.wanted);
  return follow_plan(call, request, [&] {
    const auto split = std::make_shared<const SplitGraph>("jit", call.body(), request.wanted,
                                                          SplitOptions{.passes_sizes = true});
    const auto compile = [compiler = call.compiler()](Graph graph) {
      return std::make_shared<JitCall>(std::move(graph), compiler);
    };
    ReversePlan plan = plan_of(split, compile(split->forward()), compile);
    if (takes_any_size(call)) plan.conditions = further_constraints(split->forward(), call.body());
    return plan;
  });
}

Duals transform(const CheckpointCall& call, const ForwardRequest& request) {
  return apply_derived(*pushed(call, request), request);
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
