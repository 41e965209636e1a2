"""Max-plus and min-plus products of matrices with a vector."""

from functools import partial

import numpy as np

from verify.dtypes import FLOATS
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value
from verify.reference import arithmetic, reductions
from verify.reference.bounds import Bounds


def _draw(name: str, builder: Builder, x: Value) -> Call:
    sliced = builder.choices.one_of(["", "", "i"] if x.shape[-1] <= 9 else [""])
    template = f"tn.tropical.{name}('...i,i', {{0}}, {{1}}, sliced='{sliced}')"
    return Call((x, builder.tensor(x.shape[-1:], [x.dtype])), template=template)


def _either_zero(x: Bounds) -> Bounds:
    """The sign of a zero is that of whichever term wins."""
    return Bounds(
        np.where(x.low == 0, -abs(x.low), x.low), np.where(x.high == 0, abs(x.high), x.high)
    )


def _max_plus(x: Bounds, vector: Bounds) -> Bounds:
    return _either_zero(reductions.greatest(arithmetic.add(x, vector), -1))


def _min_plus(x: Bounds, vector: Bounds) -> Bounds:
    return _either_zero(reductions.least(arithmetic.add(x, vector), -1))


TROPICAL = [
    Entry(
        f"tropical.{name}",
        reference,
        partial(_draw, name),
        FLOATS,
        lambda x: x.ndim > 0 and x.size > 0,
        weight=1,
    )
    for name, reference in (("max_plus", _max_plus), ("min_plus", _min_plus))
]
