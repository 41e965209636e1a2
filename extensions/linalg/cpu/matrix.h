#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

// Elements and matrices, as the kernels see them.

namespace tenfold::linalg::cpu {

using Size = std::int64_t;

template <class T>
using Real = decltype(std::real(T()));
template <class T>
inline constexpr bool is_real = std::is_floating_point_v<T>;

template <class T>
T conjugate(T x) {
  if constexpr (is_real<T>) {
    return x;
  } else {
    return std::conj(x);
  }
}

/// The product, without the standard's search for infinities, which stops vectorisation.
template <class T>
T times(T a, T b) {
  if constexpr (is_real<T>) {
    return a * b;
  } else {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  }
}

/// |re| + |im|, by which LAPACK too chooses pivots.
template <class T>
Real<T> rough_size(T x) {
  if constexpr (is_real<T>) {
    return std::abs(x);
  } else {
    return std::abs(x.real()) + std::abs(x.imag());
  }
}

template <class T>
bool is_finite(T x) {
  return std::isfinite(std::real(x)) && std::isfinite(std::imag(x));
}

template <class T>
bool are_finite(const T* x, Size count) {
  const auto* const parts = reinterpret_cast<const Real<T>*>(x);
  // Unlike an early return, a choice between two floats is vectorised.
  Real<T> found = 0;
  for (Size i = 0; i < (is_real<T> ? count : 2 * count); ++i) {
    found = parts[i] * 0 == 0 ? found : 1;
  }
  return found == 0;
}

/// Whether the reciprocal of a pivot is a normal number with room to spare.
template <class T>
bool has_safe_reciprocal(T x) {
  constexpr Real<T> least = 4 * std::numeric_limits<Real<T>>::min();
  return rough_size(x) >= least && rough_size(x) <= 1 / least;
}

/// A view with any strides.
template <class T>
struct Matrix {
  T* data;
  Size rows, columns;
  Size row_stride, column_stride;

  T& operator()(Size i, Size j) const { return data[i * row_stride + j * column_stride]; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
};

template <class T>
Matrix<const T> row_major(const T* data, Size rows, Size columns) {
  return {data, rows, columns, columns, 1};
}
template <class T>
Matrix<const T> column_major(const T* data, Size rows, Size columns) {
  return {data, rows, columns, 1, rows};
}

/// Calls `visit(i, j)` for each position, in tiles whose rows and columns both stay in the cache.
template <class Visit>
void for_each_in_tiles(Size rows, Size columns, Visit visit) {
  constexpr Size side = 8;
  for (Size top = 0; top < rows; top += side) {
    const Size bottom = std::min(rows, top + side);
    for (Size j = 0; j < columns; ++j) {
      for (Size i = top; i < bottom; ++i) visit(i, j);
    }
  }
}

/// Writes `a` densely, row after row.
template <class T>
void copy_rows(const Matrix<const T>& a, T* __restrict out) {
  if (a.column_stride != 1) {
    const Matrix<const T> from = a;
    return for_each_in_tiles(a.rows, a.columns,
                             [&](Size i, Size j) { out[i * from.columns + j] = from(i, j); });
  }
  if (a.row_stride == a.columns) {
    std::copy_n(a.data, a.rows * a.columns, out);
    return;
  }
  for (Size i = 0; i < a.rows; ++i) std::copy_n(&a(i, 0), a.columns, out + i * a.columns);
}

/// The same, and returns whether all of it is finite.
template <class T>
[[nodiscard]] bool copy_finite_rows(const Matrix<const T>& a, T* out) {
  copy_rows(a, out);
  return are_finite(out, a.rows * a.columns);
}

template <class T>
void transpose_square(T* a, Size n) {
  constexpr Size side = 8;
  for (Size top = 0; top < n; top += side) {
    for (Size j = top + 1; j < n; ++j) {
      for (Size i = top; i < std::min(j, top + side); ++i) std::swap(a[i * n + j], a[j * n + i]);
    }
  }
}

/// Writes (a + aᴴ) / 2 densely, row after row, and returns whether `a` is finite.
template <class T>
[[nodiscard]] bool copy_hermitian_part(const Matrix<const T>& a, T* out) {
  if (!copy_finite_rows(a, out)) return false;
  constexpr Size side = 8;
  constexpr Real<T> half = 0.5;
  const Size n = a.rows;
  for (Size top = 0; top < n; top += side) {
    for (Size j = top; j < n; ++j) {
      for (Size i = top; i < std::min(j + 1, top + side); ++i) {
        const T x = out[i * n + j];
        const T y = conjugate(out[j * n + i]);
        // The sum could overflow, and the halves of equal subnormals would round.
        const T mean = i == j ? T(std::real(x)) : x == y ? x : x * half + y * half;
        out[j * n + i] = conjugate(mean);
        out[i * n + j] = mean;
      }
    }
  }
  return true;
}

template <class T>
void set_identity(T* a, Size rows, Size columns) {
  std::fill_n(a, rows * columns, T(0));
  for (Size i = 0; i < std::min(rows, columns); ++i) a[i * columns + i] = 1;
}

}  // namespace tenfold::linalg::cpu
