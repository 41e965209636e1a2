"""Elementary functions of real floats: within 2 ULP, and exact at C99's special values."""

from collections.abc import Callable

import numpy as np

from verify.dtypes import Array
from verify.reference.arithmetic import at_corners, real_abs, spans_zero
from verify.reference.bounds import Bounds, each_end, is_exact, select, undecided_where
from verify.reference.rounding import exact_where, widen, within_ulps

ULPS = 2

Function = Callable[..., Array]


def _true_range(function: Function, *operands: Bounds) -> Bounds:
    return at_corners(function, *(each_end(widen, x) for x in operands))


def _is_special(x: Bounds) -> Array:
    return np.asarray(is_exact(x) & ((x.low == 0) | np.isinf(x.low)))


def _approximation(true: Bounds, x: Bounds, special: Array, ulps: int = ULPS) -> Bounds:
    # Long double gives 0 only for a true zero, or for an underflow far past any doubt.
    exact = is_exact(true) & (special | (true.low == 0))
    return exact_where(exact, true.low, within_ulps(true, ulps, x.dtype))


def straddles_domain(x: Bounds, at_ends: Bounds) -> Array:
    """Whether a function that is NaN at both ends, as asin is at ±2, may be finite between them."""
    return np.asarray(spans_zero(x) & np.isnan(at_ends.low))


def monotonic(function: Function, x: Bounds, ulps: int = ULPS) -> Bounds:
    true = _true_range(function, x)
    return _approximation(undecided_where(straddles_domain(x, true), true), x, _is_special(x), ulps)


def wave(function: Function, x: Bounds) -> Bounds:
    """Bounds sin or cos, which stray from a chord by at most an eighth of its squared length."""
    true = _true_range(function, x)
    if not x.is_point:
        bulge = (widen(x.high) - widen(x.low)) ** 2 / 8
        curved = Bounds(np.maximum(true.low - bulge, -1), np.minimum(true.high + bulge, 1))
        true = select(is_exact(x), true, undecided_where(~np.isfinite(bulge), curved))
    return _approximation(true, x, _is_special(x))


def tangent(function: Function, x: Bounds) -> Bounds:
    """It rises between its poles, which are more than 1 apart."""
    low, high = widen(x.low), widen(x.high)
    meets_pole = ~is_exact(x) & ~((high - low < 1) & (function(low) <= function(high)))
    return undecided_where(meets_pole, monotonic(function, x))


def even(function: Function, x: Bounds) -> Bounds:
    return monotonic(function, real_abs(x))


def atan2(y: Bounds, x: Bounds) -> Bounds:
    """Within a quadrant it is monotonic in each coordinate."""
    true = undecided_where(spans_zero(y) | spans_zero(x), _true_range(np.arctan2, y, x))
    return _approximation(true, y, _is_special(y) | _is_special(x))


def hypot(a: Bounds, b: Bounds) -> Bounds:
    true = _true_range(np.hypot, real_abs(a), real_abs(b))
    return _approximation(true, a, _is_special(a) | _is_special(b))


def _power(base: Array, exponent: Array) -> Array:
    # glibc's powl on x86 gives inf for (-inf) ** -(2 ** 63). These results are exact in any dtype.
    special = np.power(base.astype(np.float64), exponent.astype(np.float64))
    # NumPy takes a square root for a broadcast 0.5, which C99's pow does not at -inf.
    special = np.where(exponent == 0.5, np.inf, special)
    return np.where(np.isinf(base), special, np.power(base, exponent))


def power(base: Bounds, exponent: Bounds) -> Bounds:
    true = _true_range(_power, base, exponent)
    fixed = is_exact(exponent)
    # Round 0 a whole power is still monotonic, if it is odd, or least at 0, if it is even.
    whole = fixed & (exponent.low > 0) & (exponent.low % 1 == 0)
    dips = whole & spans_zero(base) & (exponent.low % 2 == 0) & (true.low > 0)
    true = select(dips, Bounds(np.zeros_like(true.low), true.high), true)
    monotone = (base.low > 0) | (fixed & (whole | ~spans_zero(base)))
    # A range's ends say nothing of its inside for pow(-inf, 0.5) or pow(1, NaN).
    monotone &= is_exact(base) | ((base.low > -np.inf) & ~np.isnan(exponent.low))
    special = _is_special(base) | _is_special(exponent) | (is_exact(base) & (base.low == 1))
    return _approximation(undecided_where(~monotone, true), base, special)
