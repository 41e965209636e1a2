"""NumPy's indexing, `take`, and the dynamic slices."""

import math
from functools import partial
from typing import Any

from verify.dtypes import BOOL, Shape, up_to_kind_of
from verify.entries.entry import Entry, has_axes, has_elements
from verify.generation import shapes
from verify.generation.builder import Builder
from verify.generation.choices import Choices
from verify.program import Call, Subscript, Value, call, evaluate
from verify.reference import indexing


def _slice(choices: Choices, extent: int) -> slice:
    """Mostly one that keeps much of the axis."""
    step = choices.one_of([None, None, None, -1, 2, -2, 3])
    first, last = (choices.one_of([None, 1, None, 2, extent // 3]) for _ in range(2))
    ends = [first, -last if last else None]
    if choices.chance(15):
        ends = [choices.integer(-extent - 2, extent + 2) for _ in range(2)]
    start, stop = ends[::-1] if step and step < 0 else ends
    return slice(start, stop, step)


def _basic_item(choices: Choices, extent: int) -> int | slice:
    if extent and choices.chance(15):
        return choices.integer(-extent, extent - 1)
    return _slice(choices, extent) if choices.chance(65) else slice(None)


def _subscript(builder: Builder, x: Value, with_tensors: bool) -> Subscript:
    choices = builder.choices
    items: list[Any] = [_basic_item(choices, extent) for extent in x.shape]
    if with_tensors:
        axes = choices.some_of([axis for axis, extent in enumerate(x.shape) if extent], at_least=1)
        others = math.prod(extent for axis, extent in enumerate(x.shape) if axis not in axes)
        shape = _index_shape(builder, builder.room(others))
        for axis in axes:
            items[axis] = builder.positions(shapes.broadcastable(choices, shape), x.shape[axis])
    start = choices.below(len(items) + 1)
    stop = start
    while items[stop : stop + 1] == [slice(None)]:
        stop += 1
    if choices.chance(40):
        items[start:stop] = [...] * (stop < len(items) or choices.chance(50))
    if choices.chance(20):
        items.insert(choices.below(len(items) + 1), None)
    return Subscript(items)


def _index_shape(builder: Builder, room: int) -> Shape:
    """At times that of an integer value, so that the program can compute its own indexes."""
    old = [x.shape for x in builder.values if x.dtype.kind == "i" and 0 < x.size <= room]
    if old and builder.choices.chance(40):
        return builder.choices.one_of(old)
    if builder.choices.chance(10):
        return (room,)
    return builder.shape(builder.choices.one_of([1, 1, 0, 2]), room)


def _getitem(with_tensors: bool, builder: Builder, x: Value) -> Call:
    return Call((x, _subscript(builder, x, with_tensors)), template="{0}[{1}]")


def _update(template: str, builder: Builder, x: Value) -> Call:
    dtypes = builder.like(x, up_to_kind_of(x.dtype))
    if x.ndim and not builder.strays and builder.choices.chance(15):
        mask = builder.input(x.shape[: builder.choices.integer(1, x.ndim)], BOOL)
        index, shape = Subscript([mask]), x.shape[mask.ndim :]
    else:
        index = _subscript(builder, x, builder.strays or builder.choices.chance(60))
        shape = () if builder.strays else evaluate(indexing.getitem, call(x, index)).shape
    return Call((x, index, builder.operand(shape, dtypes)), template=template)


def _take(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim) if x.ndim and builder.choices.chance(80) else None
    extent = x.size if axis is None else x.shape[axis]
    shape = _index_shape(builder, builder.room(x.size // extent))
    return call(x, builder.positions(shape, extent), axis=axis)


def _take_along_axis(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim)
    shape = [1 if builder.choices.chance(15) else extent for extent in x.shape]
    shape[axis] = builder.choices.one_of([1, x.shape[axis], builder.extent(x.shape[axis])])
    return call(x, builder.positions(tuple(shape), x.shape[axis]), axis=axis)


def draw_window(choices: Choices, extent: int) -> int:
    return choices.one_of([extent, min(extent, 1), max(extent - 1, 0), choices.integer(0, extent)])


def _starts(builder: Builder, x: Value) -> list[Any]:
    return [
        builder.integers((), -2, extent + 1)
        if builder.choices.chance(60)
        else builder.maybe_traced(builder.choices.integer(-2, extent + 1))
        for extent in x.shape
    ]


def _block(builder: Builder, x: Value) -> Shape:
    return tuple(draw_window(builder.choices, extent) for extent in x.shape)


def _dynamic_slice(builder: Builder, x: Value) -> Call:
    return call(x, _starts(builder, x), _block(builder, x))


def _dynamic_update_slice(builder: Builder, x: Value) -> Call:
    return call(x, builder.tensor(_block(builder, x), [x.dtype]), _starts(builder, x))


def _is_indexable(x: Value) -> bool:
    return has_axes(1)(x) and has_elements(x)


SLICING = [
    Entry("x[slices]", indexing.getitem, partial(_getitem, False), weight=12),
    Entry("slice", indexing.getitem, lambda b, x: call(x, [_slice(b.choices, e) for e in x.shape])),
]

# These raise IndexError for an index that is out of range.
CHECKED = [
    Entry("x[tensors]", indexing.getitem, partial(_getitem, True), fits=_is_indexable, weight=4),
    Entry("at.set", indexing.at_set, partial(_update, "{0}.at[{1}].set({2})"), weight=3),
    Entry("x[i] = y", indexing.at_set, partial(_update, "{0}[...]; {result}[{1}] = {2}")),
    Entry("at.add", indexing.at_add, partial(_update, "{0}.at[{1}].add({2})"), weight=3),
    Entry("take", indexing.take, _take, fits=has_elements),
    Entry("take_along_axis", indexing.take_along_axis, _take_along_axis, fits=_is_indexable),
]

DYNAMIC_SLICES = [
    Entry("dynamic_slice", indexing.dynamic_slice, _dynamic_slice),
    Entry("dynamic_update_slice", indexing.dynamic_update_slice, _dynamic_update_slice),
]
