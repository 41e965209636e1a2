#include "codegen/src/halide/maths/elementary.h"
#include "codegen/src/halide/maths/primitives.h"

namespace tenfold::halide {
namespace {

/// Within a factor of sqrt(2) of the modulus, and NaN if either part is.
Lanes size(const Parts& z) { return abs(z.real) + abs(z.imag); }

/// True if squares and their rounding errors neither overflow nor lose bits that matter.
Lanes can_square(const Parts& z) {
  const double limit = by_width(z.real, 0x1p38, 0x1p450);
  return (size(z) > 1 / limit) & (size(z) < limit);
}

Lanes modulus(const Parts& z) { return sqrt(fma(z.real, z.real, z.imag * z.imag)); }

DoubleWord squared_modulus(const Parts& z) {
  return exact_product(z.real, z.real) + exact_product(z.imag, z.imag);
}

FastPath sign(const Parts& z) {
  const Lanes zero = size(z) == 0;
  return {{select(zero, 0, z.real / modulus(z)), select(zero, 0, z.imag / modulus(z))},
          can_square(z) | zero};
}

Parts multiply(const Parts& a, const Parts& b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// The bits of both parts together make a zero only if each is one.
Parts chain_multiply(const Parts& a, const Parts& b) {
  const Lanes counts = ((a.real | a.imag) != 0) & ((b.real | b.imag) != 0);
  const Parts product = multiply(a, b);
  return {select(counts, product.real, 0), select(counts, product.imag, 0)};
}

/// Smith's method, which rounds each part once when the divisor is real or imaginary. Its scale is
/// positive, so that zeros get the signs that the textbook formula gives them.
FastPath divide(const Parts& a, const Parts& b) {
  const Lanes steep = abs(b.imag) > abs(b.real);
  const Lanes large = select(steep, b.imag, b.real);
  const Lanes small = select(steep, b.real, b.imag);
  const Lanes ratio = small / abs(large);
  const Lanes divisor = fma(small, ratio, abs(large));
  const Lanes real =
      fma(select(steep, a.real, a.imag), ratio, select(steep, a.imag, a.real) ^ sign_bit(large));
  const Lanes imag =
      fma(select(steep, a.imag, -a.real), ratio, select(steep, -a.real, a.imag) ^ sign_bit(large));
  return {{real / divisor, imag / divisor}, (can_square(a) | (size(a) == 0)) & can_square(b)};
}

FastPath exp(const Parts& z) {
  const Lanes radius = exp(z.real);
  const auto [sin, cos] = unit_vector(z.imag);
  return {{radius * cos, radius * sin},
          (z.real <= exp_limit(z.real)) & (abs(z.imag) <= angle_limit(z.imag))};
}

FastPath expm1(const Parts& z) {
  const Lanes radius = exp(z.real);
  const auto [sin, cos] = sin_cos(z.imag);
  // Only a cosine near 1 lets the result be small, and then 1 - cos = sin^2 / (1 + cos).
  const Lanes near = fma(expm1(z.real), cos, -(sin * sin / (1 + cos)));
  return {{select(cos > 0.7, near, fma(radius, cos, -1)), radius * sin}, exp(z).covered};
}

FastPath log(const Parts& z) {
  return {{log(squared_modulus(z)) * 0.5, atan2(z.imag, z.real)}, can_square(z)};
}

FastPath log1p(const Parts& z) {
  const DoubleWord real = exact_sum(z.real.like(1), z.real);
  const Parts sum = {real.high, z.imag};
  const DoubleWord square = squared_modulus(sum);
  const Lanes low = fma(real.high + real.high, real.low, square.low);
  const Lanes log_modulus = log(DoubleWord{square.high, low}) * 0.5;
  return {{select(size(z) == 0, z.real, log_modulus), atan2(sum.imag, sum.real)}, can_square(sum)};
}

FastPath sine_or_cosine(Op op, const Parts& z) {
  const auto [sin, cos] = sin_cos(z.real);
  const auto [sinh, cosh] = sinh_cosh(z.imag);
  return {op == Op::Sin ? Parts{sin * cosh, cos * sinh} : Parts{cos * cosh, -(sin * sinh)},
          (abs(z.real) <= angle_limit(z.real)) & (abs(z.imag) <= exp_limit(z.imag) - 1)};
}

/// tanh(x + iy) = (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), in which nothing cancels.
FastPath tanh(const Parts& z) {
  const auto [sinh, cosh] = sinh_cosh(z.real);
  const auto [sin, cos] = sin_cos(z.imag);
  const DoubleWord divisor = squared_modulus({sinh, cos});
  const auto over_divisor = [&](const DoubleWord& dividend) {
    const DoubleWord quotient = dividend / divisor;
    return (quotient.high + quotient.low) | sign_bit(quotient.high);
  };
  // Once cosh^2 - sinh^2 is 1, their rounding errors are one error, which cancels for large x.
  const DoubleWord defect = exact_product(sinh, sinh) + 1 + -exact_product(cosh, cosh);
  const DoubleWord mended_cosh = {cosh, (defect.high + defect.low) / (cosh + cosh)};
  return {{over_divisor(mended_cosh * sinh), over_divisor(exact_product(sin, cos))},
          (abs(z.real) <= exp_limit(z.real) / 2 - 4) & (abs(z.imag) <= angle_limit(z.imag))};
}

FastPath sqrt(const Parts& z) {
  const Lanes large = sqrt((modulus(z) + abs(z.real)) * 0.5);
  const Lanes small = abs(z.imag) / (large + large);
  const Lanes left = z.real < 0;
  return {{select(left, small, large), select(left, large, small) | sign_bit(z.imag)},
          can_square(z)};
}

FastPath rsqrt(const Parts& z) {
  const auto [root, covered] = sqrt(z);
  return {{root.real / modulus(z), -root.imag / modulus(z)}, covered};
}

/// exp(w log z), for complex128.
FastPath wide_power(const Parts& z, const Parts& w) {
  const DoubleWord square = squared_modulus(z);
  const DoubleWord twice = wide_log(square.high) + square.low / square.high;
  const DoubleWord log_modulus = {twice.high * 0.5, twice.low * 0.5};
  const DoubleWord angle = wide_atan2(z.imag, z.real);
  const DoubleWord real = log_modulus * w.real + -(angle * w.imag);
  const DoubleWord imag = angle * w.real + log_modulus * w.imag;
  const Lanes radius = exp(real);
  const auto [sin, cos] = sin_cos(imag.high);
  // The exponent multiplies an error of 2^-63 of the logarithm, or 2^-103 if that is more.
  const Lanes magnified = size(w) * (size({log_modulus.high, angle.high}) + 0x1p-12);
  // Adding even a zero would lose the sign of a zero sine.
  const Lanes sine = select(imag.low == 0, sin, fma(cos, imag.low, sin));
  return {{radius * fma(-sin, imag.low, cos), radius * sine}, can_square(z) & (magnified <= 200)};
}

/// exp(w log z), for complex64 operands that have been widened.
FastPath narrow_power(const Parts& z, const Parts& w) {
  const auto [logarithm, has_logarithm] = log(z);
  const Parts product = multiply(w, logarithm);
  const Lanes fits_float32 = product.real <= 88;
  return {exp(product).result, has_logarithm & fits_float32 & (size(w) * size(logarithm) <= 1e6)};
}

FastPath general_power(const Parts& z, const Parts& w) {
  if (z.real.width() == 64) return wide_power(z, w);
  const auto convert = [](DType dtype, const Parts& value) {
    return Parts{cast(dtype, value.real), cast(dtype, value.imag)};
  };
  const auto [result, covered] = narrow_power(convert(float64, z), convert(float64, w));
  return {convert(float32, result), covered};
}

/// The eager kernel multiplies out integer powers, which keeps exact zeros. So does this, for the
/// square; a constant exponent leaves only one of the two ways in the code.
FastPath power(const Parts& z, const Parts& w) {
  const auto [general, covered] = general_power(z, w);
  const Parts square = multiply(z, z);
  const Lanes is_integer = (w.imag == 0) & (floor(w.real) == w.real);
  const Lanes is_two = (w.imag == 0) & (w.real == 2);
  return {{select(is_two, square.real, general.real), select(is_two, square.imag, general.imag)},
          select(is_two, can_square(z), covered & !is_integer)};
}

}  // namespace

FastPath complex_primitive(Op op, const Parts& a, const Parts& b) {
  switch (op) {
    case Op::Negative: return {{-a.real, -a.imag}};
    case Op::Abs: return {{modulus(a)}, can_square(a) | (size(a) == 0)};
    case Op::Sign: return sign(a);
    case Op::Exp: return exp(a);
    case Op::Expm1: return expm1(a);
    case Op::Log: return log(a);
    case Op::Log1p: return log1p(a);
    case Op::Sin:
    case Op::Cos: return sine_or_cosine(op, a);
    case Op::Tanh: return tanh(a);
    case Op::Sqrt: return sqrt(a);
    case Op::Rsqrt: return rsqrt(a);
    case Op::Add: return {{a.real + b.real, a.imag + b.imag}};
    case Op::Subtract: return {{a.real - b.real, a.imag - b.imag}};
    case Op::Multiply: return {multiply(a, b)};
    case Op::ChainMultiply: return {chain_multiply(a, b)};
    case Op::Divide: return divide(a, b);
    case Op::Pow: return power(a, b);
    default: reject(op);
  }
}

}  // namespace tenfold::halide
