"""The ways in which a loop's carry gets its next value."""

from collections.abc import Sequence

from verify.dtypes import BOOL
from verify.generation import shapes
from verify.generation.builder import Builder
from verify.generation.motifs import combine, shifted
from verify.program import Call, Subscript, Value


def of_type(like: Value, values: Sequence[Value]) -> list[Value]:
    return [x for x in values if (x.dtype, x.shape) == (like.dtype, like.shape)]


def real_summary(builder: Builder, x: Value) -> Value:
    """A real number that hangs on every element."""
    total = builder.apply("sum", x)
    return builder.apply("real", total) if total.bounds.is_complex else total


def _fitted(builder: Builder, x: Value, like: Value) -> Value:
    """Something made of `x` that has the dtype of `like`, and broadcasts to its shape."""
    if not shapes.broadcasts_to(x.shape, like.shape):
        if x.size and builder.choices.chance(60):
            x = builder.apply("take", x, builder.positions(like.shape, x.size))
        else:
            x = builder.apply("sum", x)
    if x.bounds.is_complex and not like.bounds.is_complex:
        x = builder.apply(builder.choices.one_of(["real", "imag"]), x)
    return x if x.dtype == like.dtype else builder.apply("astype", x, like.dtype)


def _bounded(builder: Builder, x: Value) -> Value:
    """Keeps a value from growing with each iteration."""
    if x.dtype.kind == "f":
        return builder.apply(builder.choices.one_of(["sin", "tanh"]), x)
    if x.dtype.kind == "c":
        size = builder.apply("sum_squares", x, axis=())
        return builder.apply("multiply", x, builder.apply("rsqrt", builder.apply("add", size, 1)))
    return x if x.dtype == BOOL else builder.apply("remainder", x, 7)


def _computed(builder: Builder, old: Value, source: Value) -> Value:
    new = _fitted(builder, source, old)
    if new.shape != old.shape or builder.choices.chance(60):
        new = builder.apply(builder.choices.one_of(["multiply", "add"]), old, new)
    return _bounded(builder, new)


def _updated(builder: Builder, old: Value, source: Value) -> Value:
    """Writes one row from another, which a compiler wants to do in place."""

    def index() -> Subscript:
        return Subscript([builder.positions((), old.shape[0])])

    (row,) = builder.emit("x[tensors]", old.dtype, Call((old, index()), template="{0}[{1}]"))
    row = _computed(builder, row, source)
    if builder.choices.chance(30):
        block = builder.apply("expand_dims", row, axis=0)
        return builder.apply("dynamic_update_slice", old, block, [*index(), *[0] * row.ndim])
    op = builder.choices.one_of(["at.set", "at.add"])
    template = f"{{0}}.at[{{1}}].{op[3:]}({{2}})"
    return builder.emit(op, old.dtype, Call((old, index(), row), template=template))[0]


def next_carry(
    builder: Builder, old: Value, sources: Sequence[Value], alike: Sequence[Value]
) -> Value:
    """`alike` are values that could take the place of `old` as they are."""
    has_rows = bool(old.ndim and old.size)
    way = builder.choices.weighted(
        {"computed": 8, "kept": 1, "other": 3, "updated": 3 * has_rows, "moved": 2 * has_rows}
    )
    if way == "kept":
        return old
    if way == "other":
        return builder.choices.one_of([x for x in alike if x is not old] or [old])
    if way == "moved":
        moved = shifted(builder, old, builder.choices.below(old.ndim))
        if old.dtype.kind != "f" or builder.choices.chance(50):
            return moved
        return _bounded(builder, combine(builder, old, moved))
    return (_updated if way == "updated" else _computed)(builder, old, builder.recent(sources))
