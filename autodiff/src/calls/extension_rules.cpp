#include <algorithm>
#include <utility>
#include <vector>

#include "autodiff/src/calls/call_rules.h"
#include "autodiff/src/modes/tangents.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/core/tensor_impl.h"
#include "runtime/src/extension/extension_call.h"
#include "runtime/src/primitives/conform.h"
#include "runtime/src/primitives/interpreter.h"

namespace tenfold {
namespace {

using LinearSet = std::vector<int>;

const ExtensionCall& extension_of(const Call& call) {
  return static_cast<const ExtensionCall&>(call);
}

/// Bounds how deeply rules nest. Each order of derivative adds a level; a rule that applies its own
/// op in a way that never reaches a transpose rule would add them until the stack ran out.
class NestedRule {
 public:
  NestedRule(std::string_view op, std::string_view rule) {
    if (depth == deepest) {
      fail<UnsupportedError>(
          "{}: its {} rule is nested {} deep, so it seems to need itself; a rule must not "
          "transform its own op, and an op that is applied to tangents needs `linear` and a "
          "transpose rule",
          op, rule, deepest);
    }
    ++depth;
  }
  ~NestedRule() { --depth; }
  NestedRule(const NestedRule&) = delete;
  NestedRule& operator=(const NestedRule&) = delete;

 private:
  static constexpr int deepest = 32;
  static inline thread_local int depth = 0;
};

std::vector<int> positions(const Mask& mask) {
  std::vector<int> found;
  for (int i = 0; i < std::ssize(mask); ++i) {
    if (mask[i]) found.push_back(i);
  }
  return found;
}

Mask inexact(std::span<const TensorType> types) {
  Mask mask;
  for (const TensorType& type : types) mask.push_back(is_inexact(type.dtype));
  return mask;
}

bool holds(const LinearSet& set, int operand) { return std::ranges::count(set, operand) != 0; }

/// The set that has all of these operands, or null.
const LinearSet* linear_set_of(const ExtensionCall& call, const std::vector<int>& operands) {
  for (const LinearSet& set : call.definition().linear) {
    if (std::ranges::all_of(operands, [&](int i) { return holds(set, i); })) return &set;
  }
  return nullptr;
}

bool has_jvp(const ExtensionCall& call, const Mask& operands) {
  const auto is_linear = [&](int i) { return linear_set_of(call, {i}) != nullptr; };
  return call.definition().jvp || std::ranges::all_of(positions(operands), is_linear);
}

std::string missing_jvp(const ExtensionCall& call, const Mask& operands) {
  std::vector<int> others = positions(operands);
  std::erase_if(others, [&](int i) { return linear_set_of(call, {i}) != nullptr; });
  return fmt::format(
      "{}: this op has no jvp rule, which its derivative in operands {} needs; give it one, or "
      "pass them through stop_gradient",
      call.name(), list_to_string(others));
}

std::string missing_transpose(const ExtensionCall& call, const Mask& operands) {
  return fmt::format(
      "{}: this op has no transpose rule for operands {}, which reverse mode needs; give it one, "
      "and list in `linear` the operands that take tangents together",
      call.name(), list_to_string(positions(operands)));
}

void check_count(const ExtensionCall& call, std::string_view rule, const Tensors& given,
                 std::size_t count, std::string_view each) {
  if (given.size() == count) return;
  fail<ArgumentError>("{}: its {} rule must give {} tensors, one for each {}, but gave {}",
                      call.name(), rule, count, each, given.size());
}

/// Drops the derivatives that are not `needed`, and checks the others.
Tensors checked_derivatives(const ExtensionCall& call, std::string_view what, Tensors given,
                            std::span<const TensorType> types, const Mask& needed) {
  for (int i = 0; i < std::ssize(given); ++i) {
    if (!needed[i]) given[i] = Tensor();
    if (!given[i].defined()) continue;
    check_has_type(call.name(), what, i, given[i], types[i]);
    check_not_escaped(call.name(), given[i]);
    given[i] =
        conformed(given[i].is_weak() ? with_weakness(given[i], false) : given[i], types[i].shape);
  }
  return given;
}

/// The product rule over the linear sets, each of which gives the op itself of its tangents.
Tensors apply_to_tangents(const CallRef& self, std::span<const Tensor> operands,
                          std::span<const Tensor> tangents) {
  const ExtensionCall& call = extension_of(*self);
  Tensors totals(call.result_types().size());
  for (const LinearSet& set : call.definition().linear) {
    Tensors replaced(operands.begin(), operands.end());
    bool any = false;
    for (const int i : set) {
      if (i >= std::ssize(operands)) continue;
      any = any || tangents[i].defined();
      replaced[i] = tangents[i].defined() ? tangents[i] : zeros_of(type_of(operands[i]));
    }
    if (!any) continue;
    Tensors terms = bind_call(self, replaced);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (is_inexact(terms[i].dtype())) accumulate(totals[i], std::move(terms[i]));
    }
  }
  return totals;
}

Tensors result_tangents(const CallRef& self, std::span<const Tensor> operands,
                        const Tensors& results, std::span<const Tensor> tangents) {
  const ExtensionCall& call = extension_of(*self);
  if (!call.definition().jvp) return apply_to_tangents(self, operands, tangents);
  const NestedRule nested(call.name(), "jvp");
  Tensors given = call.definition().jvp(JvpContext(call.use(), operands, results, tangents));
  check_count(call, "jvp", given, results.size(), "result");
  return checked_derivatives(call, "the jvp rule's tangent", std::move(given), call.result_types(),
                             inexact(call.result_types()));
}

/// Calls `pullback` only if a cotangent arrives, and with none for a bool or an integer.
PullbackFunction when_needed(const ExtensionCall& call, PullbackFunction pullback) {
  return [pullback = std::move(pullback), active = inexact(call.result_types()),
          count = call.use().operand_types.size()](std::span<const Tensor> cotangents) {
    Tensors arrived(cotangents.size());
    for (const int i : positions(active)) arrived[i] = cotangents[i];
    return std::ranges::any_of(arrived, &Tensor::defined) ? pullback(arrived) : Tensors(count);
  };
}

PullbackFunction refusal(std::string message) {
  return [message = std::move(message)](std::span<const Tensor>) -> Tensors {
    throw UnsupportedError(message);
  };
}

PullbackFunction transpose_rule(const ReverseRequest& request, const LinearSet& set) {
  Tensors fixed(request.operands.size());
  for (int i = 0; i < std::ssize(fixed); ++i) {
    if (!holds(set, i)) fixed[i] = request.operands[i];
  }
  return [self = request.self, fixed = std::move(fixed),
          wanted = request.wanted](std::span<const Tensor> cotangents) {
    const ExtensionCall& call = extension_of(*self);
    const NestedRule nested(call.name(), "transpose");
    Tensors given =
        call.definition().transpose(TransposeContext(call.use(), fixed, wanted, cotangents));
    check_count(call, "transpose", given, fixed.size(), "operand");
    return checked_derivatives(call, "the transpose rule's cotangent", std::move(given),
                               call.use().operand_types, wanted);
  };
}

Linearised transposed_jvp(const ReverseRequest& request, Tensors results) {
  const std::vector<int> wanted = positions(request.wanted);
  const std::size_t count = request.operands.size();
  std::vector<TensorType> types;
  types.reserve(wanted.size());
  for (const int i : wanted) types.push_back(type_of(request.operands[i]));

  // Only the tangents that are present are results of the linear function.
  std::vector<int> moved;
  const auto linear = [&](std::span<const Tensor> given) {
    Tensors tangents(count);
    for (std::size_t i = 0; i < wanted.size(); ++i) tangents[wanted[i]] = given[i];
    Tensors all = result_tangents(request.self, request.operands, results, tangents);
    moved = positions(present(all));
    std::erase_if(all, [](const Tensor& tangent) { return !tangent.defined(); });
    return all;
  };
  Linearised adjoint = transpose(request.self->name(), linear, types);
  check_constants_vanish(request.self->name(), adjoint.results);

  Mask active = Mask::filled(results.size(), false);
  for (std::size_t i = 0; i < moved.size(); ++i) active[moved[i]] = adjoint.active[i];
  auto pullback = [inner = std::move(adjoint.pullback), wanted, moved,
                   count](std::span<const Tensor> cotangents) {
    Tensors seeds;
    for (const int i : moved) seeds.push_back(cotangents[i]);
    Tensors pulled = inner(seeds);
    Tensors all(count);
    for (std::size_t i = 0; i < wanted.size(); ++i) all[wanted[i]] = std::move(pulled[i]);
    return all;
  };
  return {std::move(results), std::move(active), std::move(pullback)};
}

}  // namespace

Duals transform(const BufferCall& call, const ForwardRequest& request) {
  const ExtensionCall& extension = extension_of(call);
  const std::size_t count = call.result_types().size();
  if (!inexact(call.result_types()).contains(true)) {
    return {bind_call(request.self, request.primals), Tensors(count)};
  }
  if (const Mask moving = present(request.tangents); !has_jvp(extension, moving)) {
    throw UnsupportedError(missing_jvp(extension, moving));
  }
  Tensors results = bind_call(request.self, request.primals);
  Tensors tangents = result_tangents(request.self, request.primals, results, request.tangents);
  return {std::move(results), std::move(tangents)};
}

Linearised transform(const BufferCall& call, const ReverseRequest& request) {
  const ExtensionCall& extension = extension_of(call);
  const Mask active = inexact(call.result_types());
  const LinearSet* const set = linear_set_of(extension, positions(request.wanted));
  const bool transposing = request.linear;
  if (transposing && set == nullptr && active.contains(false)) {
    throw UnsupportedError(missing_transpose(extension, request.wanted));
  }
  Tensors results = transposing && !active.contains(false)
                        ? Tensors(active.size())
                        : bind_call(request.self, request.operands);

  // A missing rule is an error only once a cotangent needs it.
  PullbackFunction pullback;
  if (set != nullptr && extension.definition().transpose) {
    pullback = transpose_rule(request, *set);
  } else if (!has_jvp(extension, request.wanted) && !transposing) {
    pullback = refusal(missing_jvp(extension, request.wanted));
  } else if (transposing || (!extension.definition().jvp && !extension.definition().transpose)) {
    pullback = refusal(missing_transpose(extension, request.wanted));
  } else if (active.contains(true)) {
    return transposed_jvp(request, std::move(results));
  }
  return {std::move(results), active, when_needed(extension, std::move(pullback))};
}

Batch transform(const BufferCall& call, const BatchRequest& request) {
  const ExtensionCall& extension = extension_of(call);
  if (!extension.definition().batch) {
    fail<UnsupportedError>(
        "{}: this op has no batch rule, which vmap, jacfwd, jacrev and hessian need; give it one, "
        "or loop with scan",
        call.name());
  }
  const NestedRule nested(call.name(), "batch");
  Tensors results = extension.definition().batch(
      BatchContext(extension.use(), request.operands, request.batched, request.axis.size));
  check_count(extension, "batch", results, call.result_types().size(), "result");
  for (int i = 0; i < std::ssize(results); ++i) {
    TensorType type = call.result_types()[i];
    type.shape.insert(type.shape.begin(), request.axis.size);
    check_has_type(call.name(), "the batch rule's result", i, results[i], type);
    check_not_escaped(call.name(), results[i]);
    if (results[i].is_weak()) results[i] = with_weakness(results[i], false);
    results[i] = conformed(std::move(results[i]), type.shape);
  }
  Mask batched = Mask::filled(results.size(), true);
  return {std::move(results), std::move(batched)};
}

}  // namespace tenfold
