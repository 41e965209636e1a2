"""Sparse matrices times dense ones."""

import numpy as np

from verify.dtypes import EVERY
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value
from verify.reference import sparse


def _product(builder: Builder, x: Value) -> Call:
    choices, axis = builder.choices, max(x.ndim - 2, 0)
    count, entries = choices.integer(1, min(4, builder.room(x.size))), choices.integer(1, 6)
    rows = [choices.below(count) for _ in range(entries)]
    columns = [choices.below(x.shape[axis]) for _ in range(entries)]

    def placed(indexes: str) -> str:
        return f"tn.asarray({indexes}, device={{1}}.device)"

    shape = f"({{4}}, {{1}}.shape[{axis}])"
    matrix = f"tn.sparse.coo({{0}}, {placed('{2}')}, {placed('{3}')}, {shape})"
    if choices.chance(50):
        rows.sort()
        starts = np.searchsorted(rows, range(count + 1)).tolist()
        matrix = f"tn.sparse.csr({{0}}, {placed('{3}')}, {placed(str(starts))}, {shape})"
    values = builder.tensor((entries,), builder.like(x, EVERY))
    return Call((values, x, rows, columns, count), template=f"{matrix} @ {{1}}")


SPARSE = Entry("sparse.matmul", sparse.product, _product, fits=lambda x: x.ndim > 0 and x.size > 0)
