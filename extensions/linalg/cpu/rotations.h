#pragma once

#include <type_traits>

#include "extensions/linalg/cpu/matrix.h"

// The QR iterations behind small.h, which return false as its functions do. A matrix is given by
// its diagonal `d`, which becomes the values, and the n - 1 elements `e` beside that.

namespace tenfold::linalg::cpu::small {

/// Whether a sum of squares, and its reciprocal, have lost nothing to the ends of the range.
template <class R>
bool is_safe_square(R x) {
  constexpr R most = std::is_same_v<R, float> ? 0x1p100 : 0x1p960;
  return x >= 1 / most && x <= most;
}

/// Dense columns that are rotated along with the matrix. With none, `length` is 0.
template <class R>
struct Basis {
  R* data;
  Size length;
};

/// The values ascend.
template <class R>
bool diagonalise_tridiagonal(R* d, R* e, Size n, Basis<R> vectors);

/// `e` lies above the diagonal. The values descend, and none is negative.
template <class R>
bool diagonalise_bidiagonal(R* d, R* e, Size n, Basis<R> left, Basis<R> right);

}  // namespace tenfold::linalg::cpu::small
