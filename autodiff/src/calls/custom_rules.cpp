#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/calls/masks.h"
#include "autodiff/src/modes/forward.h"
#include "autodiff/src/modes/tangents.h"
#include "runtime/src/core/axes.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/devices.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/reductions.h"

// A user's rule serves one mode, and its transpose serves the other.

namespace tenfold {
namespace {

Tensors concatenated(std::span<const Tensor> a, std::span<const Tensor> b) {
  Tensors both(a.begin(), a.end());
  both.insert(both.end(), b.begin(), b.end());
  return both;
}

TraceFunction function_of(const CustomCall& call) {
  return [&call](std::span<const Tensor> operands) { return call.evaluate(operands); };
}

/// True if what varies is among the arguments, and false if it is among the captures.
bool rule_applies(const CustomCall& call, const Mask& varies) {
  const auto* const first_argument = varies.begin() + call.captures();
  if (std::find(varies.begin(), first_argument, true) == first_argument) return true;
  if (std::find(first_argument, varies.end(), true) == varies.end()) return false;
  fail<ArgumentError>(
      "{}: it captures a tensor that is being differentiated, for which its rule gives no "
      "derivative; pass that tensor as an argument, or capture its stop_gradient()",
      call.name());
}

/// Also writes symbolic extents as the function does.
void check_results(const CustomCall& call, Tensors& results) {
  if (!call.is_traced()) return;
  for (std::size_t i = 0; i < std::min(results.size(), call.result_types().size()); ++i) {
    const Shape& shape = call.result_types()[i].shape;
    if (assume_same_shape(call.name(), results[i].shape(), shape))
      results[i] = conformed(std::move(results[i]), shape);
  }
  if (types_of(results) == call.result_types()) return;
  const auto text = [](const std::vector<TensorType>& types) {
    std::vector<std::string> names(types.size());
    std::ranges::transform(types, names.begin(), [](const auto& t) { return to_string(t); });
    return list_to_string(names);
  };
  fail<ShapeError>("{}: its rule gives the results {}, but must give what the function does, {}",
                   call.name(), text(types_of(results)), text(call.result_types()));
}

Duals push_through_vjp(const CustomRule& rule, std::span<const Tensor> primals,
                       std::span<const Tensor> tangents) {
  Pulled pulled = rule.vjp(primals);
  const auto linear = [&](std::span<const Tensor> cotangents) {
    return instantiate(pulled.pullback(cotangents), types_of(primals));
  };
  const Linearised adjoint = transpose(rule.name, linear, types_of(pulled.results), Sweeps::One);
  check_constants_vanish(rule.name, adjoint.results);
  return {std::move(pulled.results), adjoint.pullback(tangents)};
}

Linearised pull_through_jvp(const CustomRule& rule, std::span<const Tensor> primals,
                            std::span<const bool> wanted) {
  const auto linear = [&](std::span<const Tensor> all) {
    Tensors tangents(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (wanted[i]) tangents[i] = all[i];
    }
    const Duals duals = rule.jvp(primals, tangents);
    return concatenated(duals.primals, instantiate(duals.tangents, types_of(duals.primals)));
  };
  auto [both, active, pull] = transpose(rule.name, linear, types_of(primals));
  const std::size_t count = both.size() / 2;
  if (Mask(active.begin(), active.begin() + count).contains(true)) {
    fail<ArgumentError>(
        "{}: its jvp rule computes a result from a tangent; it must give the "
        "results first, from the primals alone",
        rule.name);
  }
  check_constants_vanish(rule.name, std::span(both).subspan(count));
  both.resize(count);
  return {std::move(both), Mask(active.begin() + count, active.end()),
          [pull_both = std::move(pull), count](std::span<const Tensor> cotangents) {
            return pull_both(concatenated(Tensors(count), cotangents));
          }};
}

Linearised pull_through_vjp(const CustomRule& rule, std::span<const Tensor> primals) {
  auto [results, pullback] = rule.vjp(primals);
  Mask active;
  for (const Tensor& y : results) active.push_back(is_inexact(y.dtype()));
  return {std::move(results), std::move(active), std::move(pullback)};
}

/// Runs a function and its rule over one batch, perhaps long after the vmap has returned. They must
/// agree on which results are batched, so either all are or none is.
class Mapping {
 public:
  Mapping(const BatchRequest& request, int captures)
      : batched_(request.batched.begin() + captures, request.batched.end()),
        numbers_(part(request.numbers, captures)),
        axis_(request.axis),
        number_(request.number) {
    if (request.batched.contains(true)) results_batched_ = true;
  }

  /// Which arguments are batched.
  const Mask& batched() const { return batched_; }
  const Mask& numbers() const { return numbers_; }
  /// These two are known once anything has run.
  bool results_batched() const { return results_batched_.value(); }
  Mask result_numbers(std::size_t count) const { return part(first_numbers_.value(), 0, count); }

  Tensors run(const TraceFunction& function, std::span<const Tensor> operands, const Mask& mask,
              const Mask& numbers) {
    Batch batch = run_batched(function, operands, mask, axis_, numbers, number_);
    if (!first_numbers_) first_numbers_ = batch.numbers;
    if (!results_batched_) results_batched_ = batch.batched.contains(true);
    for (std::size_t i = 0; i < batch.values.size(); ++i) {
      if (!*results_batched_ && batch.batched[i]) {
        fail<ArgumentError>(
            "vmap: a custom rule captures a mapped tensor that its function does "
            "not; pass that tensor as an argument");
      }
      if (*results_batched_ && !batch.batched[i]) {
        batch.values[i] = repeat_for_batch(batch.values[i], axis_);
      }
    }
    return std::move(batch.values);
  }

 private:
  Mask batched_;
  Mask numbers_;
  BatchAxis axis_;
  std::uint64_t number_;
  std::optional<bool> results_batched_;
  /// Of the results of the first run. Be it of the function or a rule, they start with the
  /// function's.
  std::optional<Mask> first_numbers_;
};

Duals batched_jvp(const CustomRule& rule, Mapping& mapping, std::span<const Tensor> primals,
                  std::span<const Tensor> tangents) {
  const auto item = [&](std::span<const Tensor> x) {
    const Duals duals = rule.jvp(x.first(primals.size()), x.subspan(primals.size()));
    return concatenated(duals.primals, instantiate(duals.tangents, types_of(duals.primals)));
  };
  const Tensors both = mapping.run(
      item, concatenated(primals, instantiate(tangents, types_of(primals))),
      joined(mapping.batched(), mapping.batched()), joined(mapping.numbers(), mapping.numbers()));
  const auto middle = both.begin() + (std::ssize(both) / 2);
  Duals duals{{both.begin(), middle}, {middle, both.end()}};
  for (Tensor& tangent : duals.tangents) {
    if (!is_inexact(tangent.dtype())) tangent = {};
  }
  return duals;
}

Pulled batched_vjp(const CustomRule& rule, const std::shared_ptr<Mapping>& mapping,
                   std::span<const Tensor> primals) {
  PullbackFunction pull;
  std::vector<TensorType> item_types;
  const auto item = [&](std::span<const Tensor> x) {
    Pulled pulled = rule.vjp(x);
    pull = std::move(pulled.pullback);
    item_types = types_of(x);
    return std::move(pulled.results);
  };
  Tensors results = mapping->run(item, primals, mapping->batched(), mapping->numbers());
  auto pullback = [pull, item_types, mapping,
                   types = types_of(results)](std::span<const Tensor> cotangents) {
    Tensors pulled = mapping->run(
        [&](std::span<const Tensor> x) { return instantiate(pull(x), item_types); },
        instantiate(cotangents, types), Mask::filled(types.size(), mapping->results_batched()),
        mapping->result_numbers(types.size()));
    for (std::size_t i = 0; i < pulled.size(); ++i) {
      if (!is_inexact(item_types[i].dtype)) {
        pulled[i] = {};
      } else if (mapping->results_batched() && !mapping->batched()[i]) {
        pulled[i] = on_device(sum(pulled[i], 0), item_types[i].device);
      }
    }
    return pulled;
  };
  return {std::move(results), std::move(pullback)};
}

}  // namespace

Duals transform(const CustomCall& call, const ForwardRequest& request) {
  if (!rule_applies(call, present(request.tangents))) {
    return run_forward(function_of(call), request.primals, request.tangents);
  }
  const CustomRule& rule = *call.rule();
  const auto primals = request.primals.subspan(call.captures());
  const auto tangents = request.tangents.subspan(call.captures());
  Duals duals = rule.jvp ? rule.jvp(primals, tangents) : push_through_vjp(rule, primals, tangents);
  check_results(call, duals.primals);
  return duals;
}

Linearised transform(const CustomCall& call, const ReverseRequest& request) {
  if (!rule_applies(call, request.wanted)) {
    return run_reverse(function_of(call), request.operands, request.wanted);
  }
  const CustomRule& rule = *call.rule();
  const std::size_t captures = call.captures();
  const auto primals = request.operands.subspan(captures);
  Linearised linearised =
      rule.jvp ? pull_through_jvp(rule, primals, std::span(request.wanted).subspan(captures))
               : pull_through_vjp(rule, primals);
  check_results(call, linearised.results);
  linearised.pullback = [pull = std::move(linearised.pullback),
                         captures](std::span<const Tensor> cotangents) {
    return concatenated(Tensors(captures), pull(cotangents));
  };
  return linearised;
}

Batch transform(const CustomCall& call, const BatchRequest& request) {
  const auto mapping = std::make_shared<Mapping>(request, call.captures());
  const auto rule = std::make_shared<CustomRule>(CustomRule{call.rule()->name});
  if (call.rule()->jvp) {
    rule->jvp = [item = call.rule(), mapping](std::span<const Tensor> primals,
                                              std::span<const Tensor> tangents) {
      return batched_jvp(*item, *mapping, primals, tangents);
    };
  } else {
    rule->vjp = [item = call.rule(), mapping](std::span<const Tensor> primals) {
      return batched_vjp(*item, mapping, primals);
    };
  }
  const TraceFunction function = [&](std::span<const Tensor> operands) {
    return mapping->run(function_of(call), operands, request.batched, request.numbers);
  };
  const CallRef mapped = call.is_traced()
                             ? std::make_shared<CustomCall>(
                                   trace_closed(call.name(), types_of(request.operands), function),
                                   call.captures(), rule)
                             : std::make_shared<CustomCall>(function, rule);
  Tensors results = bind_call(mapped, request.operands);
  const Mask batched = Mask::filled(results.size(), mapping->results_batched());
  return {std::move(results), batched, mapping->result_numbers(batched.size())};
}

}  // namespace tenfold
