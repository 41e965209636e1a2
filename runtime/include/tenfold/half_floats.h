#pragma once

#include <cstdint>

// The elements of float16 and bfloat16 tensors. They hold a number and do no arithmetic.

namespace tenfold {

/// IEEE 754's binary16, with 11 bits of precision and a greatest value of 65504.
struct Float16 {
  Float16() = default;
  /// Rounds to the nearest, with ties to even.
  explicit Float16(double value);
  /// It is exact.
  operator float() const;

  std::uint16_t bits = 0;
};

/// The upper half of a float32, with its range and 8 bits of precision.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(double value);
  operator float() const;

  std::uint16_t bits = 0;
};

}  // namespace tenfold
