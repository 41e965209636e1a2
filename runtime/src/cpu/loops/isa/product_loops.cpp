#include "runtime/src/cpu/loops/isa/arithmetic.h"

namespace tenfold::cpu_kernels::TENFOLD_ISA {
namespace {

template <class T>
class Multiplier {
 public:
  static void run(const MatrixProduct& product) {
    // A copy that no store can alias stays in registers.
    MatrixProduct own = product;
    for (std::int64_t i = 0; i < product.batch; ++i) {
      own.a.data = product.a.data + i * product.a.batch_stride;
      own.b.data = product.b.data + i * product.b.batch_stride;
      own.c.data = product.c.data + i * product.c.batch_stride;
      if (own.m == 1 && own.n == 1) {
        const T sum = own.k < 2 * width ? add_terms(own, own.a.data, own.b.data, own.k, T{})
                                        : dot(product, own.a.data, own.b.data, own.k);
        *as<T>(own.c.data) = own.accumulate ? add(*as<T>(own.c.data), sum) : sum;
      } else {
        multiply_matrices(own);
      }
    }
  }

 private:
  using Part = PartOf<T>;
  using Parts = Vector<Part>;
  static constexpr int parts = ComplexLane<T> ? 2 : 1;
  static constexpr std::int64_t item = sizeof(T);
  static constexpr std::int64_t width = lanes<T>;
  static constexpr std::int64_t panel_depth = 256;

  /// A sum of products with vectors b. For complex numbers it is kept as the two sums of
  /// Re(a) b and Im(a) b, which need no shuffles until the end.
  struct Sum {
    Parts by_real = {};
    Parts by_imag = {};

    void add_lanewise(Parts a, Parts b) {
      if constexpr (ComplexLane<T>) {
        by_real += shuffled<1, 0>(a) * b;
        by_imag += shuffled<1, 1>(a) * b;
      } else {
        by_real += a * b;
      }
    }

    /// Re(a) b + i Im(a) b, with either or both conjugated.
    [[gnu::always_inline]] Parts total([[maybe_unused]] const MatrixProduct& product) const {
      if constexpr (ComplexLane<T>) {
        const Parts signs = generate<Part>([](int i) { return i % 2 == 0 ? 1 : -1; });
        const Parts crossed = shuffled<0, 1>(by_imag) * signs;
        const Parts sum =
            product.a.conjugate == product.b.conjugate ? by_real - crossed : by_real + crossed;
        // Adding 0 turns the -0 of a negated empty part into the +0 that a sum starts from.
        return product.b.conjugate ? sum * signs + Part{0} : sum;
      } else {
        return by_real;
      }
    }
  };

  [[gnu::always_inline]] static T add_terms(const MatrixProduct& product, const std::byte* a,
                                            const std::byte* b, std::int64_t count, T total) {
    for (std::int64_t i = 0; i < count; ++i) {
      const T x = *as<T>(a + i * product.a.column_stride);
      const T y = *as<T>(b + i * product.b.row_stride);
      total = add(total, multiply(product.a.conjugate ? conjugate(x) : x,
                                  product.b.conjugate ? conjugate(y) : y));
    }
    return total;
  }

  /// Goes pairwise, and so recurses to a depth of the logarithm of `k`.
  [[gnu::noinline]] static T dot(const MatrixProduct& product, const std::byte* a,
                                 const std::byte* b, std::int64_t k) {
    const std::int64_t a_step = product.a.column_stride;
    const std::int64_t b_step = product.b.row_stride;
    const bool is_dense = a_step == item && b_step == item;
    if (k > (is_dense ? 128 * width : 32)) {
      const std::int64_t half = is_dense ? k / (8 * width) * (4 * width) : k / 2;
      const T first = dot(product, a, b, half);
      return add(first, dot(product, a + half * a_step, b + half * b_step, k - half));
    }
    if (!is_dense) return add_terms(product, a, b, k, T{});
    Sum sums[4];
    std::int64_t done = 0;
    const auto add_next = [&](Sum& sum) {
      sum.add_lanewise(load<Parts>(a + done * item), load<Parts>(b + done * item));
      done += width;
    };
    while (done + 4 * width <= k) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) add_next(sums[i]);
    }
    while (done + width <= k) add_next(sums[0]);
    T partial[width];
    store(partial, (sums[0].total(product) + sums[1].total(product)) +
                       (sums[2].total(product) + sums[3].total(product)));
    T total = {};
    for (const T& value : partial) total = add(total, value);
    return add_terms(product, a + done * item, b + done * item, k - done, total);
  }

  /// Some rows of b, in which `vectors` whole vectors can be read.
  struct Panel {
    const std::byte* data;
    std::int64_t pitch;
    std::int64_t depth;
    std::int64_t vectors;
    /// How many columns of each vector are wanted.
    std::int64_t columns;
    bool accumulate;
  };

  /// Lanes are named by constants: a variable index would move the sums out of their registers.
  [[gnu::always_inline]] static void store_columns(Parts total, const Panel& panel,
                                                   std::int64_t step, std::byte* out) {
#pragma GCC unroll 16
    for (int j = 0; j < lanes<Part>; ++j) {
      if (j / parts == panel.columns) break;
      Part& part = as<Part>(out + j / parts * step)[j % parts];
      part = panel.accumulate ? part + total[j] : total[j];
    }
  }

  template <int Rows>
  [[gnu::always_inline]] static void multiply_rows(const MatrixProduct& product, const Panel& panel,
                                                   const std::byte* a, std::byte* c) {
    const std::int64_t c_step = product.c.column_stride;
    const bool is_whole = panel.columns == width && c_step == item;
    for (std::int64_t vector = 0; vector < panel.vectors; ++vector, c += width * c_step) {
      Sum sums[Rows];
      for (std::int64_t k = 0; k < panel.depth; ++k) {
        const auto b = load<Parts>(panel.data + vector * width * item + k * panel.pitch);
#pragma GCC unroll 4
        for (int row = 0; row < Rows; ++row) {
          const Part* const x =
              as<Part>(a + row * product.a.row_stride + k * product.a.column_stride);
          sums[row].by_real += x[0] * b;
          if constexpr (ComplexLane<T>) sums[row].by_imag += x[1] * b;
        }
      }
#pragma GCC unroll 4
      for (int row = 0; row < Rows; ++row) {
        std::byte* const out = c + row * product.c.row_stride;
        const Parts total = sums[row].total(product);
        if (is_whole) {
          store(out, panel.accumulate ? load<Parts>(out) + total : total);
          continue;
        }
        store_columns(total, panel, c_step, out);
      }
    }
  }

  [[gnu::always_inline]] static void multiply_matrices(const MatrixProduct& product) {
    Parts packed[panel_depth];
    const std::int64_t b_step = product.b.column_stride;
    for (std::int64_t k = 0; k < product.k; k += panel_depth) {
      for (std::int64_t column = 0; column < product.n;) {
        Panel panel = {product.b.data + k * product.b.row_stride + column * b_step,
                       product.b.row_stride,
                       lesser(panel_depth, product.k - k),
                       (product.n - column) / width,
                       lesser(width, product.n - column),
                       product.accumulate || k > 0};
        if (panel.vectors == 0 || b_step != item) pack(panel, b_step, packed);
        const std::byte* a = product.a.data + k * product.a.column_stride;
        std::byte* c = product.c.data + column * product.c.column_stride;
        for (std::int64_t left = product.m; left > 0;) {
          const std::int64_t rows = left >= 4 ? 4 : lesser<std::int64_t>(left, 2);
          if (rows == 4) multiply_rows<4>(product, panel, a, c);
          if (rows == 2) multiply_rows<2>(product, panel, a, c);
          if (rows == 1) multiply_rows<1>(product, panel, a, c);
          a += rows * product.a.row_stride;
          c += rows * product.c.row_stride;
          left -= rows;
        }
        column += panel.vectors * width;
      }
    }
  }

  /// Missing columns repeat the last one. Each vector is put together in registers, because a load
  /// that follows several smaller stores has to wait for them.
  [[gnu::always_inline]] static void pack(Panel& panel, std::int64_t step, Parts* packed) {
    for (std::int64_t k = 0; k < panel.depth; ++k) {
      packed[k] = generate<Part>([&](int i) {
        const std::int64_t column = lesser<std::int64_t>(i / parts, panel.columns - 1);
        return as<Part>(panel.data + k * panel.pitch + column * step)[i % parts];
      });
    }
    panel.data = reinterpret_cast<const std::byte*>(packed);
    panel.pitch = sizeof(Parts);
    panel.vectors = 1;
  }
};

}  // namespace

ProductLoop find_product(DType dtype) {
  return visit_lane(dtype, []<class T>() -> ProductLoop {
    if constexpr (accepts<Op::DotGeneral, T>) return Multiplier<Wrapping<T>>::run;
    return nullptr;
  });
}

}  // namespace tenfold::cpu_kernels::TENFOLD_ISA
