"""The functions of `linalg`, on matrices that are made from the operand. An entry has several."""

from functools import partial

from verify.dtypes import INEXACT
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value
from verify.reference import matrices

GROUPS = {
    "solutions": ("solve", "triangular_solve", "inv", "pinv"),
    "factors": ("cholesky", "lu", "qr"),
    "spectra": ("eigh", "svd", "eig"),
    "functions": ("det", "slogdet", "expm"),
}


def _draw(names: tuple[str, ...], builder: Builder, x: Value) -> Call:
    most = max(x.shape[-1] * builder.room(x.size), 2)
    order = min(builder.choices.one_of([3, 2, 4, 5, 9, 17]), most)
    arguments = (x, builder.choices.one_of(names), order)
    return Call(arguments, template="matrices.step(tn, {0}, {1}, {2})")


LINALG = [
    Entry(f"linalg.{group}", matrices.step, partial(_draw, names), INEXACT, lambda x: x.ndim > 1)
    for group, names in GROUPS.items()
]
