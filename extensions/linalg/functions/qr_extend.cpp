#include <utility>
#include <vector>

#include "extensions/errors.h"
#include "extensions/linalg/functions/operands.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/linalg/factorisations.h"
#include "tenfold/linalg/norms.h"
#include "tenfold/manipulation.h"
#include "tenfold/operators.h"

namespace tenfold::linalg {
namespace {

constexpr std::string_view caller = "qr_extend";

/// Elements in (-1, 1) that have nothing to do with any matrix that a program would make.
Tensor patternless(const Tensor& like) {
  const Shape shape = {row_count(like), column_count(like)};
  const Tensor i = iota(shape, 0, float64, like.device()) + 1.5;
  const Tensor j = iota(shape, 1, float64, like.device()) + 2.25;
  return astype(sin(sin(i * j + j * j) * 4096), real_dtype(like.dtype()));
}

/// Orthonormal columns that extend `q` to span `columns`, one after another, by Gram-Schmidt.
///
/// A column that is zero, or depends on those before it, has no direction of its own. So all are
/// shaken by as much as rounding would, and the result is made orthogonal a second time.
Tensor further_basis(const Tensor& q, const Tensor& columns, const QrOptions& options) {
  const Tensor qh = adjoint(q);
  const auto outside = [&](const Tensor& x) { return x - matmul(q, matmul(qh, x)); };
  const auto orthonormal = [&](const Tensor& x) {
    return qr(x, {.fix_phases = true, .nan_on_failure = options.nan_on_failure}).q;
  };
  const Tensor lengths = vector_norm(stop_gradient(columns), {.axes = -2, .keepdims = true});
  const Tensor shaken =
      columns / where(lengths > 0, lengths, 1) + patternless(columns) * epsilon(columns.dtype());
  return outside(orthonormal(outside(orthonormal(outside(outside(shaken))))));
}

}  // namespace

Qr qr_extend(const Qr& factors, const Tensor& columns, const QrOptions& options) {
  require_matrix(caller, factors.r);
  const System system(caller, factors.q, columns, -1);
  const Dim m = row_count(system.a);
  require_equal(caller, m, row_count(system.b), "the rows of q and of the new columns");
  require_equal(caller, column_count(system.a), row_count(factors.r),
                "the columns of q and the rows of r");
  const Dim k = minimum(m, column_count(factors.r));
  const bool is_complete = options.mode == QrMode::Complete;
  if (is_complete) {
    require_equal(caller, m, column_count(system.a), "in complete mode, the rows and columns of q");
  } else if (is_less_equal(k, column_count(system.a)) == Truth::No) {
    extensions::fail<ShapeError>("{}: the shapes {} and {} are not those of the factors of a QR",
                                 caller, to_string(factors.q.shape()),
                                 to_string(factors.r.shape()));
  }
  const DType dtype = working_dtype(caller, result_type(system.a.dtype(), factors.r.dtype()));
  const Tensor whole = with_batch(astype(system.a, dtype), system.batch);
  const Tensor q = first_columns(whole, k);
  const Tensor r = with_batch(astype(first_rows(factors.r, k), dtype), system.batch);
  const Tensor added = astype(system.b, dtype);

  const Dim room = minimum(m - k, column_count(added));
  const Tensor basis =
      is_complete ? columns_from(whole, k) : further_basis(q, first_columns(added, room), options);
  // In reduced mode this only clears the rounding from below the diagonal, and from its phases.
  const Qr corner = qr(matmul(adjoint(basis), added),
                       {QrMode::Complete, options.fix_phases, options.nan_on_failure});
  auto widths = InlineVector<PadWidth>::filled(r.shape().size(), {});
  widths[widths.size() - 2].high = row_count(corner.r);
  return {concat({q, matmul(basis, corner.q)}, -1),
          concat({pad(r, widths), concat({matmul(adjoint(q), added), corner.r}, -2)}, -1)};
}

}  // namespace tenfold::linalg
