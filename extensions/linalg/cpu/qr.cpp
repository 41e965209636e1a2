#include <numeric>

#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/routines.h"
#include "extensions/linalg/cpu/small.h"

namespace tenfold::linalg::cpu {
namespace {

/// Up to this many elements, plain loops beat LAPACK.
constexpr Size most_for_loops = 32 * 32;

/// Writes the `inner` rows of r, from the column-major matrix that has it above its reflectors.
template <class T>
void unpack_r(const T* packed, Size m, Size n, Size inner, T* r) {
  copy_rows(Matrix<const T>{packed, inner, n, 1, m}, r);
  for (Size i = 1; i < inner; ++i) std::fill_n(r + i * n, std::min(i, n), T(0));
}

template <class T>
bool qr_by_loops(const Matrix<const T>& a, Size inner, T* q, T* r, Scratch scratch) {
  T* const packed = scratch.take<T>(a.rows * a.columns);
  T* const columns = scratch.take<T>(a.rows * inner);
  if (!copy_finite_rows(a.transposed(), packed) ||
      !small::qr(packed, a.rows, a.columns, columns, inner, scratch)) {
    return false;
  }
  unpack_r(packed, a.rows, a.columns, inner, r);
  copy_rows(column_major(columns, a.rows, inner), q);
  return true;
}

template <class T>
void factor_with_pivots(T* a, Size m, Size n, T* scales, Size* columns, Scratch scratch) {
  int* const order = scratch.take<int>(n);
  Real<T>* const reals = scratch.take<Real<T>>(is_real<T> ? 0 : 2 * n);
  const std::span<T> work = scratch.rest<T>();
  std::fill_n(order, n, 0);
  const auto run = [&](auto... tail) {
    call_lapack(routines<T>().geqp3, m, n, a, m, order, scales, work.data(), work.size(), tail...);
  };
  is_real<T> ? run() : run(reals);
  for (Size j = 0; j < n; ++j) columns[j] = order[j] - 1;
}

template <class T>
Outcome qr_of(Problem& problem, bool complete, bool pivots) {
  const Matrix<const T> a = problem.operand<T>(0);
  const Size m = a.rows;
  const Size n = a.columns;
  const Size k = std::min(m, n);
  const Size inner = complete ? m : k;
  T* const q = problem.result<T>(0);
  T* const r = problem.result<T>(1);
  Size* const columns = problem.result<Size>(2);
  if (k == 0) {
    set_identity(q, m, inner);
    if (pivots) std::iota(columns, columns + n, 0);
    return Outcome::Done;
  }
  if (!pivots && m * std::max(n, inner) <= most_for_loops &&
      qr_by_loops(a, inner, q, r, problem.scratch)) {
    return Outcome::Done;
  }
  T* const packed = problem.scratch.take<T>(m * std::max(n, inner));
  T* const scales = problem.scratch.take<T>(k);
  const std::span<T> work = problem.scratch.rest<T>();
  if (!copy_finite_rows(a.transposed(), packed)) return Outcome::NotFinite;

  if (pivots) {
    factor_with_pivots(packed, m, n, scales, columns, problem.scratch);
  } else {
    call_lapack(routines<T>().geqrf, m, n, packed, m, scales, work.data(), work.size());
  }
  unpack_r(packed, m, n, inner, r);
  call_lapack(routines<T>().orgqr, m, inner, k, packed, m, scales, work.data(), work.size());
  copy_rows(column_major(packed, m, inner), q);
  return Outcome::Done;
}

}  // namespace

void qr(const CpuKernelContext& context) {
  const bool complete = context.attribute("complete", false);
  const bool pivots = context.result_count() == 3;
  for_each_problem(
      context, [&]<class T>(Problem& problem, T) { return qr_of<T>(problem, complete, pivots); });
}

Dim qr_scratch(Dim m, Dim n, bool complete) {
  const Dim width = complete ? maximum(m, n) : n;
  return m * width + (8 + minimum(minimum(m, n), 64)) * (width + 1) + reflector_block_elements;
}

}  // namespace tenfold::linalg::cpu
