"""Builds a program a step at a time.

The reference runs as the program grows. That gives each value's shape and dtype with no rules of
their own, and lets later steps avoid values about which little is known.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from verify.dtypes import EVERY, INTEGERS, DType, Scalar, Shape
from verify.generation import inputs, shapes
from verify.generation.choices import Choices
from verify.program import (
    Block,
    Call,
    Input,
    Parameter,
    Program,
    Step,
    Value,
    call,
    evaluate,
    leaves,
    map_leaves,
    needed_steps,
)
from verify.reference.bounds import Bounds, is_exact, is_undecided

TAME_DATA = {"whole": 4, "ordinary": 6, "positive": 3, "near unit": 1}
WILD_DATA = {
    "whole": 1,
    "ordinary": 1,
    "sprinkled": 4,
    "special": 3,
    "near special": 2,
    "any scale": 3,
    "zeros": 1,
}

# Ops grow a value no further than this, or than a few times the first input.
ORDINARY_SIZE = 20_000
GREATEST_SIZE = 650_000

# What a moderate builder keeps to, in elements and in magnitude.
MODERATE_SIZE = 150
MODERATE_MAGNITUDE = 1000


def _is_informative(bounds: Bounds) -> bool:
    return 2 * int((is_undecided(bounds) | np.isnan(bounds.low)).sum()) <= bounds.size


def is_moderate(bounds: Bounds) -> bool:
    return bool(np.all(np.abs(bounds.low) <= MODERATE_MAGNITUDE) and not is_undecided(bounds).any())


class Builder:
    def __init__(
        self,
        choices: Choices,
        references: Mapping[str, Callable[..., Any]],
        data: Mapping[str, int],
        moderate: bool = False,
    ) -> None:
        """If `moderate`, it builds only on small tensors of finite numbers of no great size."""
        self.choices = choices
        self.values: list[Value] = []
        """Those that are worth building on, oldest first."""
        self.steps: list[Step] = []
        self.strays = False
        """Whether the indexes that are drawn from now on go out of range."""
        self.traces_numbers = True
        """Whether the numbers that are drawn from now on may be parameters."""
        self.depth = 0
        """How many blocks are being built."""
        self._moderate = moderate
        self._references = references
        self._data = data
        self._inputs: list[Input] = []
        self._numbers = count()
        self._out_of_range = False

    def room(self, size: int) -> int:
        """By what factor something of this size may grow."""
        first = self._inputs[0].value.size if self._inputs else 0
        ordinary = MODERATE_SIZE if self._moderate else ORDINARY_SIZE
        return max(min(max(ordinary, 4 * first), GREATEST_SIZE) // max(size, 1), 1)

    def extent(self, room: int) -> int:
        """An extent for a new axis."""
        wide = self.choices.chance(25)
        drawn = (
            self.choices.one_of(shapes.VECTOR_EXTENTS)
            if wide
            else shapes.small_extent(self.choices)
        )
        return min(max(drawn, int(self.strays)), room)

    def shape(self, rank: int, room: int) -> Shape:
        extents = []
        for _ in range(rank):
            extents.append(self.extent(room))
            room = max(room // max(extents[-1], 1), 1)
        return tuple(extents)

    def _filled(self, shape: Shape, fill: inputs.Fill) -> Value:
        self._inputs.append(inputs.draw_input(self.choices, f"x{next(self._numbers)}", shape, fill))
        return self._inputs[-1].value

    def given(self, expression: str) -> Value:
        """An argument with the elements of some NumPy code."""
        self._inputs.append(inputs.plain_input(f"x{next(self._numbers)}", expression))
        return self._inputs[-1].value

    def input(self, shape: Shape, dtype: DType) -> Value:
        kind = self.choices.weighted(self._data)
        self.values.append(self._filled(shape, inputs.samples_of(self.choices, kind, dtype)))
        return self.values[-1]

    def recent(self, candidates: Sequence[Value]) -> Value:
        """Mostly the newest, which makes chains, and else any, which shares values."""
        return self.choices.one_of(candidates) if self.choices.chance(40) else candidates[-1]

    def like(self, x: Value, dtypes: Sequence[DType]) -> Sequence[DType]:
        """Mostly the dtype of `x`, and at times all of `dtypes`, to exercise promotion."""
        return dtypes if self.choices.chance(25) or x.dtype not in dtypes else [x.dtype]

    def tensor(self, shape: Shape, dtypes: Sequence[DType], broadcasts: bool = False) -> Value:
        """An old value or a new input that has this shape, or if allowed broadcasts to it."""
        fits = shapes.broadcasts_to if broadcasts else tuple.__eq__
        old = [x for x in self.values if x.dtype in dtypes and fits(x.shape, shape)]
        # With one candidate, it is mostly the op's other operand.
        if old and self.choices.chance(65 if len(old) > 1 else 15):
            return self.choices.one_of(old)
        own = shapes.broadcastable(self.choices, shape) if broadcasts else shape
        return self.input(own, self.choices.one_of(dtypes))

    def number(self, dtype: DType) -> Scalar:
        return inputs.number(self.choices, dtype.kind, self._moderate)

    def maybe_traced(self, number: Scalar) -> Scalar | Parameter:
        traced = self.traces_numbers and self.choices.chance(30)
        return Parameter(f"s{next(self._numbers)}", number) if traced else number

    def operand(self, shape: Shape, dtypes: Sequence[DType]) -> Value | Scalar | Parameter:
        """A tensor that broadcasts to `shape`, or a number of the kind of one of `dtypes`."""
        if not self.choices.chance(25):
            return self.tensor(shape, dtypes, broadcasts=True)
        return self.maybe_traced(self.number(self.choices.one_of(dtypes)))

    def integers(self, shape: Shape, low: int, high: int) -> Value:
        """Exact integers from `low` to `high`, which at times the program itself computes."""
        old = [x for x in self.values if x.dtype in INTEGERS and x.shape == shape]
        old = [x for x in old if is_exact(x.bounds).all()]
        if old and low <= 0 <= high and self.choices.chance(60):
            return self.apply("remainder", self.choices.one_of(old), min(high + 1, 2**31 - 1))
        dtype = self.choices.one_of([d for d in INTEGERS if np.iinfo(d).max >= high])
        return self._filled(shape, inputs.integers_in(self.choices, low, high, dtype))

    def positions(self, shape: Shape, extent: int) -> Value:
        """Indexes into an axis, some counted from its end. If `strays`, one is out of range."""
        if not self.strays:
            return self.integers(shape, -extent * self.choices.chance(60), max(extent - 1, 0))
        stray = self.choices.one_of([extent, -extent - 1, 2**31 - 1, 2**32, -(2**63)])
        place = self.choices.below(int(np.prod(shape)))
        mask = f"np.arange({np.prod(shape, dtype=int)}).reshape({shape}) == {place}"
        dtype = self.choices.one_of([d for d in INTEGERS if np.iinfo(d).max >= abs(stray + 1)])
        valid = inputs.integers_in(self.choices, 0, extent - 1, dtype)
        return self.given(f"np.where({mask}, {stray}, {valid(shape)})")

    def emit(self, op: str, dtype: DType, what: Call) -> tuple[Value, ...]:
        with np.errstate(all="ignore"):
            try:
                outcome = evaluate(self._references[op], what)
            except IndexError:
                if not self.strays:
                    raise
                outcome, self._out_of_range = [], True
        return self.record(op, dtype, what, outcome)

    def value(self, bounds: Bounds) -> Value:
        return Value(f"v{next(self._numbers)}", bounds)

    def record(self, op: str, dtype: DType, what: Call, outcome: Any) -> tuple[Value, ...]:
        """Adds a step whose results have the given bounds, in nested lists if there are several."""
        step = Step(op, dtype, what, map_leaves(self.value, outcome))
        is_useful = is_moderate if self._moderate else _is_informative
        with np.errstate(all="ignore"):
            self.values += [
                value for value in step.results if value.dtype in EVERY and is_useful(value.bounds)
            ]
        self.steps.append(step)
        return step.results

    def block(self, parameters: Sequence[Any], build: Callable[[], Any]) -> Block:
        """A function of the steps that `build` adds and the result that it gives."""
        outer_values, outer_steps = self.values, self.steps
        self.values, self.steps = outer_values + leaves(parameters), []
        self.depth += 1
        result = build()
        self.depth -= 1
        steps, _ = needed_steps(self.steps, leaves(result))
        self.values, self.steps = outer_values, outer_steps
        return Block(f"block{next(self._numbers)}", tuple(parameters), steps, result)

    def apply(self, op: str, x: Value, *arguments: Any, **options: Any) -> Value:
        return self.emit(op, x.dtype, call(x, *arguments, **options))[0]

    def unread(self) -> list[Value]:
        read = {operand for step in self.steps for operand in step.operands}
        return [value for step in self.steps for value in step.results if value not in read]

    def finish(self, outputs: Sequence[Value]) -> Program:
        whole = Program(tuple(self._inputs), tuple(self.steps), (), self._out_of_range)
        return whole.with_outputs(outputs)
