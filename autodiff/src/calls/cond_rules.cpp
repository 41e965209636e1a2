#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/calls/derivation.h"
#include "autodiff/src/calls/derived_calls.h"
#include "autodiff/src/calls/idle_items.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/calls/reach.h"
#include "autodiff/src/calls/reverse_plan.h"
#include "autodiff/src/calls/split_graph.h"
#include "autodiff/src/modes/tangents.h"
#include "graph/src/passes/passes.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/axes.h"
#include "tenfold/elementwise.h"
#include "tenfold/reductions.h"

namespace tenfold {
namespace {

constexpr std::string_view op = "cond";

CallRef cond_of(const std::function<Graph(bool taken_if)>& make_branch) {
  std::vector<Graph> branches = only(make_branch(false));
  branches.push_back(make_branch(true));
  return std::make_shared<CondCall>(std::move(branches));
}

/// Runs a branch for a batch, unless no item is active. All its results are batched.
Tensors run_if_any(const Graph& branch, const Tensor& active, std::span<const Tensor> operands,
                   const Mask& batched, const BatchAxis& axis) {
  const Mask every = Mask::filled(branch.outputs.size(), true);
  Tensors all{any(active), active};
  append(all, operands);
  const auto run = [&](std::span<const Tensor> x) {
    const Tensors safe = imitate_an_active_item(x[0], x.subspan(1), batched);
    return as_batched(replay_batched(branch, safe, batched, axis), every, axis);
  };
  const auto skip = [&](std::span<const Tensor>) {
    return instantiate(Tensors(every.size()), batched_types(output_types(branch), every, axis));
  };
  const std::vector<TensorType> types = types_of(std::span(all).subspan(1));
  return bind_call(cond_of([&](bool taken_if) {
                     return taken_if ? trace_closed(op, types, run) : trace_closed(op, types, skip);
                   }),
                   all);
}

Tensors run_for_items(const Graph& branch, const Tensor& active, std::span<const Tensor> operands,
                      const Mask& batched, const BatchAxis& axis) {
  if (can_fail_or_hang(branch) || !keeps_zero_cotangents(branch)) {
    return run_if_any(branch, active, operands, batched, axis);
  }
  const Tensors safe = cut_off_idle_items(active, operands, batched);
  return as_batched(replay_batched(branch, safe, batched, axis),
                    Mask::filled(branch.outputs.size(), true), axis);
}

/// The call for a batch whose items choose for themselves.
Graph trace_selection(const CondCall& call, const BatchRequest& request) {
  const Mask batched = part(request.batched, 1);
  const auto select = [&](std::span<const Tensor> x) {
    const Tensors no =
        run_for_items(call.branch(false), logical_not(x[0]), x.subspan(1), batched, request.axis);
    Tensors results = run_for_items(call.branch(true), x[0], x.subspan(1), batched, request.axis);
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = select_items(x[0], results[i], no[i]);
    }
    return results;
  };
  return remove_dead_code(trace_closed(op, types_of(request.operands), select));
}

/// Reverse mode on both branches. Only one runs, so they store their residuals in the same further
/// results wherever the types allow.
class SplitCond {
 public:
  SplitCond(const CondCall& call, const Mask& wanted)
      : splits_{SplitGraph(op, call.branch(false), wanted,
                           {.invariant_inputs = call.invariant_inputs()}),
                SplitGraph(op, call.branch(true), wanted,
                           {.invariant_inputs = call.invariant_inputs()})},
        inputs_(input_types(call.branch(false))),
        results_(call.result_types()) {
    for (const bool taken_if : {false, true}) assign_results(taken_if);
    for (const bool taken_if : {false, true}) {
      for (const int place : split(taken_if).places()) places_.push_back(shared(taken_if, place));
    }
    std::ranges::sort(places_);
    places_.erase(std::ranges::unique(places_).begin(), places_.end());
  }

  Mask active() const { return either(split(false).active(), split(true).active()); }

  std::size_t bytes() const { return held_bytes(split(false)) + held_bytes(split(true)); }

  /// The predicate is the first residual.
  std::vector<int> places() const {
    std::vector<int> places{0};
    for (const int place : places_) places.push_back(place + 1);
    return places;
  }

  CallRef forward() const {
    return cond_of([&](bool taken_if) {
      return trace_closed(op, inputs_, [&](std::span<const Tensor> x) {
        const Tensors outputs = replay(split(taken_if).forward(), x);
        Tensors results(results_.size());
        for (std::size_t i = 0; i < outputs.size(); ++i)
          results[result_of(taken_if)[i]] = outputs[i];
        return instantiate(results, results_);
      });
    });
  }

  Backward backward(const Mask& given) const {
    const auto derive = [&](bool taken_if) {
      return split(taken_if).backward(both(given, split(taken_if).active()));
    };
    const std::array<BackwardGraph, 2> pulled{derive(false), derive(true)};
    const Mask reached = either(pulled[0].reached, pulled[1].reached);
    std::vector<TensorType> types;
    types.reserve(places_.size());
    for (const std::size_t place : places_) {
      types.push_back(place < inputs_.size() ? inputs_[place] : results_[place - inputs_.size()]);
    }
    append(types, picked(results_, given));
    CallRef call = cond_of([&](bool taken_if) {
      const BackwardGraph& branch = pulled[taken_if ? 1 : 0];
      return trace_closed(op, types, [&](std::span<const Tensor> x) {
        const Tensors outputs = replay(branch.graph, backward_arguments(taken_if, x, given));
        return picked(instantiate(spread(outputs, branch.reached), inputs_), reached);
      });
    });
    return backward_by(std::move(call), joined({false}, reached));
  }

 private:
  const SplitGraph& split(bool taken_if) const { return splits_[taken_if ? 1 : 0]; }
  const std::vector<int>& result_of(bool taken_if) const { return result_of_[taken_if ? 1 : 0]; }

  /// Gives each output of a forward graph the first result of its type that it has not used.
  void assign_results(bool taken_if) {
    std::unordered_map<std::string, std::deque<int>> unused;
    for (int i = 0; i < std::ssize(results_); ++i) unused[to_string(results_[i])].push_back(i);
    for (const TensorType& type : output_types(split(taken_if).forward())) {
      std::deque<int>& candidates = unused[to_string(type)];
      if (candidates.empty()) {
        candidates.push_back(static_cast<int>(results_.size()));
        results_.push_back(type);
      }
      result_of_[taken_if ? 1 : 0].push_back(candidates.front());
      candidates.pop_front();
    }
  }

  /// A branch's place of a residual, among the inputs and then the results of both.
  int shared(bool taken_if, int place) const {
    const int inputs = static_cast<int>(inputs_.size());
    return place < inputs ? place : inputs + result_of(taken_if)[place - inputs];
  }

  Tensors backward_arguments(bool taken_if, std::span<const Tensor> all, const Mask& given) const {
    Tensors arguments;
    for (const int place : split(taken_if).places()) {
      arguments.push_back(
          all[std::ranges::lower_bound(places_, shared(taken_if, place)) - places_.begin()]);
    }
    append(arguments, picked(spread(all.subspan(places_.size()), given),
                             both(given, split(taken_if).active())));
    return arguments;
  }

  std::array<SplitGraph, 2> splits_;
  std::vector<TensorType> inputs_;
  std::vector<TensorType> results_;
  std::array<std::vector<int>, 2> result_of_;
  std::vector<int> places_;
};

}  // namespace

Duals transform(const CondCall& call, const ForwardRequest& request) {
  const Mask moving = present(request.tangents);
  const auto derived = call.derived(key_of(Derivation::Forward, moving), [&] {
    const Mask results = find_reach(call, moving, Flow::Derivative).results;
    const auto push = [&](bool taken_if) {
      return push_graph(op, call.branch(taken_if), part(moving, 1), results).graph;
    };
    return DerivedCall{cond_of(push), moving, results};
  });
  return apply_derived(*derived, request);
}

Batch transform(const CondCall& call, const BatchRequest& request) {
  const Mask& batched = request.batched;
  if (batched[0]) {
    const auto selection = call.derived(key_of(Derivation::Selection, batched, request.axis),
                                        [&] { return trace_selection(call, request); });
    return {replay(*selection, request.operands), Mask::filled(call.result_types().size(), true)};
  }
  const auto derived = call.derived(key_of(Derivation::Batched, batched, request.axis), [&] {
    const Mask results = find_reach(call, batched, Flow::Batch).results;
    const auto batch = [&](bool taken_if) {
      return batch_graph(op, call.branch(taken_if), part(batched, 1), request.axis, results).graph;
    };
    return DerivedCall{cond_of(batch), batched, results};
  });
  return apply_derived(*derived, request);
}

Linearised transform(const CondCall& call, const ReverseRequest& request) {
  return follow_plan(call, request, [&] {
    const auto split = std::make_shared<const SplitCond>(call, part(request.wanted, 1));
    return ReversePlan{split->forward(), split->active(), split->places(),
                       [split](const Mask& given) { return split->backward(given); },
                       split->bytes()};
  });
}

}  // namespace tenfold
