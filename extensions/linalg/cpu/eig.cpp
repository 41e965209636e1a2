#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/routines.h"
#include "extensions/linalg/cpu/tied_eigenvectors.h"

namespace tenfold::linalg::cpu {
namespace {

/// geev keeps the vectors of a conjugate pair of a real matrix as their real and imaginary parts.
template <class T>
void unpack_pairs(const T* packed, const std::complex<T>* values, Size n, std::complex<T>* out) {
  for (Size j = 0; j < n; ++j) {
    const T* const column = packed + j * n;
    if (values[j].imag() == 0 || j + 1 == n) {
      for (Size i = 0; i < n; ++i) out[i * n + j] = column[i];
      continue;
    }
    for (Size i = 0; i < n; ++i) {
      out[i * n + j] = {column[i], column[n + i]};
      out[i * n + j + 1] = {column[i], -column[n + i]};
    }
    ++j;
  }
}

// The vectors are computed even if they are not wanted. Without them geev rounds differently, and
// may find the values in another order, which the derivative of `eigvals` relies on.
template <class T>
Outcome eig_of(Problem& problem, bool has_vectors) {
  using Complex = std::complex<Real<T>>;
  const Size n = problem.operand<T>(0).rows;
  if (n == 0) return Outcome::Done;
  auto* const values = problem.result<Complex>(0);
  T* const a = problem.scratch.take<T>(n * n);
  T* const vectors = problem.scratch.take<T>(n * n);
  Real<T>* const reals = problem.scratch.take<Real<T>>(2 * n);
  const std::span<T> work = problem.scratch.rest<T>();
  if (!copy_finite_rows(problem.operand<T>(0).transposed(), a)) return Outcome::NotFinite;

  void* const geev = routines<T>().geev;
  if constexpr (is_real<T>) {
    if (call_lapack(geev, 'N', 'V', n, a, n, reals, reals + n, vectors, 1, vectors, n, work.data(),
                    work.size()) != 0) {
      return Outcome::NotConverged;
    }
    for (Size i = 0; i < n; ++i) values[i] = {reals[i], reals[n + i]};
    if (has_vectors) unpack_pairs(vectors, values, n, problem.result<Complex>(1));
  } else {
    if (call_lapack(geev, 'N', 'V', n, a, n, values, vectors, 1, vectors, n, work.data(),
                    work.size(), reals) != 0) {
      return Outcome::NotConverged;
    }
    if (has_vectors) copy_rows(column_major(vectors, n, n), problem.result<T>(1));
  }
  return Outcome::Done;
}

}  // namespace

void eig(const CpuKernelContext& context) {
  const bool has_vectors = context.result_count() == 2;
  for_each_problem(context,
                   [&]<class T>(Problem& problem, T) { return eig_of<T>(problem, has_vectors); });
  if (has_vectors) separate_tied_eigenvectors(context);
}

Dim eig_scratch(Dim n) { return (2 * n + 140) * n + reflector_block_elements; }

}  // namespace tenfold::linalg::cpu
