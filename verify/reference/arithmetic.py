"""The ops that IEEE 754 or wrapping integer arithmetic fix to the bit.

Rounding never reverses an order, so such an op's bounds are its own results, in the working dtype,
at the corners of its operands' bounds. Exact operands therefore give an exact result.
"""

from collections.abc import Callable
from functools import reduce
from itertools import product

import numpy as np

from verify.dtypes import Array
from verify.reference.bounds import (
    Bounds,
    Operand,
    each_end,
    each_part,
    from_parts,
    hull,
    is_exact,
    larger,
    may_be_nan,
    point,
    select,
    smaller,
    undecided_where,
)
from verify.reference.casts import astype, promote, promote_inexact, promote_to_number, result_type


def at_corners(function: Callable[..., Array], *operands: Bounds) -> Bounds:
    """Bounds a real function that is monotonic in each operand."""
    result = hull([function(*corner) for corner in product(*(x.ends for x in operands))])
    return undecided_where(reduce(np.logical_or, map(may_be_nan, operands)), result)


def only_if_exact(function: Callable[..., Array], *operands: Bounds) -> Bounds:
    """Bounds a function about which nothing is known but its values."""
    exact = reduce(np.logical_and, map(is_exact, operands))
    return undecided_where(~exact, point(function(*(x.low for x in operands))))


def spans_zero(x: Bounds) -> Array:
    return np.asarray((np.signbit(x.low) != np.signbit(x.high)) & ~np.isnan(x.low))


def _rounded_or_wrapped(function: Callable[..., Array], *operands: Bounds) -> Bounds:
    wraps = operands[0].dtype.kind == "i"
    return only_if_exact(function, *operands) if wraps else at_corners(function, *operands)


def add(a: Operand, b: Operand) -> Bounds:
    return each_part(lambda x, y: _rounded_or_wrapped(np.add, x, y), *promote(a, b))


def subtract(a: Operand, b: Operand) -> Bounds:
    return each_part(lambda x, y: _rounded_or_wrapped(np.subtract, x, y), *promote(a, b))


def negative(x: Bounds) -> Bounds:
    return each_part(lambda part: _rounded_or_wrapped(np.negative, part), x)


def multiply(left: Operand, right: Operand) -> Bounds:
    x, y = promote(left, right)
    if not x.is_complex:
        return _rounded_or_wrapped(np.multiply, x, y)
    (a, b), (c, d) = x.parts, y.parts
    return from_parts(
        [subtract(multiply(a, c), multiply(b, d)), add(multiply(a, d), multiply(b, c))]
    )


def divide_floats(a: Bounds, b: Bounds) -> Bounds:
    return undecided_where(spans_zero(b), at_corners(np.divide, a, b))


def _floored(function: Callable[..., Array], a: Bounds, b: Bounds) -> Bounds:
    at_points = only_if_exact(function, a, b)
    if a.dtype.kind != "f" or (a.is_point and b.is_point):
        return at_points
    # Between two jumps both functions are monotonic. A huge quotient hides its jumps.
    quotient = at_corners(np.floor_divide, a, b)
    smooth = (quotient.low == quotient.high) & (np.abs(quotient.low) < 2**20) & ~spans_zero(b)
    return select(smooth, at_corners(function, a, b), at_points)


def floor_divide(a: Operand, b: Operand) -> Bounds:
    return _floored(np.floor_divide, *promote_to_number(a, b))


def remainder(a: Operand, b: Operand) -> Bounds:
    return _floored(np.remainder, *promote_to_number(a, b))


def integer_power(base: Array, exponent: Array) -> Array:
    # The reciprocal truncates to 0 unless it is 1 or -1, and division by zero gives 0.
    reciprocal = np.where(np.abs(base) == 1, np.power(base, exponent & 1), 0)
    return np.where(exponent < 0, reciprocal, np.power(base, np.maximum(exponent, 0)))


def maximum(a: Operand, b: Operand) -> Bounds:
    return at_corners(larger, *promote(a, b))


def minimum(a: Operand, b: Operand) -> Bounds:
    return at_corners(smaller, *promote(a, b))


def clip(x: Bounds, low: Operand | None = None, high: Operand | None = None) -> Bounds:
    x = astype(x, result_type(x, *(limit for limit in (low, high) if limit is not None)))
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def real_abs(x: Bounds) -> Bounds:
    result = _rounded_or_wrapped(np.abs, x)
    if x.is_point or x.dtype.kind != "f":
        return result
    return Bounds(np.where(spans_zero(x) & ~may_be_nan(x), 0, result.low), result.high)


def real(x: Bounds) -> Bounds:
    return x.parts[0]


def imag(x: Bounds) -> Bounds:
    return each_end(np.imag, x) if x.is_complex else point(np.zeros_like(x.low))


def make_complex(real_part: Operand, imaginary_part: Operand) -> Bounds:
    return from_parts(promote_inexact(real_part, imaginary_part))


def conj(x: Bounds) -> Bounds:
    return from_parts([real(x), negative(imag(x))]) if x.is_complex else x


def squared_modulus(x: Bounds) -> Bounds:
    sizes = [real_abs(part) for part in x.parts]
    return reduce(add, [multiply(size, size) for size in sizes])
