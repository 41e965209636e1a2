"""Reductions, and the composites that normalise along axes."""

from typing import Any

import numpy as np

from verify.dtypes import BOOL, NUMBERS, ORDERED, inexact_dtype, up_to_kind_of
from verify.entries.entry import Entry, has_axes, has_elements
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import composites, elementary, reductions
from verify.reference.bounds import Bounds, select, undecided_where


def draw_axes(builder: Builder, rank: int) -> int | tuple[int, ...] | None:
    choices = builder.choices
    form = choices.weighted({"all": 2, "one": 5 * (rank > 0), "some": 3})
    if form == "some":
        axes = choices.some_of(range(rank), at_least=choices.chance(90))
        return tuple(choices.signed(axis, rank) for axis in axes)
    return choices.axis(rank) if form == "one" else None


def _options(builder: Builder, axis: int | tuple[int, ...] | None) -> dict[str, Any]:
    options: dict[str, Any] = {} if axis is None else {"axis": axis}
    return options | {"keepdims": True} if builder.choices.chance(50) else options


def _reduction(builder: Builder, x: Value) -> Call:
    return call(x, **_options(builder, draw_axes(builder, x.ndim)))


def _accumulation(builder: Builder, x: Value) -> Call:
    what = _reduction(builder, x)
    if builder.choices.chance(15):
        wider = [dtype for dtype in NUMBERS if x.dtype in up_to_kind_of(dtype)]
        what.options["dtype"] = builder.choices.one_of(wider)
    return what


def _spread(builder: Builder, x: Value) -> Call:
    what = _reduction(builder, x)
    return call(x, **what.options, correction=builder.choices.one_of([0, 0, 1, 0.5]))


def _deviation(x: Bounds, **options: Any) -> Bounds:
    """Where the variance underflows or overflows, its root may still be an ordinary number."""
    variance = reductions.variance(x, **options)
    least = np.sqrt(np.finfo(variance.dtype).smallest_normal) ** 1.75
    is_tiny = variance.low < least
    wider = Bounds(np.zeros_like(variance.low), np.maximum(variance.high, 2 * least))
    root = elementary.sqrt(select(is_tiny, wider, variance))
    return undecided_where(np.isinf(variance.high), root)


def _extreme(builder: Builder, x: Value) -> Call:
    if x.size:
        return _reduction(builder, x)
    filled = [axis for axis, extent in enumerate(x.shape) if extent]
    return call(x, **_options(builder, tuple(builder.choices.some_of(filled))))


def _position(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim) if x.ndim and builder.choices.chance(75) else None
    return call(x, **_options(builder, axis))


def _row_options(builder: Builder, x: Value) -> dict[str, Any]:
    return {"axis": draw_axes(builder, x.ndim)} if builder.choices.chance(65) else {}


def _rows(builder: Builder, x: Value) -> Call:
    return call(x, **_row_options(builder, x))


def _masked_rows(builder: Builder, x: Value) -> Call:
    return call(x, builder.tensor(x.shape, [BOOL], broadcasts=True), **_row_options(builder, x))


def _normalisation(builder: Builder, x: Value) -> Call:
    options = _row_options(builder, x)
    for name in ("weight", "bias"):
        if builder.choices.chance(40):
            options[name] = builder.tensor(x.shape, [inexact_dtype(x.dtype)], broadcasts=True)
    if builder.choices.chance(30):
        options["epsilon"] = builder.choices.one_of([0.25, 1e-3, 1e-12])
    return call(x, **options)


REDUCTIONS = [
    Entry("sum", reductions.total, _accumulation, weight=8),
    Entry("mean", reductions.mean, _reduction, weight=3),
    Entry("max", reductions.greatest, _extreme, ORDERED, weight=3),
    Entry("min", reductions.least, _extreme, ORDERED, weight=3),
    Entry("sum_squares", reductions.sum_squares, _reduction),
    Entry("prod", reductions.prod, _accumulation),
    Entry("var", reductions.variance, _spread, weight=1),
    Entry("std", _deviation, _spread, weight=1),
    Entry("count_nonzero", reductions.count_nonzero, _reduction, weight=1),
    Entry("any", reductions.any_true, _reduction),
    Entry("all", reductions.all_true, _reduction),
    Entry("argmax", reductions.argmax, _position, ORDERED, has_elements),
    Entry("argmin", reductions.argmin, _position, ORDERED, has_elements),
    Entry("logsumexp", composites.logsumexp, _reduction, ORDERED),
]

NORMALISATIONS = [
    Entry("softmax", composites.softmax, _rows, ORDERED, has_axes(1)),
    Entry("log_softmax", composites.log_softmax, _rows, ORDERED, has_axes(1)),
    Entry("masked_softmax", composites.masked_softmax, _masked_rows, ORDERED, has_axes(1)),
    Entry("masked_log_softmax", composites.masked_log_softmax, _masked_rows, ORDERED, has_axes(1)),
    Entry("layer_norm", composites.layer_norm, _normalisation, ORDERED, has_axes(1)),
    Entry("rms_norm", composites.rms_norm, _normalisation, ORDERED, has_axes(1)),
]
