"""Puts programs to the routes that have symbolic shapes, and counts what that has checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from verify.check import Failure, Witness, no_witness
from verify.dynamic.cases import MOST_ELEMENTS, cases_of
from verify.dynamic.generalise import generalise
from verify.dynamic.session import VALUES, Route, Session
from verify.program import Program


def _both_orders(transform: str, inside: str = "") -> tuple[Route, Route]:
    plain, within = (f"routes.{transform}(tn, f, count{options})" for options in ("", inside))
    around = f"routes.{transform}(tn, dynamic(f), count)"
    differentiates = transform != "mapped"
    return (
        Route(f"dynamic {transform}", f"dynamic({within})", within, differentiates),
        Route(f"{transform} of dynamic", around, plain, differentiates),
    )


TRANSFORMS = (
    *_both_orders("gradient"),
    *_both_orders("tangent"),
    *_both_orders("mapped", ", batch_varies=True"),
)


def _applies(route: Route, program: Program) -> bool:
    ends = ([each.value for each in program.arguments], program.outputs)
    if route.differentiates:
        return all(any(x.dtype.kind in "fc" for x in values) for values in ends)
    return any(x.ndim for x in ends[0])


@dataclass
class DynamicTally:
    library: Any
    witness: Witness = no_witness
    most_elements: int = MOST_ELEMENTS
    counts: Counter[str] = field(default_factory=Counter)

    def examine(self, program: Program, among: Sequence[Route] = (VALUES,)) -> Failure | None:
        """Puts a program to one of these routes, which its first input picks."""
        seed = sum(program.inputs[0].expression.encode()) if program.inputs else 0
        return self._examine(among[seed % len(among)], seed, program)

    def _examine(self, route: Route, seed: int, program: Program) -> Failure | None:
        general = generalise(program, seed)
        if program.out_of_range or not _applies(route, general.program):
            return None
        with np.errstate(all="ignore"):
            cases = cases_of(general, seed, self.most_elements)
            if not cases:
                return None
            session = Session(general.program, route, self.library, self.witness)
            for case in cases:
                for complaint in session.complaints(case, with_static=case is cases[-1]):
                    retry = partial(self._examine, route, seed)
                    script = "\n".join(session.script)
                    return Failure(program, route.name, complaint, self.library, retry, script)
        self.counts += session.counts + Counter({f"programs: {route.name}": 1})
        return None

    def __str__(self) -> str:
        lines = [f"  {what}: {count:,}" for what, count in sorted(self.counts.items())]
        return "\n".join(["symbolic shapes:", *lines])
