"""Tells whether a loop magnifies the roundings that the rules allow until no digit is left.

Its results need not show that: runs that have parted can all end at one fixed point, so that they
have no scatter, while one more has not come to it yet. So the reference is run with each result
at a random end of its bounds, and the runs are compared at every step.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from verify.dtypes import Array
from verify.program import Program, Step, Value, every_step, map_leaves
from verify.reference.bounds import Bounds, is_undecided, point, select
from verify.replay import Intervals, UndecidedError

LOOPS = frozenset({"scan", "fori_loop", "while_loop"})
RUNS = 3


class _AnyRounding(Intervals):
    def __init__(self, seed: int) -> None:
        self.results: list[Array] = []
        self._random = np.random.default_rng(seed)

    def apply(self, step: Step, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
        return map_leaves(self._one_end, super().apply(step, arguments, options))

    def _one_end(self, y: Bounds) -> Bounds:
        if y.dtype.kind not in "fc":
            return y
        end = np.where(self._random.random(y.shape) < 0.5, y.low, y.high)
        undecided = is_undecided(y)
        self.results.append(np.where(undecided, np.nan, end))
        return select(undecided, y, point(end))


def _have_parted(epsilon: float, a: Array, b: Array) -> bool:
    """By the widest tolerance that still means something."""
    widest = epsilon ** (1 / 4) * np.maximum(np.abs(a), 1)
    return a.shape != b.shape or bool((np.abs(a - b) > widest).any())


def is_chaotic(program: Program, inputs: Mapping[Value, Array], epsilon: float) -> bool:
    """Inputs that are not given have the program's own values."""
    if not any(step.op in LOOPS for step in every_step(program.steps)):
        return False
    runs = [_AnyRounding(seed) for seed in range(RUNS)]
    try:
        for run in runs:
            run.outputs(program, {x: point(array) for x, array in inputs.items()})
    except UndecidedError:
        return False
    first, *others = (run.results for run in runs)
    return any(any(map(partial(_have_parted, epsilon), first, other)) for other in others)
