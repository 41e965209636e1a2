#include <algorithm>
#include <memory>
#include <utility>

#include "autodiff/src/modes/tangents.h"
#include "autodiff/src/transforms/checks.h"
#include "graph/src/calls/custom_call.h"
#include "graph/src/tracing/replay.h"
#include "runtime/src/core/fail.h"
#include "runtime/src/primitives/interpreter.h"
#include "tenfold/detail/flat_transforms.h"

namespace tenfold::detail {
namespace {

/// Transforms forget which arguments were weak, and the user's code must see them as they were.
class Weakness {
 public:
  explicit Weakness(std::span<const Tensor> arguments) {
    for (const Tensor& x : arguments) weak_.push_back(x.is_weak());
  }

  Tensors restore(std::span<const Tensor> arguments) const {
    Tensors restored(arguments.begin(), arguments.end());
    for (std::size_t i = 0; i < restored.size(); ++i) {
      restored[i] = with_weakness(restored[i], weak_[i]);
    }
    return restored;
  }

 private:
  Mask weak_;
};

Tensors checked_results(std::string_view op, std::span<const Tensor> results) {
  for (const Tensor& x : results) check_not_escaped(op, x);
  return as_results({results.begin(), results.end()});
}

Tensors apply(const TensorFunction& function, CustomRule rule, std::span<const Tensor> arguments) {
  const auto shared = std::make_shared<const CustomRule>(std::move(rule));
  const Weakness weakness(arguments);
  const auto plain = [&](std::span<const Tensor> operands) {
    return checked_results(shared->name, function(weakness.restore(operands)));
  };
  // With constant arguments the rule can never matter, and what the function captures may vary.
  if (std::ranges::none_of(arguments, is_captured)) return plain(arguments);
  return bind_call(std::make_shared<CustomCall>(plain, shared), arguments);
}

}  // namespace

std::vector<Tensor> custom_jvp(std::string name, const TensorFunction& function, JvpRule rule,
                               std::span<const Tensor> arguments) {
  auto jvp = [name, rule = std::move(rule), weakness = Weakness(arguments)](
                 std::span<const Tensor> primals, std::span<const Tensor> tangents) {
    Tensors given = weakness.restore(primals);
    for (Tensor& tangent : weakness.restore(instantiate(tangents, types_of(primals)))) {
      given.push_back(std::move(tangent));
    }
    const Tensors both = rule(given);
    if (both.size() % 2 != 0) {
      fail<ArgumentError>("{}: its jvp rule must give a tangent for each result", name);
    }
    Tensors results = checked_results(name, std::span(both).first(both.size() / 2));
    Tensors pushed = as_tangents(name, "the jvp rule's tangent",
                                 std::span(both).subspan(results.size()), types_of(results));
    return Duals{std::move(results), std::move(pushed)};
  };
  return apply(function, {.name = std::move(name), .jvp = std::move(jvp)}, arguments);
}

std::vector<Tensor> custom_vjp(std::string name, const TensorFunction& function, VjpRule rule,
                               std::span<const Tensor> arguments) {
  auto vjp = [name, rule = std::move(rule),
              weakness = Weakness(arguments)](std::span<const Tensor> primals) {
    auto [results, pull] = rule(weakness.restore(primals));
    auto pullback = [name, given = std::move(pull), result_types = types_of(results),
                     types = types_of(primals)](std::span<const Tensor> cotangents) {
      return as_tangents(name, "the vjp rule's cotangent",
                         given(instantiate(cotangents, result_types)), types);
    };
    return Pulled{checked_results(name, results), std::move(pullback)};
  };
  return apply(function, {.name = std::move(name), .vjp = std::move(vjp)}, arguments);
}

}  // namespace tenfold::detail
