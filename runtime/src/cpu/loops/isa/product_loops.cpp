#include "runtime/src/cpu/loops/isa/arithmetic.h"
#include "runtime/src/cpu/loops/isa/map.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

/// Products of matrices of `T`, where integers are unsigned so that they wrap.
template <class T>
class Multiplier {
 public:
  static void run(const MatrixProduct& product) {
    for (std::int64_t i = 0; i < product.batch; ++i) {
      const std::byte* const a = product.a.data + i * product.a.batch_stride;
      const std::byte* const b = product.b.data + i * product.b.batch_stride;
      std::byte* const c = product.c.data + i * product.c.batch_stride;
      if (product.m == 1 && product.n == 1) {
        const T sum = dot(product, a, b, product.k);
        *as<T>(c) = product.accumulate ? add(*as<T>(c), sum) : sum;
      } else {
        multiply_matrices(product, a, b, c);
      }
    }
  }

 private:
  using Part = PartOf<T>;
  using Parts = Vector<Part>;
  static constexpr std::int64_t item = sizeof(T);
  static constexpr std::int64_t width = lanes<T>;
  static constexpr std::int64_t panel_depth = 256;
  static constexpr std::int64_t dot_leaf = 64 * width;

  /// A sum of products with vectors b. For complex numbers it is kept as the two sums of
  /// Re(a) b and Im(a) b, which need no shuffles until the end.
  struct Sum {
    Parts by_real = {};
    Parts by_imag = {};

    /// Re(a) b + i Im(a) b, with either or both conjugated.
    Parts total([[maybe_unused]] const MatrixProduct& product) const {
      if constexpr (ComplexLane<T>) {
        const Parts crossed =
            shuffled<0, 1>(product.a.conjugate == product.b.conjugate ? by_imag : -by_imag);
        const Parts sum = by_real + crossed * alternating(-1, 1);
        // Adding 0 turns the -0 of a negated empty part into the +0 that a sum starts from.
        return product.b.conjugate ? sum * alternating(1, -1) + Part{0} : sum;
      } else {
        return by_real;
      }
    }
  };

  /// Lane i of the result is lane `(i & ~Clear) ^ Flip`.
  template <int Clear, int Flip>
  static Parts shuffled(Parts x) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return __builtin_shufflevector(x, x, ((I & ~Clear) ^ Flip)...);
    }(std::make_integer_sequence<int, lanes<Part>>());
  }

  static Parts alternating(Part even, Part odd) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return Parts{(I % 2 == 0 ? even : odd)...};
    }(std::make_integer_sequence<int, lanes<Part>>());
  }

  static void add_lanewise(Sum& sum, Parts a, Parts b) {
    if constexpr (ComplexLane<T>) {
      sum.by_real += shuffled<1, 0>(a) * b;
      sum.by_imag += shuffled<1, 1>(a) * b;
    } else {
      sum.by_real += a * b;
    }
  }

  /// Goes pairwise, and so recurses to a depth of the logarithm of `k`.
  static T dot(const MatrixProduct& product, const std::byte* a, const std::byte* b,
               std::int64_t k) {
    const std::int64_t a_step = product.a.column_stride;
    const std::int64_t b_step = product.b.row_stride;
    const bool is_dense = a_step == item && b_step == item;
    if (k > (is_dense ? dot_leaf : dot_leaf / width)) {
      const std::int64_t half = k / (8 * width) * (4 * width) + (k < 8 * width ? k / 2 : 0);
      return add(dot(product, a, b, half),
                 dot(product, a + half * a_step, b + half * b_step, k - half));
    }
    T total = {};
    std::int64_t done = 0;
    if (is_dense && k >= 2 * width) {
      Sum sums[4];
      const auto add_next = [&](Sum& sum) {
        add_lanewise(sum, load<Parts>(a + done * item), load<Parts>(b + done * item));
        done += width;
      };
      while (done + 4 * width <= k) {
        for (Sum& sum : sums) add_next(sum);
      }
      while (done + width <= k) add_next(sums[0]);
      T partial[width];
      store(partial, Sum{(sums[0].by_real + sums[1].by_real) + (sums[2].by_real + sums[3].by_real),
                         (sums[0].by_imag + sums[1].by_imag) + (sums[2].by_imag + sums[3].by_imag)}
                         .total(product));
      for (const T& value : partial) total = add(total, value);
    }
    for (; done < k; ++done) {
      const T x = *as<T>(a + done * a_step);
      const T y = *as<T>(b + done * b_step);
      total = add(total, multiply(product.a.conjugate ? conjugate(x) : x,
                                  product.b.conjugate ? conjugate(y) : y));
    }
    return total;
  }

  /// Up to one vector of the columns of b, and up to `panel_depth` of its rows.
  struct Panel {
    const std::byte* data;
    std::int64_t pitch;
    std::int64_t depth;
    std::int64_t columns;
    bool accumulate;
  };

  template <int Rows>
  [[gnu::always_inline]] static void multiply_rows(const MatrixProduct& product, const Panel& panel,
                                                   const std::byte* a, std::byte* c) {
    Sum sums[Rows];
    for (std::int64_t k = 0; k < panel.depth; ++k) {
      const auto b = load<Parts>(panel.data + k * panel.pitch);
      for (int row = 0; row < Rows; ++row) {
        const Part* const x =
            as<Part>(a + row * product.a.row_stride + k * product.a.column_stride);
        sums[row].by_real += x[0] * b;
        if constexpr (ComplexLane<T>) sums[row].by_imag += x[1] * b;
      }
    }
    const std::int64_t c_step = product.c.column_stride;
    const bool is_whole = panel.columns == width && c_step == item;
#pragma GCC unroll 4
    for (int row = 0; row < Rows; ++row) {
      std::byte* const out = c + row * product.c.row_stride;
      const Parts total = sums[row].total(product);
      if (is_whole) {
        store(out, panel.accumulate ? load<Parts>(out) + total : total);
        continue;
      }
      T values[width];
      store(values, total);
      for (std::int64_t j = 0; j < width && j < panel.columns; ++j) {
        T& element = *as<T>(out + j * c_step);
        element = panel.accumulate ? add(element, values[j]) : values[j];
      }
    }
  }

  [[gnu::always_inline]] static void multiply_matrices(const MatrixProduct& product,
                                                       const std::byte* a, const std::byte* b,
                                                       std::byte* c) {
    Parts packed[panel_depth];
    for (std::int64_t k = 0; k < product.k; k += panel_depth) {
      for (std::int64_t column = 0; column < product.n; column += width) {
        Panel panel = {b + k * product.b.row_stride + column * product.b.column_stride,
                       product.b.row_stride, lesser(panel_depth, product.k - k),
                       lesser(width, product.n - column), product.accumulate || k > 0};
        if (panel.columns < width || product.b.column_stride != item) {
          pack(panel, product.b.column_stride, packed);
        }
        const std::byte* const a_panel = a + k * product.a.column_stride;
        std::byte* const c_panel = c + column * product.c.column_stride;
        std::int64_t row = 0;
        for (; row + 4 <= product.m; row += 4) {
          multiply_rows<4>(product, panel, a_panel + row * product.a.row_stride,
                           c_panel + row * product.c.row_stride);
        }
        for (; row < product.m; ++row) {
          multiply_rows<1>(product, panel, a_panel + row * product.a.row_stride,
                           c_panel + row * product.c.row_stride);
        }
      }
    }
  }

  /// Missing columns repeat the last one. Each vector is put together in registers, because a load
  /// that follows several smaller stores has to wait for them.
  static void pack(Panel& panel, std::int64_t step, Parts* packed) {
    constexpr int parts = ComplexLane<T> ? 2 : 1;
    [&]<int... I>(std::integer_sequence<int, I...>) {
      const std::int64_t offsets[] = {lesser<std::int64_t>(I / parts, panel.columns - 1) * step...};
      for (std::int64_t k = 0; k < panel.depth; ++k) {
        packed[k] = Parts{as<Part>(panel.data + k * panel.pitch + offsets[I])[I % parts]...};
      }
    }(std::make_integer_sequence<int, lanes<Part>>());
    panel.data = reinterpret_cast<const std::byte*>(packed);
    panel.pitch = sizeof(Parts);
  }
};

}  // namespace

ProductLoop find_product(DType dtype) {
  return visit_lane(dtype, []<class T>() -> ProductLoop {
    if constexpr (IntegerLane<T>) {
      return Multiplier<BitsOf<T>>::run;
    } else if constexpr (accepts<Op::DotGeneral, T>) {
      return Multiplier<T>::run;
    } else {
      return nullptr;
    }
  });
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
