"""Programs with the patterns that a compiler rewrites, which random ones meet only now and then."""

import random
from collections.abc import Iterator
from itertools import product

from verify.dtypes import FLOAT32, DType
from verify.entries.table import ENTRIES, REFERENCES
from verify.generation.builder import Builder
from verify.generation.choices import Choices
from verify.generation.inputs import TEMPTING_FLOATS, TEMPTING_INTEGERS
from verify.program import Program, Value, call

ARITHMETIC = ("add", "subtract", "multiply", "divide", "floor_divide", "remainder", "maximum")
MOVES = (
    "x[slices]",
    "permute_dims",
    "reshape",
    "flip",
    "broadcast_to",
    "pad",
    "concat",
    "roll",
    "dynamic_slice",
    "dynamic_update_slice",
    "at.add",
)

# A move after its own kind is merged with it, by a formula that only some arguments test.
REPEATS = 6


def _builder(seed: int) -> Builder:
    builder = Builder(Choices(random.Random(seed).randrange), REFERENCES, {"ordinary": 1})
    builder.traces_numbers = False
    return builder


def with_constants(dtype: DType, seed: int) -> Iterator[Program]:
    """Each op with each number that tempts a simplifier, on either side of special values."""
    numbers = TEMPTING_FLOATS if dtype.kind in "fc" else TEMPTING_INTEGERS
    parts = (
        f"samples.sample({k!r}, {dtype.name!r}, (99,), {seed})" for k in ("special", "ordinary")
    )
    elements = f"np.concatenate([{', '.join(parts)}])"
    for op in (op for op in ARITHMETIC if dtype in ENTRIES[op].dtypes):
        builder = _builder(seed)
        x = builder.given(elements)
        for number in numbers:
            builder.emit(op, dtype, call(x, number))
            builder.emit(op, dtype, call(number, x))
        yield builder.finish(builder.unread())


def short_reductions(dtype: DType, seed: int) -> Program:
    """They are unrolled, and rows of negative zeros show whether a sum still starts from +0."""
    builder = _builder(seed)
    for length, kind in product((1, 2, 3), ("zeros", "special")):
        x = builder.given(f"samples.sample({kind!r}, {dtype.name!r}, (65, {length}), {seed})")
        for op in (op for op in ("sum", "prod", "max") if dtype in ENTRIES[op].dtypes):
            builder.apply(op, x, axis=-1)
    return builder.finish(builder.unread())


def _moved(builder: Builder, op: str, x: Value) -> Value:
    return ENTRIES[op].add_to(builder, x)[0] if ENTRIES[op].accepts(x) else x


def pairs_of_moves(first: str, seed: int) -> Program:
    """Each move after this one."""
    builder = _builder(seed)
    x = builder.input((7, 9, 8), FLOAT32)
    for second in (*MOVES, *[first] * REPEATS):
        builder.apply("negative", _moved(builder, second, _moved(builder, first, x)))
    return builder.finish(builder.unread())
