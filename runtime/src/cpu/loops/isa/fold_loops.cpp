#include "runtime/src/cpu/loops/isa/arithmetic.h"
#include "runtime/src/cpu/loops/isa/map.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

/// A reduction of `T` by `Combine`, whose identity `Identity()` gives.
template <class T, T (*Combine)(T, T), T (*Identity)()>
struct Fold {
  /// Independent partial results, enough to hide the latency of an addition.
  static constexpr std::int64_t width = 4 * lanes<T>;
  /// The longest row in which each partial result takes its elements one after another.
  static constexpr std::int64_t leaf_length = 16 * width;

  /// Multiplying a complex number by 1 + 0i would turn an infinite part into NaN.
  static T finish(T x) {
    if constexpr (ComplexLane<T>) {
      if (Identity().real != 0) return x;
    }
    return Combine(Identity(), x);
  }

  /// A balanced tree over `Count` values.
  template <std::int64_t Count, class Value>
  static T tree(const Value& value, std::int64_t first = 0) {
    if constexpr (Count == 1) {
      return value(first);
    } else {
      return Combine(tree<Count / 2>(value, first),
                     tree<Count - Count / 2>(value, first + Count / 2));
    }
  }

  template <std::int64_t Count>
  static T halve(const T* values) {
    if constexpr (Count == 1) {
      return values[0];
    } else {
      T half[Count / 2];
#pragma GCC unroll 1
      for (std::int64_t i = 0; i < Count / 2; ++i) {
        write(half, i, Combine(read(values, i), read(values, i + Count / 2)));
      }
      return halve<Count / 2>(half);
    }
  }

  /// A row of from 1 to `2 * Count - 1` elements, by the binary digits of its length.
  template <std::int64_t Count>
  static T short_row(const T* row, std::int64_t length) {
    if constexpr (Count == 1) {
      return row[0];
    } else {
      if (length < Count) return short_row<Count / 2>(row, length);
      const T head = halve<Count>(row);
      if (length == Count) return head;
      return Combine(head, short_row<Count / 2>(row + Count, length - Count));
    }
  }

  [[gnu::noinline]] static T below_width(const T* row, std::int64_t length) {
    return short_row<width / 2>(row, length);
  }

  /// Leaves `width` partial results for a row of `blocks * width` elements. It recurses to a depth
  /// of the logarithm of that.
  static void fold_blocks(const T* row, std::int64_t blocks, T* partial) {
    T own[width];
    if (blocks * width > leaf_length) {
      fold_blocks(row, blocks / 2, partial);
      fold_blocks(row + blocks / 2 * width, blocks - blocks / 2, own);
      for (std::int64_t i = 0; i < width; ++i) {
        write(partial, i, Combine(read(partial, i), read(own, i)));
      }
      return;
    }
    __builtin_memcpy(own, row, sizeof(own));
    for (std::int64_t block = 1; block < blocks; ++block) {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < width; ++i) {
        write(own, i, Combine(read(own, i), read(row, block * width + i)));
      }
    }
    __builtin_memcpy(partial, own, sizeof(own));
  }

  static T long_row(const T* row, std::int64_t length) {
    T partial[width];
    fold_blocks(row, length / width, partial);
    const T body = halve<width>(partial);
    const std::int64_t tail = length % width;
    return tail == 0 ? body : Combine(body, below_width(row + length - tail, tail));
  }

  template <std::int64_t Length>
  static void tiny_rows(const std::byte* source, std::int64_t pitch, std::int64_t count, T* out) {
    for (std::int64_t i = 0; i < count; ++i) {
      const T* const row = as<T>(source + i * pitch);
      out[i] = finish(tree<Length>([row](std::int64_t j) { return row[j]; }));
    }
  }

  static void rows(const std::byte* source, std::int64_t pitch, std::int64_t count,
                   std::int64_t length, std::byte* result) {
    T* const out = as<T>(result);
    switch (length) {
      case 2: tiny_rows<2>(source, pitch, count, out); return;
      case 3: tiny_rows<3>(source, pitch, count, out); return;
      case 4: tiny_rows<4>(source, pitch, count, out); return;
      default: break;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      const T* const row = as<T>(source + i * pitch);
      out[i] = finish(length < width ? below_width(row, length) : long_row(row, length));
    }
  }

  template <int Count>
  [[gnu::noinline]] static void fold_columns(const std::byte* const* rows, std::int64_t length,
                                             T* out) {
    const T* in[Count];
    for (int row = 0; row < Count; ++row) in[row] = as<T>(rows[row]);
    TENFOLD_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < length; ++i) {
      write(out, i, finish(tree<Count>([&](std::int64_t row) { return read(in[row], i); })));
    }
  }

  static void columns(const std::byte* const* rows, int count, std::int64_t length,
                      std::byte* result) {
    static_assert(max_folded_rows == 8);
    T* const out = as<T>(result);
    switch (count) {
      case 0:
        for (std::int64_t i = 0; i < length; ++i) out[i] = Identity();
        return;
      case 1: fold_columns<1>(rows, length, out); return;
      case 2: fold_columns<2>(rows, length, out); return;
      case 3: fold_columns<3>(rows, length, out); return;
      case 8: fold_columns<8>(rows, length, out); return;
      default: break;
    }
    fold_columns<4>(rows, length, out);
    for (int done = 4; done < count; done += 2) {
      const std::byte* const rest[] = {result, rows[done], rows[lesser(done + 1, count - 1)]};
      if (done + 1 < count) {
        fold_columns<3>(rest, length, out);
      } else {
        fold_columns<2>(rest, length, out);
      }
    }
  }

  static constexpr FoldLoops loops = {rows, columns};
};

template <class T>
T zero() {
  return {};
}

template <class T>
T one() {
  return {1};
}

template <class T>
T bottom() {
  if constexpr (FloatLane<T>) return -infinity<T>;
  return least<T>;
}

template <class T>
T top() {
  if constexpr (FloatLane<T>) return infinity<T>;
  return greatest<T>;
}

template <class T>
FoldLoops find_typed_fold(Op op) {
  if constexpr (accepts<Op::Sum, T>) {
    if (op == Op::Sum) return Fold<T, add<T>, zero<T>>::loops;
    if (op == Op::Prod) return Fold<T, multiply<T>, one<T>>::loops;
  }
  if constexpr (FlagLane<T>) {
    if (op == Op::Any || op == Op::Max) return Fold<T, logical_or, zero<T>>::loops;
    if (op == Op::All || op == Op::Min) return Fold<T, logical_and, one<T>>::loops;
  } else if constexpr (accepts<Op::Max, T>) {
    if (op == Op::Max) return Fold<T, maximum<T>, bottom<T>>::loops;
    if (op == Op::Min) return Fold<T, minimum<T>, top<T>>::loops;
  }
  return {};
}

}  // namespace

FoldLoops find_fold(Op op, DType dtype) {
  return visit_lane(dtype, [op]<class T>() { return find_typed_fold<T>(op); });
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
