"""Ops that look at the bits of a number, or round it to a whole one. All are exact."""

from collections.abc import Callable

import numpy as np

from verify.dtypes import BOOL, DType
from verify.reference import logic
from verify.reference.arithmetic import at_corners, negative, only_if_exact, real_abs, spans_zero
from verify.reference.bounds import Bounds, Operand, each_part, point, undecided_where
from verify.reference.casts import promote, promote_inexact, promote_to_number


def rounding(function: np.ufunc) -> Callable[[Bounds], Bounds]:
    def reference(x: Bounds) -> Bounds:
        return x if x.dtype.kind in "bi" else each_part(lambda part: at_corners(function, part), x)

    return reference


def bitwise(function: np.ufunc) -> Callable[..., Bounds]:
    return lambda *operands: only_if_exact(function, *promote(*operands))


def shift(function: np.ufunc) -> Callable[[Operand, Operand], Bounds]:
    return lambda x, count: only_if_exact(function, *promote_to_number(x, count))


def bitcast(x: Bounds, dtype: DType) -> Bounds:
    return only_if_exact(lambda values: values.view(dtype), x)


def signbit(x: Bounds) -> Bounds:
    """Bounds say nothing of the sign of a NaN."""
    (x,) = promote_inexact(x)
    return undecided_where(
        spans_zero(x) | np.isnan(x.low), point(np.asarray(np.signbit(x.low), BOOL))
    )


def copysign(magnitude: Operand, sign: Operand) -> Bounds:
    a, b = promote_inexact(magnitude, sign)
    return logic.where(signbit(b), negative(real_abs(a)), real_abs(a))


def nextafter(start: Operand, end: Operand) -> Bounds:
    a, b = promote_inexact(start, end)
    return at_corners(lambda x, y: np.asarray(np.where(x == y, y, np.nextafter(x, y))), a, b)
