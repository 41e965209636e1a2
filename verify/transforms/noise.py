"""A program's function with a rounding's worth of noise inside it.

Shaken inputs do not show all that rounding can do. Near 0, cosh(z) does not move with z at all,
though acosh magnifies its rounding. The terms of the derivative of x / x may cancel exactly on one
route at every x, and leave their roundings on another.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from verify import source
from verify.entries.table import FAMILIES
from verify.program import Block, Call, Program, Step, Value, map_leaves
from verify.transforms.point import Function

# Other ops give elements of their operands, and noise in those would break ties.
_ROUNDED = {"add", "subtract", "multiply", "divide", "x += y", "pow", "square", "reciprocal"}
_ROUNDED |= {"sum", "mean", "sum_squares", "prod", "var", "std", "logsumexp", "conv"}
_FAMILIES = ("functions", "normalisations", "contractions", "linalg")
_ROUNDED |= {entry.name for name in _FAMILIES for entry in FAMILIES[name]}


@dataclass(frozen=True)
class _Noise:
    tn: Any
    seed: int
    chance: random.Random

    def rounded(self, y: Any) -> Any:
        """Equal elements stay equal, and short fractions, which no rounding has touched, stay."""
        tn, plain = self.tn, self.tn.stop_gradient(y)
        share = _epsilon(y) * tn.sin(1000.0 * self.seed * (tn.abs(plain) + 1))
        # From some size on, every float looks like a short fraction.
        is_short = (tn.round(plain * 256) == plain * 256) & (tn.abs(plain) * 256 * _epsilon(y) < 1)
        moves = ~is_short & tn.isfinite(share)
        return tn.where(moves, y + plain * share, y)

    def used(self, x: Any) -> Any:
        """The same value, whose derivatives are passed on with a rounding for each element."""
        tn, share = self.tn, _epsilon(x) * self.chance.uniform(0, 2)
        for axis in range(x.ndim):
            angles = tn.iota(x.shape, axis, dtype=tn.float64) * self.chance.uniform(1, 2)
            share = share * tn.astype(1 + tn.sin(angles) / 2, x.dtype)
        return tn.where(tn.isfinite(x), x - (tn.stop_gradient(x) - x) * share, x)


def _epsilon(x: Any) -> float:
    return float(np.finfo(x.dtype.name).eps)


@dataclass(frozen=True, repr=False)
class _Use:
    value: Value

    def __repr__(self) -> str:
        return f"noise.used({self.value.name})"


def _with_noise(steps: Sequence[Step]) -> Iterator[Step]:
    def operand(item: Any) -> Any:
        if isinstance(item, Block):
            return replace(item, steps=tuple(_with_noise(item.steps)))
        return _Use(item) if isinstance(item, Value) and item.dtype.kind in "fc" else item

    for step in steps:
        arguments = map_leaves(operand, step.call.arguments)
        yield replace(step, call=replace(step.call, arguments=arguments))
        for y in step.results if step.op in _ROUNDED else ():
            if y.dtype.kind in "fc":
                yield Step("noise", y.dtype, Call((y,), template="noise.rounded({0})"), y)


def noisy_function(program: Program, scope: Mapping[str, Any], seed: int) -> Function:
    """`scope` is that in which the program's own function was defined."""
    own = {**scope, "noise": _Noise(scope["tn"], seed, random.Random(seed))}
    exec(source.function(replace(program, steps=tuple(_with_noise(program.steps)))), own)
    function: Function = own["f"]
    return function
