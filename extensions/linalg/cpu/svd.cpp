#include "extensions/linalg/cpu/svd.h"

#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/small.h"

namespace tenfold::linalg::cpu {

template <class T>
Outcome svd_by_lapack(const Routines& lapack, const TallSvd<T>& job, Scratch scratch) {
  const Size m = job.a.rows;
  const Size n = job.a.columns;
  const char what = job.u == nullptr ? 'N' : job.u_columns == n ? 'S' : 'A';
  T* const a = scratch.take<T>(m * n);
  int* const integers = scratch.take<int>(8 * n);
  Real<T>* const reals =
      scratch.take<Real<T>>(is_real<T> ? 0 : 7 * n + (what == 'N' ? 0 : 5 * n * n + 2 * m * n));
  const std::span<T> work = scratch.rest<T>();

  // gesdd can loop for ever on an infinity.
  if (!copy_finite_rows(job.a.transposed(), a)) return Outcome::NotFinite;
  const auto run = [&](void* routine, auto... whats) {
    return [=](auto... tail) {
      return call_lapack(routine, whats..., m, n, a, m, job.s, job.u, m, job.vh, n, work.data(),
                         work.size(), tail...);
    };
  };
  const auto divide = run(lapack.gesdd, what);
  const auto has_finite_vectors = [&] {
    return job.u == nullptr || (are_finite(job.u, m * n) && are_finite(job.vh, n * n));
  };
  // Some of its failures give NaN and report nothing.
  if ((is_real<T> ? divide(integers) : divide(reals, integers)) == 0 && has_finite_vectors()) {
    return Outcome::Done;
  }
  copy_rows(job.a.transposed(), a);
  const auto iterate = run(lapack.gesvd, what, what);
  const int info = is_real<T> ? iterate() : iterate(reals);
  return info == 0 && has_finite_vectors() ? Outcome::Done : Outcome::NotConverged;
}

template Outcome svd_by_lapack(const Routines&, const TallSvd<double>&, Scratch);
template Outcome svd_by_lapack(const Routines&, const TallSvd<std::complex<double>>&, Scratch);

namespace {

/// Up to this many elements, plain loops beat LAPACK.
constexpr Size most_for_loops = 32 * 32;

template <class T>
bool svd_by_loops(const TallSvd<T>& job, Scratch scratch) {
  const Size m = job.a.rows;
  const Size n = job.a.columns;
  T* const a = scratch.take<T>(m * n);
  if (!copy_finite_rows(job.a.transposed(), a) ||
      !small::svd(a, m, n, job.u, job.u_columns, job.s, job.vh, scratch)) {
    return false;
  }
  if (job.vh == nullptr) return true;
  transpose_square(job.vh, n);
  if (!is_real<T>) std::transform(job.vh, job.vh + n * n, job.vh, conjugate<T>);
  return true;
}

template <class T>
Outcome tall_svd(const TallSvd<T>& job, Scratch scratch) {
  if (job.a.columns == 0) {
    if (job.u != nullptr) set_identity(job.u, job.u_columns, job.a.rows);
    return Outcome::Done;
  }
  const Size elements = job.a.rows * std::max(job.a.columns, job.u_columns);
  if (elements <= most_for_loops && svd_by_loops(job, scratch)) return Outcome::Done;
  return svd_by_lapack(routines<T>(), job, scratch);
}

template <class T>
Outcome values_of(Problem& problem) {
  const Matrix<const T> a = problem.operand<T>(0);
  return tall_svd<T>(
      {a.rows > a.columns ? a : a.transposed(), nullptr, 0, problem.result<Real<T>>(0), nullptr},
      problem.scratch);
}

template <class T>
Outcome factors_of(Problem& problem, bool full_matrices) {
  const Matrix<const T> a = problem.operand<T>(0);
  const Size m = a.rows;
  const Size n = a.columns;
  T* const u = problem.result<T>(0);
  Real<T>* const s = problem.result<Real<T>>(1);
  T* const vh = problem.result<T>(2);
  // The column-major factors of the transpose are the row-major ones of `a`, swapped.
  if (m <= n)
    return tall_svd<T>({a.transposed(), vh, full_matrices ? n : m, s, u}, problem.scratch);

  T* const columns = full_matrices ? u : problem.scratch.take<T>(m * n);
  const Outcome outcome = tall_svd<T>({a, columns, full_matrices ? m : n, s, vh}, problem.scratch);
  if (outcome != Outcome::Done) return outcome;
  transpose_square(vh, n);
  if (full_matrices) {
    transpose_square(u, m);
  } else {
    copy_rows(column_major(columns, m, n), u);
  }
  return outcome;
}

}  // namespace

void svd(const CpuKernelContext& context) {
  const bool has_vectors = context.result_count() == 3;
  const bool full_matrices = context.attribute("full_matrices", false);
  for_each_problem(context, [&]<class T>(Problem& problem, T) {
    return has_vectors ? factors_of<T>(problem, full_matrices) : values_of<T>(problem);
  });
}

// The documented least of gesdd and gesvd, with room for blocks of 64 columns.
Dim svd_scratch(Dim m, Dim n, bool vectors, bool full_matrices) {
  const Dim k = minimum(m, n);
  const Dim for_values = m * n + 220 * k + maximum(m, n) + reflector_block_elements;
  if (!vectors) return for_values;
  return for_values + 2 * m * n + 5 * k * k + (full_matrices ? 64 * maximum(m, n) : Dim(0));
}

}  // namespace tenfold::linalg::cpu
