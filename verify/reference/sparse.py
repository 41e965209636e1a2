"""Sparse products, as sums over entries of terms that are picked out."""

from collections.abc import Sequence

import numpy as np

from verify.dtypes import Array
from verify.reference.bounds import Bounds, each_end
from verify.reference.casts import promote_inexact
from verify.reference.contractions import contract


def entries_of(rows: Sequence[int], count: int) -> Array:
    """The entries of each row, padded with the number of entries."""
    table = np.full((count, len(rows)), len(rows))
    for row in range(count):
        own = [entry for entry, its in enumerate(rows) if its == row]
        table[row, : len(own)] = own
    return table


def product(
    values: Bounds, x: Bounds, rows: Sequence[int], columns: Sequence[int], count: int
) -> Bounds:
    """The matrix of `count` rows times `x`. What it does not store meets nothing, not even NaN."""
    values, x = promote_inexact(values, x)
    table, axis = entries_of(rows, count), max(x.ndim - 2, 0)

    def by_row(end: Array) -> Array:
        return np.concatenate([end, np.zeros((1, *end.shape[1:]), end.dtype)])[table]

    terms = each_end(lambda end: by_row(np.moveaxis(end, axis, 0)[list(columns)]), x)
    rest = list(range(x.ndim - 1))
    y = contract([each_end(by_row, values), terms], [["r", "e"], ["r", "e", *rest]], ["r", *rest])
    return each_end(lambda end: np.moveaxis(end, 0, axis), y)
