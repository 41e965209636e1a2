"""The pieces that programs are made of: single ops, and patterns that stress a fusing compiler."""

from collections.abc import Callable, Sequence

import numpy as np

from verify.dtypes import EVERY
from verify.entries.entry import Entry
from verify.entries.reductions import draw_axes
from verify.entries.table import ENTRIES, FAMILIES
from verify.generation.builder import Builder
from verify.program import Call, Subscript, Value

Motif = Callable[[Builder, Value], object]

FAMILY_WEIGHTS = {
    "arithmetic": 12,
    "functions": 5,
    "logic": 3,
    "bits": 2,
    "random": 1,
    "ordering": 2,
    "views": 6,
    "assemblies": 4,
    "reductions": 5,
    "normalisations": 2,
    "indexing": 4,
    "contractions": 3,
    "linalg": 2,
    "creation": 1,
    "signals": 1,
}


def _one_of(builder: Builder, x: Value, entries: Sequence[Entry]) -> Value:
    weights = {entry.name: entry.weight for entry in entries if entry.accepts(x)}
    y = ENTRIES[builder.choices.weighted(weights)].add_to(builder, x)[0] if weights else x
    # A power or a shift of bools is an int8, which no entry takes.
    return y if y.dtype in EVERY else x


def _from(builder: Builder, x: Value, *families: str) -> Value:
    family = builder.choices.weighted({name: FAMILY_WEIGHTS[name] for name in families})
    return _one_of(builder, x, FAMILIES[family])


def _elementwise(builder: Builder, x: Value) -> Value:
    return _from(builder, x, "arithmetic", "functions")


def combine(builder: Builder, a: Value, b: Value) -> Value:
    names = ["add", "multiply", "subtract", "add", "subtract", "maximum", "divide"]
    usable = [name for name in names if all(map(ENTRIES[name].accepts, (a, b)))]
    return builder.apply(builder.choices.one_of(usable), *builder.choices.shuffled([a, b]))


def _reduce(builder: Builder, x: Value, axis: object, keepdims: bool) -> Value:
    names = ["sum", "mean", "sum", "sum_squares"] + ["max", "min"] * (x.size > 0)
    name = builder.choices.one_of([name for name in names if ENTRIES[name].accepts(x)])
    return builder.apply(name, x, axis=axis, keepdims=keepdims)


def any_op(builder: Builder, x: Value) -> None:
    _from(builder, x, *FAMILY_WEIGHTS)


def reduce_and_broadcast_back(builder: Builder, x: Value) -> None:
    """As in softmax and layer norm, but with any ops, and at times a change of axes."""
    axis = draw_axes(builder, x.ndim)
    for _ in range(builder.choices.integer(1, 3)):
        summary = _reduce(builder, x, axis, keepdims=True)
        if builder.choices.chance(25):
            summary = builder.apply(builder.choices.one_of(["abs", "tanh", "square"]), summary)
        x = combine(builder, x, summary)
        if builder.choices.chance(30):
            x = builder.apply(builder.choices.one_of(["sin", "square", "abs"]), x)
        if builder.choices.chance(30):
            axis = draw_axes(builder, x.ndim)
    if builder.choices.chance(60):
        _reduce(builder, x, axis, builder.choices.chance(50))


def view_between_work(builder: Builder, x: Value) -> None:
    x = _from(builder, x, "arithmetic", "functions", "reductions")
    for _ in range(builder.choices.integer(1, 3)):
        x = _from(builder, x, "views")
    _from(builder, x, "arithmetic", "reductions", "normalisations", "contractions")


def assembly_into_arithmetic(builder: Builder, x: Value) -> None:
    x = _elementwise(builder, x) if builder.choices.chance(50) else x
    for _ in range(builder.choices.integer(1, 2)):
        x = _from(builder, x, "assemblies", "views")
    _from(builder, x, "arithmetic", "reductions")


def shifted(builder: Builder, x: Value, axis: int) -> Value:
    """The elements of `x` in other places of the same shape."""
    shift = builder.choices.one_of([1, -1, 2, -3])
    way = builder.choices.one_of(["roll", "pad", "flip", "permute", "reshape"])
    if way == "pad" and x.shape[axis] >= abs(shift):
        return builder.apply(
            "pad", x, [(shift, -shift) if a == axis else (0, 0) for a in range(x.ndim)]
        )
    if way == "flip":
        return builder.apply("flip", x, axis=axis)
    if way in ("permute", "reshape"):
        moved = builder.apply("permute_dims", x, tuple(np.roll(range(x.ndim), shift).tolist()))
        return moved if moved.shape == x.shape else builder.apply("reshape", moved, x.shape)
    return builder.apply("roll", x, shift, axis=axis)


def stencil(builder: Builder, x: Value) -> None:
    """One value is read at several places, which a loop that overwrites it gets wrong."""
    x = _elementwise(builder, x) if builder.choices.chance(60) else x
    for _ in range(builder.choices.integer(1, 3) * (x.ndim > 0)):
        axis = builder.choices.below(x.ndim)
        if builder.choices.chance(70):
            x = combine(builder, x, shifted(builder, x, axis))
            continue
        indexes = [Subscript([*[slice(None)] * axis, s]) for s in (slice(1, None), slice(None, -1))]
        ends = [
            builder.emit("x[slices]", x.dtype, Call((x, i), template="{0}[{1}]")) for i in indexes
        ]
        x = combine(builder, ends[0][0], ends[1][0])


def shared_work(builder: Builder, x: Value) -> None:
    """Results of different shapes from one value."""
    shared = _elementwise(builder, x)
    for _ in range(builder.choices.integer(2, 4)):
        _from(builder, shared, "reductions", "views", "assemblies", "functions")


MOTIFS: dict[Motif, int] = {
    any_op: 14,
    reduce_and_broadcast_back: 2,
    view_between_work: 2,
    assembly_into_arithmetic: 1,
    stencil: 1,
    shared_work: 1,
}
