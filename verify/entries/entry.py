"""What the harness needs to know of an op."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from verify.dtypes import EVERY, DType
from verify.generation.builder import Builder
from verify.program import Call, Value, call

Draw = Callable[[Builder, Value], Call]


def alone(_: Builder, x: Value) -> Call:
    return call(x)


@dataclass(frozen=True)
class Entry:
    name: str
    reference: Callable[..., Any]
    """Takes the op's own arguments, with Bounds for tensors, and gives Bounds."""
    draw: Draw = alone
    """Makes up a valid call round the given operand."""
    dtypes: Sequence[DType] = EVERY
    fits: Callable[[Value], bool] = lambda _: True
    """Whether a value's shape suits that operand."""
    weight: int = 2
    """How often it is drawn, beside the others of its family."""

    def accepts(self, x: Value) -> bool:
        return x.dtype in self.dtypes and self.fits(x)

    def add_to(self, builder: Builder, x: Value) -> tuple[Value, ...]:
        return builder.emit(self.name, x.dtype, self.draw(builder, x))


def has_axes(count: int) -> Callable[[Value], bool]:
    return lambda x: x.ndim >= count


def has_elements(x: Value) -> bool:
    return x.size > 0
