"""Rewrites a program so that it makes sense at other sizes.

This is guesswork: an extent is taken to follow whichever earlier one is equal to it. A wrong guess
only makes the program an error at other sizes, and then every mode must say so.
"""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from verify.program import Block, Call, Input, Program, Size, Step, Value, leaves

# Which argument of an op is a shape.
_SHAPES = {
    "zeros": 0,
    "empty": 0,
    "ones": 0,
    "full": 0,
    "iota": 0,
    "broadcast_to": 1,
    "broadcast_in_dim": 1,
}

# A size is put in the place of some of the plain integers that these take.
_ARITHMETIC = ("add", "subtract", "multiply", "divide", "maximum", "less", "roll")
_FORMULAS = ("{}", "{} // 2", "-{} % 4", "2 - {}", "({} - 3) // 2", "{0} * {0} % 7")


@dataclass(frozen=True)
class Free:
    """An extent that is chosen, and is known by the one that it was drawn with."""

    drawn: int


Template = tuple[int | Size | Free, ...]


@dataclass(frozen=True)
class General:
    program: Program
    templates: dict[Value, Template]
    """The shape of each input."""
    first_uses: list[list[Input]]
    """The inputs that each step is the first to read, and then those that none reads."""


def _extents(x: Value, axes: Sequence[int]) -> Size:
    return Size(" * ".join(f"{x.name}.shape[{axis}]" for axis in axes), (x,))


def _following(extent: int, from_end: int, candidates: Sequence[Value]) -> int | Size:
    """An equal extent of the first candidate that has one, at the same place if it can be."""
    for x in candidates if extent > 1 else ():
        axes = [axis for axis, own in enumerate(x.shape) if own == extent]
        if axes:
            return _extents(x, [x.ndim + from_end if x.ndim + from_end in axes else axes[0]])
    return extent


def _shape_following(shape: Sequence[int], candidates: Sequence[Value]) -> tuple[int | Size, ...]:
    return tuple(_following(e, axis - len(shape), candidates) for axis, e in enumerate(shape))


def _reshaped(x: Value, shape: Sequence[int]) -> tuple[int | Size, ...]:
    """Each extent is the product of some of those of `x`, or else a factor that was split off."""
    unused, result = [axis for axis in range(x.ndim) if x.shape[axis] > 1], list[int | Size]()
    for extent in shape:
        runs = (unused[i : i + n] for n in range(1, 5) for i in range(len(unused) - n + 1))
        run = next((r for r in runs if math.prod(x.shape[a] for a in r) == extent), None)
        result.append(_extents(x, run) if run else extent)
        unused = [axis for axis in unused if axis not in (run or ())]
    factors = [k for k, extent in enumerate(result) if isinstance(extent, int) and extent > 1]
    if factors and -1 not in shape:
        result[max(factors, key=shape.__getitem__)] = -1
    return tuple(result)


def _windows(x: Value, sizes: Sequence[int]) -> tuple[int | Size, ...]:
    def window(axis: int, size: int) -> int | Size:
        gap = x.shape[axis] - size
        if size < 2 or gap > 1:
            return size
        return _extents(x, [axis]).formatted("{} - 1" if gap else "{}")

    return tuple(window(axis, size) for axis, size in enumerate(sizes))


def _with_sizes(step: Step, visible: Sequence[Value], chance: random.Random) -> Call:
    arguments, options = list(step.call.arguments), dict(step.call.options)
    operands = [x for x in leaves(arguments) if isinstance(x, Value)]
    candidates = [*operands, *reversed(visible)]
    if step.op in _SHAPES:
        arguments[_SHAPES[step.op]] = _shape_following(arguments[_SHAPES[step.op]], candidates)
    elif step.op == "reshape":
        arguments[1] = _reshaped(*arguments)
    elif step.op == "eye":
        arguments = list(_shape_following(arguments, candidates))
    elif step.op == "linspace":
        arguments[2] = _following(arguments[2], -1, candidates)
    elif step.op == "arange" and isinstance(arguments[2], int):
        count = _following(step.results[0].size, -1, candidates)
        if isinstance(count, Size):
            arguments[1] = count.formatted(f"{arguments[0]} + {arguments[2]} * {{}}")
    elif step.op == "dynamic_slice":
        arguments[2] = _windows(arguments[0], arguments[2])
    elif step.op == "gather":
        options["slice_sizes"] = _windows(arguments[0], options["slice_sizes"])
    elif step.op == "scan":
        sequences = [x for x in arguments[2] if options["length"] > 1]
        options["length"] = _extents(sequences[0], [0]) if sequences else options["length"]
    elif step.op in _ARITHMETIC and operands and operands[0].ndim:
        size = _extents(operands[0], [chance.randrange(operands[0].ndim)])
        size = size.formatted(chance.choice(_FORMULAS))
        arguments = [size if type(x) is int and chance.random() < 0.6 else x for x in arguments]
    return replace(step.call, arguments=tuple(arguments), options=options)


def _general_step(step: Step, visible: list[Value], seeded: Callable[[str], random.Random]) -> Step:
    """Adds its results to `visible`."""

    def general(block: Block) -> Block:
        inner = visible + leaves(block.parameters)
        return replace(block, steps=tuple(_general_step(s, inner, seeded) for s in block.steps))

    what = _with_sizes(step, visible, seeded(" ".join(y.name for y in step.results)))
    arguments = tuple(general(x) if isinstance(x, Block) else x for x in what.arguments)
    visible += step.results
    return replace(step, call=replace(what, arguments=arguments))


def _template(each: Input, candidates: Sequence[Value]) -> Template:
    if each.fill is None:
        return each.value.shape
    shape = _shape_following(each.value.shape, candidates)
    return tuple(Free(e) if isinstance(e, int) and e > 1 else e for e in shape)


def generalise(program: Program, seed: int) -> General:
    """What it does to a step does not depend on other steps, so that a failure can be pruned."""
    visible: list[Value] = []
    templates: dict[Value, Template] = {}
    first_uses: list[list[Input]] = []

    def introduce(read: Sequence[Any]) -> None:
        first_uses.append([x for x in program.inputs if x.value in read and x.value not in visible])
        for each in first_uses[-1]:
            partners = [x for x in read if x in visible]
            templates[each.value] = _template(each, [*partners, *reversed(visible)])
            visible.append(each.value)

    steps = []
    for step in program.steps:
        # An op that makes a tensor from numbers needs one to take its extents from.
        introduce(step.operands or [each.value for each in program.inputs[:1]])
        steps.append(_general_step(step, visible, lambda name: random.Random(f"{seed} {name}")))
    introduce([each.value for each in program.inputs])
    inputs = tuple(
        each if templates[each.value] == each.value.shape else replace(each, captured=False)
        for each in program.inputs
    )
    return General(replace(program, inputs=inputs, steps=tuple(steps)), templates, first_uses)
