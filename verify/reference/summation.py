"""Sums of floats whose order is the implementation's choice."""

from collections.abc import Callable

import numpy as np

from verify.dtypes import Array, DType
from verify.reference.bounds import Bounds, each_end, each_part, is_exact, point, undecided_where
from verify.reference.rounding import between, exact_where, finite_or_zero, unit_roundoff, widen

# A pairwise sum may add this many terms in sequence at the leaves of its tree.
LEAF_TERMS = 32

# Sums of multiples of this are checked to the bit, as long as no partial sum needs rounding.
GRAIN = 2.0**-4

# Adds up groups of elements: along axes, say, or by the place that they are scattered to.
Total = Callable[[Array], Array]


def pairwise_depth(terms: int) -> float:
    """The most roundings between a term and the result of a pairwise sum."""
    return min(max(terms - 1, 0), LEAF_TERMS + terms.bit_length())


def relative_error(roundings: Array | float, dtype: DType) -> Array:
    """Higham's gamma (Accuracy and Stability of Numerical Algorithms, lemma 3.1)."""
    return np.asarray(np.expm1(np.asarray(roundings, np.longdouble) * unit_roundoff(dtype)))


def is_off_grain(x: Bounds) -> Array:
    masks = [part.low / GRAIN != np.rint(part.low / GRAIN) for part in x.parts]
    return np.asarray(~is_exact(x) | np.any(masks, axis=0))


def exact_limit(dtype: DType) -> float:
    """Every multiple of 1 up to this is a value of `dtype`."""
    return float(2 ** (np.finfo(dtype).nmant + 1))


def _real_sum(x: Bounds, total: Total, depth: Array | float) -> Bounds:
    def holds_any(mask: Array) -> Array:
        return np.asarray(total(mask.astype(np.int64)) > 0)

    low, high = widen(finite_or_zero(x.low)), widen(finite_or_zero(x.high))
    magnitude = total(np.maximum(np.abs(low), np.abs(high)))
    error = relative_error(depth, x.dtype) * magnitude
    centre = total(low) + 0.0
    least, most = centre - error, (centre if x.is_point else total(high)) + error
    largest = np.finfo(x.dtype).max
    if np.all(np.isfinite(x.low) & np.isfinite(x.high)) and np.all(magnitude + error < largest):
        unbounded = np.zeros((), bool)
    else:
        may_rise = holds_any(x.high == np.inf) | (total(np.maximum(high, 0)) + error > largest)
        may_fall = holds_any(x.low == -np.inf) | (total(np.minimum(low, 0)) - error < -largest)
        rises, falls = holds_any(x.low == np.inf), holds_any(x.high == -np.inf)
        is_nan = holds_any(np.isnan(x.low)) | (rises & falls)
        least = np.select([is_nan, may_fall, rises], [np.nan, -np.inf, np.inf], least)
        most = np.select([is_nan, may_rise, falls], [np.nan, np.inf, -np.inf], most)
        unbounded = is_nan | may_rise | may_fall
    exact = ~holds_any(is_off_grain(x)) & (magnitude <= exact_limit(x.dtype) * GRAIN) & ~unbounded
    return exact_where(exact, centre, between(least, most, x.dtype))


def sum_groups(x: Bounds, total: Total, depth: Array | float) -> Bounds:
    """Bounds sums that start from +0, in which a term meets at most `depth` roundings."""
    if x.dtype.kind in "fc":
        return each_part(lambda part: _real_sum(part, total, depth), x)
    if x.dtype.kind == "b":
        return each_end(lambda end: total(end.astype(np.int64)) > 0, x)
    doubtful = total((~is_exact(x)).astype(np.int64)) > 0
    return undecided_where(
        doubtful, point(np.asarray(total(x.low.astype(np.int64))).astype(x.dtype))
    )
