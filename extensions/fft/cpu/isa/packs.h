#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

// Vectors of complex numbers, with their real and imaginary parts apart, and the ways in which they
// are moved from and to arrays, where the parts alternate.

namespace tenfold::fft::TENFOLD_ISA {

#ifdef __AVX2__
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T>
inline constexpr int width = vector_bytes / sizeof(T);

template <class T>
struct VectorOf {
  using Type [[gnu::vector_size(vector_bytes)]] = T;
};
template <class T>
using Vector = typename VectorOf<T>::Type;

/// A complex number, if `Part` is a number.
template <class Part>
struct Parts {
  Part re, im;
};

template <class T>
using Pack = Parts<Vector<T>>;

template <class Part, class Other>
[[gnu::always_inline]] inline Parts<Part> operator*(const Parts<Part>& a, const Parts<Other>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class Part, class T>
[[gnu::always_inline]] inline Parts<Part> scaled(const Parts<Part>& a, T factor) {
  return {a.re * factor, a.im * factor};
}

template <class Part>
[[gnu::always_inline]] inline Parts<Part> conjugate(const Parts<Part>& a) {
  return {a.re, -a.im};
}

/// Which of `width` neighbours a lane holds. The quick shuffles stay within 16 bytes, so with
/// longer vectors the lanes are out of order. Reversing the lanes still reverses the neighbours.
template <class T>
constexpr int neighbour_in(int lane) {
  if (vector_bytes == 16) return lane;
  constexpr int quarter = std::max(width<T> / 4, 1);
  constexpr int quarters[] = {0, 2, 1, 3};
  return quarters[lane / quarter] * quarter + lane % quarter;
}

/// Lane i of the result is element `pick(i)` of `a` followed by `b`.
template <class V, class Pick>
[[gnu::always_inline]] inline V shuffled(V a, V b, Pick /*pick*/) {
  return [&]<int... lanes>(std::integer_sequence<int, lanes...>) {
    return __builtin_shufflevector(a, b, Pick{}(lanes)...);
  }(std::make_integer_sequence<int, sizeof(V) / sizeof(a[0])>());
}

template <class T>
[[gnu::always_inline]] inline Vector<T> load_vector(const T* from) {
  Vector<T> vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <class T>
[[gnu::always_inline]] inline void store_vector(T* to, Vector<T> vector) {
  std::memcpy(to, &vector, sizeof vector);
}

/// `width` neighbouring complex numbers.
template <class T>
[[gnu::always_inline]] inline Pack<T> load_pack(const T* from) {
  const Vector<T> a = load_vector(from);
  const Vector<T> b = load_vector(from + width<T>);
  return {shuffled(a, b, [](int lane) { return 2 * neighbour_in<T>(lane); }),
          shuffled(a, b, [](int lane) { return 2 * neighbour_in<T>(lane) + 1; })};
}

/// `neighbour_in` is its own inverse.
template <class T>
constexpr int source_of_part(int part) {
  return neighbour_in<T>(part / 2) + part % 2 * width<T>;
}

template <class T>
[[gnu::always_inline]] inline void store_pack(T* to, const Pack<T>& pack) {
  store_vector(to, shuffled(pack.re, pack.im, [](int i) { return source_of_part<T>(i); }));
  store_vector(to + width<T>,
               shuffled(pack.re, pack.im, [](int i) { return source_of_part<T>(i + width<T>); }));
}

template <class T>
[[gnu::always_inline]] inline Pack<T> reversed(const Pack<T>& pack) {
  const auto backwards = [](int lane) { return width<T> - 1 - lane; };
  return {shuffled(pack.re, pack.re, backwards), shuffled(pack.im, pack.im, backwards)};
}

/// The numbers in 16 bytes.
template <class T>
inline constexpr int block = 16 / sizeof(T);

/// Transposes the square in each 16 bytes of these vectors.
template <class T>
[[gnu::always_inline]] inline void transpose_blocks(Vector<T> (&rows)[block<T>]) {
  constexpr auto low = [](int i) {
    return i / block<T> * block<T> + i % block<T> / 2 + i % 2 * width<T>;
  };
  constexpr auto high = [](int i) { return decltype(low){}(i) + block<T> / 2; };
  if constexpr (block<T> == 2) {
    const Vector<T> first = shuffled(rows[0], rows[1], low);
    rows[1] = shuffled(rows[0], rows[1], high);
    rows[0] = first;
  } else {
    const Vector<T> a = shuffled(rows[0], rows[2], low);
    const Vector<T> b = shuffled(rows[0], rows[2], high);
    const Vector<T> c = shuffled(rows[1], rows[3], low);
    const Vector<T> d = shuffled(rows[1], rows[3], high);
    rows[0] = shuffled(a, c, low);
    rows[1] = shuffled(a, c, high);
    rows[2] = shuffled(b, d, low);
    rows[3] = shuffled(b, d, high);
  }
}

/// Where the line of each lane starts.
template <class T>
using Rows = std::array<T*, width<std::remove_const_t<T>>>;

template <class T>
struct BlockOf {
  using Type [[gnu::vector_size(16)]] = T;
};

/// Lane l of `to[i]` becomes `rows[l][i]`, for each i below `count`.
template <class T>
void load_rows(Rows<const T> rows, std::int64_t count, Vector<T>* to) {
  std::int64_t i = 0;
  for (; i + block<T> <= count; i += block<T>) {
    Vector<T> square[block<T>];
#pragma GCC unroll 4
    for (int row = 0; row < block<T>; ++row) {
      typename BlockOf<T>::Type first, last;
      std::memcpy(&first, rows[row] + i, 16);
      std::memcpy(&last, rows[row + width<T> - block<T>] + i, 16);
      square[row] = [&]<int... lanes>(std::integer_sequence<int, lanes...>) {
        return __builtin_shufflevector(first, last, lanes...);
      }(std::make_integer_sequence<int, width<T>>());
    }
    transpose_blocks<T>(square);
#pragma GCC unroll 4
    for (int row = 0; row < block<T>; ++row) to[i + row] = square[row];
  }
  for (; i < count; ++i) {
    for (int lane = 0; lane < width<T>; ++lane) to[i][lane] = rows[lane][i];
  }
}

/// The reverse, with a factor.
template <class T>
void store_rows(const Vector<T>* from, std::int64_t count, T scale, Rows<T> rows) {
  std::int64_t i = 0;
  for (; i + block<T> <= count; i += block<T>) {
    Vector<T> square[block<T>];
#pragma GCC unroll 4
    for (int row = 0; row < block<T>; ++row) square[row] = from[i + row] * scale;
    transpose_blocks<T>(square);
#pragma GCC unroll 4
    for (int row = 0; row < block<T>; ++row) {
      [&]<int... lanes>(std::integer_sequence<int, lanes...>) {
        const auto first = __builtin_shufflevector(square[row], square[row], lanes...);
        std::memcpy(rows[row] + i, &first, 16);
        if constexpr (vector_bytes > 16) {
          const auto last =
              __builtin_shufflevector(square[row], square[row], (lanes + block<T>)...);
          std::memcpy(rows[row + block<T>] + i, &last, 16);
        }
      }(std::make_integer_sequence<int, block<T>>());
    }
  }
  for (; i < count; ++i) {
    for (int lane = 0; lane < width<T>; ++lane) rows[lane][i] = from[i][lane] * scale;
  }
}

}  // namespace tenfold::fft::TENFOLD_ISA
