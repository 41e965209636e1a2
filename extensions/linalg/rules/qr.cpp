// The first k columns of a fix q. With X = da r⁻¹ over those, dq = q Ω + (X - q qᴴ X), where the
// skew-Hermitian Ω agrees with qᴴ X below the diagonal and in the imaginary part of the diagonal.
//
// A column that depends on those before it fixes nothing, so it is left out of X. Its column of
// r = qᴴ a then moves below the diagonal too, which keeps the tangent of q r equal to da.

#include <utility>
#include <vector>

#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/rules.h"
#include "extensions/linalg/rules/ties.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::rules {
namespace {

/// Each column is measured against itself, since scaling one does not change q.
Tensor dependent_columns(const Tensor& triangle) {
  const Tensor sizes = abs(stop_gradient(triangle));
  return diagonal_of(sizes) <= sum(sizes * tie_share(sizes.dtype()), -2);
}

Tensor skew_from_lower(const Tensor& c) {
  Tensor lower = tril(c, -1);
  if (is_complex(c.dtype())) lower = lower + embed_diagonal(diagonal_of(c) * 0.5);
  return lower - adjoint(lower);
}

/// Zeros `dr` below the diagonal in the columns that fix q.
Tensor triangular_part(const Tensor& dr, const Tensor& dependent) {
  const Tensor free = padded(as_row(dependent), -1, column_count(dr), true);
  const Tensor rows = iota({row_count(dr), 1}, 0, int64, dr.device());
  return where(free | (rows <= iota({column_count(dr)}, 0, int64, dr.device())), dr, 0);
}

std::pair<Tensor, Tensor> qr_tangent(const JvpContext& context, const Tensor& a, const Tensor& da) {
  const Tensor& q = context.result(0);
  const Tensor& r = context.result(1);
  const Dim k = minimum(row_count(a), column_count(a));
  const Tensor triangle = first_columns(first_rows(r, k), k);
  const Tensor dependent = dependent_columns(triangle);
  const ExtensionAttributes failure = failure_attributes(context);
  const Tensor projected = adjoint_times(q, da);

  if (!may_exceed(row_count(a), column_count(a))) {
    const Tensor turn =
        skew_from_lower(over_triangle(first_columns(projected, k), triangle, dependent, failure));
    return {times(q, turn), triangular_part(projected - times(turn, r), dependent)};
  }
  const Tensor basis = first_columns(q, k);
  const Tensor x = over_triangle(first_columns(da, k), triangle, dependent, failure);
  const Tensor inside = adjoint_times(basis, x);
  Tensor dq = x + times(basis, skew_from_lower(inside) - inside);
  if (may_exceed(column_count(q), k)) {
    dq = concat({dq, complement_tangent(basis, dq, columns_from(q, k))}, -1);
  }
  return {dq, triangular_part(projected + adjoint_times(dq, a), dependent)};
}

}  // namespace

std::vector<Tensor> qr(const JvpContext& context) {
  const auto [dq, dr] = qr_tangent(context, context.operand(0), context.tangent(0));
  return {dq, dr};
}

std::vector<Tensor> qr_pivoted(const JvpContext& context) {
  const Tensor& columns = context.result(2);
  const auto [dq, dr] = qr_tangent(context, permuted_columns(context.operand(0), columns),
                                   permuted_columns(context.tangent(0), columns));
  return {dq, dr, {}};
}

}  // namespace tenfold::linalg::rules
