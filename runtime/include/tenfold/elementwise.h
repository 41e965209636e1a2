#pragma once

#include <optional>

#include "tenfold/operand.h"
#include "tenfold/tensor.h"

// Operands broadcast and promote as in NumPy 2: a plain number, or a weak tensor, takes the dtype
// of the tensors beside it unless it is of a higher kind. An integer that does not fit that dtype
// is a DTypeError, except in comparisons. Integers wrap, and nothing traps.

namespace tenfold {

/// From float to integer it truncates and saturates, and NaN gives 0. Anything but zero is true.
/// From complex to an integer or a float it is a DTypeError: take `real` first.
Tensor astype(const Tensor& x, DType dtype);
/// The same bits, as an integer or float of the same size. No derivative passes through it.
Tensor bitcast(const Tensor& x, DType dtype);

/// Of bools, `add` is or and `multiply` is and; `subtract`, `negative` and `sign` are errors.
Tensor add(const Operand& a, const Operand& b);
Tensor subtract(const Operand& a, const Operand& b);
Tensor multiply(const Operand& a, const Operand& b);
/// Integers and bools give float64.
Tensor divide(const Operand& a, const Operand& b);
/// Rounds down. An integer divided by zero gives 0. Bools give int8, here and in the next two.
Tensor floor_divide(const Operand& a, const Operand& b);
/// Has the sign of `b`. An integer divided by zero leaves 0.
Tensor remainder(const Operand& a, const Operand& b);
/// An integer to a negative power is truncated, so it is 0 unless the base is 1 or -1.
Tensor pow(const Operand& base, const Operand& exponent);

Tensor positive(const Tensor& x);
Tensor negative(const Tensor& x);
Tensor square(const Tensor& x);
/// `divide(1, x)`.
Tensor reciprocal(const Tensor& x);
/// Real, for complex numbers too.
Tensor abs(const Tensor& x);
/// -1, 0, 1 or NaN; of a complex number other than 0, `x / abs(x)`.
Tensor sign(const Tensor& x);

/// Bools and integers stay as they are. Only `round` takes complex numbers; its ties go to even.
Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
Tensor trunc(const Tensor& x);
Tensor round(const Tensor& x);

/// These three are for real numbers, and see the sign of a zero or a NaN.
Tensor signbit(const Tensor& x);
Tensor copysign(const Operand& magnitude, const Operand& sign);
/// The float next to `from` in the direction of `to`. Its derivative is that of `from`.
Tensor nextafter(const Operand& from, const Operand& to);

Tensor conj(const Tensor& x);
Tensor real(const Tensor& x);
Tensor imag(const Tensor& x);
/// The complex number with these parts, exactly, whether or not they are finite.
Tensor complex(const Operand& real_part, const Operand& imaginary_part);

/// These propagate NaN. Complex numbers have no order, so they are a DTypeError.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
/// `minimum(maximum(x, low), high)`; a bound that is `{}` does not apply.
Tensor clip(const Tensor& x, const std::optional<OwnedOperand>& low,
            const std::optional<OwnedOperand>& high = {});

Tensor equal(const Operand& a, const Operand& b);
Tensor not_equal(const Operand& a, const Operand& b);
Tensor less(const Operand& a, const Operand& b);
Tensor less_equal(const Operand& a, const Operand& b);
Tensor greater(const Operand& a, const Operand& b);
Tensor greater_equal(const Operand& a, const Operand& b);

/// These, and the condition of `where`, take any dtype: anything but zero is true.
Tensor logical_and(const Operand& a, const Operand& b);
Tensor logical_or(const Operand& a, const Operand& b);
Tensor logical_xor(const Operand& a, const Operand& b);
Tensor logical_not(const Tensor& x);
Tensor where(const Operand& condition, const Operand& if_true, const Operand& if_false);

/// Of integers or bools.
Tensor bitwise_and(const Operand& a, const Operand& b);
Tensor bitwise_or(const Operand& a, const Operand& b);
Tensor bitwise_xor(const Operand& a, const Operand& b);
Tensor bitwise_invert(const Tensor& x);
/// A signed integer keeps its sign when shifted right. A count that is negative, or at least the
/// width, shifts every bit out. Bools give int8.
Tensor bitwise_left_shift(const Operand& x, const Operand& count);
Tensor bitwise_right_shift(const Operand& x, const Operand& count);

/// A complex number is NaN, or infinite, if either part is.
Tensor isnan(const Tensor& x);
Tensor isinf(const Tensor& x);
Tensor isfinite(const Tensor& x);

/// Integers and bools give float64. Special values and branch cuts are those of C99.
Tensor exp(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor log2(const Tensor& x);
Tensor log10(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tan(const Tensor& x);
Tensor asin(const Tensor& x);
Tensor acos(const Tensor& x);
Tensor atan(const Tensor& x);
Tensor sinh(const Tensor& x);
Tensor cosh(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor acosh(const Tensor& x);
Tensor atanh(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);
/// These three are real only.
Tensor atan2(const Operand& y, const Operand& x);
Tensor hypot(const Operand& a, const Operand& b);
Tensor erf(const Tensor& x);
/// 1 - erf(x), within 5 ULP even where that is tiny. Real only.
Tensor erfc(const Tensor& x);

/// The value of `x`, as a constant to every transform and to the tape.
Tensor stop_gradient(const Tensor& x);

}  // namespace tenfold
