"""Elementwise ops, written as functions and as operators."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from verify.dtypes import BOOL, COMPLEXES, EVERY, INTEGERS, NUMBERS, ORDERED, DType, up_to_kind_of
from verify.entries.entry import Entry
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import arithmetic, bits, casts, composites, elementary, logic, special
from verify.reference.bounds import Bounds


def _spelt(builder: Builder, operator: str | None, *operands: Any) -> Call:
    return Call(operands, template=operator if builder.choices.chance(60) else None)


def _partner(builder: Builder, x: Value, dtypes: Sequence[DType]) -> Any:
    """An operand that broadcasts with `x`, and at times stretches it."""
    shape = x.shape
    if builder.choices.chance(12) and x.ndim < 6:
        extent = builder.extent(builder.room(x.size))
        axis = shape.index(1) if 1 in shape else None
        shape = (extent, *shape) if axis is None else (*shape[:axis], extent, *shape[axis + 1 :])
    return builder.operand(shape, builder.like(x, dtypes))


def _pair(operator: str | None, partners: Sequence[DType], builder: Builder, x: Value) -> Call:
    return _spelt(builder, operator, *builder.choices.shuffled([x, _partner(builder, x, partners)]))


def _binary(
    name: str,
    reference: Callable[..., Bounds],
    operator: str | None = None,
    dtypes: Sequence[DType] = EVERY,
    weight: int = 2,
) -> Entry:
    template = operator and f"{{0}} {operator} {{1}}"
    return Entry(name, reference, partial(_pair, template, dtypes), dtypes, weight=weight)


def _logical(operator: str, builder: Builder, x: Value) -> Call:
    if x.dtype == BOOL and builder.choices.chance(70):
        return _pair(f"{{0}} {operator} {{1}}", [BOOL], builder, x)
    return _pair(None, EVERY, builder, x)


def _not(builder: Builder, x: Value) -> Call:
    return _spelt(builder, "~{0}" if x.dtype == BOOL else None, x)


def _power(builder: Builder, x: Value) -> Call:
    if builder.choices.chance(40):
        exponent = builder.choices.one_of([2, 3, 0.5, -1, 2.0, 1, 0, -0.5, -2, 4, 1.5, 7])
        return _spelt(builder, "{0} ** {1}", x, exponent)
    return _pair("({0}) ** {1}", EVERY, builder, x)


def _astype(builder: Builder, x: Value) -> Call:
    return call(x, builder.choices.one_of((*COMPLEXES, BOOL) if x.bounds.is_complex else EVERY))


def _where(builder: Builder, x: Value) -> Call:
    dtypes = EVERY if builder.choices.chance(10) else [BOOL]
    condition = builder.tensor(x.shape, dtypes, broadcasts=True)
    return call(condition, *builder.choices.shuffled([x, _partner(builder, x, EVERY)]))


def _clip(builder: Builder, x: Value) -> Call:
    def limit() -> Any:
        absent = builder.choices.chance(20)
        return None if absent else builder.operand(x.shape, builder.like(x, ORDERED))

    return call(x, limit(), limit())


def _in_place(builder: Builder, x: Value) -> Call:
    """Updates a view of `x`, which must itself keep its value."""
    other = builder.operand(x.shape, builder.like(x, up_to_kind_of(x.dtype)))
    return Call((x, other), template="{0}[...]; {result} += {1}")


def _above_one(builder: Builder, x: Value) -> Call:
    return call(builder.apply("cosh", x) if builder.choices.chance(60) else x)


def _inside(builder: Builder, x: Value) -> Call:
    """For one on [-1, 1]. At the ends, the operand's rounding would swamp its derivative."""
    if builder.choices.chance(60):
        x = builder.apply("multiply", builder.apply("tanh", x), 0.875)
    return call(x)


def _bitcast(_: Builder, x: Value) -> Call:
    return call(x, np.dtype(f"f{x.dtype.itemsize}"))


def _order(builder: Builder, x: Value) -> Call:
    return call(builder.choices.integer(1, 2), x)


def _square(x: Bounds) -> Bounds:
    return arithmetic.squared_modulus(x) if x.dtype.kind == "f" else arithmetic.multiply(x, x)


ARITHMETIC = [
    _binary("add", arithmetic.add, "+", weight=10),
    _binary("subtract", arithmetic.subtract, "-", NUMBERS, weight=8),
    _binary("multiply", arithmetic.multiply, "*", weight=10),
    _binary("divide", elementary.divide, "/", weight=5),
    _binary("maximum", arithmetic.maximum, dtypes=ORDERED, weight=3),
    _binary("minimum", arithmetic.minimum, dtypes=ORDERED, weight=3),
    _binary("floor_divide", arithmetic.floor_divide, "//", ORDERED),
    _binary("remainder", arithmetic.remainder, "%", ORDERED),
    _binary("complex", arithmetic.make_complex, dtypes=ORDERED),
    Entry("x += y", lambda x, y: casts.astype(arithmetic.add(x, y), x.dtype), _in_place),
    Entry("pow", elementary.power, _power, weight=3),
    Entry("negative", arithmetic.negative, lambda b, x: _spelt(b, "-{0}", x), NUMBERS),
    Entry("abs", elementary.absolute, lambda b, x: _spelt(b, "abs({0})", x)),
    Entry("positive", lambda x: x, dtypes=NUMBERS, weight=1),
    Entry("square", _square),
    Entry("reciprocal", partial(elementary.divide, 1)),
    Entry("sign", elementary.sign, dtypes=NUMBERS),
    Entry("conj", arithmetic.conj, weight=1),
    Entry("real", arithmetic.real, weight=1),
    Entry("imag", arithmetic.imag, weight=1),
    Entry("stop_gradient", lambda x: x, weight=1),
    Entry("detach", lambda x: x, weight=1),
    Entry("clip", arithmetic.clip, _clip, ORDERED),
    Entry("astype", casts.astype, _astype, weight=6),
    Entry("where", logic.where, _where, weight=6),
]

LOGIC = [
    _binary("less", logic.less, "<", ORDERED),
    _binary("less_equal", logic.less_equal, "<=", ORDERED),
    _binary("greater", logic.greater, ">", ORDERED),
    _binary("greater_equal", logic.greater_equal, ">=", ORDERED),
    _binary("equal", logic.equal, "=="),
    _binary("not_equal", logic.not_equal, "!="),
    Entry("logical_and", logic.logical_and, partial(_logical, "&")),
    Entry("logical_or", logic.logical_or, partial(_logical, "|")),
    Entry("logical_xor", logic.logical_xor, partial(_logical, "^")),
    Entry("logical_not", logic.logical_not, _not),
    Entry("isnan", logic.isnan),
    Entry("isinf", logic.isinf),
    Entry("isfinite", logic.isfinite),
]

_WHOLE = (*INTEGERS, BOOL)

BITS = [
    Entry("floor", bits.rounding(np.floor), dtypes=ORDERED),
    Entry("ceil", bits.rounding(np.ceil), dtypes=ORDERED),
    Entry("trunc", bits.rounding(np.trunc), dtypes=ORDERED),
    Entry("round", bits.rounding(np.rint)),
    Entry("signbit", bits.signbit, dtypes=ORDERED),
    _binary("copysign", bits.copysign, dtypes=ORDERED),
    _binary("nextafter", bits.nextafter, dtypes=ORDERED),
    Entry("bitcast", bits.bitcast, _bitcast, INTEGERS),
    Entry("bitwise_invert", bits.bitwise(np.invert), lambda b, x: _spelt(b, "~{0}", x), _WHOLE),
    _binary("bitwise_and", bits.bitwise(np.bitwise_and), "&", _WHOLE),
    _binary("bitwise_or", bits.bitwise(np.bitwise_or), "|", _WHOLE),
    _binary("bitwise_xor", bits.bitwise(np.bitwise_xor), "^", _WHOLE),
    _binary("bitwise_left_shift", bits.shift(np.left_shift), "<<", _WHOLE),
    _binary("bitwise_right_shift", bits.shift(np.right_shift), ">>", _WHOLE),
]

FUNCTIONS = [
    Entry("exp", elementary.exp),
    Entry("expm1", elementary.expm1),
    Entry("log", elementary.log),
    Entry("log1p", elementary.log1p),
    Entry("sin", elementary.sin),
    Entry("cos", elementary.cos),
    Entry("tanh", elementary.tanh),
    Entry("log2", elementary.log2, weight=1),
    Entry("log10", elementary.log10, weight=1),
    Entry("tan", elementary.tan, weight=1),
    Entry("atan", elementary.atan, weight=1),
    Entry("sinh", elementary.sinh, weight=1),
    Entry("cosh", elementary.cosh, weight=1),
    Entry("asinh", elementary.asinh, weight=1),
    Entry("asin", elementary.asin, _inside, weight=1),
    Entry("acos", elementary.acos, _inside, weight=1),
    Entry("atanh", elementary.atanh, _inside, weight=1),
    Entry("acosh", elementary.acosh, _above_one, weight=1),
    Entry("sqrt", elementary.sqrt),
    Entry("rsqrt", elementary.rsqrt),
    Entry("erf", elementary.erf, dtypes=ORDERED),
    Entry("erfc", elementary.erfc, dtypes=ORDERED),
    Entry("erfinv", special.erfinv, _inside, ORDERED, weight=1),
    Entry("lgamma", special.lgamma, dtypes=ORDERED, weight=1),
    Entry("digamma", partial(special.polygamma, 0), dtypes=ORDERED, weight=1),
    Entry("polygamma", special.polygamma, _order, ORDERED, weight=1),
    Entry("log_ndtr", special.log_ndtr, dtypes=ORDERED, weight=1),
    _binary("xlogy", special.xlogy, dtypes=ORDERED, weight=1),
    _binary("atan2", elementary.atan2, dtypes=ORDERED, weight=1),
    _binary("hypot", elementary.hypot, dtypes=ORDERED, weight=1),
    Entry("sigmoid", composites.sigmoid, dtypes=ORDERED),
    Entry("silu", composites.silu, dtypes=ORDERED),
    Entry("softplus", composites.softplus, dtypes=ORDERED),
    Entry("gelu", composites.gelu, dtypes=ORDERED),
    Entry("gelu_tanh", composites.gelu_tanh, dtypes=ORDERED),
    _binary("logaddexp", composites.logaddexp, dtypes=ORDERED),
]
