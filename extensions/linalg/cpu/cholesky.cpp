#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/routines.h"

namespace tenfold::linalg::cpu {
namespace {

/// Up to this order, plain loops beat LAPACK.
constexpr Size most_for_loops = 12;

template <class T>
bool cholesky_by_loops(T* a, Size n) {
  for (Size j = 0; j < n; ++j) {
    const T* const top = a + j * n;
    Real<T> pivot = 0;
    for (Size i = j; i < n; ++i) {
      T* const row = a + i * n;
      T rest = row[j];
      for (Size p = 0; p < j; ++p) rest -= times(row[p], conjugate(top[p]));
      if (i > j) {
        row[j] = rest / pivot;
      } else if (std::real(rest) > 0) {
        row[j] = pivot = std::sqrt(std::real(rest));
      } else {
        return false;
      }
    }
  }
  return true;
}

template <class T>
Outcome cholesky_of(Problem& problem) {
  const Size n = problem.operand<T>(0).rows;
  T* const l = problem.result<T>(0);
  if (!copy_hermitian_part(problem.operand<T>(0), l)) return Outcome::NotFinite;
  // To LAPACK the matrix is conj(a), whose upper factor is the transpose of l.
  const bool is_definite = n <= most_for_loops
                               ? cholesky_by_loops(l, n)
                               : call_lapack(routines<T>().potrf, 'U', n, l, n) == 0;
  if (!is_definite) return Outcome::NotPositiveDefinite;
  for (Size i = 0; i < n; ++i) {
    // OpenBLAS lets a pivot pass that overflow has made NaN.
    if (!is_finite(l[i * n + i])) return Outcome::NotPositiveDefinite;
    std::fill(l + i * n + i + 1, l + (i + 1) * n, T(0));
  }
  return Outcome::Done;
}

}  // namespace

void cholesky(const CpuKernelContext& context) {
  for_each_problem(context, []<class T>(Problem& problem, T) { return cholesky_of<T>(problem); });
}

}  // namespace tenfold::linalg::cpu
