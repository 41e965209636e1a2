#include <numeric>

#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/routines.h"

namespace tenfold::linalg::cpu {
namespace {

/// Up to this many elements, plain loops beat LAPACK.
constexpr Size most_for_loops = 24 * 24;

/// Takes multiples of row `step` of a row-major matrix from the rows below it.
template <class T>
void eliminate(T* a, Size m, Size n, Size step) {
  const T* __restrict const top = a + step * n;
  // Then all that lies below it is zero too.
  if (top[step] == T(0)) return;
  for (Size i = step + 1; i < m; ++i) {
    T* __restrict const row = a + i * n;
    // A quotient, unlike a product with the reciprocal, is exactly 1 for equal rows.
    const T factor = row[step] / top[step];
    row[step] = factor;
    for (Size j = step + 1; j < n; ++j) row[j] -= times(factor, top[j]);
  }
}

template <class T>
void swap_rows(T* a, Size n, Size* rows, Size first, Size second) {
  if (first == second) return;
  std::swap_ranges(a + first * n, a + (first + 1) * n, a + second * n);
  std::swap(rows[first], rows[second]);
}

/// These two return the sign of the permutation.
template <class T>
Size lu_by_loops(T* a, Size m, Size n, Size* rows) {
  Size sign = 1;
  for (Size step = 0; step < std::min(m, n); ++step) {
    Size pivot = step;
    Real<T> largest = rough_size(a[step * n + step]);
    for (Size i = step + 1; i < m; ++i) {
      const Real<T> size = rough_size(a[i * n + step]);
      pivot = size > largest ? i : pivot;
      largest = std::max(size, largest);
    }
    if (pivot != step) sign = -sign;
    swap_rows(a, n, rows, step, pivot);
    eliminate(a, m, n, step);
  }
  return sign;
}

/// It gives 0 if it met a pivot that OpenBLAS, which multiplies by reciprocals, gets wrong.
template <class T>
Size lu_by_lapack(T* a, Size m, Size n, Size* rows, int* swaps) {
  call_lapack(routines<T>().getrf, m, n, a, m, swaps);
  for (Size i = 0; i < std::min(m, n); ++i) {
    if (a[i * m + i] != T(0) && !has_safe_reciprocal(a[i * m + i])) return 0;
  }
  Size sign = 1;
  for (Size i = 0; i < std::min(m, n); ++i) {
    if (swaps[i] - 1 != i) sign = -sign;
    std::swap(rows[i], rows[swaps[i] - 1]);
  }
  return sign;
}

template <class T>
Outcome lu_of(Problem& problem) {
  const Matrix<const T> a = problem.operand<T>(0);
  const Size m = a.rows;
  const Size n = a.columns;
  T* const packed = problem.result<T>(0);
  Size* const rows = problem.result<Size>(1);
  Size& sign = *problem.result<Size>(2);
  std::iota(rows, rows + m, 0);
  if (m * n > most_for_loops) {
    T* const columns = problem.scratch.take<T>(m * n);
    if (!copy_finite_rows(a.transposed(), columns)) return Outcome::NotFinite;
    sign = lu_by_lapack(columns, m, n, rows, problem.scratch.take<int>(std::min(m, n)));
    if (sign != 0) {
      copy_rows(column_major(columns, m, n), packed);
      return Outcome::Done;
    }
  }
  if (!copy_finite_rows(a, packed)) return Outcome::NotFinite;
  sign = lu_by_loops(packed, m, n, rows);
  return Outcome::Done;
}

// LAPACK's getc2 takes only square matrices, and changes small pivots.
template <class T>
Outcome fully_pivoted_lu_of(Problem& problem) {
  const Size m = problem.operand<T>(0).rows;
  const Size n = problem.operand<T>(0).columns;
  T* const a = problem.result<T>(0);
  Size* const rows = problem.result<Size>(1);
  Size* const columns = problem.result<Size>(2);
  if (!copy_finite_rows(problem.operand<T>(0), a)) return Outcome::NotFinite;
  std::iota(rows, rows + m, 0);
  std::iota(columns, columns + n, 0);
  for (Size step = 0; step < std::min(m, n); ++step) {
    Size pivot = step * n + step;
    Real<T> largest = 0;
    for (Size i = step; i < m; ++i) {
      for (Size at = i * n + step; at < (i + 1) * n; ++at) {
        // The rough size is no less than the modulus, and far cheaper.
        if (rough_size(a[at]) > largest && std::abs(a[at]) > largest) {
          largest = std::abs(a[at]);
          pivot = at;
        }
      }
    }
    swap_rows(a, n, rows, step, pivot / n);
    const Size column = pivot % n;
    for (Size i = 0; i < m; ++i) std::swap(a[i * n + step], a[i * n + column]);
    std::swap(columns[step], columns[column]);
    eliminate(a, m, n, step);
  }
  return Outcome::Done;
}

}  // namespace

void lu(const CpuKernelContext& context) {
  for_each_problem(context, []<class T>(Problem& problem, T) { return lu_of<T>(problem); });
}

Dim lu_scratch(Dim m, Dim n) { return m * n + minimum(m, n); }

void lu_full_pivot(const CpuKernelContext& context) {
  for_each_problem(context,
                   []<class T>(Problem& problem, T) { return fully_pivoted_lu_of<T>(problem); });
}

}  // namespace tenfold::linalg::cpu
