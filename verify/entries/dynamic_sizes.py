"""Sizes that depend on data.

A program's values have fixed shapes, so a size that is traced is undone within its own step.
"""

import numpy as np

from verify.dtypes import EVERY, Array
from verify.entries.entry import Entry, has_axes
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference.bounds import Bounds, point
from verify.reference.movement import moving


def _truncated(values: Array, axis: int, size: int) -> Array:
    return np.moveaxis(np.moveaxis(values, axis, 0)[: max(size, 0)], 0, axis)


def _padded(values: Array, reference: Bounds | Array, axis: int) -> Array:
    widths = [(0, 0)] * values.ndim
    widths[axis] = (0, max(reference.shape[axis] - values.shape[axis], 0))
    return np.pad(values, widths)


def _truncated_and_padded(values: Array, axis: int, size: int) -> Array:
    return _padded(_truncated(values, axis, size), values, axis)


def _shape_of(x: Bounds) -> Bounds:
    return point(np.array(x.shape, np.int64))


def _truncate(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim)
    return call(x, axis, x.shape[axis] + 1 - builder.choices.below(x.shape[axis] + 3))


def _truncate_and_pad(builder: Builder, x: Value) -> Call:
    # A trace records `full`, so this size is traced, and yet no vmap maps it. A loop cannot read
    # a size of its own.
    size = "{2}" if builder.depth else "tn.full((), {2})"
    template = f"tn.pad_to_match(tn.dynamic_truncate({{0}}, {{1}}, {size}), {{0}}, {{1}})"
    return Call(_truncate(builder, x).arguments, template=template)


def _pad_to_match(builder: Builder, x: Value) -> Call:
    axis = builder.choices.axis(x.ndim)
    shape = [1] * x.ndim
    shape[axis] = builder.extent(max(x.shape[axis], 1) * builder.room(x.size))
    return call(x, builder.tensor(tuple(shape), builder.like(x, EVERY)), axis)


DYNAMIC_SIZES = [
    Entry("dynamic_truncate", moving(_truncated), _truncate, fits=has_axes(1), weight=1),
    Entry("truncate and pad", moving(_truncated_and_padded), _truncate_and_pad, fits=has_axes(1)),
    Entry("pad_to_match", moving(_padded), _pad_to_match, fits=has_axes(1), weight=1),
    Entry("shape_of", _shape_of, weight=1),
]
