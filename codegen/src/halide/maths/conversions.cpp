#include <cmath>

#include "codegen/src/halide/maths/primitives.h"
#include "runtime/src/core/half_bits.h"

// The conversions of halves take the steps of half_bits.h.

namespace tenfold::halide {
namespace {

using half_bits::beyond_range;
using half_bits::least_normal;
using half_bits::rebias;

constexpr int infinity_bits = 0x7f800000;

Lanes widen(DType dtype, const Lanes& x) {
  const Lanes half = cast(int32, x);
  if (dtype == bfloat16) return as_float(half << 16);
  const Lanes moved = ((half & 0x7fff) << 13) + rebias;
  const Lanes subnormal = as_integer(as_float(moved + (1 << 23)) - 0x1p-14);
  const Lanes finite = select(moved < least_normal, subnormal, moved);
  return as_float(select(moved < beyond_range, finite, moved + rebias) | ((half & 0x8000) << 16));
}

Lanes narrow(DType dtype, const Lanes& x) {
  const Lanes bits = as_integer(x);
  const Lanes size = bits & 0x7fffffff;
  if (dtype == bfloat16) {
    return cast(
        uint16,
        select(size > infinity_bits, bits | 0x400000, bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
  }
  const Lanes normal = (size - rebias + 0xfff + ((size >> 13) & 1)) >> 13;
  const Lanes subnormal = as_integer(as_float(size) + 0.5) - as_integer(x.like(0.5));
  const Lanes finite = select(size < least_normal, subnormal, normal);
  const Lanes special = select(size > infinity_bits, size.like(0x7e00), 0x7c00);
  return cast(uint16, select(size < beyond_range, finite, special) | ((bits >> 16) & 0x8000));
}

Lanes round_to_odd(const Lanes& x) {
  const Lanes nearest = cast(float32, x);
  const Lanes rounded = cast(float64, abs(nearest));
  return as_float((as_integer(nearest) - cast(int32, rounded > abs(x))) |
                  cast(int32, rounded != abs(x)));
}

/// Truncates and saturates; a NaN gives 0.
Lanes float_to_integer(DType dtype, const Lanes& x) {
  const int sign_bits = is_unsigned(dtype) ? 0 : 1;
  const double bound = std::ldexp(1.0, 8 * static_cast<int>(itemsize(dtype)) - sign_bits);
  const Lanes inside = cast(dtype, select(x < bound, at_least(x, -bound * sign_bits), 0));
  return select(x >= bound, inside.integer(-1) >> sign_bits, inside);
}

}  // namespace

Parts convert(DType from, DType to, const Parts& x) {
  if (is_half(from)) return convert(float32, to, {widen(from, x.real)});
  if (is_complex(to)) {
    const Lanes real = cast(real_dtype(to), x.real);
    return {real, is_complex(from) ? cast(real_dtype(to), x.imag) : real.like(0)};
  }
  if (is_half(to)) {
    const bool is_exact = from == float32 || itemsize(from) < 4;
    return {narrow(to, is_exact ? cast(float32, x.real) : round_to_odd(cast(float64, x.real)))};
  }
  if (is_complex(from) && to == bool_) return {cast(to, x.real) | cast(to, x.imag)};
  if (is_inexact(from) && kind(to) == DTypeKind::Integer) return {float_to_integer(to, x.real)};
  return {cast(to, x.real)};
}

}  // namespace tenfold::halide
