"""A program under test, as data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from verify.dtypes import Array, DType, Scalar, Shape
from verify.reference.bounds import Bounds


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a program, with what the reference says of it."""

    name: str
    bounds: Bounds

    @property
    def dtype(self) -> DType:
        return self.bounds.dtype

    @property
    def shape(self) -> Shape:
        return self.bounds.shape

    @property
    def ndim(self) -> int:
        return self.bounds.ndim

    @property
    def size(self) -> int:
        return self.bounds.size


@dataclass(frozen=True, eq=False)
class Parameter:
    """A Python number that the program takes as an argument, so that `jit` traces it."""

    name: str
    number: Scalar


@dataclass(frozen=True)
class Input:
    value: Value
    expression: str
    """NumPy code for its elements."""
    borrowed: bool = False
    """Whether the tensor keeps that array's memory and strides, rather than copying it."""
    captured: bool = False
    """Whether the function closes over it, rather than taking it as an argument."""

    @property
    def array(self) -> Array:
        return self.value.bounds.low


class Subscript(tuple[Any, ...]):
    """What goes between square brackets."""


@dataclass(frozen=True)
class Call:
    arguments: tuple[Any, ...]
    options: dict[str, Any] = field(default_factory=dict)
    template: str | None = None
    """As in "{0} + {1}", where the call is not a function of the module. It may use {result}."""


def call(*arguments: Any, **options: Any) -> Call:
    return Call(arguments, options)


@dataclass(frozen=True)
class Step:
    op: str
    dtype: DType
    """The dtype that the step counts toward in the coverage."""
    call: Call
    results: tuple[Value, ...]

    @property
    def operands(self) -> list[Value | Parameter]:
        return list(_variables([self.call.arguments, list(self.call.options.values())]))


@dataclass(frozen=True)
class Program:
    inputs: tuple[Input, ...]
    steps: tuple[Step, ...]
    outputs: tuple[Value, ...]
    out_of_range: bool = False
    """Whether the last step must raise IndexError, though nothing may read its result."""

    @property
    def parameters(self) -> list[Parameter]:
        operands = [operand for step in self.steps for operand in step.operands]
        return list(dict.fromkeys(x for x in operands if isinstance(x, Parameter)))

    def with_outputs(self, outputs: Sequence[Value]) -> "Program":
        """The part of the program that these values depend on."""
        live: set[Value | Parameter] = set(outputs)
        kept: list[Step] = []
        for step in reversed(self.steps):
            if live.intersection(step.results) or (self.out_of_range and not kept):
                kept.append(step)
                live.update(step.operands)
        inputs = tuple(each for each in self.inputs if each.value in live)
        return replace(self, inputs=inputs, steps=tuple(reversed(kept)), outputs=tuple(outputs))


def _variables(item: Any) -> Iterator[Value | Parameter]:
    if isinstance(item, Value | Parameter):
        yield item
    elif isinstance(item, tuple | list):
        for element in item:
            yield from _variables(element)


def _known(item: Any) -> Any:
    if isinstance(item, tuple | list):
        return type(item)(map(_known, item))
    if isinstance(item, Parameter):
        return item.number
    return item.bounds if isinstance(item, Value) else item


def evaluate(reference: Callable[..., Any], what: Call) -> Any:
    """Calls a reference function with the bounds of the call's operands."""
    options = {name: _known(option) for name, option in what.options.items()}
    return reference(*_known(what.arguments), **options)
