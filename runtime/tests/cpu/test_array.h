#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "runtime/src/core/layout.h"
#include "runtime/src/primitives/attributes.h"
#include "runtime/src/primitives/op.h"

// Arrays for checking the kernels against plain loops, which share no code with them.

namespace tenfold::kernel_tests {

/// Holds every value of every dtype exactly.
using Number = std::complex<long double>;
using Numbers = std::vector<Number>;
using Position = std::vector<std::int64_t>;

inline constexpr DType all_dtypes[] = {bool_,   int32,     int64,     float32,
                                       float64, complex64, complex128};
inline constexpr DType number_dtypes[] = {int32, int64, float32, float64, complex64, complex128};

bool accepts(Op op, DType dtype);
std::int64_t size_of(const Shape& shape);
/// The place of `position` in row-major order.
std::int64_t flatten(const Position& position, const Shape& shape);
/// Visits the positions in row-major order.
void for_each_position(const Shape& shape, const std::function<void(const Position&)>& visit);

class Array {
 public:
  /// The bytes round and between the elements, and the elements at first, are all 0xff, which is
  /// NaN in a float.
  Array(DType dtype, Shape shape, Strides strides);
  Array(DType dtype, const Shape& shape);
  /// Contiguous, with these elements.
  Array(DType dtype, const Shape& shape, const Numbers& values);

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  ArrayRef ref() const;

  /// In row-major order.
  Numbers values() const;
  void assign(const Numbers& values);

  /// True if no byte outside the elements was written.
  bool is_surrounding_untouched() const;
  std::string description() const;

 private:
  std::vector<std::int64_t> byte_offsets() const;

  DType dtype_;
  Shape shape_;
  Strides strides_;
  std::int64_t first_ = 0;
  mutable std::vector<std::byte> bytes_;
};

/// Seeded, so that each run tries the same cases.
class Random {
 public:
  std::int64_t between(std::int64_t least, std::int64_t greatest);
  bool one_in(int chances) { return between(1, chances) == 1; }
  std::int64_t pick(std::initializer_list<std::int64_t> choices);
  AxisList permutation(int count);

  /// Extents that are short, odd, or near the sizes of vectors, buffers and tiles.
  Shape shape(int rank, std::int64_t greatest_size);
  /// Contiguous, or with axes permuted, reversed, spaced out and, if allowed, broadcast.
  Strides strides(const Shape& shape, bool may_broadcast = true);
  /// Whole numbers from -bound to bound, whose sums and products are exact in any order.
  Array array(DType dtype, const Shape& shape, std::int64_t bound = 4);
  Array array(DType dtype, const Shape& shape, const Strides& strides, std::int64_t bound = 4);

 private:
  std::mt19937_64 engine_;
};

/// Runs a kernel into a fresh array, and checks that it wrote nothing else.
Array run(Op op, const Attributes& attributes, const std::vector<const Array*>& operands,
          DType dtype, const Shape& shape);

/// All NaNs are equal. The sign of a zero counts only for `has_exactly`.
::testing::AssertionResult has_values(const Array& array, const Numbers& expected);
::testing::AssertionResult has_exactly(const Array& array, const Numbers& expected);

}  // namespace tenfold::kernel_tests
