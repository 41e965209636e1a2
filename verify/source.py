"""Programs as Python. The harness runs this very text, so what it prints is what it tested."""

import math
from typing import Any

import numpy as np

from verify import samples
from verify.dtypes import Array
from verify.program import Input, Parameter, Program, Step, Subscript, Value

# Arrays of at most this many elements are written out in full.
LITERAL_SIZE = 12

# What the text of a program may name, besides `tn`.
NAMESPACE: dict[str, Any] = {"np": np, "samples": samples}


def _spell_slice(item: slice) -> str:
    bounds = [item.start, item.stop] + [item.step] * (item.step is not None)
    return ":".join("" if bound is None else str(bound) for bound in bounds)


def spell(item: Any) -> str:
    match item:
        case Value() | Parameter():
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
    names = ", ".join(value.name for value in step.results) or "_"
    if step.call.template is None:
        arguments += [f"{name}={spell(option)}" for name, option in step.call.options.items()]
        expression = f"tn.{step.op}({', '.join(arguments)})"
    else:
        expression = step.call.template.format(*arguments, result=names)
    return f"{names} = {expression}"


def _spell_input(each: Input) -> str:
    return f"{each.value.name} = tn.asarray({each.expression}{', copy=False' * each.borrowed})"


def argument_list(program: Program) -> str:
    tensors = [each.value.name for each in program.inputs if not each.captured]
    return ", ".join(tensors + [parameter.name for parameter in program.parameters])


def definition(program: Program) -> str:
    """Makes the inputs, and defines the function `f`."""
    return "\n".join(
        [
            *map(_spell_input, program.inputs),
            *(f"{each.name} = {spell(each.number)}" for each in program.parameters),
            f"def f({argument_list(program)}):",
            *(f"    {_spell_step(step)}" for step in program.steps),
            f"    return {spell(list(program.outputs))}",
        ]
    )


def script(*parts: str) -> str:
    """The parts, after the imports that they need."""
    body = "\n".join(parts)
    imports = ["import numpy as np", "import tenfold as tn"]
    return "\n".join([*imports, *["from verify import samples"] * ("samples." in body), body])
