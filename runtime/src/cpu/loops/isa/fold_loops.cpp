#include "runtime/src/cpu/loops/isa/arithmetic.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

// A rule combines two numbers or two vectors of them. `finish` gives a result its final form.

template <class Part>
struct Sum {
  static constexpr Part identity = 0;
  static auto combine(auto a, auto b) { return a + b; }
  static auto finish(auto x) { return x + identity; }
};

template <class Part>
struct Product {
  static constexpr Part identity = {1};
  static auto combine(auto a, auto b) { return multiply_any(a, b); }
  /// Multiplying a complex number by 1 + 0i would turn an infinite part into NaN.
  static auto finish(auto x) { return x; }

  template <class V>
  static V multiply_any(V a, V b) {
    if constexpr (ComplexLane<Part>) {
      return multiply(a, b);
    } else {
      return a * b;
    }
  }
};

template <class Part, bool Greatest>
struct Extremum {
  static constexpr Part identity = FloatLane<Part> ? (Greatest ? -infinity<Part> : infinity<Part>)
                                                   : (Greatest ? least<Part> : greatest<Part>);

  template <class V>
  static V combine(V a, V b) {
    const V first = Greatest ? (a > b ? a : b) : (a < b ? a : b);
    if constexpr (FloatLane<Part>) {
      // The two choices differ only between zeros of both signs, or if one is a NaN. The "or" of
      // their bits is then -0 or a NaN, and subtracting their "xor" turns just that -0 into +0.
      using Bits = std::conditional_t<FloatLane<V>, BitsOf<Part>, Vector<BitsOf<Part>>>;
      const V second = Greatest ? (b > a ? b : a) : (b < a ? b : a);
      const auto x = __builtin_bit_cast(Bits, first);
      const auto y = __builtin_bit_cast(Bits, second);
      const auto either = __builtin_bit_cast(V, x | y);
      return Greatest ? either - __builtin_bit_cast(V, x ^ y) : either;
    } else {
      return first;
    }
  }

  template <class V>
  static V finish(V x) {
    if constexpr (FloatLane<Part>) {
      return x >= -infinity<Part> ? x : not_a_number<Part>;
    } else if constexpr (FlagLane<Part>) {
      return x < Flag{1} ? x : Flag{1};
    } else {
      return x;
    }
  }
};

/// A reduction of elements that each have `Parts` independent numbers of type `Part`.
template <class Rule, class Part, int Parts = 1>
class Fold {
 public:
  static void rows(const std::byte* source, std::int64_t pitch, std::int64_t count,
                   std::int64_t length, std::byte* result) {
    const auto each_row = [&](const auto& fold_row) {
      for (std::int64_t i = 0; i < count; ++i) {
        fold_row(as<Part>(source + i * pitch), as<Part>(result) + i * Parts);
      }
    };
    const auto each_tiny_row = [&]<int Length>() {
      each_row([](const Part* row, Part* out) {
        for (int part = 0; part < Parts; ++part) {
          out[part] = Rule::finish(tree<Length>([&](int j) { return row[j * Parts + part]; }));
        }
      });
    };
    if (length == 2) return each_tiny_row.template operator()<2>();
    if (length == 3) return each_tiny_row.template operator()<3>();
    if (length * Parts < width) {
      return each_row([length](const Part* row, Part* out) { fold_short(row, length, out); });
    }
    each_row([length](const Part* row, Part* out) { fold_long(row, length * Parts, out); });
  }

  static void columns(const std::byte* const* rows, int count, std::int64_t length,
                      std::byte* result) {
    static_assert(max_folded_rows == 8);
    Part* const out = as<Part>(result);
    length *= Parts;
    switch (count) {
      case 0:
        for (std::int64_t i = 0; i < length; ++i) out[i] = Rule::finish(Rule::identity);
        return;
      case 1: return fold_columns<1>(rows, length, out);
      case 2: return fold_columns<2>(rows, length, out);
      case 3: return fold_columns<3>(rows, length, out);
      case 4: return fold_columns<4>(rows, length, out);
      case 8: return fold_columns<8>(rows, length, out);
      default: break;
    }
    fold_columns<4>(rows, length, out);
    const std::byte* rest[4] = {result};
    for (int row = 4; row < count; ++row) rest[row - 3] = rows[row];
    columns(rest, count - 3, length / Parts, result);
  }

 private:
  /// Complex products go one at a time.
  using Pack = std::conditional_t<ComplexLane<Part>, Part, Vector<PartOf<Part>>>;
  static constexpr std::int64_t width = ComplexLane<Part> ? 1 : lanes<Part>;
  /// The most packs that go into four running results one after another.
  static constexpr std::int64_t leaf_packs = 64;

  /// A balanced tree over `Count` values.
  template <int Count, int First = 0>
  [[gnu::always_inline]] static auto tree(const auto& value) {
    if constexpr (Count == 1) {
      return value(First);
    } else {
      return Rule::combine(tree<Count / 2, First>(value),
                           tree<Count - Count / 2, First + Count / 2>(value));
    }
  }

  static void fold_short(const Part* row, std::int64_t length, Part* out) {
    for (int part = 0; part < Parts; ++part) {
      Part total = row[part];
      std::int64_t j = 1;
      for (; j + 1 < length; j += 2) {
        total =
            Rule::combine(total, Rule::combine(row[j * Parts + part], row[(j + 1) * Parts + part]));
      }
      out[part] = Rule::finish(j < length ? Rule::combine(total, row[j * Parts + part]) : total);
    }
  }

  [[gnu::always_inline]] static Pack fold_leaf(const Part* row, std::int64_t packs) {
    const auto pack = [row](std::int64_t i) { return load<Pack>(row + i * width); };
    Pack total = pack(0);
    std::int64_t done = 1;
    if (packs >= 4) {
      Pack others[] = {pack(1), pack(2), pack(3)};
      for (done = 4; done + 4 <= packs; done += 4) {
        total = Rule::combine(total, pack(done));
        others[0] = Rule::combine(others[0], pack(done + 1));
        others[1] = Rule::combine(others[1], pack(done + 2));
        others[2] = Rule::combine(others[2], pack(done + 3));
      }
      total = Rule::combine(Rule::combine(total, others[0]), Rule::combine(others[1], others[2]));
    }
    for (; done < packs; ++done) total = Rule::combine(total, pack(done));
    return total;
  }

  /// Recurses to a depth of the logarithm of `packs`.
  [[gnu::noinline]] static Pack fold_packs(const Part* row, std::int64_t packs) {
    if (packs <= leaf_packs) return fold_leaf(row, packs);
    const std::int64_t half = packs / 8 * 4;
    const Pack first = fold_packs(row, half);
    return Rule::combine(first, fold_packs(row + half * width, packs - half));
  }

  template <std::int64_t Distance>
  [[gnu::always_inline]] static Pack fold_lanes(Pack x) {
    if constexpr (Distance < Parts) {
      return x;
    } else {
      return fold_lanes<Distance / 2>(Rule::combine(x, shuffled<0, Distance>(x)));
    }
  }

  [[gnu::always_inline]] static void fold_long(const Part* row, std::int64_t count, Part* out) {
    const std::int64_t packs = count / width;
    Pack total = packs <= leaf_packs ? fold_leaf(row, packs) : fold_packs(row, packs);
    if constexpr (width > 1) {
      if (const std::int64_t tail = count % width; tail != 0) {
        // The last vector overlaps the one before, whose lanes must not count twice.
        const Pack lane = generate<Part>([](int i) { return i; });
        total = Rule::combine(total, lane < static_cast<Part>(width - tail)
                                         ? Rule::identity
                                         : load<Pack>(row + count - width));
      }
      total = fold_lanes<width / 2>(total);
    }
    total = Rule::finish(total);
    __builtin_memcpy(out, &total, Parts * sizeof(Part));
  }

  template <int Count>
  [[gnu::noinline]] static void fold_columns(const std::byte* const* rows, std::int64_t length,
                                             Part* out) {
    const Part* in[Count];
#pragma GCC unroll 8
    for (int row = 0; row < Count; ++row) in[row] = as<Part>(rows[row]);
    std::int64_t i = 0;
    for (; i + width <= length; i += width) {
      store(out + i, Rule::finish(tree<Count>([&](int row) { return load<Pack>(in[row] + i); })));
    }
    for (; i < length; ++i) out[i] = Rule::finish(tree<Count>([&](int row) { return in[row][i]; }));
  }
};

template <template <class> class Rule, class Part, int Parts = 1>
constexpr FoldLoops fold = {Fold<Rule<Part>, Part, Parts>::rows,
                            Fold<Rule<Part>, Part, Parts>::columns};

template <class Part>
using Maximum = Extremum<Part, true>;
template <class Part>
using Minimum = Extremum<Part, false>;

template <class T>
FoldLoops find_typed_fold(Op op) {
  if constexpr (accepts<Op::Sum, T>) {
    if (op == Op::Sum) return fold < Sum, PartOf<Wrapping<T>>, ComplexLane<T> ? 2 : 1 > ;
    if (op == Op::Prod) return fold<Product, Wrapping<T>>;
  }
  if constexpr (accepts<Op::Max, T>) {
    if (op == Op::Max || (op == Op::Any && FlagLane<T>)) return fold<Maximum, T>;
    if (op == Op::Min || (op == Op::All && FlagLane<T>)) return fold<Minimum, T>;
  }
  return {};
}

}  // namespace

FoldLoops find_fold(Op op, DType dtype) {
  return visit_lane(dtype, [op]<class T>() { return find_typed_fold<T>(op); });
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
