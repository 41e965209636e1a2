"""Control flow as plain Python, for any kind of array."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from verify.dtypes import Array

Function = Callable[..., Any]

# The ops of a program that take blocks.
CONTROL = ("cond", "scan", "fori_loop", "while_loop", "checkpoint", "custom_jvp", "custom_vjp")


class Unrolled(ABC):
    """The methods that are not abstract have the library's signatures, with lists for trees."""

    @abstractmethod
    def constant(self, array: Array) -> Any: ...

    @abstractmethod
    def read(self, x: Any) -> int:
        """The value of a bool or an integer of rank 0."""

    @abstractmethod
    def subscript(self, x: Any, index: int | slice) -> Any: ...

    @abstractmethod
    def stack(self, rows: Sequence[Any]) -> Any: ...

    def cond(self, predicate: Any, if_true: Function, if_false: Function, *operands: Any) -> Any:
        return (if_true if self.read(predicate) else if_false)(*operands)

    def while_loop(self, condition: Function, body: Function, carry: Any) -> Any:
        while self.read(condition(carry)):
            carry = body(carry)
        return carry

    def fori_loop(self, lower: Any, upper: Any, body: Function, carry: Any) -> Any:
        for index in range(
            *(end if isinstance(end, int) else self.read(end) for end in (lower, upper))
        ):
            carry = body(self.constant(np.array(index)), carry)
        return carry

    def scan(
        self,
        body: Function,
        carry: Any,
        xs: Sequence[Any],
        length: int,
        reverse: bool = False,
        checkpoints: int | None = None,
    ) -> Any:
        del checkpoints
        rows = {}
        for index in reversed(range(length)) if reverse else range(length):
            carry, rows[index] = body(carry, [self.subscript(x, index) for x in xs])
        if not length:
            # One call shows the dtypes and shapes of the rows that there are none of.
            _, rows[0] = body(
                carry, [self.constant(np.zeros(x.shape[1:], x.dtype.name)) for x in xs]
            )
        columns = zip(*(rows[index] for index in sorted(rows)), strict=True)
        return [carry, [self.subscript(self.stack(column), slice(length)) for column in columns]]
