"""Between the working dtypes and long double, in which inexact results are worked out."""

import numpy as np

from verify.dtypes import Array, DType
from verify.reference.bounds import Bounds, each_part, is_exact, point, select, undecided_where

WIDE = np.longdouble

# The reference's own error, in units in the last place of a float64. It holds if long double has
# 11 more bits and libm is within 16 of its units.
REFERENCE_ULPS = 2.0**-7

if np.finfo(WIDE).nmant < np.finfo(np.float64).nmant + 11:
    raise ImportError("the reference needs a long double with at least 64 bits of precision")


def widen(values: Array) -> Array:
    return np.asarray(values, np.clongdouble if values.dtype.kind == "c" else WIDE)


def finite_or_zero(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0)


def unit_roundoff(dtype: DType) -> float:
    """The most relative error of one correctly rounded operation, with the reference's own."""
    return float(np.finfo(dtype).eps) / 2 * (1 + REFERENCE_ULPS)


def ulp(wide: Array, dtype: DType) -> Array:
    """The spacing of `dtype` at each finite magnitude, and its least spacing elsewhere."""
    facts = np.finfo(dtype)
    exponent = np.frexp(np.maximum(np.abs(finite_or_zero(wide)), facts.smallest_normal))[1]
    return np.asarray(np.ldexp(WIDE(1), exponent - 1 - facts.nmant))


def between(low: Array, high: Array, dtype: DType) -> Bounds:
    """The floats from `low` to `high`, with infinity if they reach past the largest one."""
    largest = np.finfo(dtype).max
    least, most = np.asarray(low).astype(dtype), np.asarray(high).astype(dtype)
    least = np.where(least < low, np.nextafter(least, dtype.type(np.inf)), least)
    most = np.where(most > high, np.nextafter(most, dtype.type(-np.inf)), most)
    least = np.where(low < -largest, -np.inf, np.where(least == 0, -0.0, least))
    most = np.where(high > largest, np.inf, np.where(most == 0, 0.0, most))
    return undecided_where(np.isnan(least) != np.isnan(most), Bounds(least, most))


def within_ulps(true: Bounds, ulps: float, dtype: DType) -> Bounds:
    """The floats within `ulps` of real values that are given in long double."""
    below = (ulps + REFERENCE_ULPS) * ulp(true.low, dtype)
    above = below if true.is_point else (ulps + REFERENCE_ULPS) * ulp(true.high, dtype)
    return between(true.low - below, true.high + above, dtype)


def loosen(x: Bounds, ulps: float) -> Bounds:
    """Allows `ulps` more error in each part."""
    return each_part(
        lambda part: within_ulps(Bounds(widen(part.low), widen(part.high)), ulps, part.dtype), x
    )


def exact_where(mask: Array, true: Array, otherwise: Bounds) -> Bounds:
    return select(mask, point(np.asarray(true).astype(otherwise.dtype)), otherwise)


def centre_and_radius(x: Bounds) -> tuple[Array, Array]:
    """A disc in long double that holds the bounds.

    The radius is 0 just where they are exact, and infinite where they are not and reach infinity.
    """
    low = widen(x.low)
    if x.is_point:
        return low, np.zeros(x.shape, WIDE)
    high, exact = widen(x.high), is_exact(x)
    # A zero of unknown sign is not exact, so it needs a radius, however small.
    radius = np.abs(high - low) / 2 * (1 + REFERENCE_ULPS) + np.sqrt(np.finfo(WIDE).tiny)
    bounded = np.isfinite(radius)
    centre = np.where(exact, low, np.where(bounded, (low + high) / 2, 0))
    return centre, np.where(exact, 0, np.where(bounded, radius, np.inf))
