#include "extensions/linalg/cpu/small.h"

#include "extensions/linalg/cpu/rotations.h"

// Householder's reductions, as in Golub and Van Loan, "Matrix Computations", chapters 5 and 8. A
// reflector is 1 - scale v vᴴ, where v starts with a 1 that is not stored.

namespace tenfold::linalg::cpu::small {
namespace {

template <class T>
Real<T> squared_size(T x) {
  if constexpr (is_real<T>) {
    return x * x;
  } else {
    return x.real() * x.real() + x.imag() * x.imag();
  }
}

/// Finds the reflector whose adjoint takes `x` to a real multiple of the first unit vector. It
/// leaves that multiple in x[0], and v after it.
template <class T>
bool make_reflector(T* x, Size length, T& scale) {
  Real<T> rest = 0;
  for (Size i = 1; i < length; ++i) rest += squared_size(x[i]);
  if (rest == 0 && std::imag(x[0]) == 0 &&
      std::all_of(x + 1, x + length, [](T y) { return y == T(0); })) {
    scale = 0;
    return true;
  }
  const Real<T> total = rest + squared_size(x[0]);
  if (!is_safe_square(total)) return false;
  const Real<T> image = -std::copysign(std::sqrt(total), std::real(x[0]));
  const T head = x[0] - image;
  scale = -head / image;
  const T factor = is_real<T> ? T(1 / std::real(head)) : conjugate(head) / squared_size(head);
  for (Size i = 1; i < length; ++i) x[i] = times(x[i], factor);
  x[0] = image;
  return true;
}

/// Reflects `Count` columns at once, so that their sums overlap in time.
template <std::size_t Count, class T>
void reflect_some(const T* __restrict v, Size length, T scale, T* __restrict a, Size pitch) {
  T weights[Count];
  for (std::size_t c = 0; c < Count; ++c) weights[c] = a[c * pitch];
  for (Size i = 1; i < length; ++i) {
#pragma GCC unroll 4
    for (std::size_t c = 0; c < Count; ++c) weights[c] += times(conjugate(v[i]), a[c * pitch + i]);
  }
  for (std::size_t c = 0; c < Count; ++c) {
    weights[c] = times(scale, weights[c]);
    a[c * pitch] -= weights[c];
  }
  for (Size i = 1; i < length; ++i) {
#pragma GCC unroll 4
    for (std::size_t c = 0; c < Count; ++c) a[c * pitch + i] -= times(weights[c], v[i]);
  }
}

template <class T>
void reflect_columns(const T* v, Size length, T scale, T* a, Size pitch, Size count) {
  if (scale == T(0)) return;
  Size done = 0;
  for (; done + 4 <= count; done += 4) reflect_some<4>(v, length, scale, a + done * pitch, pitch);
  for (; done < count; ++done) reflect_some<1>(v, length, scale, a + done * pitch, pitch);
}

/// Multiplies `count` rows by the reflector. `sums` has room for one number a row.
template <class T>
void reflect_rows(const T* v, Size length, T scale, T* a, Size pitch, Size count,
                  T* __restrict sums) {
  if (scale == T(0)) return;
  for (Size i = 0; i < count; ++i) sums[i] = a[i];
  for (Size j = 1; j < length; ++j) {
    const T weight = v[j];
    for (Size i = 0; i < count; ++i) sums[i] += times(a[j * pitch + i], weight);
  }
  for (Size j = 0; j < length; ++j) {
    const T weight = j == 0 ? scale : times(scale, conjugate(v[j]));
    for (Size i = 0; i < count; ++i) a[j * pitch + i] -= times(sums[i], weight);
  }
}

/// Writes the first columns of the product of the reflectors. That of column j of `packed` starts
/// `offset` below the diagonal.
template <class T>
void multiply_out(const T* packed, Size m, const T* scales, Size count, Size offset, T* q,
                  Size q_columns) {
  set_identity(q, q_columns, m);
  for (Size j = count - 1; j >= 0; --j) {
    const Size first = j + offset;
    reflect_columns(packed + j * m + first, m - first, scales[j], q + first * m + first, m,
                    q_columns - first);
  }
}

/// Applies a reflector to both sides of the lower triangle of a Hermitian matrix. Here v[0] is 1.
template <class T>
void reflect_hermitian(const T* __restrict v, Size length, T scale, T* __restrict a, Size pitch,
                       T* __restrict w) {
  std::fill_n(w, length, T(0));
  for (Size j = 0; j < length; ++j) {
    const T* const column = a + j * pitch;
    T above = v[j] * std::real(column[j]);
    for (Size i = j + 1; i < length; ++i) {
      w[i] += times(column[i], v[j]);
      above += times(conjugate(column[i]), v[i]);
    }
    w[j] = times(scale, w[j] + above);
  }
  T overlap = 0;
  for (Size i = 0; i < length; ++i) overlap += times(conjugate(w[i]), v[i]);
  const T shift = times(scale, overlap) * Real<T>(-0.5);
  for (Size i = 0; i < length; ++i) w[i] += times(shift, v[i]);
  for (Size j = 0; j < length; ++j) {
    for (Size i = j; i < length; ++i) {
      a[j * pitch + i] -= times(v[i], conjugate(w[j])) + times(w[i], conjugate(v[j]));
    }
  }
}

/// Rotations are real, so to them a complex column is twice as long.
template <class T>
Basis<Real<T>> as_basis(T* columns, Size length) {
  return {reinterpret_cast<Real<T>*>(columns),
          columns == nullptr ? 0 : length * (is_real<T> ? 1 : 2)};
}

}  // namespace

template <class T>
bool qr(T* a, Size m, Size n, T* q, Size q_columns, Scratch scratch) {
  const Size k = std::min(m, n);
  T* const scales = scratch.take<T>(k);
  for (Size j = 0; j < k; ++j) {
    T* const v = a + j * m + j;
    if (!make_reflector(v, m - j, scales[j])) return false;
    reflect_columns(v, m - j, conjugate(scales[j]), v + m, m, n - j - 1);
  }
  multiply_out(a, m, scales, k, 0, q, q_columns);
  return are_finite(a, m * n);
}

template <class T>
bool eigh(T* a, Size n, Real<T>* values, T* vectors, Scratch scratch) {
  T* const scales = scratch.take<T>(n);
  T* const spare = scratch.take<T>(n);
  Real<T>* const beside = scratch.take<Real<T>>(n);
  for (Size j = 0; j + 1 < n; ++j) {
    T* const v = a + j * n + j + 1;
    if (!make_reflector(v, n - j - 1, scales[j])) return false;
    beside[j] = std::real(std::exchange(v[0], T(1)));
    if (scales[j] != T(0)) reflect_hermitian(v, n - j - 1, scales[j], v + n, n, spare);
  }
  for (Size j = 0; j < n; ++j) values[j] = std::real(a[j * n + j]);
  if (vectors != nullptr) multiply_out(a, n, scales, n - 1, 1, vectors, n);
  return diagonalise_tridiagonal(values, beside, n, as_basis(vectors, n));
}

template <class T>
bool svd(T* a, Size m, Size n, T* u, Size u_columns, Real<T>* s, T* v, Scratch scratch) {
  T* const left_scales = scratch.take<T>(n);
  T* const right_scales = scratch.take<T>(n);
  T* const right = scratch.take<T>(n * n);
  T* const spare = scratch.take<T>(m);
  Real<T>* const beside = scratch.take<Real<T>>(n);
  for (Size j = 0; j < n; ++j) {
    T* const corner = a + j * m + j;
    const Size width = n - j - 1;
    if (!make_reflector(corner, m - j, left_scales[j])) return false;
    s[j] = std::real(corner[0]);
    if (width == 0) break;
    reflect_columns(corner, m - j, conjugate(left_scales[j]), corner + m, m, width);

    T* const row = right + j * n + j + 1;
    for (Size i = 0; i < width; ++i) row[i] = conjugate(corner[(i + 1) * m]);
    if (!make_reflector(row, width, right_scales[j])) return false;
    beside[j] = std::real(row[0]);
    reflect_rows(row, width, right_scales[j], corner + m + 1, m, m - j - 1, spare);
  }
  if (u != nullptr) {
    multiply_out(a, m, left_scales, n, 0, u, u_columns);
    multiply_out(right, n, right_scales, n - 1, 1, v, n);
  }
  return diagonalise_bidiagonal(s, beside, n, as_basis(u, m), as_basis(v, n));
}

#define TENFOLD_INSTANTIATE(T)                         \
  template bool qr(T*, Size, Size, T*, Size, Scratch); \
  template bool eigh(T*, Size, Real<T>*, T*, Scratch); \
  template bool svd(T*, Size, Size, T*, Size, Real<T>*, T*, Scratch);
TENFOLD_INSTANTIATE(float)
TENFOLD_INSTANTIATE(double)
TENFOLD_INSTANTIATE(std::complex<float>)
TENFOLD_INSTANTIATE(std::complex<double>)
#undef TENFOLD_INSTANTIATE

}  // namespace tenfold::linalg::cpu::small
