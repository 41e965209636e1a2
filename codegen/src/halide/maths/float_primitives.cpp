#include "codegen/src/halide/maths/elementary.h"
#include "codegen/src/halide/maths/primitives.h"

namespace tenfold::halide {
namespace {

// Taken in both orders, at_least and at_most differ only on a NaN and on zeros of opposite sign.

Lanes maximum(const Lanes& a, const Lanes& b) {
  const Lanes nan_bits = select(is_nan(a) | is_nan(b), a.integer(-1), 0);
  return (at_least(a, b) & at_least(b, a)) | nan_bits;
}

Lanes minimum(const Lanes& a, const Lanes& b) { return at_most(a, b) | at_most(b, a); }

/// Adding 0 keeps a NaN and makes either zero positive.
Lanes sign(const Lanes& x) { return select(abs(x) > 0, sign_bit(x) | 1, x + 0); }

/// From this power of two on, floats are whole, so adding it rounds.
Lanes round(const Lanes& x) {
  const double whole = by_width(x, 0x1p23, 0x1p52);
  return select(abs(x) < whole, ((abs(x) + whole) - whole) | sign_bit(x), x);
}

/// Far enough from overflow for a square.
Lanes is_moderate(const Lanes& x) { return abs(x) < by_width(x, 1e18, 1e150); }

/// Follows NumPy's divmod, step by step.
FastPath floored_division(Op op, const Lanes& a, const Lanes& b) {
  // While the quotient is small it is right or 1 too large, and either way the rest is exact.
  const Lanes whole = floor(abs(a / b));
  const Lanes rest = fma(-whole, abs(b), abs(a));
  const Lanes covered = (whole < rounding_shift(a) / 4) & !is_nan(rest);
  const Lanes truncated = select(rest < 0, rest + abs(b), rest) | sign_bit(a);
  const Lanes rounded_up = (truncated != 0) & has_sign_bit(a ^ b);
  if (op == Op::Remainder) {
    return {{abs(select(rounded_up, truncated + b, truncated)) | sign_bit(b)}, covered};
  }
  const Lanes near = (a - truncated) / b - select(rounded_up, a.like(1), 0);
  const Lanes quotient = select(near - floor(near) > 0.5, floor(near) + 1, floor(near));
  return {{abs(quotient) | sign_bit(a ^ b)}, covered};
}

/// The exponent multiplies the error of the logarithm, which therefore needs extra precision.
FastPath general_power(const Lanes& base, const Lanes& exponent) {
  const Lanes x = cast(float64, base);
  const Lanes y = cast(float64, exponent);
  const DoubleWord product =
      base.width() == 32 ? DoubleWord{log(abs(x)) * y} : wide_log(abs(x)) * y;
  const Lanes magnitude = base.width() == 32 ? exp(product.high) : exp(product);
  const Lanes in_range = is_positive_normal(abs(x)) & (abs(product.high) <= 2 * exp_limit(x) - 20);
  const Lanes vanishes = (x == 0) & (y > 0);

  const Lanes shifted = y + rounding_shift(y);
  const Lanes is_integer = (shifted - rounding_shift(y) == y) & (abs(y) < rounding_shift(y) / 4);
  const Lanes result = select(vanishes, 0, magnitude) | (x & (shifted << 63));
  return {{cast(base.width() == 32 ? float32 : float64, result)},
          (in_range | vanishes) & (is_integer | !has_sign_bit(x))};
}

/// A constant exponent leaves only one of the two ways in the code.
FastPath power(const Lanes& base, const Lanes& exponent) {
  const auto [general, covered] = general_power(base, exponent);
  return {{select(exponent == 2, base * base, general.real)}, covered | (exponent == 2)};
}

FastPath log1p(const Lanes& x) {
  const DoubleWord sum = exact_ordered_sum(1, x);
  // The low word is exact until x is so large that it no longer matters.
  return {{log(sum) | sign_bit(x)}, is_positive_normal(sum.high)};
}

}  // namespace

FastPath float_primitive(Op op, const Lanes& a, const Lanes& b) {
  switch (op) {
    case Op::Negative: return {{-a}};
    case Op::Abs: return {{abs(a)}};
    case Op::Sign: return {{sign(a)}};
    case Op::Floor: return {{floor(a)}};
    case Op::Ceil: return {{-floor(-a)}};
    case Op::Trunc: return {{floor(abs(a)) | sign_bit(a)}};
    case Op::Round: return {{round(a)}};
    case Op::Exp: return {{exp(a)}};
    case Op::Expm1: return {{expm1(a)}, !(a > exp_limit(a))};
    case Op::Log: return {{log(a)}, is_positive_normal(a)};
    case Op::Log1p: return log1p(a);
    case Op::Log2: return {{log2(a)}, is_positive_normal(a)};
    case Op::Log10: return {{log10(a)}, is_positive_normal(a)};
    case Op::Sin: return {{sin_cos(a).sin}, !(abs(a) > angle_limit(a))};
    case Op::Cos: return {{sin_cos(a).cos}, !(abs(a) > angle_limit(a))};
    case Op::Tan: return {{tan(a)}, !(abs(a) > angle_limit(a))};
    case Op::Asin: return {{asin(a)}, abs(a) < 1};
    case Op::Acos: return {{acos(a)}, abs(a) < 1};
    case Op::Atan2: return {{atan2(a, b)}, is_moderate(abs(a) + abs(b)) & (abs(a) + abs(b) > 0)};
    case Op::Sinh: return {{sinh_cosh(a).sinh}, abs(a) < exp_limit(a) - 1};
    case Op::Cosh: return {{sinh_cosh(a).cosh}, abs(a) < exp_limit(a) - 1};
    case Op::Tanh: return {{tanh(a)}};
    case Op::Asinh: return {{asinh(a)}, is_moderate(a)};
    case Op::Acosh: return {{acosh(a)}, is_moderate(a) & (a > 1)};
    case Op::Atanh: return {{atanh(a)}, abs(a) < 1};
    // The eager kernel computes every number.
    case Op::Lgamma: return {{a}, is_nan(a)};
    case Op::Sqrt: return {{sqrt(a)}};
    case Op::Rsqrt: return {{1 / sqrt(a)}};
    case Op::Erf: return {{erf(a)}};
    case Op::Erfc: return {{erfc(a)}};
    case Op::Add: return {{a + b}};
    case Op::Subtract: return {{a - b}};
    case Op::Multiply: return {{a * b}};
    case Op::ChainMultiply: return {{select((a != 0) & (b != 0), a * b, 0)}};
    case Op::Divide: return {{a / b}};
    case Op::FloorDivide:
    case Op::Remainder: return floored_division(op, a, b);
    case Op::Pow: return power(a, b);
    case Op::Maximum: return {{maximum(a, b)}};
    case Op::Minimum: return {{minimum(a, b)}};
    case Op::Less: return {{a < b}};
    case Op::LessEqual: return {{a <= b}};
    default: reject(op);
  }
}

}  // namespace tenfold::halide
