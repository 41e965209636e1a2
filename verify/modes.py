"""The ways of running a program. Each must keep to the same bounds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Mode:
    name: str
    function: str
    """Python for a function that takes the arguments of `f` and gives its results."""


EAGER = Mode("eager", "f")
COMPILED = Mode("compiled", "tn.jit(f)")
MODES = (EAGER, COMPILED)
