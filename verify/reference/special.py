"""Special functions, from SciPy. It works in float64, so the bounds allow for its errors too.

Finite differences need the digits of a long double, which come from mpmath.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import mpmath
import numpy as np
import scipy.special

from verify.dtypes import FLOAT64, Array
from verify.reference import logic
from verify.reference.arithmetic import at_corners, multiply
from verify.reference.bounds import Bounds, Operand, is_exact, undecided_where
from verify.reference.casts import promote_inexact
from verify.reference.elementary import log
from verify.reference.real_functions import straddles_domain
from verify.reference.rounding import between, finite_or_zero, ulp, widen

ULPS = 8
SCIPY_ULPS = 16

Function = Callable[[Array], Array]


def _evaluate(quick: Function, precise: Callable[[Any], Any], x: Array) -> Array:
    values = np.array(quick(x.astype(FLOAT64)), np.longdouble)
    if x.dtype != np.longdouble:
        return values
    with mpmath.workprec(80):
        for place in map(tuple, np.argwhere(np.isfinite(values) & (np.abs(x) < 1e6))):
            head = float(x[place])
            value = mpmath.re(precise(mpmath.mpf(head) + float(x[place] - head)))
            values[place] = np.longdouble(float(value)) + float(value - float(value))
    return values


def _bounded(
    function: Function,
    x: Bounds,
    scale: Array | float = 0,
    ulps: Array | float = ULPS,
    slack: Array | float = 0,
) -> Bounds:
    """For a monotonic function, whose error is relative to its value or to `scale`. `slack` is a
    further relative error."""
    true = at_corners(function, x)
    true = undecided_where(straddles_domain(x, true), true)
    size = np.maximum(*(np.abs(finite_or_zero(end)) for end in (true.low, true.high)))
    size = np.maximum(size, finite_or_zero(np.asarray(scale)))
    error = ulps * ulp(size, x.dtype) + (SCIPY_ULPS + ulps) * ulp(size, FLOAT64) + slack * size
    return between(true.low - error, true.high + error, x.dtype)


def _between_poles(
    function: Function, x: Bounds, scale: Array | float, ulps: float = ULPS
) -> Bounds:
    """On a stretch that is short beside its distance from a pole, it is all but straight."""
    low, high = widen(x.low), widen(x.high)
    share = np.where(
        is_exact(x), 0, (high - low) / np.where(low > 0, low, np.abs(low - np.rint(low)))
    )
    result = _bounded(function, x, scale, ulps, 16 * finite_or_zero(share) ** 2)
    # SciPy and C differ over -inf, where none of these has a limit.
    return undecided_where(~(share < 0.01) | (low == -np.inf), result)


def erfinv(x: Bounds) -> Bounds:
    return _bounded(partial(_evaluate, scipy.special.erfinv, mpmath.erfinv), promote_inexact(x)[0])


def log_ndtr(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    function = partial(_evaluate, scipy.special.log_ndtr, lambda y: mpmath.log(mpmath.ncdf(y)))
    result = _bounded(function, x, ulps=ULPS + 2 * np.nan_to_num(np.clip(x.high, 0, 40)) ** 2)
    # SciPy squares first, and flushes what is subnormal.
    return undecided_where(
        (np.abs(x.high - 38) < 1) | ((x.low < -1e154) & (x.low > -2e154)), result
    )


def _gammaln(x: Array) -> Array:
    # SciPy's overflows on a subnormal.
    return np.asarray(np.where(np.abs(x) < 1e-300, -np.log(np.abs(x)), scipy.special.gammaln(x)))


def lgamma(x: Bounds) -> Bounds:
    (x,) = promote_inexact(x)
    # SciPy's reflection takes the difference of terms of this size.
    return _between_poles(partial(_evaluate, _gammaln, mpmath.loggamma), x, 1 + 40 * (x.low < 0))


def _polygamma(order: int, x: Array) -> Array:
    rest = np.pi * (widen(x) - np.rint(x))
    cotangent = np.where(np.abs(x - np.rint(x)) == 0.5, 0, 1 / np.tan(rest))
    square = 1 + cotangent**2
    reflection = (np.pi * cotangent, -(np.pi**2) * square, 2 * np.pi**3 * cotangent * square)[order]
    positive = scipy.special.polygamma(order, np.maximum(np.abs(x), 1e-30) + (x < 0))
    at_pole = (-1.0) ** (order + 1) * (1 + (order == 2)) / widen(x) ** (order + 1)
    value = np.where(
        x < 0,
        (-1) ** order * positive - np.where((rest == 0) & (order != 1), np.nan, reflection),
        positive,
    )
    return np.asarray(np.where(np.abs(x) < 1e-30, at_pole, value))


def polygamma(order: int, x: Bounds) -> Bounds:
    """For the orders 0, 1 and 2."""
    (x,) = promote_inexact(x)
    mirrored = np.abs(scipy.special.polygamma(order, 1 + np.abs(x.low.astype(FLOAT64))))
    scale = np.where(x.low < 0, mirrored + 30, 0) + (order == 0)
    function = partial(_evaluate, partial(_polygamma, order), partial(mpmath.psi, order))
    return _between_poles(function, x, scale, ULPS + 4 * order)


def xlogy(left: Operand, right: Operand) -> Bounds:
    x, y = promote_inexact(left, right)
    vanishes = logic.logical_and(logic.equal(x, 0), logic.logical_not(logic.isnan(y)))
    return logic.where(vanishes, 0, multiply(x, log(y)))
