"""Programs as Python. The harness runs this very text, so what it prints is what it tested."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from verify import custom_rules, matrices, modes, samples
from verify.dtypes import Array
from verify.program import Block, Input, Parameter, Program, Step, Subscript, Value

# Arrays of at most this many elements are written out in full.
LITERAL_SIZE = 12

_MODULES = {"custom_rules": custom_rules, "matrices": matrices, "modes": modes, "samples": samples}

# What the text of a program may name, besides `tn`.
NAMESPACE: dict[str, Any] = {"np": np, **_MODULES}


def _spell_slice(item: slice) -> str:
    bounds = [item.start, item.stop] + [item.step] * (item.step is not None)
    return ":".join("" if bound is None else str(bound) for bound in bounds)


def spell(item: Any) -> str:
    match item:
        case Value() | Parameter() | Block():
            return item.name
        case np.dtype():
            return f"tn.{item.name}"
        case Subscript() if item:
            return ", ".join(_spell_slice(x) if isinstance(x, slice) else spell(x) for x in item)
        case tuple():
            return f"({', '.join(map(spell, item))}{',' * (len(item) == 1)})"
        case list():
            return f"[{', '.join(map(spell, item))}]"
        case complex():
            return f"complex({spell(item.real)}, {spell(item.imag)})"
        case float() if not math.isfinite(item):
            return repr(item).replace("inf", "np.inf").replace("nan", "np.nan")
    return "..." if item is ... else repr(item)


def literal(array: Array) -> str:
    if array.size == 0:
        return f"np.zeros({array.shape}, {array.dtype.name!r})"
    return f"np.array({spell(array.tolist())}, {array.dtype.name!r})"


def _spell_step(step: Step) -> str:
    arguments = [spell(argument) for argument in step.call.arguments]
    names = spell(step.target) if step.results else "_"
    if step.call.template is None:
        arguments += [f"{name}={spell(option)}" for name, option in step.call.options.items()]
        expression = f"tn.{step.op}({', '.join(arguments)})"
    else:
        expression = step.call.template.format(*arguments, result=names)
    return f"{names} = {expression}"


def _spell_function(
    name: str, parameters: Sequence[Any], steps: Sequence[Step], result: Any
) -> Iterator[str]:
    names = [f"group{k}" if isinstance(p, list) else spell(p) for k, p in enumerate(parameters)]
    yield f"def {name}({', '.join(names)}):"
    for own, parameter in zip(names, parameters, strict=True):
        if isinstance(parameter, list):
            yield f"    {spell(parameter)} = {own}"
    for step in steps:
        for block in step.blocks:
            lines = _spell_function(block.name, block.parameters, block.steps, block.result)
            yield from (f"    {line}" for line in lines)
        yield f"    {_spell_step(step)}"
    yield f"    return {spell(result)}"


def _parameters(program: Program) -> list[Value | Parameter]:
    return [*(each.value for each in program.arguments), *program.parameters]


def spell_input(each: Input) -> str:
    return f"{each.value.name} = tn.asarray({each.expression}{', copy=False' * each.borrowed})"


def fetched(tensor: str) -> str:
    """Python for the NumPy array of a tensor on any device."""
    return f"np.asarray({tensor}.to('cpu'))"


def argument_list(program: Program) -> str:
    return ", ".join(map(spell, _parameters(program)))


def function(program: Program) -> str:
    """Defines the function `f`."""
    lines = _spell_function("f", _parameters(program), program.steps, list(program.outputs))
    return "\n".join(lines)


def definition(program: Program) -> str:
    """Makes the inputs, and defines the function `f`."""
    return "\n".join(
        [
            *map(spell_input, program.inputs),
            *(f"{each.name} = {spell(each.number)}" for each in program.parameters),
            function(program),
        ]
    )


def script(*parts: str) -> str:
    """The parts, after the imports that they need."""
    body = "\n".join(parts)
    imports = ["import numpy as np", "import tenfold as tn"]
    imports += [f"from verify import {m}" for m in _MODULES if f"{m}." in body]
    return "\n".join([*imports, body])
