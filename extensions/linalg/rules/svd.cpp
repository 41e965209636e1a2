// With v = vhᴴ, the vectors move as du = u Ωu + Z and dvh = W - Ωv vh. The Ω are skew-Hermitian, Z
// is orthogonal to u, and W to vh. They are chosen so that uᴴ a v stays diagonal, and a v and uᴴ a
// stay in the spans of u and vh. For P = uᴴ da v that gives
//
//   (Ωu + Ωv)_ij = (P + Pᴴ)_ij / (s_j - s_i)      Z = (da v - u P) / s
//   (Ωu - Ωv)_ij = (P - Pᴴ)_ij / (s_j + s_i)      W = (uᴴ da - P vh) / s
//
// in which no value is squared, so tiny ones do not underflow. The diagonal of the second is the
// phase between a complex u and its v.

#include <vector>

#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/gap_division.h"
#include "extensions/linalg/rules/rules.h"
#include "extensions/linalg/rules/spectral.h"
#include "extensions/linalg/rules/values.h"
#include "tenfold/elementwise.h"
#include "tenfold/operators.h"

namespace tenfold::linalg::rules {
namespace {

/// The unknowns are Ωu + Ωv, Ωu - Ωv, then Z if the attribute "tall" is set, and W if "wide" is.
std::vector<Tensor> svd_system(const ExtensionAttributes& attributes,
                               std::span<const Tensor> factors, std::span<const Tensor> unknowns) {
  const Tensor& a = factors[0];
  const Tensor& u = factors[1];
  const Tensor& vh = factors[2];
  const Tensor left = (unknowns[0] + unknowns[1]) * 0.5;
  const Tensor right = (unknowns[0] - unknowns[1]) * 0.5;
  const Tensor av = times_adjoint(a, vh);
  const Tensor core = adjoint_times(u, av);

  // What P and Pᴴ must be for the core not to change.
  Tensor p = times(left, core) - times(core, right);
  Tensor ph = times_adjoint(right, core) - adjoint_times(core, left);
  std::vector<Tensor> sides(2);
  if (attributes.get("tall", false)) {
    const Tensor& z = unknowns[2];
    const Tensor outside = av - times(u, core);
    p = p - adjoint_times(z, outside);
    ph = ph - adjoint_times(outside, z);
    sides.push_back(times(z, core) - times(outside, right));
  }
  if (attributes.get("wide", false)) {
    const Tensor& w = unknowns.back();
    const Tensor outside = adjoint_times(u, a) - times(core, vh);
    p = p - times_adjoint(outside, w);
    ph = ph - times_adjoint(w, outside);
    sides.push_back(times(core, w) + times(left, outside));
  }
  sides[0] = p + ph;
  sides[1] = p - ph;
  return sides;
}

/// The divisors of the motion out of the span of k vectors that have `length` elements.
Tensor outward_gaps(const Tensor& s, const Tensor& tolerance, const Blocks& blocks, Dim length) {
  Tensor ignored = blocks.dropped;
  // At sizes where there is no outside, only rounding would be divided.
  if (const Dim k = s.shape().back(); may_exceed(k + 1, length)) {
    const Tensor is_square = size_value(length) == k;
    ignored = ignored.defined() ? ignored | is_square : is_square;
  }
  return as_divisors(s, tolerance, ignored);
}

}  // namespace

const Extension& svd_division() {
  static const Extension op = gap_division("tenfold.linalg.svd_division", 3, svd_system);
  return op;
}

Svd svd_tangent(const Tensor& a, const Svd& factors, const Tensor& da, double share,
                const Blocks& blocks) {
  const Tensor& u = factors.u;
  const Tensor& vh = factors.vh;
  const Tensor s = stop_gradient(factors.s);
  const bool tall = may_exceed(row_count(a), column_count(a));
  const bool wide = may_exceed(column_count(a), row_count(a));

  const Tensor dav = times_adjoint(da, vh);
  const Tensor p = adjoint_times(u, dav);
  const Tensor ph = adjoint(p);
  const Tensor tolerance = largest_size(s) * share;
  const Tensor for_pairs = as_row(tolerance);
  const Tensor merged = blocks.pairs();
  const Tensor s_i = as_column(s);
  const Tensor s_j = as_row(s);
  std::vector<Quotient> quotients = {{p + ph, as_divisors(s_j - s_i, for_pairs, merged)},
                                     {p - ph, as_divisors(s_j + s_i, for_pairs, merged)}};
  if (tall) {
    quotients.push_back(
        {dav - times(u, p), as_row(outward_gaps(s, tolerance, blocks, row_count(a)))});
  }
  if (wide) {
    quotients.push_back({adjoint_times(u, da) - times(p, vh),
                         as_column(outward_gaps(s, tolerance, blocks, column_count(a)))});
  }
  const std::vector<Tensor> x =
      divide_by_gaps(svd_division(), {a, u, vh}, quotients, {{"tall", tall}, {"wide", wide}});

  // A loss that reads only the values pays for one product.
  Svd tangent{times(u, (x[0] + x[1]) * 0.5), column_products(u, dav),
              times((x[1] - x[0]) * 0.5, vh)};
  if (tall) tangent.u = tangent.u + x[2];
  if (wide) tangent.vh = tangent.vh + x.back();
  return tangent;
}

std::vector<Tensor> svd(const JvpContext& context) {
  const Tensor& u = context.result(0);
  const Tensor& vh = context.result(2);
  const Dim k = context.result(1).shape().back();
  const Svd thin{first_columns(u, k), context.result(1), first_rows(vh, k)};
  auto [du, ds, dvh] =
      svd_tangent(context.operand(0), thin, context.tangent(0), tie_share(context));
  if (may_exceed(column_count(u), k)) {
    du = concat({du, complement_tangent(thin.u, du, columns_from(u, k))}, -1);
  }
  if (may_exceed(row_count(vh), k)) {
    dvh = concat({dvh, -times(times_adjoint(rows_from(vh, k), dvh), thin.vh)}, -2);
  }
  return {du, ds, dvh};
}

Values svdvals_with_tangent(const Tensor& a, const Tensor& da, const ExtensionAttributes& failure) {
  const std::vector<Tensor> factors = linalg::ops::svd()({a}, failure);
  return {factors[1], column_products(factors[0], times_adjoint(da, factors[2]))};
}

}  // namespace tenfold::linalg::rules
