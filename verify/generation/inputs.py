"""The tensors and numbers that a program starts from."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from verify import source
from verify.dtypes import DType, Scalar, Shape
from verify.generation.choices import Choices
from verify.program import Input, Value
from verify.reference.bounds import point

# Gives NumPy code for an array of a shape.
Fill = Callable[[Shape], str]

# Numbers that tempt a simplifier, that need every bit, or that are out of a float32's range.
TEMPTING_INTEGERS = (1, 2, 0, -1, 3, -2, 7, 16, -5)
_LARGE_INTEGERS = (2**24 + 1, 2**31 - 1, -(2**31))
TEMPTING_FLOATS = (1.0, 0.5, 2.0, 0.0, -0.0, -1.0, 0.1, 3.0, -2.5, 1 / 3, -0.5, 1e-5, math.pi)
_EXTREMES = (math.inf, -math.inf, math.nan, 1e-40, 5e-324, 1e30, 1e300)


def number(choices: Choices, kind: str, moderate: bool = False) -> Scalar:
    """A Python number of one of NumPy's kinds of dtype."""
    if kind == "b":
        return choices.chance(50)
    if kind == "i":
        return choices.one_of(
            TEMPTING_INTEGERS if moderate else TEMPTING_INTEGERS + _LARGE_INTEGERS
        )
    if kind == "c":
        return complex(number(choices, "f", moderate), number(choices, "f", moderate))
    return choices.one_of(_EXTREMES if not moderate and choices.chance(12) else TEMPTING_FLOATS)


def samples_of(choices: Choices, kind: str, dtype: DType) -> Fill:
    seed = choices.below(1000)
    return lambda shape: f"samples.sample({kind!r}, {dtype.name!r}, {shape}, {seed})"


def integers_in(choices: Choices, low: int, high: int, dtype: DType) -> Fill:
    seed = choices.below(1000)
    return lambda shape: f"samples.integers({low}, {high}, {dtype.name!r}, {shape}, {seed})"


def _transposed(choices: Choices, shape: Shape, fill: Fill) -> str:
    order = choices.shuffled(reversed(range(len(shape))))
    stored = tuple(shape[order.index(axis)] for axis in range(len(shape)))
    return f"{fill(stored)}.transpose({order})"


def _strided(choices: Choices, shape: Shape, fill: Fill) -> str:
    """Reverses axes, skips elements and starts off the alignment of a vector."""
    stored, items = [], []
    for extent in shape:
        step, skipped = choices.one_of([(1, 0), (1, 0), (-1, 0), (-1, 0), (1, 1), (2, 1), (-2, 0)])
        stored.append(skipped + extent * abs(step))
        items.append(f"{skipped or ''}::{step}")
    return f"{fill(tuple(stored))}[{', '.join(items)}]"


def _broadcast(choices: Choices, shape: Shape, fill: Fill) -> str:
    stored = tuple(1 if choices.chance(50) else extent for extent in shape)
    return f"np.broadcast_to({fill(stored)}, {shape})"


def plain_input(name: str, expression: str) -> Input:
    """A contiguous argument with the elements of some NumPy code."""
    array = eval(expression, dict(source.NAMESPACE))
    if array.size <= source.LITERAL_SIZE:
        expression = source.literal(array)
        array = eval(expression, dict(source.NAMESPACE))
    return Input(Value(name, point(array)), expression)


def draw_input(choices: Choices, name: str, shape: Shape, fill: Fill) -> Input:
    captured = choices.chance(12)
    if not (shape and choices.chance(35)):
        return replace(plain_input(name, fill(shape)), captured=captured, fill=fill)
    view, inner = (choices.one_of([_strided, _transposed, _broadcast]) for _ in range(2))
    expression = view(
        choices, shape, partial(inner, choices, fill=fill) if choices.chance(25) else fill
    )
    value = Value(name, point(eval(expression, dict(source.NAMESPACE))))
    return Input(value, expression, borrowed=True, captured=captured, fill=fill)
