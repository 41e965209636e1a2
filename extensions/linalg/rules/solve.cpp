// From a x = b follows a dx = db - da x.

#include <vector>

#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/rules.h"
#include "tenfold/operators.h"

namespace tenfold::linalg::rules {
namespace {

/// `da` is the tangent of what the op reads of its first operand.
std::vector<Tensor> solution_tangent(const JvpContext& context, const Tensor& da) {
  Tensor side = context.tangent(context.operand_count() - 1);
  if (da.defined()) {
    // The sign goes on x, which is usually smaller than a.
    const Tensor x = -context.result(0);
    const bool is_adjoint = context.attribute("adjoint", false);
    const Tensor change = context.attribute("from_right", false)
                              ? (is_adjoint ? times_adjoint : times)(x, da)
                              : (is_adjoint ? adjoint_times : times)(da, x);
    side = side.defined() ? side + change : change;
  }
  if (!side.defined()) return {Tensor()};
  std::vector<Tensor> operands(context.operands().begin(), context.operands().end());
  operands.back() = side;
  return context.op()(operands, context.attributes());
}

}  // namespace

std::vector<Tensor> lu_solve(const JvpContext& context) {
  return solution_tangent(context, context.tangent(0));
}

std::vector<Tensor> triangular_solve(const JvpContext& context) {
  Tensor da = context.tangent(0);
  if (da.defined()) {
    const int margin = context.attribute("unit_diagonal", false) ? 1 : 0;
    da = context.attribute("lower", false) ? tril(da, -margin) : triu(da, margin);
  }
  return solution_tangent(context, da);
}

std::vector<Tensor> solve_transpose(const TransposeContext& context) {
  std::vector<Tensor> operands(context.operands().begin(), context.operands().end());
  operands.back() = context.cotangent(0);
  const bool is_adjoint = context.attribute("adjoint", false);
  std::vector<Tensor> cotangents(operands.size());
  cotangents.back() = context.op()(operands, context.attributes().with("adjoint", !is_adjoint))[0];
  return cotangents;
}

}  // namespace tenfold::linalg::rules
