"""Reads and writes at positions that come from tensors, whose bounds must be exact.

Each op is reduced to a table that gives, for every element read or written, its row-major
position in the operand, or -1 if it is dropped.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from verify.dtypes import Array, Shape
from verify.reference import arithmetic
from verify.reference.bounds import Bounds, Operand, each_end, each_part, select
from verify.reference.casts import convert
from verify.reference.summation import sum_groups

Axes = Sequence[int]


def _positions(x: Bounds) -> Array:
    return np.arange(x.size).reshape(x.shape)


def _plain(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return tuple(map(_plain, item))
    return item.low if isinstance(item, Bounds) else item


def _read(x: Bounds, table: Array) -> Bounds:
    return each_end(lambda end: end.ravel()[table], x)


def _spread(x: Bounds, table: Array, value: Operand) -> tuple[Array, Bounds]:
    """The targets that are not dropped, in the order of writing, and the value for each."""
    kept = table >= 0
    values = each_end(lambda end: np.broadcast_to(end, table.shape)[kept], convert(value, x.dtype))
    return table[kept], values


def _set(x: Bounds, table: Array, value: Operand) -> Bounds:
    targets, values = _spread(x, table, value)
    sources = np.arange(x.size)
    np.maximum.at(sources, targets, x.size + np.arange(targets.size))
    return _read(each_end(np.append, x, values), sources.reshape(x.shape))


def _add(x: Bounds, table: Array, value: Operand) -> Bounds:
    targets, values = _spread(x, table, value)
    groups = np.append(np.arange(x.size), targets)

    def total(terms: Array) -> Array:
        result = np.zeros(x.size, terms.dtype)
        np.add.at(result, groups, terms)
        return result.reshape(x.shape)

    additions = total(np.ones(groups.size, np.int64)) - 1
    many = sum_groups(each_end(np.append, x, values), total, additions)
    if x.dtype.kind in "fc":
        # The sum starts from the old element, not from +0, so it is -0 if every term is.
        many = each_part(lambda s: Bounds(np.where(s.low == 0, -0.0, s.low), s.high), many)
    one = arithmetic.add(x, _set(x, table, value))
    return select(additions == 0, x, select(additions == 1, one, many))


def getitem(x: Bounds, index: Any) -> Bounds:
    return each_end(lambda end: end[_plain(index)], x)


def at_set(x: Bounds, index: Any, value: Operand) -> Bounds:
    return _set(x, np.asarray(_positions(x)[_plain(index)]), value)


def at_add(x: Bounds, index: Any, value: Operand) -> Bounds:
    return _add(x, np.asarray(_positions(x)[_plain(index)]), value)


def take(x: Bounds, indices: Bounds, axis: int | None = None) -> Bounds:
    return _read(x, np.take(_positions(x), indices.low, axis))


def take_along_axis(x: Bounds, indices: Bounds, axis: int = -1) -> Bounds:
    return _read(x, np.take_along_axis(_positions(x), indices.low, axis))


def _block(x: Bounds, starts: Sequence[Operand], sizes: Shape) -> tuple[slice, ...]:
    clamped = [
        min(max(int(_plain(start)), 0), extent - size)
        for start, extent, size in zip(starts, x.shape, sizes, strict=True)
    ]
    return tuple(slice(start, start + size) for start, size in zip(clamped, sizes, strict=True))


def dynamic_slice(x: Bounds, starts: Sequence[Operand], sizes: Shape) -> Bounds:
    return getitem(x, _block(x, starts, sizes))


def dynamic_update_slice(x: Bounds, update: Bounds, starts: Sequence[Operand]) -> Bounds:
    return at_set(x, _block(x, starts, update.shape), update)


def _windows(
    x: Bounds,
    indices: Bounds,
    sizes: Shape,
    start_map: Axes,
    batching: tuple[Axes, Axes],
    vector_axis: int,
    clamp: bool,
) -> Array:
    """The table of StableHLO's gather and scatter, with the batch axes and then those of `x`."""
    if vector_axis == indices.ndim:
        vectors = indices.low[..., None]
    else:
        vector_axis %= indices.ndim
        vectors = np.moveaxis(indices.low, vector_axis, -1)
    positions = _positions(x)
    table = np.full(vectors.shape[:-1] + sizes, -1)
    for batch in np.ndindex(vectors.shape[:-1]):
        starts = [0] * x.ndim
        for axis, start in zip(start_map, vectors[batch].tolist(), strict=True):
            starts[axis] = min(max(start, 0), x.shape[axis] - sizes[axis]) if clamp else start
        for axis, index_axis in zip(*batching, strict=True):
            starts[axis] = batch[index_axis - (index_axis > vector_axis)]
        source, target = [], []
        for start, size, extent in zip(starts, sizes, x.shape, strict=True):
            skipped = min(max(-start, 0), size)
            stop = max(min(extent - start, size), skipped)
            source.append(slice(start + skipped, start + stop))
            target.append(slice(skipped, stop))
        table[(*batch, *target)] = positions[tuple(source)]
    return table


def gather(
    x: Bounds,
    indices: Bounds,
    slice_sizes: Shape,
    *,
    offset_dims: Axes,
    collapsed_slice_dims: Axes,
    start_index_map: Axes,
    operand_batching_dims: Axes = (),
    start_indices_batching_dims: Axes = (),
    index_vector_dim: int = -1,
) -> Bounds:
    batching = (operand_batching_dims, start_indices_batching_dims)
    table = _windows(x, indices, slice_sizes, start_index_map, batching, index_vector_dim, True)
    table = table.squeeze(tuple(a - x.ndim for a in (*collapsed_slice_dims, *batching[0])))
    return _read(x, np.moveaxis(table, range(-len(offset_dims), 0), offset_dims))


def scatter_table(
    x: Bounds,
    indices: Bounds,
    updates: Bounds,
    *,
    update_window_dims: Axes,
    inserted_window_dims: Axes,
    scatter_dims_to_operand_dims: Axes,
    input_batching_dims: Axes = (),
    scatter_indices_batching_dims: Axes = (),
    index_vector_dim: int = -1,
) -> tuple[Array, Bounds]:
    """The table, and the updates in its shape. Index vectors take effect in row-major order."""
    absent = tuple(axis - x.ndim for axis in (*inserted_window_dims, *input_batching_dims))
    last = range(-len(update_window_dims), 0)
    values = each_end(
        lambda end: np.expand_dims(np.moveaxis(end, update_window_dims, last), absent), updates
    )
    sizes = values.shape[values.ndim - x.ndim :]
    batching = (input_batching_dims, scatter_indices_batching_dims)
    start_map = scatter_dims_to_operand_dims
    table = _windows(x, indices, sizes, start_map, batching, index_vector_dim, False)
    return table, values


def scatter(x: Bounds, *operands: Bounds, mode: str = "set", **numbers: Any) -> Bounds:
    return (_add if mode == "add" else _set)(x, *scatter_table(x, *operands, **numbers))
