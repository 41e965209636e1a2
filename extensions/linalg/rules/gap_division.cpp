#include "extensions/linalg/rules/gap_division.h"

#include <algorithm>
#include <utility>

#include "extensions/linalg/ops/composed.h"
#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/rules.h"
#include "tenfold/creation.h"
#include "tenfold/detail/flat_transforms.h"
#include "tenfold/operators.h"

namespace tenfold::linalg::rules {
namespace {

using Tensors = std::vector<Tensor>;

/// The operands are the factors, and then the gaps and the side of each unknown. With the attribute
/// "adjoint", Lᴴ takes the place of L.
struct Division {
  int factor_count;
  GapSystem system;

  int gaps(int unknown) const { return factor_count + (2 * unknown); }
  int side(int unknown) const { return gaps(unknown) + 1; }

  ResultSpecs shape(const ShapeContext& context) const {
    ResultSpecs specs;
    for (int i = 0; side(i) < context.operand_count(); ++i) {
      specs.results.push_back(context.operand_spec(side(i)));
    }
    return specs;
  }

  void divide(const BufferContext& context) const {
    const bool is_adjoint = context.attribute("adjoint", false);
    for (int i = 0; i < context.result_count(); ++i) {
      const Tensor by = context.operand_tensor(gaps(i));
      context.set_result(i, context.operand_tensor(side(i)) / (is_adjoint ? conjugate(by) : by));
    }
  }

  /// dL x.
  Tensors change_of_system(const JvpContext& context) const {
    Tensors unknowns;
    for (int i = 0; i < context.result_count(); ++i) unknowns.push_back(context.result(i));
    Tensors tangents;
    for (int i = 0; i < factor_count; ++i) tangents.push_back(context.tangent(i));
    if (std::ranges::none_of(tangents, &Tensor::defined)) return {};

    const std::string& name = context.op().name();
    const auto applied = [&](std::span<const Tensor> factors) {
      const auto linear = [&](std::span<const Tensor> x) {
        return detail::Outputs{system(context.attributes(), factors, x)};
      };
      if (!context.attribute("adjoint", false)) return linear(unknowns);
      return detail::Outputs{detail::vjp(name, linear, unknowns).second(unknowns)};
    };
    return detail::jvp(name, applied, context.operands().first(factor_count), tangents).derivatives;
  }

  Tensors jvp(const JvpContext& context) const {
    const Tensors changes = change_of_system(context);
    Tensors operands(context.operands().begin(), context.operands().end());
    for (int i = 0; i < context.result_count(); ++i) {
      const Tensor& tangent = context.tangent(side(i));
      if (changes.empty()) {
        operands[side(i)] = tangent.defined() ? tangent : zeros_like(context.result(i));
      } else {
        operands[side(i)] = tangent.defined() ? tangent - changes[i] : -changes[i];
      }
    }
    return context.op()(operands, context.attributes());
  }

  Tensors transpose(const TransposeContext& context) const {
    Tensors operands(context.operands().begin(), context.operands().end());
    for (int i = 0; i < context.result_count(); ++i) {
      const TensorSpec spec = context.result_spec(i);
      const Tensor& cotangent = context.cotangent(i);
      operands[side(i)] =
          cotangent.defined() ? cotangent : zeros(spec.shape, spec.dtype, context.device());
    }
    const bool is_adjoint = context.attribute("adjoint", false);
    Tensors solved = context.op()(operands, context.attributes().with("adjoint", !is_adjoint));
    Tensors cotangents(operands.size());
    for (int i = 0; i < context.result_count(); ++i) cotangents[side(i)] = std::move(solved[i]);
    return cotangents;
  }
};

}  // namespace

Extension gap_division(std::string name, int factor_count, GapSystem system) {
  const Division division{factor_count, system};
  const auto divide = [division](const BufferContext& context) { division.divide(context); };
  return Extension({
      .name = std::move(name),
      .shape = [division](const ShapeContext& context) { return division.shape(context); },
      .cpu = divide,
      .cuda = divide,
      .can_fail = false,
      .linear = {{division.side(0), division.side(1), division.side(2), division.side(3)}},
      .jvp = [division](const JvpContext& context) { return division.jvp(context); },
      .transpose =
          [division](const TransposeContext& context) { return division.transpose(context); },
      .batch = linalg::ops::over_batch,
  });
}

Tensors divide_by_gaps(const Extension& op, Tensors factors, std::span<const Quotient> quotients,
                       ExtensionAttributes attributes) {
  for (const Quotient& quotient : quotients) {
    factors.push_back(quotient.gaps);
    factors.push_back(quotient.side);
  }
  return op(factors, std::move(attributes));
}

std::vector<Extension> ops() { return {svd_division(), eigh_division(), eig_division()}; }

}  // namespace tenfold::linalg::rules
