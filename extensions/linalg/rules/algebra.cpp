#include "extensions/linalg/rules/algebra.h"

#include <utility>
#include <vector>

#include "extensions/linalg/ops/ops.h"
#include "tenfold/contraction.h"
#include "tenfold/creation.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::rules {
namespace {

Tensor product(const Tensor& a, bool adjoint_a, const Tensor& b, bool adjoint_b) {
  AxisList batch;
  for (int axis = 0; axis < a.ndim() - 2; ++axis) batch.push_back(axis);
  const bool complex = is_complex(a.dtype());
  return dot_general(a, b, {{adjoint_a ? -2 : -1}, {adjoint_b ? -1 : -2}, batch, batch},
                     {complex && adjoint_a, complex && adjoint_b});
}

}  // namespace

Tensor padded(const Tensor& x, int axis, Dim extent, const Operand& value) {
  const int along = x.ndim() + axis;
  if (!may_exceed(extent, x.shape()[along])) return x;
  auto widths = InlineVector<PadWidth>::filled(x.ndim(), {});
  widths[along].high = extent - x.shape()[along];
  return pad(x, widths, {value});
}

Tensor conjugate(const Tensor& x) { return is_complex(x.dtype()) ? conj(x) : x; }
Tensor real_part(const Tensor& x) { return is_complex(x.dtype()) ? real(x) : x; }

Tensor hermitian_part(const Tensor& a) { return (a + adjoint(a)) * 0.5; }

Tensor times(const Tensor& a, const Tensor& b) { return product(a, false, b, false); }
Tensor adjoint_times(const Tensor& a, const Tensor& b) { return product(a, true, b, false); }
Tensor times_adjoint(const Tensor& a, const Tensor& b) { return product(a, false, b, true); }

Tensor column_products(const Tensor& a, const Tensor& b) {
  return real_part(sum(conjugate(a) * b, -2));
}

Tensor permuted_rows(const Tensor& a, const Tensor& rows) {
  return take_along_axis(a, as_column(rows), -2);
}

Tensor permuted_columns(const Tensor& a, const Tensor& columns) {
  return take_along_axis(a, as_row(columns), -1);
}

Tensor complement_tangent(const Tensor& basis, const Tensor& tangent, const Tensor& complement) {
  return -times(basis, adjoint_times(tangent, complement));
}

ExtensionAttributes failure_attributes(const ExtensionContext& context) {
  std::vector<ExtensionAttributes::Entry> kept;
  for (const ExtensionAttributes::Entry& entry : context.attributes().entries()) {
    if (entry.first == "caller" || entry.first == "nan_on_failure") kept.push_back(entry);
  }
  return ExtensionAttributes(std::move(kept));
}

Tensor over_triangle(const Tensor& x, const Tensor& t, const Tensor& skipped,
                     const ExtensionAttributes& failure) {
  const Tensor mask = as_row(skipped);
  return linalg::ops::triangular_solve()({where(mask, identity_like(t), t), where(mask, 0, x)},
                                         failure.with("from_right", true))[0];
}

}  // namespace tenfold::linalg::rules
