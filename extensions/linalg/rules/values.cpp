#include "extensions/linalg/rules/values.h"

#include <span>
#include <vector>

#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/rules.h"
#include "tenfold/detail/flat_transforms.h"

namespace tenfold::linalg::rules {
namespace {

std::vector<Tensor> tangent_by(ValuesRule* rule, const JvpContext& context) {
  return {rule(context.operand(0), context.tangent(0), failure_attributes(context)).tangent};
}

}  // namespace

Tensor values_of(const Extension& op, ValuesRule* rule, const Tensor& a,
                 const ExtensionAttributes& failure) {
  if (!a.is_traced() && !a.requires_grad()) return op({a}, failure)[0];
  const auto both = [rule, failure](std::span<const Tensor> given) {
    const auto [values, tangent] = rule(given[0], given[1], failure);
    return std::vector{values, tangent};
  };
  const auto alone = [&](std::span<const Tensor> given) { return op(given, failure); };
  return detail::custom_jvp(op.name(), alone, both, {&a, 1})[0];
}

std::vector<Tensor> svdvals(const JvpContext& context) {
  return tangent_by(svdvals_with_tangent, context);
}

std::vector<Tensor> eigvalsh(const JvpContext& context) {
  return tangent_by(eigvalsh_with_tangent, context);
}

std::vector<Tensor> eigvals(const JvpContext& context) {
  return tangent_by(eigvals_with_tangent, context);
}

}  // namespace tenfold::linalg::rules
