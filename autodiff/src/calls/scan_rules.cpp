#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/derived_calls.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/reach.h"
#include "autodiff/src/calls/reverse_plan.h"
#include "autodiff/src/calls/scan_expansion.h"
#include "autodiff/src/calls/split_graph.h"
#include "autodiff/src/calls/totals.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/axes.h"
#include "tenfold/manipulation.h"

namespace tenfold {
namespace {

constexpr std::string_view op = "scan";

Mask carries_in(const Mask& operands, const ScanForm& form) {
  return part(operands, form.invariants, form.invariants + form.carries);
}

/// Swaps the axis of the steps with that of the batch.
void swap_leading_axes(Tensors& values, const Mask& batched, std::size_t first) {
  for (std::size_t i = first; i < values.size(); ++i) {
    if (batched[i]) values[i] = moveaxis(values[i], 0, 1);
  }
}

/// The scan that runs the steps backwards. Its invariants are the residuals that are invariant. Its
/// carries are the cotangents of carries, and then running totals of those of invariants. Its
/// sequences are the other residuals, and then the cotangents of stacked results.
class BackwardScan {
 public:
  BackwardScan(const SplitGraph& split, const ScanForm& form, const Mask& given)
      : form_(form),
        given_(given),
        invariant_residuals_(static_cast<int>(
            std::ranges::lower_bound(split.places(), form.invariants) - split.places().begin())),
        carried_(part(given, 0, form.carries)) {
    const BackwardGraph step = derive_step(split);
    const std::vector<TensorType> types = input_types(split.forward());
    summed_ = part(step.reached, 0, form.invariants);
    stacked_ = part(step.reached, form.invariants + form.carries);
    carry_types_ = picked(std::span(types).subspan(form.invariants), carried_);
    append(carry_types_, picked(types, summed_));

    ScanForm reversed = form;
    reversed.invariants = invariant_residuals_;
    reversed.carries = static_cast<int>(carry_types_.size());
    reversed.reverse = !form.reverse;
    call_ = std::make_shared<ScanCall>(trace_body(split, step), reversed);
  }

  std::size_t bytes() const { return held_bytes(call_); }

  Tensors operator()(const Tensors& residuals, std::span<const Tensor> given) const {
    const Tensors cotangents = spread(given, given_);
    Tensors carries = picked(cotangents, carried_);
    carries.resize(carry_types_.size());
    Tensors operands(residuals.begin(), residuals.begin() + invariant_residuals_);
    append(operands, instantiate(carries, carry_types_));
    append(operands, std::span(residuals).subspan(invariant_residuals_));
    append(operands, given.subspan(count_of(part(given_, 0, form_.carries))));

    const Tensors results = bind_call(call_, operands);
    Tensors pulled = spread(std::span(results).subspan(count_of(carried_)), summed_);
    append(pulled, spread(results, carried_));
    append(pulled, spread(std::span(results).subspan(carry_types_.size()), stacked_));
    return pulled;
  }

 private:
  /// The outputs of the body that have cotangents at some step.
  Mask given_to_step(const SplitGraph& split) const {
    return both(joined(carried_, part(given_, form_.carries)), split.active());
  }

  /// Widens `carried_` until it holds every carry that a cotangent gets to. It follows the rules
  /// themselves, so one that is missing is an error only if it is needed.
  BackwardGraph derive_step(const SplitGraph& split) {
    while (true) {
      const Mask given = given_to_step(split);
      BackwardGraph step = split.backward(given);
      carried_ = either(carried_, carries_in(step.reached, form_));
      if (given_to_step(split) == given) return step;
    }
  }

  Graph trace_body(const SplitGraph& split, const BackwardGraph& step) const {
    const std::size_t carried = count_of(carried_);
    const std::size_t residuals = split.places().size();
    const Mask given = joined(carried_, part(given_, form_.carries));
    const std::vector<TensorType> cotangent_types = picked(output_types(split.forward()), given);
    std::vector<TensorType> types = input_types(step.graph);
    types.resize(residuals);
    append(types, std::span(cotangent_types).subspan(carried));
    types.insert(types.begin() + invariant_residuals_, cotangent_types.begin(),
                 cotangent_types.begin() + count_of(carried_));

    const Graph body = trace_closed(op, types, [&](std::span<const Tensor> x) {
      Tensors arguments(x.begin(), x.begin() + invariant_residuals_);
      append(arguments, x.subspan(invariant_residuals_ + carried, residuals - arguments.size()));
      Tensors cotangents;
      append(cotangents, x.subspan(invariant_residuals_, carried));
      append(cotangents, x.subspan(residuals + carried));
      append(arguments, picked(spread(cotangents, given), given_to_step(split)));

      const Tensors pulled = spread(replay(step.graph, arguments), step.reached);
      const auto after_invariants = std::span(pulled).subspan(form_.invariants);
      Tensors results = instantiate(picked(after_invariants, carried_), carry_types_);
      append(results, picked(pulled, summed_));
      append(results, picked(after_invariants.subspan(form_.carries), stacked_));
      return results;
    });
    Mask totals = Mask::filled(carried, false);
    totals.resize(carry_types_.size(), true);
    totals.resize(body.outputs.size(), false);
    return with_totals(body, totals, invariant_residuals_ + count_of(carried_));
  }

  ScanForm form_;
  Mask given_;
  int invariant_residuals_;
  /// Which carries, invariants and sequences of the original get cotangents.
  Mask carried_;
  Mask summed_;
  Mask stacked_;
  std::vector<TensorType> carry_types_;
  CallRef call_;
};

ReversePlan plan_reverse(const ScanCall& call, const Mask& wanted) {
  const ScanForm& form = call.form();
  const Mask varying = find_reach(call, wanted, Flow::Derivative).operands;
  const auto split = std::make_shared<const SplitGraph>(
      op, call.body(), varying, SplitOptions{form.invariants, form.carries, form.recompute});
  return {std::make_shared<ScanCall>(split->forward(), form),
          joined(carries_in(varying, form), part(split->active(), form.carries)), split->places(),
          [split, form](const Mask& given) {
            BackwardScan scan(*split, form, given);
            const std::size_t bytes = scan.bytes();
            return Backward{std::move(scan), bytes};
          },
          held_bytes(*split)};
}

}  // namespace

Duals transform(const ScanCall& call, const ForwardRequest& request) {
  const Mask given = present(request.tangents);
  const auto derived = call.derived(key_of(Derivation::Forward, given), [&] {
    const Mask moving = find_reach(call, given, Flow::Derivative).operands;
    ScanForm form = call.form();
    const Mask carries = carries_in(moving, form);
    auto [body, results] = push_graph(op, call.body(), moving, carries);
    form.invariants += count_of(part(moving, 0, form.invariants));
    form.carries += count_of(carries);
    return DerivedCall{std::make_shared<ScanCall>(std::move(body), form), moving, results};
  });
  return apply_derived(*derived, request);
}

Batch transform(const ScanCall& call, const BatchRequest& request) {
  const ScanForm& form = call.form();
  const BatchAxis& axis = request.axis;
  const auto derived = call.derived(key_of(Derivation::Batched, request.batched, axis), [&] {
    const Mask batched = find_reach(call, request.batched, Flow::Batch).operands;
    auto [body, results] = batch_graph(op, call.body(), batched, axis, carries_in(batched, form));
    return DerivedCall{std::make_shared<ScanCall>(std::move(body), form), batched, results};
  });
  Tensors operands(request.operands.begin(), request.operands.end());
  swap_leading_axes(operands, request.batched, form.invariants + form.carries);
  Batch results = apply_derived(*derived, BatchRequest{request.self, operands, request.batched,
                                                       request.numbers, axis, request.number});
  swap_leading_axes(results.values, results.batched, form.carries);
  return results;
}

Linearised transform(const ScanCall& call, const ReverseRequest& request) {
  const auto expansion =
      call.derived(key_of(Derivation::Expansion), [&] { return expand_for_reverse(call); });
  if (const std::optional<Graph>& graph = *expansion) {
    return run_reverse(replaying(*graph), request.operands, request.wanted);
  }
  return follow_plan(call, request, [&] { return plan_reverse(call, request.wanted); });
}

}  // namespace tenfold
