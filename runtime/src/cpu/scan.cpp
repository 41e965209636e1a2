#include "runtime/src/cpu/scan.h"

#include <algorithm>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "runtime/src/core/fail.h"
#include "runtime/src/cpu/traversal/grain.h"
#include "runtime/src/cpu/traversal/loop_nest.h"
#include "runtime/src/threads/interrupts.h"
#include "runtime/src/threads/thread_pool.h"

namespace tenfold::cpu_kernels {
namespace {

/// The arrays of a nest. An op of one operand has it as both factors and terms.
constexpr int in_factors = 0;
constexpr int in_terms = 1;
constexpr int in_result = 2;

constexpr std::int64_t tile_width = 512;
/// The steps between checks for an interrupt.
constexpr std::int64_t stretch = std::int64_t{1} << 16;

template <class T>
T times(T a, T b) {
  return a * b;
}

/// The standard operator would try to recover infinities, which `multiply` does not.
template <class T>
std::complex<T> times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Each way to accumulate takes one step, and gives the next element. `total` starts as the first
// term, and `excess` as zero.

template <class T, class Wide = T>
struct Sum {
  using Element = T;
  using Total = Wide;
  static T step(Wide& total, Wide& /*excess*/, T /*factor*/, T term) {
    return static_cast<T>(total += term);
  }
};

/// Knuth's two-sum finds what each addition rounds away. That is NaN once the total is not finite.
struct CompensatedSum {
  using Element = double;
  using Total = double;
  /// `Real` is a double, or a vector of them.
  template <class Real>
  static Real step(Real& total, Real& excess, Real /*factor*/, Real term) {
    const Real sum = total + term;
    const Real added = sum - total;
    excess -= (total - (sum - added)) + (term - added);
    total = sum;
    // NOLINTNEXTLINE(misc-redundant-expression)
    return sum - (excess == excess ? excess : Real{});
  }
};

template <class T>
struct Product {
  using Element = T;
  using Total = T;
  static T step(T& total, T& /*excess*/, T factor, T /*term*/) {
    return total = times(total, factor);
  }
};

template <class T>
struct Recurrence {
  using Element = T;
  using Total = T;
  static T step(T& total, T& /*excess*/, T factor, T term) {
    const T product = times(factor, total);
    return total = (factor == T() || total == T() ? T() : product) + term;
  }
};

/// Neighbouring lines: `along` runs down each, and `across` from one to the next.
struct Tile {
  const std::byte* factors;
  const std::byte* terms;
  std::byte* result;
  Loop along;
  Loop across;

  template <class T>
  T factor(std::int64_t i, std::int64_t j) const {
    return *reinterpret_cast<const T*>(factors + offset(in_factors, i, j));
  }
  template <class T>
  T term(std::int64_t i, std::int64_t j) const {
    return *reinterpret_cast<const T*>(terms + offset(in_terms, i, j));
  }
  template <class T>
  void write(std::int64_t i, std::int64_t j, T value) const {
    *reinterpret_cast<T*>(result + offset(in_result, i, j)) = value;
  }
  std::int64_t offset(int array, std::int64_t i, std::int64_t j) const {
    return i * along.strides[array] + j * across.strides[array];
  }
};

template <class Way, class T = Way::Element>
void line_by_line(const Tile tile) {
  const std::int64_t length = tile.along.extent;
  for (std::int64_t j = 0; j < tile.across.extent; ++j) {
    typename Way::Total total = tile.term<T>(0, j);
    typename Way::Total excess = {};
    tile.write(0, j, tile.term<T>(0, j));
    for (std::int64_t i = 1;; check_interrupt()) {
      for (const std::int64_t end = i + std::min(stretch, length - i); i < end; ++i) {
        tile.write(i, j, Way::step(total, excess, tile.factor<T>(i, j), tile.term<T>(i, j)));
      }
      if (i == length) break;
    }
  }
}

/// A compensated sum has many operations for each element, which two lines share in a vector.
void sum_line_pairs(Tile tile) {
  using Pair = double __attribute__((vector_size(2 * sizeof(double))));
  for (; tile.across.extent >= 2; tile.across.extent -= 2) {
    Pair total = {tile.term<double>(0, 0), tile.term<double>(0, 1)};
    Pair excess = {};
    const auto write = [&](std::int64_t i, Pair sums) {
      tile.write<double>(i, 0, sums[0]);
      tile.write<double>(i, 1, sums[1]);
    };
    write(0, total);
    for (std::int64_t i = 1; i < tile.along.extent; ++i) {
      const Pair terms = {tile.term<double>(i, 0), tile.term<double>(i, 1)};
      write(i, CompensatedSum::step(total, excess, terms, terms));
    }
    tile.factors += 2 * tile.across.strides[in_factors];
    tile.terms += 2 * tile.across.strides[in_terms];
    tile.result += 2 * tile.across.strides[in_result];
  }
  line_by_line<CompensatedSum>(tile);
}

/// Constant strides across the lines let the compiler vectorise that loop.
template <class Way, bool IsDense, class T = Way::Element>
void side_by_side(Tile tile) {
  if (IsDense) tile.across.strides = {sizeof(T), sizeof(T), sizeof(T)};
  const std::int64_t width = tile.across.extent;
  typename Way::Total totals[tile_width];
  typename Way::Total excesses[tile_width];
  for (std::int64_t j = 0; j < width; ++j) {
    totals[j] = tile.term<T>(0, j);
    excesses[j] = {};
    tile.write(0, j, tile.term<T>(0, j));
  }
  for (std::int64_t i = 1; i < tile.along.extent; ++i) {
    if (i % (stretch / tile_width) == 0) check_interrupt();
    for (std::int64_t j = 0; j < width; ++j) {
      tile.write(i, j, Way::step(totals[j], excesses[j], tile.factor<T>(i, j), tile.term<T>(i, j)));
    }
  }
}

template <class Way>
void scan_tile(const Tile& tile) {
  constexpr std::int64_t item = sizeof(typename Way::Element);
  if (tile.along.strides[in_result] <= item) {
    const bool pairs = std::is_same_v<Way, CompensatedSum> && tile.along.extent <= stretch;
    return pairs ? sum_line_pairs(tile) : line_by_line<Way>(tile);
  }
  if (tile.across.strides == Offsets{item, item, item}) return side_by_side<Way, true>(tile);
  side_by_side<Way, false>(tile);
}

using TileLoop = void (*)(const Tile& tile);

template <template <class> class Way>
TileLoop inexact_loop(DType dtype) {
  if (dtype == float32) return scan_tile<Way<float>>;
  if (dtype == float64) return scan_tile<Way<double>>;
  if (dtype == complex64) return scan_tile<Way<std::complex<float>>>;
  ensure(dtype == complex128, "a scan has a loop for each dtype that it accepts");
  return scan_tile<Way<std::complex<double>>>;
}

/// Integers are taken as unsigned ones, whose arithmetic wraps.
TileLoop find_loop(Op op, DType dtype) {
  if (op == Op::Recurrence) return inexact_loop<Recurrence>(dtype);
  if (op == Op::CumProd) {
    if (dtype == int32) return scan_tile<Product<std::uint32_t>>;
    return dtype == int64 ? scan_tile<Product<std::uint64_t>> : inexact_loop<Product>(dtype);
  }
  if (dtype == int32) return scan_tile<Sum<std::uint32_t>>;
  if (dtype == int64) return scan_tile<Sum<std::uint64_t>>;
  return real_dtype(dtype) == float32 ? scan_tile<Sum<float, double>> : scan_tile<CompensatedSum>;
}

}  // namespace

void scan(Op op, const Refs<ArrayRef>& operands, int axis, const ArrayRef& result) {
  const ArrayRef& factors = operands[0];
  const ArrayRef& terms = operands[operands.size() - 1];
  const auto loop_of = [&](int any) {
    return Loop{result.extent(any),
                {byte_stride(factors, any), byte_stride(terms, any), byte_stride(result, any)}};
  };
  const std::int64_t item = item_bytes(result);
  const Loop along = loop_of(axis);
  LoopNest lines;
  // The parts of a complex sum are two real ones.
  if (op == Op::CumSum && is_complex(result.dtype)) {
    lines.push_back({2, {item / 2, item / 2, item / 2}});
  }
  for (int other = result.rank() - 1; other >= 0; --other) {
    if (other != axis) lines.push_back(loop_of(other));
  }
  merge_loops(lines);

  const TileLoop loop = find_loop(op, result.dtype);
  const Loop across = innermost(lines);
  std::int64_t grain = grain_for(4 * along.extent * item);
  // Neighbouring lines that share cache lines stay on one thread.
  if (across.strides[in_result] < along.strides[in_result]) {
    grain = std::max(grain, std::min(across.extent, tile_width / 2));
  }
  const auto scan_run = [&](const Odometer& at, std::int64_t /*done*/, std::int64_t count) {
    for (std::int64_t first = 0; first < count; first += tile_width) {
      const auto start = [&](int array) {
        return at.offsets()[array] + first * across.strides[array];
      };
      loop({factors.data + start(in_factors),
            terms.data + start(in_terms),
            result.data + start(in_result),
            along,
            {std::min(tile_width, count - first), across.strides}});
    }
  };
  parallel_for(count_of(lines), grain, [&](std::int64_t begin, std::int64_t end) {
    for_each_run(lines, begin, end, scan_run);
  });
}

}  // namespace tenfold::cpu_kernels
