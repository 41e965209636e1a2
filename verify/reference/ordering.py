"""Stable sorting and searching, with NaN above every number."""

import numpy as np

from verify.dtypes import Array
from verify.reference.bounds import (
    Bounds,
    each_end,
    is_exact,
    may_be_nan,
    point,
    select,
    undecided_where,
)
from verify.reference.casts import promote


def _order(values: Array, axis: int, descending: bool) -> Array:
    if not descending:
        return np.argsort(values, axis, stable=True)
    return np.asarray(
        values.shape[axis] - 1 - np.flip(np.argsort(np.flip(values, axis), axis, stable=True), axis)
    )


def _in_doubt(x: Bounds, axis: int) -> Array:
    """For each row, whether its elements could come in another order."""
    order = _order(x.low, axis, False)
    low, high, exact = (
        np.moveaxis(np.take_along_axis(each, order, axis), axis, 0)
        for each in (x.low, x.high, is_exact(x))
    )
    apart = (high[:-1] < low[1:]) | (exact[:-1] & exact[1:]) | np.isnan(low[1:])
    return np.expand_dims(~apart.all(0) | may_be_nan(x).any(axis), axis)


def argsort(x: Bounds, axis: int = -1, descending: bool = False) -> Bounds:
    return undecided_where(_in_doubt(x, axis), point(_order(x.low, axis, descending)))


def sort(x: Bounds, axis: int = -1, descending: bool = False) -> Bounds:
    """Whatever the order is, no element of the result falls as one of the operand rises."""
    result = each_end(lambda end: np.take_along_axis(end, _order(end, axis, descending), axis), x)
    if x.dtype.kind != "f" or x.is_point:
        return result
    zero = x.dtype.type(0)
    either = Bounds(
        np.where(result.low == 0, -zero, result.low), np.where(result.high == 0, zero, result.high)
    )
    return undecided_where(
        np.asarray(may_be_nan(x).any(axis, keepdims=True)),
        select(_in_doubt(x, axis), either, result),
    )


def top_k(x: Bounds, k: int, axis: int = -1, largest: bool = True) -> list[Bounds]:
    if k > x.shape[axis]:
        raise ValueError("the axis is too short")
    wholes = sort(x, axis, largest), argsort(x, axis, largest)
    return [each_end(lambda end: np.take(end, np.arange(k), axis), whole) for whole in wholes]


def searchsorted(table: Bounds, values: Bounds, side: str = "left") -> Bounds:
    table, values = promote(table, values)

    def search(among: Array, sought: Array) -> Array:
        return np.asarray(np.searchsorted(among, sought, "left" if side == "left" else "right"))

    result = Bounds(search(table.high, values.low), search(table.low, values.high))
    return undecided_where(may_be_nan(values) | may_be_nan(table).any(), result)
