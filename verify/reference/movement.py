"""Ops that move elements without changing them, so that they move both ends of the bounds."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from verify.dtypes import Array, Shape
from verify.reference import reductions
from verify.reference.bounds import Bounds, Operand, each_end
from verify.reference.casts import convert, promote


def moving(function: Callable[..., Array]) -> Callable[..., Bounds]:
    """Lifts a function that moves the elements of its first argument."""

    def reference(x: Bounds, *arguments: Any, **options: Any) -> Bounds:
        return each_end(lambda end: function(end, *arguments, **options), x)

    return reference


def joining(function: Callable[..., Array]) -> Callable[..., Bounds]:
    """Lifts a function that moves the elements of a list of arrays."""

    def reference(operands: Sequence[Bounds], **options: Any) -> Bounds:
        return each_end(lambda *ends: function(ends, **options), *promote(*operands))

    return reference


def broadcast_in_dim(values: Array, shape: Shape, axes: Sequence[int]) -> Array:
    filled = values.reshape(values.shape + (1,) * (len(shape) - values.ndim))
    return np.broadcast_to(np.moveaxis(filled, range(values.ndim), axes), shape)


def _pad(values: Array, fill: Array, widths: Sequence[Sequence[int]]) -> Array:
    for axis, (low, high, *rest) in enumerate(widths):
        stride, extent = 1 + sum(rest), values.shape[axis]
        padded_extent = low + max((extent - 1) * stride + 1, 0) + high
        result = np.full((*values.shape[:axis], padded_extent, *values.shape[axis + 1 :]), fill)
        targets = low + stride * np.arange(extent)
        kept = (targets >= 0) & (targets < padded_extent)
        np.moveaxis(result, axis, 0)[targets[kept]] = np.moveaxis(values, axis, 0)[kept]
        values = result
    return values


def pad(x: Bounds, widths: Sequence[Sequence[int]], constant_values: Operand = 0) -> Bounds:
    return each_end(lambda end, fill: _pad(end, fill, widths), x, convert(constant_values, x.dtype))


def embed_diagonal(values: Array, k: int = 0) -> Array:
    positions = np.arange(values.shape[-1])
    side = len(positions) + abs(k)
    result = np.zeros((*values.shape[:-1], side, side), values.dtype)
    result[..., positions + max(-k, 0), positions + max(k, 0)] = values
    return result


def trace(x: Bounds, **options: int) -> Bounds:
    return reductions.total(moving(np.diagonal)(x, **options), axis=-1)
