"""Arithmetic in the dtypes that kernels only convert.

A program's values have the working dtypes, so each step converts its integers there and back.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from verify.dtypes import FLOAT32, INT64, INTEGERS, Array
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value
from verify.reference.arithmetic import integer_power, only_if_exact
from verify.reference.bounds import Bounds, larger

NARROW_INTEGERS = ("uint64", "uint32", "uint16", "uint8", "int16", "int8")
# The bits of precision, the least exponent of a normal number, and the exponent of infinity.
HALVES = {"float16": (11, -14, 16), "bfloat16": (8, -126, 128)}

_BOTH: dict[str, Any] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": larger,
    "less": np.less,
}
_OF_INTEGERS: dict[str, Callable[..., Any]] = _BOTH | {
    "floor_divide": np.floor_divide,
    "remainder": np.remainder,
    "pow": integer_power,
    "bitwise_xor": np.bitwise_xor,
    "bitwise_left_shift": np.left_shift,
    "bitwise_right_shift": np.right_shift,
}
_OF_HALVES = _BOTH | {"divide": np.divide}


def rounded_to_half(values: Array, name: str) -> Array:
    """To the nearest, with ties to even, as a float32."""
    precision, least, beyond = HALVES[name]
    wide = np.asarray(values, np.float64)
    exponent = np.maximum(np.frexp(wide)[1] - 1, least) + 1 - precision
    result = np.ldexp(np.rint(np.ldexp(wide, -exponent)), exponent)
    return np.where(np.abs(result) >= 2.0**beyond, np.copysign(np.inf, wide), result).astype(
        FLOAT32
    )


def _on_integers(a: Bounds, b: Bounds, op: str, name: str) -> Bounds:
    return only_if_exact(
        lambda x, y: np.asarray(_OF_INTEGERS[op](x.astype(name), y.astype(name))).astype(INT64),
        a,
        b,
    )


def _on_halves(a: Bounds, b: Bounds, op: str, name: str) -> Bounds:
    def compute(x: Array, y: Array) -> Array:
        return rounded_to_half(
            _OF_HALVES[op](rounded_to_half(x / 7, name), rounded_to_half(y, name)), name
        )

    return only_if_exact(compute, a, b)


def _entry(
    name: str, reference: Any, ops: dict[str, Any], dtypes: Any, first: str, result: str
) -> Entry:
    operands = f"tn.astype({first}, {{3}}), tn.astype({{1}}, {{3}})"
    template = f"tn.astype(getattr(tn, {{2}})({operands}), tn.{result})"

    def draw(builder: Builder, x: Value) -> Call:
        other = builder.tensor(x.shape, INTEGERS, broadcasts=True)
        return Call(
            (x, other, builder.choices.one_of(list(ops)), builder.choices.one_of(list(dtypes))),
            template=template,
        )

    return Entry(name, reference, draw, INTEGERS, weight=8)


NARROW = [
    _entry("narrow integers", _on_integers, _OF_INTEGERS, NARROW_INTEGERS, "{0}", "int64"),
    _entry("half floats", _on_halves, _OF_HALVES, HALVES, "{0} / 7", "float32"),
]
