#pragma once

#include <cstdint>

// Conversions between float32 and the bits of float16 and bfloat16, with no branch. They need the
// default floating-point mode. They are always inlined, so the loops of each instruction set can
// use them. Generated code takes the same steps.

namespace tenfold::half_bits {

[[gnu::always_inline]] inline std::uint32_t bits_of(float x) {
  return __builtin_bit_cast(std::uint32_t, x);
}

[[gnu::always_inline]] inline float float_of(std::uint32_t bits) {
  return __builtin_bit_cast(float, bits);
}

/// The difference between the two types' biases, in the place of float32's exponent.
inline constexpr std::uint32_t rebias = (127 - 15) << 23;
/// The bits of 2^-14, the least normal float16, and of 2^16, which is beyond the greatest.
inline constexpr std::uint32_t least_normal = rebias + (1 << 23);
inline constexpr std::uint32_t beyond_range = rebias + (31 << 23);

[[gnu::always_inline]] inline float widen_float16(std::uint32_t half) {
  const std::uint32_t moved = ((half & 0x7fff) << 13) + rebias;
  const std::uint32_t subnormal = bits_of(float_of(moved + (1 << 23)) - 0x1p-14F);
  const std::uint32_t finite = moved < least_normal ? subnormal : moved;
  return float_of((moved >= beyond_range ? moved + rebias : finite) | ((half & 0x8000) << 16));
}

[[gnu::always_inline]] inline std::uint16_t narrow_float16(float x) {
  const std::uint32_t size = bits_of(x) & 0x7fffffff;
  const std::uint32_t normal = (size - rebias + 0xfff + ((size >> 13) & 1)) >> 13;
  // The last place of 0.5 is the least subnormal float16, so the addition does the rounding.
  const std::uint32_t subnormal = bits_of(float_of(size) + 0.5F) - bits_of(0.5F);
  const std::uint32_t finite = size < least_normal ? subnormal : normal;
  const std::uint32_t special = size > 0x7f800000 ? 0x7e00 : 0x7c00;
  return static_cast<std::uint16_t>((size >= beyond_range ? special : finite) |
                                    ((bits_of(x) >> 16) & 0x8000));
}

[[gnu::always_inline]] inline float widen_bfloat16(std::uint32_t half) {
  return float_of(half << 16);
}

[[gnu::always_inline]] inline std::uint16_t narrow_bfloat16(float x) {
  const std::uint32_t bits = bits_of(x);
  const std::uint32_t rounded = bits + 0x7fff + ((bits >> 16) & 1);
  return static_cast<std::uint16_t>(
      ((bits & 0x7fffffff) > 0x7f800000 ? bits | 0x400000 : rounded) >> 16);
}

/// Truncates, and sets the last bit if anything was lost. Rounding that again, to fewer bits, gives
/// what one rounding would have.
[[gnu::always_inline]] inline float round_to_odd(double x) {
  const auto nearest = static_cast<float>(x);
  const double size = __builtin_fabs(x);
  const double rounded = __builtin_fabsf(nearest);
  return float_of((bits_of(nearest) - (rounded > size ? 1U : 0U)) | (rounded != size ? 1U : 0U));
}

}  // namespace tenfold::half_bits
