"""Sorting and searching, and ops that run along one axis."""

from typing import Any

import numpy as np

from verify.dtypes import BOOL, ORDERED
from verify.entries.entry import Entry, has_axes
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import arithmetic, logic, ordering, reductions
from verify.reference.bounds import Bounds, each_end


def _along(flag: str) -> Any:
    def draw(builder: Builder, x: Value) -> Call:
        return call(x, axis=builder.choices.axis(x.ndim), **{flag: builder.choices.chance(40)})

    return draw


def _top_k(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim)
    k = min(builder.choices.one_of([1, 2, 3, 40]), x.shape[axis])
    return call(x, k, axis=axis, largest=builder.choices.chance(60))


def _search(builder: Builder, x: Value) -> Call:
    table = builder.apply("sort", builder.tensor(builder.shape(1, 100), builder.like(x, ORDERED)))
    return call(table, x, side=builder.choices.one_of(["left", "right"]))


def _diff(x: Bounds, axis: int, n: int) -> Bounds:
    for _ in range(n):
        later, earlier = (
            each_end(
                lambda end, part=part: np.moveaxis(np.moveaxis(end, axis, 0)[part], 0, axis), x
            )
            for part in (slice(1, None), slice(None, -1))
        )
        x = (
            logic.not_equal(later, earlier)
            if x.dtype == BOOL
            else arithmetic.subtract(later, earlier)
        )
    return x


def _differences(builder: Builder, x: Value) -> Call:
    return call(x, axis=builder.choices.axis(x.ndim), n=builder.choices.one_of([1, 1, 2]))


ORDERING = [
    Entry("sort", ordering.sort, _along("descending"), ORDERED, has_axes(1)),
    Entry("argsort", ordering.argsort, _along("descending"), ORDERED, has_axes(1)),
    Entry("top_k", ordering.top_k, _top_k, ORDERED, has_axes(1)),
    Entry("searchsorted", ordering.searchsorted, _search, ORDERED),
    Entry(
        "cumulative_sum",
        reductions.cumulative_sum,
        _along("include_initial"),
        fits=has_axes(1),
        weight=4,
    ),
    Entry(
        "cumulative_prod", reductions.cumulative_prod, _along("include_initial"), fits=has_axes(1)
    ),
    Entry("diff", _diff, _differences, fits=has_axes(1)),
]
