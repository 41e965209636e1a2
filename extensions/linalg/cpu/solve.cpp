#include "extensions/linalg/cpu/batch.h"
#include "extensions/linalg/cpu/kernels.h"
#include "extensions/linalg/cpu/routines.h"

namespace tenfold::linalg::cpu {
namespace {

/// Up to this many multiplications, plain loops beat the BLAS.
constexpr Size most_for_loops = 8 * 8 * 8;

/// A triangle of a matrix, one of whose strides is 1.
template <class T>
struct Triangle {
  Matrix<const T> a;
  bool is_lower;
  bool has_unit_diagonal;
  bool is_conjugated = false;

  Triangle transposed() const {
    return {a.transposed(), !is_lower, has_unit_diagonal, is_conjugated};
  }
  Triangle adjoint() const {
    return {a.transposed(), !is_lower, has_unit_diagonal, !is_conjugated};
  }
  T operator()(Size i, Size j) const { return is_conjugated ? conjugate(a(i, j)) : a(i, j); }
};

/// `a`, or a copy of it if the BLAS cannot read it where it lies.
template <class T>
Matrix<const T> readable(const Matrix<const T>& a, Scratch& scratch) {
  const Size n = a.rows;
  const auto is_pitch = [&](Size stride) {
    return stride >= n && stride <= std::numeric_limits<int>::max();
  };
  if ((a.column_stride == 1 && is_pitch(a.row_stride)) ||
      (a.row_stride == 1 && is_pitch(a.column_stride))) {
    return a;
  }
  T* const dense = scratch.take<T>(n * n);
  copy_rows(a, dense);
  return row_major(dense, n, n);
}

template <class T>
bool is_finite(const Triangle<T>& given) {
  const Triangle<T> t = given.a.column_stride == 1 ? given : given.transposed();
  const Size skipped = t.has_unit_diagonal ? 1 : 0;
  for (Size i = 0; i < t.a.rows; ++i) {
    const Size begin = t.is_lower ? 0 : i + skipped;
    const Size end = t.is_lower ? i + 1 - skipped : t.a.rows;
    if (!are_finite(&t.a(i, 0) + begin, end - begin)) return false;
  }
  return true;
}

template <class T>
Outcome check_pivots(const Matrix<const T>& a) {
  for (Size i = 0; i < a.rows; ++i) {
    if (!cpu::is_finite(a(i, i))) return Outcome::NotFinite;
    if (a(i, i) == T(0)) return Outcome::Singular;
  }
  return Outcome::Done;
}

template <class T>
void substitute_by_loops(const Triangle<T>& t, const Matrix<T>& x) {
  const Size n = x.rows;
  for (Size step = 0; step < n; ++step) {
    const Size j = t.is_lower ? step : n - 1 - step;
    if (!t.has_unit_diagonal) {
      const T pivot = t(j, j);
      for (Size c = 0; c < x.columns; ++c) x(j, c) /= pivot;
    }
    const Size end = t.is_lower ? n : j;
    const Size begin = t.is_lower ? j + 1 : 0;
    if (x.columns == 1) {
      const T known = x(j, 0);
      for (Size i = begin; i < end; ++i) x(i, 0) -= times(t(i, j), known);
      continue;
    }
    for (Size i = begin; i < end; ++i) {
      const T factor = t(i, j);
      for (Size c = 0; c < x.columns; ++c) x(i, c) -= times(factor, x(j, c));
    }
  }
}

template <class T>
void substitute_by_blas(const Triangle<T>& t, const Matrix<T>& x) {
  const Size n = x.rows;
  const bool x_by_columns = x.columns == 1 || x.column_stride != 1;
  // With x in rows, the BLAS sees its transpose, and solves xᵀ tᵀ = bᵀ.
  const Triangle<T> applied = x_by_columns ? t : t.transposed();
  const bool transposes = applied.a.row_stride != 1;
  const Triangle<T> stored = transposes ? applied.transposed() : applied;
  // It conjugates only while it transposes, but conj(t) x = b is t conj(x) = conj(b).
  const auto conjugate_sides = [&] {
    if (is_real<T> || !t.is_conjugated || transposes) return;
    for (Size i = 0; i < n * x.columns; ++i) x.data[i] = conjugate(x.data[i]);
  };
  const char part = stored.is_lower ? 'L' : 'U';
  const char operation = !transposes ? 'N' : t.is_conjugated && !is_real<T> ? 'C' : 'T';
  const char diagonal = t.has_unit_diagonal ? 'U' : 'N';
  const T* const a = stored.a.data;
  const Size pitch = stored.a.column_stride;
  conjugate_sides();
  if (x.columns == 1) {
    call_blas(routines<T>().trsv, part, operation, diagonal, n, a, pitch, x.data, 1);
  } else {
    const Size rows = x_by_columns ? n : x.columns;
    call_blas(routines<T>().trsm, x_by_columns ? 'L' : 'R', part, operation, diagonal, rows,
              x_by_columns ? x.columns : n, T(1), a, pitch, x.data, rows);
  }
  conjugate_sides();
}

/// Overwrites `x`, which is dense in one order or the other, with t⁻¹ x.
template <class T>
void substitute(const Triangle<T>& t, const Matrix<T>& x) {
  const Size n = x.rows;
  if (n == 0 || x.columns == 0) return;
  bool suits_blas = n > 1 && n * n * x.columns > most_for_loops;
  // OpenBLAS multiplies by the reciprocals of the pivots.
  for (Size i = 0; suits_blas && !t.has_unit_diagonal && i < n; ++i) {
    suits_blas = has_safe_reciprocal(t.a(i, i));
  }
  suits_blas ? substitute_by_blas(t, x) : substitute_by_loops(t, x);
}

template <class T>
Outcome solve_with_factors(Problem& problem, bool adjoint) {
  const Matrix<const T> packed = readable(problem.operand<T>(1), problem.scratch);
  const Matrix<const Size> rows = problem.operand<Size>(2);
  const Matrix<const T> b = problem.operand<T>(3);
  const Size n = b.rows;
  const Size width = b.columns;
  if (const Outcome outcome = check_pivots(packed); outcome != Outcome::Done) return outcome;
  for (Size i = 0; i < n; ++i) {
    if (rows(i, 0) < 0 || rows(i, 0) >= n) throw IndexError("lu_solve: a row is out of range");
  }
  const Triangle<T> l = {packed, true, true};
  const Triangle<T> u = {packed, false, false};
  T* const out = problem.result<T>(0);
  const Matrix<T> x = {adjoint ? problem.scratch.take<T>(n * width) : out, n, width, width, 1};
  if (adjoint) {
    copy_rows(b, x.data);
    substitute(u.adjoint(), x);
    substitute(l.adjoint(), x);
    for (Size i = 0; i < n; ++i) std::copy_n(x.data + i * width, width, out + rows(i, 0) * width);
  } else {
    for (Size i = 0; i < n; ++i) {
      for (Size c = 0; c < width; ++c) out[i * width + c] = b(rows(i, 0), c);
    }
    substitute(l, x);
    substitute(u, x);
  }
  return Outcome::Done;
}

}  // namespace

void lu_solve(const CpuKernelContext& context) {
  const bool adjoint = context.attribute("adjoint", false);
  for_each_problem(context, [&]<class T>(Problem& problem, T) {
    return solve_with_factors<T>(problem, adjoint);
  });
}

void triangular_solve(const CpuKernelContext& context) {
  const bool lower = context.attribute("lower", false);
  const bool unit_diagonal = context.attribute("unit_diagonal", false);
  const bool adjoint = context.attribute("adjoint", false);
  const bool from_right = context.attribute("from_right", false);
  for_each_problem(context, [&]<class T>(Problem& problem, T) {
    const Triangle<T> given = {readable(problem.operand<T>(0), problem.scratch), lower,
                               unit_diagonal};
    if (!is_finite(given)) return Outcome::NotFinite;
    if (!unit_diagonal && check_pivots(given.a) != Outcome::Done) return Outcome::Singular;
    const Matrix<const T> b = problem.operand<T>(1);
    const Matrix<T> x = {problem.result<T>(0), b.rows, b.columns, b.columns, 1};
    copy_rows(b, x.data);
    const Triangle<T> t = adjoint ? given.adjoint() : given;
    from_right ? substitute(t.transposed(), x.transposed()) : substitute(t, x);
    return Outcome::Done;
  });
}

Dim solve_scratch(Dim n, Dim sides) { return n * n + sides; }

}  // namespace tenfold::linalg::cpu
