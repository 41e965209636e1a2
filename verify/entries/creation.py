"""Ops that make a tensor from numbers. They take their shape and dtype from the given value."""

from typing import Any

import numpy as np

from verify.dtypes import EVERY, INEXACT, REALS
from verify.entries.entry import Entry, has_axes
from verify.generation.builder import Builder
from verify.program import Call, Value, call
from verify.reference import creation
from verify.reference.creation import exactly


def _shaped(_: Builder, x: Value) -> Call:
    return call(x.shape, dtype=x.dtype)


def _like(builder: Builder, x: Value) -> Call:
    return call(x, dtype=builder.choices.one_of(EVERY)) if builder.choices.chance(25) else call(x)


def _full(builder: Builder, x: Value) -> Call:
    return call(x.shape, builder.number(x.dtype), dtype=x.dtype)


def _full_like(builder: Builder, x: Value) -> Call:
    return call(x, builder.number(x.dtype))


def _iota(builder: Builder, x: Value) -> Call:
    return call(x.shape, builder.choices.axis(x.ndim), dtype=x.dtype)


def _arange(builder: Builder, x: Value) -> Call:
    steps: list[Any] = [1, 2, -1, -3] + [0.25, 0.1, -0.7] * (x.dtype.kind == "f")
    start, step = builder.choices.one_of([0, 1, -5, 1000]), builder.choices.one_of(steps)
    # Half a step short, so that rounding cannot change the count.
    stop = start + step * (x.shape[-1] - 0.5 * isinstance(step, float))
    return call(start, int(stop) if isinstance(step, int) else stop, step, dtype=x.dtype)


def _linspace(builder: Builder, x: Value) -> Call:
    ends: list[Any] = [0.0, 1.0, -2.5, 0.1, 1000.0] + [complex(1, -2)] * x.bounds.is_complex
    start, stop = builder.choices.shuffled(ends)[:2]
    return call(start, stop, x.shape[-1], dtype=x.dtype, endpoint=not builder.choices.chance(30))


def _eye(builder: Builder, x: Value) -> Call:
    return call(*x.shape[-2:], k=builder.choices.one_of([0, 1, -2]), dtype=x.dtype)


CREATION = [
    Entry("zeros", exactly(np.zeros), _shaped),
    Entry("ones", exactly(np.ones), _shaped),
    Entry("empty", exactly(np.zeros), _shaped, weight=1),
    Entry("empty_like", exactly(np.zeros_like), _like, weight=1),
    Entry("full", exactly(np.full), _full),
    Entry("zeros_like", exactly(np.zeros_like), _like),
    Entry("ones_like", exactly(np.ones_like), _like),
    Entry("full_like", exactly(np.full_like), _full_like),
    Entry("iota", exactly(creation.iota), _iota, REALS, has_axes(1)),
    Entry("arange", creation.arange, _arange, REALS, has_axes(1)),
    Entry("linspace", creation.linspace, _linspace, INEXACT, has_axes(1)),
    Entry("eye", exactly(np.eye), _eye, fits=has_axes(2)),
]
