#include "python/src/transforms/custom_call.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "python/src/conversions.h"
#include "python/src/transforms/callbacks.h"
#include "python/src/trees/pattern.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/elementwise.h"

namespace tenfold::python {
namespace {

using Span = std::span<const Tensor>;

std::vector<Tensor> joined(std::vector<Tensor> first, Span second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// All that the rules of one call need, however much later they run. It holds no leaf.
///
/// The flat arguments are the leaves of the differentiable ones, and then the tensors in the
/// others. Those are passed too, since a stand-in that a rule only captured would have escaped.
struct RuleContext {
  /// The arguments in their own order.
  nb::tuple arguments(Span leaves) const {
    const nb::object sources[] = {primals.structure().rebuild(leaves), other_arguments(leaves)};
    std::size_t taken[] = {0, 0};
    nb::list all;
    for (const bool is_other : positions) all.append(sources[is_other][taken[is_other]++]);
    return nb::tuple(all);
  }

  Span other_leaves(Span leaves) const {
    return leaves.subspan(primals.structure().leaf_count(), others.leaf_count());
  }

  nb::object other_arguments(Span leaves) const { return others.rebuild(other_leaves(leaves)); }

  /// The function or a rule may run first, and whatever runs later must agree with it.
  std::vector<Tensor> result_leaves(nb::handle returned) {
    if (result) {
      return result->match(returned, {name, "the value from one of the function and its rule",
                                      "the other", "make them return the same"});
    }
    Flattener parts(result_of(name), returned);
    result.emplace(parts);
    return std::move(parts.leaves);
  }

  std::string name;
  nb::tuple rules;
  /// True for each argument that is not differentiable.
  std::vector<bool> positions;
  Pattern primals;
  Structure others;
  std::optional<Pattern> result = {};
};

using Context = std::shared_ptr<RuleContext>;

detail::JvpRule jvp_rule(const Context& context) {
  return callback([context](Span leaves) {
    const Structure& primals = context->primals.structure();
    const nb::tuple pairs =
        nb::make_tuple(primals.rebuild(leaves), primals.rebuild(leaves.subspan(leaves.size() / 2)));
    const auto [value, tangent] =
        as_pair(context->name,
                call_with(context->rules[0], nb::tuple(context->other_arguments(leaves) + pairs)),
                "the jvp rule must return a pair (value, tangent)");
    std::vector<Tensor> values = context->result_leaves(value);
    return joined(
        std::move(values),
        context->result->match(tangent, {context->name, "the tangent from the jvp rule",
                                         "the value", "return a tangent like the value", true}));
  });
}

detail::FlatPullback pullback(const Context& context, Flattener residuals, Span other_leaves) {
  // A pullback outlives the call, so it may not borrow memory. Converting copies what does.
  for (Tensor& x : residuals.leaves) {
    if (!x.is_traced() && !x.is_weak()) x = astype(x, x.dtype());
  }
  return callback([context, structure = kept(std::move(residuals.structure)),
                   saved = std::move(residuals.leaves),
                   others = joined({}, other_leaves)](Span cotangents) {
    const nb::tuple own =
        nb::make_tuple(structure->rebuild(saved), context->result->structure().rebuild(cotangents));
    const nb::object returned =
        call_with(context->rules[1], nb::tuple(context->others.rebuild(others) + own));
    if (returned.is_none()) {
      throw ArgumentError(context->name +
                          ": bwd returned None, as it would with no `return`; return a tuple with "
                          "a cotangent for each differentiable argument, or None in it for a zero");
    }
    std::vector<Tensor> leaves = context->primals.match(
        returned, {context->name, "the result of bwd", "the tuple of differentiable arguments",
                   "return a tuple with None or a cotangent like each of them", true});
    leaves.resize(leaves.size() + others.size());
    return leaves;
  });
}

detail::VjpRule vjp_rule(const Context& context) {
  return callback([context](Span leaves) {
    const auto [value, residuals] =
        as_pair(context->name, call_with(context->rules[0], context->arguments(leaves)),
                "fwd must return a pair (value, residuals)");
    return std::pair(
        context->result_leaves(value),
        pullback(context, {{.op = context->name, .leaves = Leaves::Tensors}, residuals},
                 context->other_leaves(leaves)));
  });
}

}  // namespace

nb::object call_with_rules(const std::string& name, nb::handle function, const nb::tuple& rules,
                           const nb::tuple& positional, const StaticArguments& nondifferentiable) {
  std::vector<bool> positions;
  nb::list sorted[2];
  for (std::size_t i = 0; i < positional.size(); ++i) {
    positions.push_back(nondifferentiable.has(i, positional.size()));
    sorted[positions.back() ? 1 : 0].append(positional[i]);
  }
  Flattener primals({.op = name, .keeps_objects = true});
  primals.begin_arguments(sorted[0].size(), {});
  for (const nb::handle argument : sorted[0]) primals.add(argument);
  const Flattener others({.op = name, .leaves = Leaves::Tensors}, nb::tuple(sorted[1]));

  const Context context =
      kept(RuleContext{name, rules, std::move(positions), Pattern(primals), others.structure});
  for (const Tensor& x : others.leaves) primals.leaves.push_back(stop_gradient(x));
  const auto plain = callback([&](Span leaves) {
    return context->result_leaves(call_with(function, context->arguments(leaves)));
  });
  const bool is_forward = rules.size() == 1;
  const std::vector<Tensor> leaves = without_gil([&] {
    return is_forward ? detail::custom_jvp(name, plain, jvp_rule(context), primals.leaves)
                      : detail::custom_vjp(name, plain, vjp_rule(context), primals.leaves);
  });
  return context->result.value().structure().rebuild(leaves);
}

}  // namespace tenfold::python
