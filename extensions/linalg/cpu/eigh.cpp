#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/routines.h"
#include "extensions/linalg/cpu/small.h"

namespace tenfold::linalg::cpu {
namespace {

/// Up to this order, plain loops beat LAPACK.
constexpr Size most_for_loops = 32;

/// Overwrites the column-major `a` with its vectors, if those are wanted.
template <class T>
bool eigh_by_lapack(T* a, Size n, Real<T>* values, bool has_vectors, Scratch scratch) {
  const Size integer_count = 3 + 5 * n;
  const Size real_count = is_real<T> ? 0 : 1 + 5 * n + (has_vectors ? 2 * n * n : 0);
  int* const integers = scratch.take<int>(integer_count);
  Real<T>* const reals = scratch.take<Real<T>>(real_count);
  const std::span<T> work = scratch.rest<T>();
  const auto run = [&](auto... tail) {
    return call_lapack(routines<T>().syevd, has_vectors ? 'V' : 'N', 'L', n, a, n, values,
                       work.data(), work.size(), tail..., integers, integer_count);
  };
  return (is_real<T> ? run() : run(reals, real_count)) == 0;
}

template <class T>
Outcome eigh_of(Problem& problem, bool has_vectors) {
  const Matrix<const T> a = problem.operand<T>(0);
  const Size n = a.rows;
  if (n == 0) return Outcome::Done;
  Real<T>* const values = problem.result<Real<T>>(0);
  // The rows of the transpose are the columns that both methods take.
  const Matrix<const T> columns = is_real<T> ? a : a.transposed();
  T* const vectors = has_vectors ? problem.result<T>(1) : nullptr;
  const auto by_loops = [&](Scratch scratch) {
    T* const copy = scratch.take<T>(n * n);
    return copy_hermitian_part(columns, copy) && small::eigh(copy, n, values, vectors, scratch);
  };
  if (n > most_for_loops || !by_loops(problem.scratch)) {
    T* const copy = has_vectors ? vectors : problem.scratch.take<T>(n * n);
    if (!copy_hermitian_part(columns, copy)) return Outcome::NotFinite;
    if (!eigh_by_lapack(copy, n, values, has_vectors, problem.scratch)) {
      return Outcome::NotConverged;
    }
  }
  if (has_vectors) transpose_square(vectors, n);
  return Outcome::Done;
}

}  // namespace

void eigh(const CpuKernelContext& context) {
  const bool has_vectors = context.result_count() == 2;
  for_each_problem(context,
                   [&]<class T>(Problem& problem, T) { return eigh_of<T>(problem, has_vectors); });
}

Dim eigh_scratch(Dim n) { return (2 * n + 80) * n + reflector_block_elements; }

}  // namespace tenfold::linalg::cpu
