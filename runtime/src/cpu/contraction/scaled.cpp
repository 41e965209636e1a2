#include "runtime/src/cpu/contraction/scaled.h"

#include <complex>
#include <vector>

#include "runtime/src/cpu/contraction/contraction.h"
#include "runtime/src/cpu/contraction/cost.h"
#include "runtime/src/cpu/contraction/matrix_product.h"
#include "runtime/src/cpu/contraction/plan.h"

namespace tenfold::cpu_kernels {
namespace {

template <class T>
void multiply_by_rows(const MatrixProduct& product, T alpha, T beta) {
  std::vector<T> sums(product.n);
  for (std::int64_t i = 0; i < product.batch * product.m; ++i) {
    MatrixProduct row = part_of(product, {i % product.m, 1}, {0, product.n}, {0, product.k});
    for (Matrix* const matrix : {&row.a, &row.b, &row.c}) {
      matrix->data += i / product.m * matrix->batch_stride;
    }
    const Matrix c = row.c;
    row.batch = 1;
    row.accumulate = false;
    row.c = {.data = reinterpret_cast<std::byte*>(sums.data()), .column_stride = sizeof(T)};
    loops().product(dtype_of<T>)(row);
    for (std::int64_t j = 0; j < product.n; ++j) {
      T& element = *reinterpret_cast<T*>(c.data + j * c.column_stride);
      element = beta == T(0) ? alpha * sums[j] : alpha * sums[j] + beta * element;
    }
  }
}

}  // namespace

void multiply_without_blas(DType dtype, const MatrixProduct& product, const ProductScales& scales) {
  using Complex64 = std::complex<float>;
  const std::complex<double> alpha = scales.alpha;
  const std::complex<double> beta = product.accumulate ? 1 : scales.beta;
  if (alpha == 1.0 && (product.accumulate || beta == 0.0)) return loops().product(dtype)(product);
  switch (dtype) {
    case float32: return multiply_by_rows(product, Complex64(alpha).real(), Complex64(beta).real());
    case float64: return multiply_by_rows(product, alpha.real(), beta.real());
    case complex64: return multiply_by_rows(product, Complex64(alpha), Complex64(beta));
    default: return multiply_by_rows(product, alpha, beta);
  }
}

ScaledProduct contract_scaled(const DotAttributes& attributes, const ArrayRef& lhs,
                              const ArrayRef& rhs, const ArrayRef& result,
                              const ProductScales& scales) {
  if (is_empty(lhs)) return ScaledProduct::BestInPieces;
  const AxisGroups groups = group_axes(attributes.dimensions, lhs, rhs, result);
  if (groups.k.empty()) return ScaledProduct::BestInPieces;
  const bool adds = scales.beta == 1.0;
  const bool suits_own_loop = scales.alpha == 1.0 && (adds || scales.beta == 0.0);

  if (auto tiny = as_tiny_product(groups, attributes.conjugate_lhs, attributes.conjugate_rhs)) {
    if (!suits_own_loop) return ScaledProduct::BestInPieces;
    tiny->a.data = lhs.data;
    tiny->b.data = rhs.data;
    tiny->c.data = result.data;
    tiny->accumulate = adds;
    loops().product(result.dtype)(*tiny);
    return ScaledProduct::Written;
  }

  ContractionPlan plan = plan_for(attributes, groups, result.dtype);
  // Each part of a cut sum has a result of its own anyway.
  if (plan.k_parts > 1) return ScaledProduct::BestWhole;
  if (!is_contiguous(result.shape, result.strides)) {
    const ContractionPlan dense =
        plan_for(attributes, group_axes(attributes.dimensions, lhs, rhs), result.dtype);
    const double copy_nanoseconds = packing_nanoseconds(count_of(result) * item_bytes(result));
    if (plan.nanoseconds > 1.25 * dense.nanoseconds + copy_nanoseconds ||
        (dense.uses_blas && !plan.uses_blas && !suits_own_loop)) {
      return dense.uses_blas ? ScaledProduct::BestWhole : ScaledProduct::BestInPieces;
    }
  }
  if (!plan.uses_blas && !suits_own_loop) return ScaledProduct::BestInPieces;
  plan.product.accumulate = adds;
  contract_as_planned(plan, lhs.data, rhs.data, result, nullptr, scales);
  return ScaledProduct::Written;
}

}  // namespace tenfold::cpu_kernels
