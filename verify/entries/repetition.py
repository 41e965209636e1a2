"""Ops that repeat elements."""

import numpy as np

from verify.dtypes import EVERY
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference.bounds import Bounds, each_end
from verify.reference.movement import moving


def _count(builder: Builder, x: Value) -> int:
    return min(builder.choices.one_of([2, 3, 1, 2, 0]), builder.room(x.size))


def _tile(builder: Builder, x: Value) -> Call:
    ones = [1] * builder.choices.below(min(x.ndim, 4) + 1)
    return call(x, tuple(builder.choices.shuffled([_count(builder, x), *ones])))


def _repeat(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim) if x.ndim and builder.choices.chance(80) else None
    return call(x, _count(builder, x), axis=axis)


def _broadcast_arrays(*operands: Bounds) -> list[Bounds]:
    shape = np.broadcast_shapes(*(x.shape for x in operands))
    return [moving(np.broadcast_to)(x, shape) for x in operands]


def _with_another(builder: Builder, x: Value) -> Call:
    return call(x, builder.tensor(x.shape, builder.like(x, EVERY), broadcasts=True))


def _meshgrid(a: Bounds, b: Bounds, indexing: str) -> list[Bounds]:
    grids = _broadcast_arrays(each_end(lambda end: end[:, None], a), b)
    return grids if indexing == "ij" else [each_end(np.transpose, grid) for grid in grids]


def _grid(builder: Builder, x: Value) -> Call:
    other = builder.tensor(builder.shape(1, builder.room(x.size)), builder.like(x, EVERY))
    return call(
        builder.apply("reshape", x, (-1,)), other, indexing=builder.choices.one_of(["xy", "ij"])
    )


REPETITION = [
    Entry("tile", moving(np.tile), _tile, weight=1),
    Entry("repeat", moving(np.repeat), _repeat, weight=1),
    Entry("broadcast_arrays", _broadcast_arrays, _with_another, weight=1),
    Entry("meshgrid", _meshgrid, _grid, weight=1),
    Entry("transpose", moving(np.transpose), weight=1),
]
