"""Puts programs to the routes that have symbolic shapes, and counts what that has checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from verify import source
from verify.check import Failure, Witness, no_witness
from verify.coverage import Table, fingerprint
from verify.dtypes import DType
from verify.dynamic.cases import MOST_ELEMENTS, Case, cases_of
from verify.dynamic.generalise import generalise
from verify.dynamic.session import SAVED, VALUES, Route, Session
from verify.entries.table import TYPED_OPS
from verify.program import Program, every_step

_FEW_ELEMENTS = 3000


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
ROUTES = (VALUES, SAVED, *TRANSFORMS)


def _seed_of(program: Program) -> int:
    return sum(program.inputs[0].expression.encode()) if program.inputs else 0


def _resized(program: Program, case: Case) -> set[tuple[str, DType]]:
    """The ops with an operand or a result whose shape is not the one that it was drawn with."""
    changed = {x for x, shape in case.shapes.items() if shape != x.shape}
    steps = every_step(program.steps) if case.outputs is not None else ()
    return {(s.op, s.dtype) for s in steps if changed.intersection([*s.operands, *s.results])}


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
    coverage: Counter[tuple[str, DType]] = field(default_factory=Counter)
    """Steps whose results were held to the reference at other sizes than they were drawn with."""
    _seen: set[bytes] = field(default_factory=set)

    def examine(self, program: Program, among: Sequence[Route] = (VALUES,)) -> Failure | None:
        """Puts a program to one of these routes, which its first input picks."""
        seed = _seed_of(program)
        return self._examine(among[seed % len(among)], seed, program)

    def cover(self, program: Program, op: str, dtype: DType) -> Failure | None:
        """Tries just two sets of sizes, which one trace can serve and which resize this op."""
        return self._examine(VALUES, _seed_of(program), program, (op, dtype))

    def _examine(
        self, route: Route, seed: int, program: Program, wanted: tuple[str, DType] | None = None
    ) -> Failure | None:
        general = generalise(program, seed)
        if program.out_of_range or not _applies(route, general.program):
            return None
        with np.errstate(all="ignore"):
            cases = cases_of(general, seed, _FEW_ELEMENTS if wanted else self.most_elements)
            if wanted:
                cases = [x for x in cases if x.is_ordinary and wanted in _resized(program, x)][:2]
            if not cases:
                return None
            session = Session(general.program, route, self.library, self.witness)
            covered: set[tuple[str, DType]] = set()
            for case in cases:
                before = session.counts["elements"]
                for complaint in session.complaints(case, not wanted and case is cases[-1]):
                    retry = partial(self._examine, route, seed)
                    script = "\n".join(session.script)
                    return Failure(program, route.name, complaint, self.library, retry, script)
                if session.counts["elements"] > before and not route.transforms:
                    covered |= _resized(program, case)
        self.coverage.update(covered)
        self._seen.add(fingerprint(source.definition(program)))
        self.counts += session.counts + Counter({f"programs: {route.name}": 1})
        evidence = "calls of a saved Executable" if route is SAVED else "elements"
        self.counts[f"checked: {route.name}"] += session.counts[evidence] > 0
        return None

    def tables(self) -> list[Table]:
        cells = {(f"{op} {dtype}", "dynamic"): self.coverage[op, dtype] for op, dtype in TYPED_OPS}
        totals = Counter({(row, "dynamic"): n for row, n in self.counts.items() if ":" not in row})
        routes = {(x.name, "programs"): self.counts[f"checked: {x.name}"] for x in ROUTES}
        return [
            Table("symbolic shapes", cells, set(self._seen), totals),
            Table("symbolic shapes, by route", routes),
        ]
