"""A program under test, as data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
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


@dataclass(frozen=True, repr=False)
class Size:
    """Python for an integer, in terms of the shapes of some values."""

    text: str
    values: tuple[Value, ...]

    def __repr__(self) -> str:
        return f"({self.text})" if " " in self.text else self.text

    def formatted(self, formula: str) -> "Size":
        return replace(self, text=formula.format(self))

    def at(self, known: Mapping[Value, Any]) -> int:
        return int(eval(self.text, {value.name: known[value] for value in self.values}))


@dataclass(frozen=True)
class Input:
    value: Value
    expression: str
    """NumPy code for its elements."""
    borrowed: bool = False
    """Whether the tensor keeps that array's memory and strides, rather than copying it."""
    captured: bool = False
    """Whether the function closes over it, rather than taking it as an argument."""
    fill: Callable[[Shape], str] | None = None
    """Gives NumPy code for an array of any shape whose elements could stand in for these."""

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
    target: Any
    """A Value, or nested lists of them."""

    @cached_property
    def results(self) -> tuple[Value, ...]:
        return tuple(leaves(self.target))

    @cached_property
    def operands(self) -> list[Value | Parameter]:
        """These include what its blocks capture."""
        return _variables([self.call.arguments, list(self.call.options.values())])

    @property
    def blocks(self) -> list["Block"]:
        return [item for item in self.call.arguments if isinstance(item, Block)]


@dataclass(frozen=True, eq=False)
class Block:
    """A function that is handed to control flow. Its values have the bounds of one call."""

    name: str
    parameters: tuple[Any, ...]
    """Each, like the result, is a Value or nested lists of them."""
    steps: tuple[Step, ...]
    result: Any

    @property
    def captures(self) -> list[Value | Parameter]:
        own = {*leaves(self.parameters), *(value for step in self.steps for value in step.results)}
        read = [operand for step in self.steps for operand in step.operands] + leaves(self.result)
        return [variable for variable in dict.fromkeys(read) if variable not in own]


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

    @property
    def arguments(self) -> list[Input]:
        """The tensors that the function takes. The parameters follow them."""
        return [each for each in self.inputs if not each.captured]

    def with_outputs(self, outputs: Sequence[Value]) -> "Program":
        """The part of the program that these values depend on."""
        kept, live = needed_steps(self.steps, outputs, keep_last=self.out_of_range)
        inputs = tuple(each for each in self.inputs if each.value in live)
        return replace(self, inputs=inputs, steps=kept, outputs=tuple(outputs))


def needed_steps(
    steps: Sequence[Step], results: Sequence[Value], keep_last: bool = False
) -> tuple[tuple[Step, ...], set[Value | Parameter]]:
    """The steps that the results depend on, and all that those read."""
    live: set[Value | Parameter] = set(results)
    kept: list[Step] = []
    for step in reversed(steps):
        if live.intersection(step.results) or (keep_last and not kept):
            kept.append(step)
            live.update(step.operands)
    return tuple(reversed(kept)), live


def every_step(steps: Sequence[Step]) -> Iterator[Step]:
    """The steps, and those within their blocks."""
    for step in steps:
        yield step
        for block in step.blocks:
            yield from every_step(block.steps)


def leaves(tree: Any) -> list[Any]:
    if isinstance(tree, tuple | list):
        return [leaf for item in tree for leaf in leaves(item)]
    return [tree]


def map_leaves(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, tuple | list):
        return type(tree)(map_leaves(function, item) for item in tree)
    return function(tree)


def _variables(tree: Any) -> list[Value | Parameter]:
    items = leaves([item.captures if isinstance(item, Block) else item for item in leaves(tree)])
    return [item for item in items if isinstance(item, Value | Parameter)]


def _known(item: Any) -> Any:
    if isinstance(item, Parameter):
        return item.number
    return item.bounds if isinstance(item, Value) else item


def evaluate(reference: Callable[..., Any], what: Call) -> Any:
    """Calls a reference function with the bounds of the call's operands."""
    options = {name: map_leaves(_known, option) for name, option in what.options.items()}
    return reference(*map_leaves(_known, what.arguments), **options)
