"""Views, and the ops that assemble a tensor from the elements of others."""

import numpy as np

from verify.dtypes import EVERY, Shape, up_to_kind_of
from verify.entries.entry import Entry, has_axes
from verify.entries.reductions import draw_axes
from verify.generation import shapes
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import movement
from verify.reference.bounds import Bounds
from verify.reference.movement import joining, moving


def _signed(builder: Builder, axes: list[int], rank: int) -> tuple[int, ...]:
    return tuple(builder.choices.signed(axis, rank) for axis in axes)


def _permute(builder: Builder, x: Value) -> Call:
    if builder.choices.chance(15):
        return Call((x, tuple(reversed(range(x.ndim)))), template="{0}.T")
    return call(x, _signed(builder, builder.choices.shuffled(reversed(range(x.ndim))), x.ndim))


def _matrix_transpose(builder: Builder, x: Value) -> Call:
    return Call((x,), template=builder.choices.one_of([None, "{0}.mT"]))


def _moveaxis(builder: Builder, x: Value) -> Call:
    origins = builder.choices.some_of(range(x.ndim), at_least=1)
    places = builder.choices.shuffled(range(x.ndim))[: len(origins)]
    return call(x, _signed(builder, origins, x.ndim), _signed(builder, places, x.ndim))


def _reshape(builder: Builder, x: Value) -> Call:
    shape = list(shapes.with_same_size(builder.choices, x.shape))
    if shape and x.size and builder.choices.chance(20):
        shape[builder.choices.below(len(shape))] = -1
    return call(x, tuple(shape))


def _squeeze(builder: Builder, x: Value) -> Call:
    units = [axis for axis, extent in enumerate(x.shape) if extent == 1]
    return call(x, axis=_signed(builder, builder.choices.some_of(units, at_least=1), x.ndim))


def _stretched(builder: Builder, x: Value, axes: list[int], rank: int) -> Shape:
    """A shape to which `x` broadcasts if its axes become `axes`."""
    own = dict(zip(axes, x.shape, strict=True))
    free = [axis for axis in range(rank) if own.get(axis, 1) == 1]
    own |= dict(zip(free, builder.shape(len(free), builder.room(x.size)), strict=True))
    return tuple(own[axis] for axis in range(rank))


def _broadcast_to(builder: Builder, x: Value) -> Call:
    rank = x.ndim + builder.choices.one_of([1, 0, 2])
    return call(x, _stretched(builder, x, list(range(rank - x.ndim, rank)), rank))


def _broadcast_in_dim(builder: Builder, x: Value) -> Call:
    rank = x.ndim + builder.choices.one_of([1, 0, 2])
    axes = builder.choices.shuffled(range(rank))[: x.ndim]
    return call(x, _stretched(builder, x, axes, rank), tuple(axes))


def _pad(builder: Builder, x: Value) -> Call:
    choices, widths, size = builder.choices, [], x.size
    for extent in x.shape:
        low, high = (choices.one_of([0, 1, 0, 2, 1, 3, 9, -1, -2]) for _ in range(2))
        interior = choices.weighted({0: 6, 1: 1, 2: 1})
        padded = low + extent + max(extent - 1, 0) * interior + high
        if not 0 <= padded <= max(extent, 1) * builder.room(size):
            low, high, interior, padded = 0, 0, 0, extent
        size = max(size // max(extent, 1), 1) * padded
        widths.append((low, high, interior) if interior else (low, high))
    if choices.chance(50):
        fill = builder.operand((), builder.like(x, up_to_kind_of(x.dtype)))
        return call(x, widths, constant_values=fill)
    return call(x, widths)


def _concat(builder: Builder, x: Value) -> Call:
    choices, axis, pieces = builder.choices, builder.choices.axis(x.ndim), [x]
    for _ in range(min(choices.one_of([1, 1, 2, 0, 5]), builder.room(x.size) - 1)):
        shape = list(x.shape)
        if choices.chance(50):
            shape[axis] = builder.extent(max(shape[axis], 1))
        pieces.append(builder.tensor(tuple(shape), builder.like(x, EVERY)))
    return call(choices.shuffled(pieces), axis=None if choices.chance(8) else axis)


def _stack(builder: Builder, x: Value) -> Call:
    others = range(min(builder.choices.one_of([1, 2, 0, 3]), builder.room(x.size) - 1))
    pieces = [x, *(builder.tensor(x.shape, builder.like(x, EVERY)) for _ in others)]
    return call(builder.choices.shuffled(pieces), axis=builder.choices.axis(x.ndim + 1))


def _short_axes(x: Value) -> list[int]:
    return [axis for axis, extent in enumerate(x.shape) if 2 <= extent <= 5]


def _unstack(x: Bounds, axis: int) -> list[Bounds]:
    return [moving(np.take)(x, position, axis) for position in range(x.shape[axis])]


def _roll(builder: Builder, x: Value) -> Call:
    def shift() -> int:
        return builder.choices.one_of([1, -1, 2, 0, -3, 8, 17, -100, 1025])

    axis = draw_axes(builder, x.ndim)
    if isinstance(axis, tuple) and axis and builder.choices.chance(60):
        return call(x, tuple(shift() for _ in axis), axis=axis)
    return call(x, shift(), axis=axis)


def _offset(builder: Builder) -> int:
    return builder.choices.one_of([0, 0, 1, -1, 2, -3, 9])


def _triangle(builder: Builder, x: Value) -> Call:
    return call(x, k=_offset(builder))


def _diagonal(builder: Builder, x: Value) -> Call:
    first, second = _signed(builder, builder.choices.shuffled(range(x.ndim))[:2], x.ndim)
    return call(x, offset=_offset(builder), axis1=first, axis2=second)


def _can_embed(x: Value) -> bool:
    return x.ndim >= 1 and (x.size + 1) * (x.shape[-1] + 9) <= 100_000


def _over_axes(builder: Builder, x: Value) -> Call:
    return call(x, axis=draw_axes(builder, x.ndim))


VIEWS = [
    Entry("permute_dims", moving(np.transpose), _permute, weight=8),
    Entry("reshape", moving(np.reshape), _reshape, weight=10),
    Entry("flip", moving(np.flip), _over_axes, weight=3),
    Entry("broadcast_to", moving(np.broadcast_to), _broadcast_to, weight=3),
    Entry("broadcast_in_dim", moving(movement.broadcast_in_dim), _broadcast_in_dim),
    Entry("matrix_transpose", moving(np.matrix_transpose), _matrix_transpose, fits=has_axes(2)),
    Entry("moveaxis", moving(np.moveaxis), _moveaxis),
    Entry("squeeze", moving(np.squeeze), _squeeze, weight=1),
    Entry(
        "expand_dims", moving(np.expand_dims), lambda b, x: call(x, axis=b.choices.axis(x.ndim + 1))
    ),
    Entry("diagonal", moving(np.diagonal), _diagonal, fits=has_axes(2)),
    Entry(
        "unstack",
        _unstack,
        lambda b, x: call(x, axis=b.choices.one_of(_short_axes(x))),
        fits=lambda x: bool(_short_axes(x)),
    ),
    Entry("copy", moving(np.copy), weight=1),
]

ASSEMBLIES = [
    Entry("pad", movement.pad, _pad, weight=8),
    Entry("concat", joining(np.concat), _concat, fits=has_axes(1), weight=8),
    Entry("roll", moving(np.roll), _roll, fits=has_axes(1), weight=6),
    Entry("stack", joining(np.stack), _stack, weight=4),
    Entry("tril", moving(np.tril), _triangle, fits=has_axes(2)),
    Entry("triu", moving(np.triu), _triangle, fits=has_axes(2)),
    Entry("embed_diagonal", moving(movement.embed_diagonal), _triangle, fits=_can_embed),
    Entry(
        "diag",
        moving(np.diag),
        _triangle,
        fits=lambda x: x.ndim == 2 or (x.ndim == 1 and _can_embed(x)),
    ),
    Entry("trace", movement.trace, _diagonal, fits=has_axes(2)),
]
