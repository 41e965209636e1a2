#include <memory>
#include <utility>
#include <vector>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/derived_calls.h"
#include "autodiff/src/calls/idle_items.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/reach.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/passes/passes.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

constexpr std::string_view op = "while_loop";

CallRef while_of(Graph condition, Graph body) {
  std::vector<Graph> graphs = only(std::move(condition));
  graphs.push_back(std::move(body));
  return std::make_shared<WhileCall>(std::move(graphs));
}

/// The loop for a batch whose items stop for themselves. It has a further carry that says which are
/// still going, and the others keep their values.
Graph trace_selection(const WhileCall& call, const BatchRequest& request, const Mask& batched) {
  const BatchAxis& axis = request.axis;
  const Mask every = Mask::filled(call.carries(), true);
  const auto with_verdicts = [&](Tensors state) {
    Batch going = replay_batched(call.condition(), state, batched, axis);
    append(state, as_batched(std::move(going), {true}, axis));
    return state;
  };
  const auto step = [&](std::span<const Tensor> x) {
    const Tensor& going = x.back();
    Tensors state(x.begin(), x.end() - 1);
    const Tensors safe =
        can_fail_or_hang(call.body()) ? imitate_an_active_item(going, state, batched) : state;
    const Tensors next = as_batched(replay_batched(call.body(), safe, batched, axis), every, axis);
    for (int i = 0; i < call.carries(); ++i) {
      Tensor& carry = state[call.invariants() + i];
      carry = select_items(going, next[i], carry);
    }
    state = with_verdicts(std::move(state));
    return Tensors(state.begin() + call.invariants(), state.end());
  };
  const auto is_any_going = [](std::span<const Tensor> x) { return Tensors{any(x.back())}; };
  return trace_closed(op, types_of(request.operands), [&](std::span<const Tensor> x) {
    const Tensors state =
        with_verdicts(as_batched({{x.begin(), x.end()}, request.batched}, batched, axis));
    const std::vector<TensorType> types = types_of(state);
    Tensors results = bind_call(while_of(trace_closed(op, types, is_any_going),
                                         remove_dead_code(trace_closed(op, types, step))),
                                state);
    results.pop_back();
    return results;
  });
}

}  // namespace

Duals transform(const WhileCall& call, const ForwardRequest& request) {
  const Mask moving = present(request.tangents);
  const auto derived = call.derived(key_of(Derivation::Forward, moving), [&] {
    const Reach reach = find_reach(call, moving, Flow::Derivative);
    Graph body = push_graph(op, call.body(), reach.operands, reach.results).graph;
    Graph condition = trace_closed(op, input_types(body), [&](std::span<const Tensor> x) {
      return replay(call.condition(), separate(x, reach.operands).primals);
    });
    return DerivedCall{while_of(std::move(condition), std::move(body)), reach.operands,
                       reach.results};
  });
  return apply_derived(*derived, request);
}

Batch transform(const WhileCall& call, const BatchRequest& request) {
  const BatchAxis& axis = request.axis;
  const Reach reach = find_reach(call, request.batched, Flow::Batch);
  if (find_reach(call.condition(), reach.operands, Flow::Batch)[0]) {
    const auto selection = call.derived(key_of(Derivation::Selection, request.batched, axis), [&] {
      return trace_selection(call, request, reach.operands);
    });
    return {replay(*selection, request.operands), reach.results};
  }
  const auto derived = call.derived(key_of(Derivation::Batched, reach.operands, axis), [&] {
    return DerivedCall{
        while_of(batch_graph(op, call.condition(), reach.operands, axis).graph,
                 batch_graph(op, call.body(), reach.operands, axis, reach.results).graph),
        reach.operands, reach.results};
  });
  return apply_derived(*derived, request);
}

Linearised transform(const WhileCall& call, const ReverseRequest& request) {
  const Mask active = find_reach(call, request.wanted, Flow::Derivative).results;
  const auto refuse = [active, operands = request.operands.size()](std::span<const Tensor> given) {
    if (!both(present(given), active).contains(true)) return Tensors(operands);
    fail<UnsupportedError>(
        "while_loop: reverse mode cannot go through a loop whose number of steps is not known "
        "beforehand (as in a fori_loop with traced bounds); use scan, or fori_loop with static "
        "bounds (see static_argnums); or apply stop_gradient to its results; or give it a rule "
        "with custom_vjp");
  };
  return {bind_call(request.self, request.operands), active, refuse};
}

}  // namespace tenfold
