#pragma once

#include "codegen/src/halide/maths/double_word.h"
#include "codegen/src/halide/maths/lanes.h"

// Real elementary functions of float32 and float64, with no branch and no table. Each is within
// 2 ULP on the arguments that it states, and gives any value, but never a trap, on others.

namespace tenfold::halide {

/// The greatest x whose e^x, and the power of 2 nearest to that, are sure to be finite.
inline double exp_limit(const Lanes& x) { return by_width(x, 88, 709); }
/// The greatest magnitude that `sin_cos` can reduce.
inline double angle_limit(const Lanes& x) { return by_width(x, 1e5, 1e9); }

/// For every argument.
Lanes exp(const Lanes& x);
Lanes tanh(const Lanes& x);
Lanes erf(const Lanes& x);
/// For every argument too, but within 5 ULP.
Lanes erfc(const Lanes& x);

/// For x <= exp_limit.
Lanes expm1(const Lanes& x);

/// For |x| <= 2 exp_limit - 20. The error before the last rounding is well under half an ULP, so a
/// result that can be exact is.
Lanes exp(const DoubleWord& x);

struct SinhCosh {
  Lanes sinh;
  Lanes cosh;
};

/// For |x| <= exp_limit - 1.
SinhCosh sinh_cosh(const Lanes& x);

/// True where the logarithms can take x.
Lanes is_positive_normal(const Lanes& x);
Lanes log(const Lanes& x);
Lanes log(const DoubleWord& x);
Lanes log2(const Lanes& x);
Lanes log10(const Lanes& x);
/// To about 2^-63, for float64 alone.
DoubleWord wide_log(const Lanes& x);

/// atanh(s), or atan(s) if `circular`, to about 2^-63, for a float64 |s| <= 0.1717.
DoubleWord wide_inverse_tangent(const DoubleWord& s, bool circular);

struct SinCos {
  Lanes sin;
  Lanes cos;
};

/// For |x| <= angle_limit.
SinCos sin_cos(const Lanes& x);
Lanes tan(const Lanes& x);
/// `sin_cos` in fewer steps, but each is within 2 ULP only of 1.
SinCos unit_vector(const Lanes& x);

/// The angle of (x, y), for coordinates that are not both 0 and whose sum cannot overflow.
/// A tiny `correction`, if it has a type, is added to its magnitude before the last rounding.
Lanes atan2(const Lanes& y, const Lanes& x, const Lanes& correction = {});
/// To about 2^-63, for float64 alone.
DoubleWord wide_atan2(const Lanes& y, const Lanes& x);

/// For |x| < 1.
Lanes asin(const Lanes& x);
Lanes acos(const Lanes& x);
Lanes atanh(const Lanes& x);
/// For an x whose square is finite; for `acosh`, above 1.
Lanes asinh(const Lanes& x);
Lanes acosh(const Lanes& x);

}  // namespace tenfold::halide
