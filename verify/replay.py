"""Runs a program's steps on other inputs than those that it was drawn with."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from verify.dtypes import Array
from verify.entries.table import REFERENCES
from verify.program import Block, Call, Parameter, Program, Size, Step, Value, leaves, map_leaves
from verify.reference.bounds import Bounds, is_exact, point
from verify.unrolled import CONTROL, Unrolled

Known = Mapping[Value, Any]


class UndecidedError(Exception):
    """Which way the program goes hangs on a rounding, or on a step too small to matter."""


class Replay(Unrolled):
    """An interpreter of programs, for some kind of array."""

    @abstractmethod
    def apply(self, step: Step, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        """Runs an op of the table."""

    def outputs(self, program: Program, known: Known) -> list[Any]:
        """Inputs that are not `known` have the program's own values."""
        given = {x.value: self.constant(x.array) for x in program.inputs if x.value not in known}
        whole = Block("f", (), program.steps, list(program.outputs))
        return list(self._enter(whole, {**given, **known}))

    def control(self, op: str, what: Call, known: Known) -> Any:
        arguments, options = self._operands(what, known)
        if hasattr(Unrolled, op):
            return getattr(self, op)(*arguments, **options)
        # The others change how a function is differentiated, and not what it computes.
        return arguments[0](*arguments[1:])

    def _operands(self, what: Call, known: Known) -> tuple[Sequence[Any], dict[str, Any]]:
        def find(item: Any) -> Any:
            if isinstance(item, Block):
                return partial(self._enter, item, known)
            if isinstance(item, Parameter):
                return item.number
            if isinstance(item, Size):
                return item.at(known)
            return known[item] if isinstance(item, Value) else item

        options = {name: map_leaves(find, option) for name, option in what.options.items()}
        return map_leaves(find, what.arguments), options

    def _enter(self, block: Block, outer: Known, *arguments: Any) -> Any:
        known = {**outer, **dict(zip(leaves(block.parameters), leaves(arguments), strict=True))}
        for step in block.steps:
            if step.op in CONTROL:
                outcome = self.control(step.op, step.call, known)
            else:
                outcome = self.apply(step, *self._operands(step.call, known))
            known.update(zip(step.results, leaves(outcome), strict=True))
        return map_leaves(known.__getitem__, block.result)


class Intervals(Replay):
    """The reference itself."""

    def constant(self, array: Array) -> Bounds:
        return point(array)

    def read(self, x: Bounds) -> int:
        if not is_exact(x):
            raise UndecidedError
        return int(x.low)

    def subscript(self, x: Bounds, index: int | slice) -> Any:
        return REFERENCES["x[slices]"](x, index)

    def stack(self, rows: Sequence[Bounds]) -> Any:
        return REFERENCES["stack"](rows)

    def apply(self, step: Step, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        # Any integer may be an index, which the reference takes to be exact.
        integers = [x for x in leaves(arguments) if isinstance(x, Bounds) and x.dtype.kind == "i"]
        if not all(is_exact(x).all() for x in integers):
            raise UndecidedError
        with np.errstate(all="ignore"):
            return REFERENCES[step.op](*arguments, **options)
