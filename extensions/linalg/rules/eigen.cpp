// The vectors move as dv = v Ω, where Ω keeps v⁻¹ a v diagonal. For K = v⁻¹ da v that gives
// Ω_ij = K_ij / (λ_j - λ_i), and the values move by the diagonal of K.

#include <array>
#include <vector>

#include "extensions/linalg/ops/ops.h"
#include "extensions/linalg/rules/algebra.h"
#include "extensions/linalg/rules/gap_division.h"
#include "extensions/linalg/rules/rules.h"
#include "extensions/linalg/rules/spectral.h"
#include "extensions/linalg/rules/values.h"
#include "tenfold/elementwise.h"
#include "tenfold/indexing.h"
#include "tenfold/operators.h"
#include "tenfold/reductions.h"

namespace tenfold::linalg::rules {
namespace {

Tensor commutator(const Tensor& x, const Tensor& y) { return times(x, y) - times(y, x); }

/// v⁻¹ a v. The vectors of a defective matrix are dependent to within rounding, and are a failure.
Tensor in_basis(const Tensor& a, const Tensor& v, const ExtensionAttributes& given) {
  const ExtensionAttributes failure =
      given.with("caller", "eig's derivative, which must invert the eigenvectors");
  const std::vector<Tensor> lu = linalg::ops::lu()({stop_gradient(v)}, failure);
  const Tensor is_lost = (abs(lu[0]) <= tie_share(v.dtype())) & (identity_like(v) == 1);
  const Tensor moved = times(a.dtype() == v.dtype() ? a : astype(a, v.dtype()), v);
  return linalg::ops::lu_solve()({v, where(is_lost, 0, lu[0]), lu[1], moved}, failure)[0];
}

std::vector<Tensor> eigh_system(const ExtensionAttributes& /*attributes*/,
                                std::span<const Tensor> factors, std::span<const Tensor> unknowns) {
  const Tensor& v = factors[1];
  return {commutator(unknowns[0], hermitian_part(adjoint_times(v, times(factors[0], v))))};
}

std::vector<Tensor> eig_system(const ExtensionAttributes& /*attributes*/,
                               std::span<const Tensor> factors, std::span<const Tensor> unknowns) {
  // The first derivative has solved with the same vectors, and reported any failure.
  return {commutator(unknowns[0], in_basis(factors[0], factors[1], {{"nan_on_failure", true}}))};
}

/// v Ω.
Tensor turned(const Extension& division, const Tensor& a, const Eigensystem& system,
              const Tensor& k, double share, const Blocks& blocks = {}) {
  const Tensor values = stop_gradient(system.eigenvalues);
  const Tensor gaps = as_divisors(as_row(values) - as_column(values),
                                  as_row(largest_size(values) * share), blocks.pairs());
  const Tensor& v = system.eigenvectors;
  return times(v, divide_by_gaps(division, {a, v}, std::array{Quotient{k, gaps}})[0]);
}

/// Adds the multiple of each vector that keeps its length 1 and its largest element real.
Tensor normalised_tangent(const Tensor& v, const Tensor& dv) {
  if (!may_exceed(row_count(v), 0)) return dv;
  const Tensor largest = argmax(abs(stop_gradient(v)), -2, {.keepdims = true});
  const Tensor turn = imag(take_along_axis(dv, largest, -2) / take_along_axis(v, largest, -2));
  return dv - v * (as_row(column_products(v, dv)) + turn * std::complex(0.0, 1.0));
}

}  // namespace

const Extension& eigh_division() {
  static const Extension op = gap_division("tenfold.linalg.eigh_division", 2, eigh_system);
  return op;
}

const Extension& eig_division() {
  static const Extension op = gap_division("tenfold.linalg.eig_division", 2, eig_system);
  return op;
}

Eigensystem eigh_tangent(const Tensor& a, const Eigensystem& system, const Tensor& da, double share,
                         const Blocks& blocks) {
  const Tensor& v = system.eigenvectors;
  const Tensor dav = times(da, v);
  return {column_products(v, dav),
          turned(eigh_division(), a, system, hermitian_part(adjoint_times(v, dav)), share, blocks)};
}

std::vector<Tensor> eigh(const JvpContext& context) {
  const auto [values, vectors] =
      eigh_tangent(context.operand(0), {context.result(0), context.result(1)}, context.tangent(0),
                   tie_share(context));
  return {values, vectors};
}

Values eigvalsh_with_tangent(const Tensor& a, const Tensor& da,
                             const ExtensionAttributes& failure) {
  const std::vector<Tensor> system = linalg::ops::eigh()({a}, failure);
  return {system[0], column_products(system[1], times(da, system[1]))};
}

std::vector<Tensor> eig(const JvpContext& context) {
  const Tensor& v = context.result(1);
  const Tensor k = in_basis(context.tangent(0), v, failure_attributes(context));
  const Tensor dv =
      turned(eig_division(), context.operand(0), {context.result(0), v}, k, tie_share(context));
  return {diagonal_of(k), normalised_tangent(v, dv)};
}

Values eigvals_with_tangent(const Tensor& a, const Tensor& da, const ExtensionAttributes& failure) {
  const std::vector<Tensor> system = linalg::ops::eig()({a}, failure);
  return {system[0], diagonal_of(in_basis(da, system[1], failure))};
}

}  // namespace tenfold::linalg::rules
