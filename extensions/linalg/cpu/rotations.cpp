#include "extensions/linalg/cpu/rotations.h"

#include <cstring>
#include <functional>

namespace tenfold::linalg::cpu::small {
namespace {

/// Two or three sweeps for each value are usual.
constexpr Size most_sweeps_for_each = 12;

template <class R>
constexpr R precision = std::numeric_limits<R>::epsilon();

/// The rotation that takes (f, g) to (r, 0).
template <class R>
struct Rotation {
  /// Clears `is_sound` if it is not accurate.
  Rotation(R f, R g, bool& is_sound) {
    const R square = f * f + g * g;
    if (!is_safe_square(square)) [[unlikely]] {
      is_sound = is_sound && g == 0;
      r = f;
      return;
    }
    // Each rotation waits for the last, so the root and the quotient are taken side by side.
    const R inverse = 1 / square;
    r = std::sqrt(square);
    c = f * inverse * r;
    s = g * inverse * r;
  }

  /// Rotates columns `first` and `first + 1`.
  void apply(const Basis<R>& basis, Size first) const {
    using Pack [[gnu::vector_size(16)]] = R;
    constexpr Size lanes = 16 / sizeof(R);
    R* const x = basis.data + first * basis.length;
    R* const y = x + basis.length;
    Size i = 0;
    for (; i + lanes <= basis.length; i += lanes) {
      Pack p;
      Pack q;
      std::memcpy(&p, x + i, sizeof(p));
      std::memcpy(&q, y + i, sizeof(q));
      const Pack new_p = c * p + s * q;
      const Pack new_q = c * q - s * p;
      std::memcpy(x + i, &new_p, sizeof(p));
      std::memcpy(y + i, &new_q, sizeof(q));
    }
    for (; i < basis.length; ++i) {
      const R p = x[i];
      x[i] = c * p + s * y[i];
      y[i] = c * y[i] - s * p;
    }
  }

  R c = 1, s = 0, r;
};

/// Calls `sweep(first, last)` on the lowest block that has not split, until all have.
template <class R, class IsNegligible, class Sweep>
bool iterate(R* d, R* e, Size n, IsNegligible is_negligible, Sweep sweep) {
  Size sweeps_left = most_sweeps_for_each * n;
  for (Size last = n - 1; last > 0;) {
    Size first = last;
    while (first > 0 && !is_negligible(first - 1)) --first;
    if (first > 0) e[first - 1] = 0;
    if (first == last) {
      --last;
    } else if (--sweeps_left < 0 || !sweep(first, last)) {
      return false;
    }
  }
  return are_finite(d, n);
}

template <class R, class Compare>
void sort(R* d, Size n, Compare comes_first, std::initializer_list<Basis<R>> bases) {
  for (Size i = 0; i + 1 < n; ++i) {
    const Size next = std::min_element(d + i, d + n, comes_first) - d;
    if (next == i) continue;
    std::swap(d[i], d[next]);
    for (const auto& [data, length] : bases) {
      std::swap_ranges(data + i * length, data + (i + 1) * length, data + next * length);
    }
  }
}

/// With Wilkinson's shift. The rotations carry the change to the diagonal along, so that a shift
/// which is far larger than an element does not round it away.
template <class R>
bool sweep_tridiagonal(R* d, R* e, Size first, Size last, const Basis<R>& vectors) {
  const R half_gap = (d[last - 1] - d[last]) / (2 * e[last - 1]);
  const R shift =
      d[last] -
      e[last - 1] / (half_gap + std::copysign(std::sqrt(half_gap * half_gap + 1), half_gap));
  bool is_sound = true;
  R lead = d[first] - shift;
  R c = 1;
  R s = 1;
  R moved = 0;
  for (Size i = first; i < last; ++i) {
    const R coupling = c * e[i];
    const Rotation<R> turn(lead, s * e[i], is_sound);
    if (i > first) e[i - 1] = turn.r;
    c = turn.c;
    s = turn.s;
    const R own = d[i] - moved;
    const R mixed = (d[i + 1] - own) * s + 2 * coupling * c;
    moved = s * mixed;
    d[i] = own + moved;
    lead = c * mixed - coupling;
    turn.apply(vectors, i);
  }
  d[last] -= moved;
  e[last - 1] = lead;
  return is_sound;
}

/// Golub and Kahan's, shifted by the lesser singular value of the last two rows.
template <class R>
bool sweep_with_shift(R* d, R* e, Size first, Size last, const Basis<R>& left,
                      const Basis<R>& right) {
  const R p = std::abs(d[last - 1]);
  const R q = std::abs(d[last]);
  const R off = e[last - 1] * e[last - 1];
  bool is_sound = is_safe_square((p + q) * (p + q) + off);
  const R shift =
      2 * p * q / (std::sqrt((p + q) * (p + q) + off) + std::sqrt((p - q) * (p - q) + off));
  R f = (std::abs(d[first]) - shift) * (std::copysign(R(1), d[first]) + shift / d[first]);
  R g = e[first];
  R own = d[first];
  R beside = e[first];
  for (Size i = first; i < last; ++i) {
    const Rotation<R> columns(f, g, is_sound);
    if (i > first) e[i - 1] = columns.r;
    const R above = columns.c * beside - columns.s * own;
    const R next = columns.c * d[i + 1];
    const Rotation<R> rows(columns.c * own + columns.s * beside, columns.s * d[i + 1], is_sound);
    d[i] = rows.r;
    f = rows.c * above + rows.s * next;
    own = rows.c * next - rows.s * above;
    if (i + 1 < last) {
      g = rows.s * e[i + 1];
      beside = rows.c * e[i + 1];
    }
    columns.apply(right, i);
    rows.apply(left, i);
  }
  d[last] = own;
  e[last - 1] = f;
  return is_sound;
}

/// Demmel and Kahan's, which subtracts nothing, and so keeps values that are tiny or zero.
template <class R>
bool sweep_without_shift(R* d, R* e, Size first, Size last, const Basis<R>& left,
                         const Basis<R>& right) {
  bool is_sound = true;
  Rotation<R> columns(1, 0, is_sound);
  Rotation<R> rows = columns;
  for (Size i = first; i < last; ++i) {
    columns = {d[i] * columns.c, e[i], is_sound};
    if (i > first) e[i - 1] = rows.s * columns.r;
    rows = {rows.c * columns.r, d[i + 1] * columns.s, is_sound};
    d[i] = rows.r;
    columns.apply(right, i);
    rows.apply(left, i);
  }
  const R rest = d[last] * columns.c;
  d[last] = rest * rows.c;
  e[last - 1] = rest * rows.s;
  return is_sound;
}

}  // namespace

template <class R>
bool diagonalise_tridiagonal(R* d, R* e, Size n, Basis<R> vectors) {
  const auto is_negligible = [&](Size i) {
    return std::abs(e[i]) <= precision<R> / 2 * std::max(std::abs(d[i]), std::abs(d[i + 1]));
  };
  const auto sweep = [&](Size first, Size last) {
    return sweep_tridiagonal(d, e, first, last, vectors);
  };
  if (!iterate(d, e, n, is_negligible, sweep)) return false;
  sort(d, n, std::less(), {vectors});
  return true;
}

template <class R>
bool diagonalise_bidiagonal(R* d, R* e, Size n, Basis<R> left, Basis<R> right) {
  const auto is_negligible = [&](Size i) {
    return std::abs(e[i]) <= 2 * precision<R> * std::min(std::abs(d[i]), std::abs(d[i + 1]));
  };
  const auto sweep = [&](Size first, Size last) {
    R least = std::abs(d[last]);
    R largest = least;
    for (Size i = first; i < last; ++i) {
      least = std::min(least, std::abs(d[i]));
      largest = std::max({largest, std::abs(d[i]), std::abs(e[i])});
    }
    // A shift costs the least value as many digits as it lies below the largest.
    const bool is_graded = least <= largest / 1024;
    return (is_graded ? sweep_without_shift<R> : sweep_with_shift<R>)(d, e, first, last, left,
                                                                      right);
  };
  if (!iterate(d, e, n, is_negligible, sweep)) return false;
  for (Size i = 0; i < n; ++i) {
    const R sign = std::copysign(R(1), d[i]);
    d[i] *= sign;
    for (Size j = i * right.length; j < (i + 1) * right.length; ++j) right.data[j] *= sign;
  }
  sort(d, n, std::greater(), {left, right});
  return true;
}

template bool diagonalise_tridiagonal(float*, float*, Size, Basis<float>);
template bool diagonalise_tridiagonal(double*, double*, Size, Basis<double>);
template bool diagonalise_bidiagonal(float*, float*, Size, Basis<float>, Basis<float>);
template bool diagonalise_bidiagonal(double*, double*, Size, Basis<double>, Basis<double>);

}  // namespace tenfold::linalg::cpu::small
