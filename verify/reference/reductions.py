"""Reductions, with NumPy's `axis` and `keepdims`."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from verify.dtypes import INT64, Array, DType, inexact_dtype, part_dtype
from verify.reference import arithmetic
from verify.reference.bounds import (
    Bounds,
    each_end,
    each_part,
    from_parts,
    is_exact,
    may_be_nan,
    point,
    undecided_where,
)
from verify.reference.casts import astype, convert, is_nonzero
from verify.reference.rounding import between, centre_and_radius, exact_where
from verify.reference.summation import pairwise_depth, relative_error, sum_groups

Axis = int | tuple[int, ...] | None


def axes_of(x: Bounds, axis: Axis) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim)


def count(x: Bounds, axis: Axis) -> int:
    return math.prod(x.shape[each] for each in axes_of(x, axis))


def _accumulated(x: Bounds, dtype: DType | None) -> Bounds:
    return astype(x, dtype or (INT64 if x.dtype.kind in "bi" else x.dtype))


def total(
    x: Bounds, axis: Axis = None, keepdims: bool = False, dtype: DType | None = None
) -> Bounds:
    add_up = partial(np.sum, axis=axis, keepdims=keepdims)
    return sum_groups(_accumulated(x, dtype), add_up, pairwise_depth(count(x, axis)))


def mean(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    sums = total(x, axis, keepdims, inexact_dtype(x.dtype))
    terms = convert(count(x, axis), part_dtype(sums.dtype))
    return each_part(lambda part: arithmetic.divide_floats(part, terms), sums)


def sum_squares(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    return total(arithmetic.squared_modulus(_accumulated(x, None)), axis, keepdims)


def _float_product(x: Bounds, along: Callable[..., Array], terms: int) -> Bounds:
    centre, radius = centre_and_radius(x)
    size, facts = np.abs(centre), np.finfo(x.dtype)
    true = along(np.prod, centre)
    # A complex product errs by under sqrt(5) roundings (Brent, Percival and Zimmermann, 2007).
    growth = relative_error(max(terms - 1, 0) * (5**0.5 if x.is_complex else 1), x.dtype)
    drift = np.expm1(along(np.sum, np.log1p(np.where(radius == 0, 0, radius / size))))
    error = np.abs(true) * (growth + drift + growth * drift)
    # In some order, all the large factors meet first, or all the small ones.
    ordinary = np.isfinite(size) & (size + radius != 0)
    most = along(np.prod, np.where(ordinary, np.maximum(size + radius, 1), 1)) * (1 + growth)
    least = along(np.prod, np.where(ordinary, np.clip(size - radius, 0, 1), 1)) / (1 + growth)
    risky = ~np.isfinite(drift) | (most > facts.max / 2) | (least < facts.tiny / facts.eps)
    if x.is_complex:
        parts = [between(v - error, v + error, part_dtype(x.dtype)) for v in (true.real, true.imag)]
        return undecided_where(risky | ~np.isfinite(true), from_parts(parts))
    special = (true == 0) | ~np.isfinite(true)
    result = exact_where(special, true, between(true - error, true + error, x.dtype))
    return undecided_where(risky & ~along(np.any, np.isnan(centre)), result)


def _product(x: Bounds, along: Callable[..., Array], terms: int) -> Bounds:
    if x.dtype.kind != "i":
        return _float_product(x, along, terms)
    return undecided_where(
        along(np.any, ~is_exact(x)), point(along(np.prod, x.low).astype(x.dtype))
    )


def prod(
    x: Bounds, axis: Axis = None, keepdims: bool = False, dtype: DType | None = None
) -> Bounds:
    def along(function: Callable[..., Array], values: Array) -> Array:
        return np.asarray(function(values, axis=axis, keepdims=keepdims))

    return _product(_accumulated(x, dtype), along, count(x, axis))


def _with_initial(x: Bounds, axis: int, value: int, is_wanted: bool) -> Bounds:
    widths = [(int(is_wanted and each == axis % x.ndim), 0) for each in range(x.ndim)]
    return each_end(lambda end: np.pad(end, widths, constant_values=value), x)


def cumulative_sum(x: Bounds, axis: int = 0, include_initial: bool = False) -> Bounds:
    """A GPU passes each term through three pairwise sums. A sum of -0 alone may keep its sign."""
    terms = x.shape[axis]
    depth = min(max(terms - 1, 0), 3 * pairwise_depth(terms))
    sums = sum_groups(_accumulated(x, None), partial(np.cumsum, axis=axis), depth)
    if sums.dtype.kind != "i":
        sums = each_part(
            lambda part: Bounds(np.where(part.low == 0, -np.abs(part.low), part.low), part.high),
            sums,
        )
    return _with_initial(sums, axis, 0, include_initial)


def cumulative_prod(x: Bounds, axis: int = 0, include_initial: bool = False) -> Bounds:
    running = {np.prod: np.multiply, np.sum: np.add, np.any: np.logical_or}

    def along(function: Callable[..., Array], values: Array) -> Array:
        return np.asarray(running[function].accumulate(values, axis))

    return _with_initial(
        _product(_accumulated(x, None), along, x.shape[axis]), axis, 1, include_initial
    )


def variance(x: Bounds, axis: Axis = None, keepdims: bool = False, correction: float = 0) -> Bounds:
    x = astype(x, inexact_dtype(x.dtype))
    squares = sum_squares(arithmetic.subtract(x, mean(x, axis, True)), axis, keepdims)
    freedom = count(x, axis) - correction
    return arithmetic.divide_floats(
        squares, convert(freedom if freedom > 0 else np.nan, squares.dtype)
    )


def count_nonzero(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    return each_end(partial(np.sum, axis=axis, keepdims=keepdims), is_nonzero(x))


def _extreme(
    function: Callable[..., Array], zero: float, x: Bounds, axis: Axis, keepdims: bool
) -> Bounds:
    """`zero` is the one that wins a tie between the two."""

    def of_end(end: Array) -> Array:
        result = function(end, axis=axis, keepdims=keepdims)
        if x.dtype.kind != "f":
            return result
        wins = np.any((end == 0) & (np.signbit(end) == np.signbit(zero)), axis, keepdims=keepdims)
        return np.where(result == 0, np.where(wins, zero, -zero), result).astype(x.dtype)

    result = each_end(of_end, x)
    doubtful = np.any(may_be_nan(x), axis, keepdims=keepdims)
    return undecided_where(doubtful & ~np.isnan(result.low), result)


def greatest(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    return _extreme(np.max, 0.0, x, axis, keepdims)


def least(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    return _extreme(np.min, -0.0, x, axis, keepdims)


def any_true(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    return each_end(partial(np.any, axis=axis, keepdims=keepdims), is_nonzero(x))


def all_true(x: Bounds, axis: Axis = None, keepdims: bool = False) -> Bounds:
    return each_end(partial(np.all, axis=axis, keepdims=keepdims), is_nonzero(x))


def _position(
    find: Callable[..., Array], x: Bounds, worst: Array, best: Array, axis: int | None, keep: bool
) -> Bounds:
    """The winner is decided if it still wins at its worst, with every rival at its best."""
    winner = find(worst, axis=axis, keepdims=True)
    positions = np.arange(count(x, axis)).reshape(
        [extent if each in axes_of(x, axis) else 1 for each, extent in enumerate(x.shape)]
    )
    rival = find(np.where(positions == winner, worst, best), axis=axis, keepdims=True)
    doubtful = (rival != winner) | np.any(may_be_nan(x), axis=axis, keepdims=True)
    result = undecided_where(doubtful, point(np.asarray(winner, INT64)))
    return result if keep else each_end(lambda end: end.squeeze(axis), result)


def argmax(x: Bounds, axis: int | None = None, keepdims: bool = False) -> Bounds:
    return _position(np.argmax, x, x.low, x.high, axis, keepdims)


def argmin(x: Bounds, axis: int | None = None, keepdims: bool = False) -> Bounds:
    return _position(np.argmin, x, x.high, x.low, axis, keepdims)
