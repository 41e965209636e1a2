// Factorisations into triangles. From a = l u follows l⁻¹ da u⁻¹ = l⁻¹ dl + du u⁻¹, in which the
// first term is lower triangular and the second upper.

#include <vector>

#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/rules.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold::linalg::rules {
namespace {

Tensor solved(const Tensor& triangle, const Tensor& b, const ExtensionAttributes& attributes) {
  return linalg::ops::triangular_solve()({triangle, b}, attributes)[0];
}

/// `da` has been permuted. A pivot of zero fixes no column of l, so that column stays as it is. No
/// column of dl or row of du reads a later one, which a pivot that is only rounding makes huge.
Tensor packed_tangent(const JvpContext& context, const Tensor& da) {
  const Tensor& packed = context.result(0);
  const Dim k = minimum(row_count(packed), column_count(packed));
  const Tensor top = first_rows(packed, k);
  const Tensor square = first_columns(top, k);
  const Tensor singular = diagonal_of(square) == 0;
  const ExtensionAttributes failure = failure_attributes(context);

  const Tensor reduced =
      solved(square, first_rows(da, k), failure.with("lower", true).with("unit_diagonal", true));
  const Tensor both = over_triangle(first_columns(reduced, k), square, singular, failure);
  const Tensor du = triu(reduced - times(tril(both, -1), triu(top)));
  const Tensor moved = times(tril(first_columns(packed, k), -1), first_columns(du, k));
  const Tensor rest =
      first_columns(da, k) - moved - padded(first_columns(du, k), -2, row_count(da));
  const Tensor dl = tril(over_triangle(rest, square, singular, failure), -1);
  return padded(dl, -1, column_count(da)) + padded(du, -2, row_count(da));
}

}  // namespace

std::vector<Tensor> lu(const JvpContext& context) {
  return {packed_tangent(context, permuted_rows(context.tangent(0), context.result(1))), {}, {}};
}

std::vector<Tensor> lu_full_pivot(const JvpContext& context) {
  const Tensor da = permuted_rows(context.tangent(0), context.result(1));
  return {packed_tangent(context, permuted_columns(da, context.result(2))), {}, {}};
}

std::vector<Tensor> cholesky(const JvpContext& context) {
  const Tensor& l = context.result(0);
  const ExtensionAttributes lower = failure_attributes(context).with("lower", true);
  const Tensor both = solved(l, solved(l, hermitian_part(context.tangent(0)), lower),
                             lower.with("adjoint", true).with("from_right", true));
  // The two terms are each other's adjoints, so they share the diagonal.
  return {times(l, (tril(both) + tril(both, -1)) * 0.5)};
}

}  // namespace tenfold::linalg::rules
