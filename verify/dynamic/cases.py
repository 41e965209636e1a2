"""A generalised program at particular sizes."""

import math
import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from verify import source
from verify.dtypes import Shape
from verify.dynamic.generalise import Free, General
from verify.generation import shapes
from verify.program import Block, Call, Input, Size, Step, Value, every_step, leaves
from verify.reference.bounds import point
from verify.replay import Intervals, Known, UndecidedError

# The reference visits each of their iterations, indexes or terms in Python.
_SLOW_OPS = frozenset({"scan", "gather", "scatter", "einsum"})
_SLOW_EXTENT = 70

MOST_ELEMENTS = 300_000

Sizes = Mapping[Free, int]


@dataclass(frozen=True)
class Case:
    inputs: tuple[Input, ...]
    outputs: list[Value] | None
    """None if the reference cannot say."""
    shapes: dict[Value, Shape]
    """Those of all the values that the reference has met."""

    @property
    def degeneracy(self) -> frozenset[tuple[Value, int, int]]:
        """Where its extents are 0 or 1."""
        pairs = ((x, pair) for x, shape in self.shapes.items() for pair in enumerate(shape))
        return frozenset((x, axis, extent) for x, (axis, extent) in pairs if extent < 2)

    @property
    def is_ordinary(self) -> bool:
        """Whether the reference has results, and no extent has become 0 or 1."""
        as_drawn = all(x.shape[axis] == extent for x, axis, extent in self.degeneracy)
        return as_drawn and self.outputs is not None


class _TooManyWindowsError(Exception):
    """The reference holds every window of a convolution, which no value's size tells of."""


class _Resized(Intervals):
    def __init__(self, general: General, sizes: Sizes, most_in_windows: float = math.inf) -> None:
        self._general, self._sizes, self._most_in_windows = general, sizes, most_in_windows
        self._shapes: dict[Value, Shape] = {}
        self._inputs: dict[Value, Input] = {}

    def case(self) -> Case | None:
        """None if the reference stops before the shapes of all inputs are known."""
        program, known = self._general.program, dict[Value, Any]()
        outputs = None
        try:
            for step, fresh in zip([*program.steps, None], self._general.first_uses, strict=True):
                for each in fresh:
                    known[each.value] = self._make(each, known).value.bounds
                if step is not None:
                    results = self._enter(Block("", (), (step,), list(step.results)), known)
                    known.update(zip(step.results, results, strict=True))
            outputs = [Value(y.name, known[y]) for y in program.outputs]
        except (UndecidedError, ArithmeticError, AssertionError, LookupError, ValueError):
            if len(self._inputs) < len(program.inputs):
                return None
        self._shapes |= {x: bounds.shape for x, bounds in known.items()}
        inputs = tuple(replace(self._inputs[x.value], captured=x.captured) for x in program.inputs)
        return Case(inputs, outputs, self._shapes)

    def apply(self, step: Step, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        if step.op == "conv":
            x, w = (each.shape for each in arguments[:2])
            spans = ((extent + taps) * taps for extent, taps in zip(x[2:], w[2:], strict=True))
            if math.prod(x[:2]) * math.prod(spans) > self._most_in_windows:
                raise _TooManyWindowsError
        return super().apply(step, arguments, options)

    def _make(self, each: Input, known: Known) -> Input:
        def extent(item: int | Size | Free) -> int:
            if isinstance(item, Free):
                return self._sizes.get(item, item.drawn)
            return item.at(known) if isinstance(item, Size) else item

        template = self._general.templates[each.value]
        made = each
        if each.fill is not None and template != each.value.shape:
            shape = tuple(map(extent, template))
            text = f"{each.fill(shape[::-1])}.T" if each.borrowed else each.fill(shape)
            value = Value(each.value.name, point(eval(text, dict(source.NAMESPACE))))
            made = replace(each, value=value, expression=text)
        self._inputs[each.value] = made
        return made

    def _operands(self, what: Call, known: Known) -> tuple[Sequence[Any], dict[str, Any]]:
        read = (x for x in leaves(what.arguments) if isinstance(x, Value))
        self._shapes |= {x: known[x].shape for x in read}
        return super()._operands(what, known)


def _degrees(general: General, drawn: Case) -> dict[Free, dict[Value, int]]:
    """For each extent that the program lets double, its power in the size of each value."""
    degrees = {}
    frees = (x for template in general.templates.values() for x in template if isinstance(x, Free))
    for free in dict.fromkeys(frees):
        doubled = _Resized(general, {free: 2 * free.drawn}).case()
        if doubled is None or doubled.outputs is None:
            continue
        sizes = {x: max(math.prod(shape), 1) for x, shape in drawn.shapes.items()}
        ratios = {x: math.prod(doubled.shapes.get(x, ())) / size for x, size in sizes.items()}
        degrees[free] = {x: math.ceil(math.log2(max(r, 1)) - 0.2) for x, r in ratios.items()}
    return degrees


def _candidates(frees: Sequence[Free], chance: random.Random) -> list[dict[Free, int]]:
    def each_of(extents: Sequence[int]) -> dict[Free, int]:
        # A multiple suits a reshape that splits the axis.
        multiples = chance.random() < 0.25
        return {
            x: x.drawn * chance.randint(1, 5) if multiples else chance.choice(extents)
            for x in frees
        }

    def one_of(extents: Sequence[int]) -> dict[Free, int]:
        return each_of((2, 3, 4, 5, 8, 17)) | {chance.choice(frees): chance.choice(extents)}

    return [
        {},
        each_of((2, 3, 4, 5, 6, 7)),
        each_of(shapes.VECTOR_EXTENTS),
        each_of(shapes.VECTOR_EXTENTS),
        each_of((63, 65, 127, 129, 257, 300)),
        one_of([0]),
        one_of([1]),
        one_of(shapes.BLOCK_EXTENTS),
        one_of([size + 1 for size in shapes.THREADING_SIZES]),
    ]


def cases_of(general: General, seed: int, most_elements: int = MOST_ELEMENTS) -> list[Case]:
    """In random order, so that any of them may give the hints. None if no extent can change."""
    drawn = _Resized(general, {}).case()
    degrees = _degrees(general, drawn) if drawn else {}
    if drawn is None or not degrees:
        return []
    is_slow = any(step.op in _SLOW_OPS for step in every_step(general.program.steps))

    def is_too_large(sizes: Sizes) -> bool:
        def elements(x: Value) -> float:
            growth = (max(sizes[f] / f.drawn, 1) ** degrees[f][x] for f in sizes)
            return math.prod(max(extent, 1) for extent in drawn.shapes[x]) * math.prod(growth)

        if is_slow and max(sizes.values()) > _SLOW_EXTENT:
            return True
        return max(map(elements, drawn.shapes)) > most_elements / (30 if is_slow else 1)

    def fitted(sizes: dict[Free, int]) -> Case | None:
        while grown := [x for x in sizes if sizes[x] > x.drawn]:
            if not is_too_large(sizes):
                with suppress(_TooManyWindowsError):
                    return _Resized(general, sizes, 10 * most_elements).case()
            largest = max(grown, key=sizes.__getitem__)
            sizes[largest] = sizes[largest] * 2 // 3
        return _Resized(general, sizes).case()

    chance = random.Random(seed)
    candidates = _candidates(list(degrees), chance)
    chance.shuffle(candidates)
    return [case for sizes in candidates if (case := fitted(sizes))]
