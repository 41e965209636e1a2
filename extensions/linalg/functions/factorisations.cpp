#include "tenfold/linalg/factorisations.h"

#include <cmath>
#include <utility>
#include <vector>

#include "extensions/linalg/functions/operands.h"
#include "extensions/linalg/functions/phases.h"
#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/values.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg {
namespace {

Eigensystem eigensystem(std::string_view caller, const Extension& op, const Tensor& a,
                        const EigenOptions& options) {
  std::vector<Tensor> results =
      op({as_square_matrices(caller, a)},
         attributes(caller, options.nan_on_failure, {}, options.broadening));
  if (options.fix_phases) results[1] = results[1] * conj(phases_of_columns(results[1]));
  return {std::move(results[0]), std::move(results[1])};
}

std::vector<Tensor> qr_factors(std::string_view caller, const Extension& op, const Tensor& a,
                               const QrOptions& options) {
  std::vector<Tensor> results = op(
      {as_matrices(caller, a)},
      attributes(caller, options.nan_on_failure, {{"complete", options.mode == QrMode::Complete}}));
  if (!options.fix_phases) return results;
  Tensor& q = results[0];
  Tensor& r = results[1];
  const Tensor pivots = real(diagonal_of(stop_gradient(r)));
  auto widths = InlineVector<PadWidth>::filled(pivots.shape().size(), {});
  widths.back().high = row_count(r) - pivots.shape().back();
  const Tensor flips = pad(pivots, widths) < 0;
  q = where(expand_dims(flips, -2), -q, q);
  // Subtracting from zero keeps the zeros below the diagonal positive.
  r = where(expand_dims(flips, -1), 0 - r, r);
  return results;
}

/// l and u from the matrix that holds both.
std::pair<Tensor, Tensor> unpack(const Tensor& packed) {
  const Dim m = row_count(packed);
  const Dim k = minimum(m, column_count(packed));
  const Tensor ones = eye(m, {.columns = k, .dtype = packed.dtype(), .device = packed.device()});
  return {tril(first_columns(packed, k), -1) + ones, triu(first_rows(packed, k))};
}

}  // namespace

Svd svd(const Tensor& a, const SvdOptions& options) {
  std::vector<Tensor> results =
      ops::svd()({as_matrices("svd", a)},
                 attributes("svd", options.nan_on_failure,
                            {{"full_matrices", options.full_matrices}}, options.broadening));
  Svd factors = {std::move(results[0]), std::move(results[1]), std::move(results[2])};
  if (!options.fix_phases) return factors;
  const Tensor phases = phases_of_columns(factors.u);
  const Dim k = factors.s.shape().back();
  Tensor row_phases = first_columns(phases, k);
  if (row_count(factors.vh) != k) {
    // The rows that have no value are free, and are fixed as the columns of u are.
    const Tensor unpaired = matrix_transpose(rows_from(factors.vh, k));
    row_phases = concat({row_phases, conj(phases_of_columns(unpaired))}, -1);
  }
  return {factors.u * conj(phases), factors.s, factors.vh * matrix_transpose(row_phases)};
}

Tensor svdvals(const Tensor& a, const FailureOptions& options) {
  return rules::values_of(ops::svdvals(), rules::svdvals_with_tangent, as_matrices("svdvals", a),
                          attributes("svdvals", options.nan_on_failure));
}

Eigensystem eigh(const Tensor& a, const EigenOptions& options) {
  return eigensystem("eigh", ops::eigh(), a, options);
}

Tensor eigvalsh(const Tensor& a, const FailureOptions& options) {
  return rules::values_of(ops::eigvalsh(), rules::eigvalsh_with_tangent,
                          as_square_matrices("eigvalsh", a),
                          attributes("eigvalsh", options.nan_on_failure));
}

Eigensystem eig(const Tensor& a, const EigenOptions& options) {
  return eigensystem("eig", ops::eig(), a, options);
}

Tensor eigvals(const Tensor& a, const FailureOptions& options) {
  return rules::values_of(ops::eigvals(), rules::eigvals_with_tangent,
                          as_square_matrices("eigvals", a),
                          attributes("eigvals", options.nan_on_failure));
}

Qr qr(const Tensor& a, const QrOptions& options) {
  std::vector<Tensor> results = qr_factors("qr", ops::qr(), a, options);
  return {std::move(results[0]), std::move(results[1])};
}

PivotedQr qr_pivoted(const Tensor& a, const QrOptions& options) {
  std::vector<Tensor> results = qr_factors("qr_pivoted", ops::qr_pivoted(), a, options);
  return {std::move(results[0]), std::move(results[1]), std::move(results[2])};
}

Lu lu(const Tensor& a, const FailureOptions& options) {
  const std::vector<Tensor> results =
      ops::lu()({as_matrices("lu", a)}, attributes("lu", options.nan_on_failure));
  auto [l, u] = unpack(results[0]);
  return {results[1], std::move(l), std::move(u)};
}

FullLu lu_full_pivot(const Tensor& a, const FailureOptions& options) {
  const std::vector<Tensor> results = ops::lu_full_pivot()(
      {as_matrices("lu_full_pivot", a)}, attributes("lu_full_pivot", options.nan_on_failure));
  auto [l, u] = unpack(results[0]);
  return {results[1], results[2], std::move(l), std::move(u)};
}

Tensor cholesky(const Tensor& a, const CholeskyOptions& options) {
  Tensor l = ops::cholesky()({as_square_matrices("cholesky", a)},
                             attributes("cholesky", options.nan_on_failure))[0];
  return options.upper ? adjoint(l) : l;
}

}  // namespace tenfold::linalg
