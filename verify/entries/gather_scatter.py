"""Gather and scatter, with any dimension numbers that StableHLO allows."""

import math
from dataclasses import dataclass

from verify.dtypes import Shape, up_to_kind_of
from verify.entries.entry import Entry, has_elements
from verify.entries.indexing import draw_window
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import indexing

# The reference visits each index vector in Python.
MOST_VECTORS = 3000


@dataclass(frozen=True)
class _Windows:
    """The numbers that the two ops share, under gather's names."""

    indices: Value
    sizes: Shape
    offset: tuple[int, ...]
    collapsed: tuple[int, ...]
    start_map: tuple[int, ...]
    operand_batching: tuple[int, ...]
    indices_batching: tuple[int, ...]
    vector_axis: int
    shape: Shape
    """That of gather's result, and of scatter's updates."""


def _windows(builder: Builder, x: Value) -> _Windows:
    choices = builder.choices
    batching: list[int] = []
    for axis, extent in enumerate(x.shape):
        if choices.chance(20) and extent * math.prod(x.shape[a] for a in batching) <= MOST_VECTORS:
            batching.append(axis)
    others = [axis for axis in range(x.ndim) if axis not in batching]
    collapsed = [axis for axis in others if choices.chance(40)]
    windowed = [axis for axis in others if axis not in collapsed]
    sizes = [draw_window(choices, e) if a in windowed else 1 for a, e in enumerate(x.shape)]
    start_map = choices.some_of(others, at_least=choices.chance(95))

    paired = [x.shape[axis] for axis in batching]
    room = min(builder.room(math.prod(paired + sizes)), MOST_VECTORS // math.prod(paired))
    extents = [*paired, *builder.shape(choices.one_of([1, 0, 1, 2]), room)]
    order = choices.shuffled(range(len(extents)))
    batch_shape = [extents[source] for source in order]
    vector_axis = len(extents) - choices.below(len(extents) + 1)
    index_shape = list(batch_shape)
    if not (len(start_map) == 1 and vector_axis == len(extents) and choices.chance(50)):
        index_shape.insert(vector_axis, len(start_map))
    places = [order.index(source) for source in range(len(paired))]

    reach = choices.one_of([x.shape[axis] for axis in start_map] or [1])
    low, high = choices.weighted({(0, reach - 1): 3, (-2, reach + 1): 4, (-(2**63), 2**63 - 1): 1})
    rank = len(batch_shape) + len(windowed)
    offset = sorted(choices.shuffled(reversed(range(rank)))[: len(windowed)])
    shape = list(batch_shape)
    for position, axis in zip(offset, windowed, strict=True):
        shape.insert(position, sizes[axis])
    return _Windows(
        builder.integers(tuple(index_shape), low, high),
        tuple(sizes),
        tuple(offset),
        tuple(collapsed),
        tuple(start_map),
        tuple(batching),
        tuple(place + (place >= vector_axis) for place in places),
        vector_axis,
        tuple(shape),
    )


def _gather(builder: Builder, x: Value) -> Call:
    windows = _windows(builder, x)
    return call(
        x,
        windows.indices,
        slice_sizes=windows.sizes,
        offset_dims=windows.offset,
        collapsed_slice_dims=windows.collapsed,
        start_index_map=windows.start_map,
        operand_batching_dims=windows.operand_batching,
        start_indices_batching_dims=windows.indices_batching,
        index_vector_dim=windows.vector_axis,
    )


def _scatter(builder: Builder, x: Value) -> Call:
    windows = _windows(builder, x)
    return call(
        x,
        windows.indices,
        builder.tensor(windows.shape, builder.like(x, up_to_kind_of(x.dtype))),
        update_window_dims=windows.offset,
        inserted_window_dims=windows.collapsed,
        scatter_dims_to_operand_dims=windows.start_map,
        input_batching_dims=windows.operand_batching,
        scatter_indices_batching_dims=windows.indices_batching,
        index_vector_dim=windows.vector_axis,
        mode=builder.choices.one_of(["set", "add"]),
    )


GATHER_SCATTER = [
    Entry("gather", indexing.gather, _gather, fits=has_elements, weight=5),
    Entry("scatter", indexing.scatter, _scatter, fits=has_elements, weight=5),
]
