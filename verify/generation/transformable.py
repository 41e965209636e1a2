"""Programs to be transformed. Most are small, since they are run some hundreds of times."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from verify.dtypes import COMPLEX64, COMPLEX128, FLOAT32, FLOAT64, DType, Shape
from verify.entries.table import ENTRIES, REFERENCES
from verify.generation import shapes
from verify.generation.builder import TAME_DATA, WILD_DATA, Builder
from verify.generation.choices import Choices
from verify.generation.control_flow import ControlFlow
from verify.generation.motifs import MOTIFS
from verify.generation.programs import DTYPE_WEIGHTS
from verify.program import Program, Value
from verify.unrolled import CONTROL

INEXACT_WEIGHTS = {FLOAT64: 5, FLOAT32: 3, COMPLEX128: 3, COMPLEX64: 1}

# Whole numbers have zeros and ties, at which many derivatives do not exist.
SMOOTH_DATA = {"ordinary": 8, "positive": 5, "whole": 1}


def _shape(choices: Choices) -> Shape:
    if choices.chance(15):
        return tuple(choices.shuffled([choices.one_of([9, 17, 33]), *[2] * choices.below(2)]))
    rank = choices.weighted({1: 4, 0: 2, 2: 7, 3: 3})
    return tuple(
        shapes.small_extent(choices) if rank < 3 else choices.integer(1, 3) for _ in range(rank)
    )


def _guarded(builder: Builder, x: Value) -> None:
    """`where` hides the NaN that a function gives outside its domain."""
    if x.dtype.kind == "f":
        y = builder.apply(builder.choices.one_of(["log", "sqrt", "rsqrt"]), x)
        y = builder.apply(builder.choices.one_of(["sin", "square", "tanh"]), y)
        builder.apply("where", builder.apply("greater", x, 0.125), y, x)


def _grow(builder: Builder, most_steps: int) -> None:
    start = len(builder.steps)
    while len(builder.steps) == start or (
        len(builder.steps) < most_steps and builder.choices.chance(80)
    ):
        inexact = [x for x in builder.values if x.dtype.kind in "fc"]
        x = builder.recent(inexact if inexact and builder.choices.chance(75) else builder.values)
        builder.choices.weighted({**MOTIFS, _guarded: 1})(builder, x)


def differentiable_program(choices: Choices) -> Program:
    builder = Builder(choices, REFERENCES, SMOOTH_DATA, moderate=True)
    builder.input(_shape(choices), choices.weighted(INEXACT_WEIGHTS))
    _grow(builder, 10)
    # A few outputs have NaN or infinities, which must not spoil the derivatives of the others.
    outputs = [x for x in builder.unread() if x in builder.values or choices.chance(25)]
    extras = [builder.recent(builder.values) for _ in range(not outputs or choices.chance(30))]
    return builder.finish(outputs + extras)


def mappable_program(choices: Choices) -> Program:
    """Of any dtype, and with any values."""
    builder = Builder(choices, REFERENCES, WILD_DATA if choices.chance(35) else TAME_DATA)
    builder.input(_shape(choices), choices.weighted(DTYPE_WEIGHTS))
    _grow(builder, 8)
    return builder.finish(builder.unread())


def control_program(choices: Choices) -> Program:
    builder = Builder(choices, REFERENCES, SMOOTH_DATA, moderate=True)
    dtypes = DTYPE_WEIGHTS if choices.chance(20) else INEXACT_WEIGHTS
    builder.input(_shape(choices), choices.weighted(dtypes))
    return _with_control_flow(builder)


def wild_control_program(choices: Choices, scales: shapes.Scales = shapes.SCALES) -> Program:
    """Of any dtype, size and values, and so not fit to be differentiated."""
    builder = Builder(choices, REFERENCES, WILD_DATA if choices.chance(20) else TAME_DATA)
    builder.input(choices.weighted(scales)(choices), choices.weighted(DTYPE_WEIGHTS))
    return _with_control_flow(builder)


def _with_control_flow(builder: Builder) -> Program:
    choices = builder.choices
    # One of these has no reverse mode and the other no forward mode, so they are kept apart.
    absent = choices.weighted(
        {"while_loop custom_vjp": 3, "while_loop": 1, "custom_vjp": 1}
    ).split()
    flow = ControlFlow(builder, [op for op in (*CONTROL, "scan", "scan") if op not in absent])
    outputs: list[Value] = []
    for _ in range(choices.weighted({1: 3, 2: 1})):
        if choices.chance(25):
            _grow(builder, 1)
        results = flow.add(choices.one_of(flow.ops), builder.recent(builder.values))
        outputs += [y for y in results if not choices.chance(25)]
    return builder.finish(outputs or [builder.values[-1]])


def _with_derivative(builder: Builder, x: Value, results: Sequence[Value]) -> list[Value]:
    """Results that are constants or not floats are scaled by `x`, to put them in its derivative."""
    is_constant = x not in builder.steps[-1].operands or builder.steps[-1].op.endswith("_like")
    if x.dtype.kind not in "fc" or (results[0].dtype.kind in "fc" and not is_constant):
        return [*results, *[x] * is_constant]
    return [builder.apply("multiply", y, builder.apply("mean", x)) for y in results]


def calls_of(op: str, dtype: DType, data: Mapping[str, int], seed: int) -> Iterator[Program]:
    """Endless programs of one call, whose every tensor is an argument."""
    choices = Choices(random.Random(f"{op} {dtype} {seed}").randrange)
    while True:
        builder = Builder(choices, REFERENCES, data, moderate=True)
        x = builder.input(choices.one_of([(3, 4), (5,), (2, 3, 2), (4, 1)]), dtype)
        if op in CONTROL:
            results = ControlFlow(builder, []).add(op, x)
        else:
            results = ENTRIES[op].add_to(builder, x) if ENTRIES[op].accepts(x) else ()
        if any(y.size for y in results):
            program = builder.finish(_with_derivative(builder, x, results))
            yield replace(
                program, inputs=tuple(replace(each, captured=False) for each in program.inputs)
            )
