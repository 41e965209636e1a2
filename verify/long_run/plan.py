"""The work of a job: what is checked, in which order cells are filled, and what is searched."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from verify.check import Witness
from verify.coverage import Table
from verify.dynamic.check import DynamicTally
from verify.dynamic.searches import searches
from verify.generation import transformable
from verify.generation.choices import Choices
from verify.generation.programs import random_program
from verify.layouts.check import DYNAMIC, ChainTally
from verify.linalg import check as linalg
from verify.linalg.search import Survey
from verify.long_run import filling, searching
from verify.long_run.job import Job
from verify.long_run.schedule import Work
from verify.modes import COMPILED, DONATED, EAGER, SAVED_EXECUTABLE, SAVED_GRAPH
from verify.program import Program
from verify.search import Search
from verify.tally import Tally
from verify.transforms import claims
from verify.transforms.ledger import Ledger


class Examiner(Protocol):
    def tables(self) -> list[Table]: ...


Start = Callable[[Any, Job, random.Random], Work]
"""Takes an examiner."""

# A saved graph runs on the eager kernels, and donation changes few of the generated ones.
UNCOMPILED = (EAGER, SAVED_GRAPH)
JITTED = (COMPILED, DONATED)

FIRST_ORDER = (claims.JVP, claims.VJP, claims.TAPE, claims.VMAP)
OTHER_EAGER = tuple(check for check in claims.EAGER_CHECKS if check not in FIRST_ORDER)


# Fillers in order: those that check the most in the least time come first. Each has its part,
# its columns and whether it compiles.
_FILLERS: list[tuple[str, Start, Sequence[Any], bool]] = [
    ("values", filling.values, UNCOMPILED, False),
    ("layouts", filling.layouts, UNCOMPILED, False),
    ("values", filling.rewrites, [COMPILED], True),
    ("transforms", filling.transforms, FIRST_ORDER, False),
    ("transforms", filling.edges, FIRST_ORDER, False),
    ("values", filling.values, JITTED, True),
    ("layouts", filling.layouts, JITTED, True),
    ("linalg", filling.linalg_routes, tuple(linalg.EAGER), False),
    ("transforms", filling.transforms, OTHER_EAGER, False),
    ("linalg", filling.linalg_traits, tuple(linalg.EAGER), False),
    ("transforms", filling.edges, OTHER_EAGER, False),
    ("values", filling.values, [SAVED_EXECUTABLE], True),
    ("layouts", filling.layouts, [DYNAMIC, SAVED_EXECUTABLE], True),
    ("dynamic", filling.dynamic, (), True),
    ("transforms", filling.transforms, claims.COMPILED_CHECKS, True),
    ("linalg", filling.linalg_routes, tuple(linalg.COMPILED), True),
    ("transforms", filling.transforms, [claims.JAX], False),
]

# Those that are worth repeating with other operands, as searches.
_SWEEPS: list[tuple[str, Start, Sequence[Any], bool]] = [
    ("values", filling.values, UNCOMPILED, False),
    ("values", filling.values, JITTED, True),
    ("values", filling.rewrites, [COMPILED], True),
    ("transforms", filling.edges, claims.EAGER_CHECKS, False),
    ("transforms", filling.edges, claims.COMPILED_CHECKS, True),
]

_DIFFERENTIABLE = (transformable.differentiable_program, transformable.control_program)

# Searches for whole programs: the part, the columns, whether it compiles, and the weight of each
# generator. A compiled program takes many times as long as an eager one.
_SEARCHES: list[tuple[str, Sequence[Any], bool, dict[Callable[[Choices], Program], float]]] = [
    ("values", UNCOMPILED, False, {random_program: 1, transformable.wild_control_program: 1}),
    ("values", JITTED, True, {random_program: 5, transformable.wild_control_program: 3}),
    (
        "values",
        [SAVED_EXECUTABLE],
        True,
        {random_program: 1, transformable.wild_control_program: 1},
    ),
    ("transforms", claims.EAGER_CHECKS, False, dict.fromkeys(_DIFFERENTIABLE, 2)),
    ("transforms", [claims.VMAP], False, {transformable.mappable_program: 1}),
    ("transforms", claims.COMPILED_CHECKS, True, dict.fromkeys(_DIFFERENTIABLE, 2)),
    ("transforms", [claims.COMPILED_VMAP], True, {transformable.mappable_program: 1}),
    ("transforms", [claims.JAX], False, dict.fromkeys(_DIFFERENTIABLE, 0.5)),
]


class Plan:
    """Each piece of work has seeds of its own, so that it repeats however the time is shared. It
    has an examiner of its own too, so that no op goes without a call of its own because a random
    program had it in a branch that was not taken."""

    def __init__(self, job: Job, library: Any, witness: Witness) -> None:
        self.fillers: list[Work] = []
        self.searches: dict[Work, float] = {}
        self._job, self._library, self._witness = job, library, witness
        self._examiners: list[Examiner] = []
        for k, (part, fill, columns, compiles) in enumerate(_FILLERS):
            if examiner := self._examiner(part, columns, compiles):
                self.fillers.append(fill(examiner, job, self._seeds("filler", k)))
        self._add_searches_for_programs()
        self._add_other_searches()

    def tables(self) -> list[Table]:
        return [table for examiner in self._examiners for table in examiner.tables()]

    def _seeds(self, *name: object) -> random.Random:
        return random.Random(repr((self._job.seed, self._job.index, self._job.place, *name)))

    def _examiner(self, part: str, columns: Sequence[Any], compiles: bool) -> Any:
        """None if the job leaves it out."""
        job = self._job
        if part not in job.parts or (compiles and not job.compiles):
            return None
        if claims.JAX in columns and not job.with_jax:
            return None
        kinds = {"values": Tally, "layouts": ChainTally, "transforms": Ledger, "linalg": Survey}
        if part == "dynamic":
            self._examiners.append(DynamicTally(self._library, self._witness))
        else:
            self._examiners.append(kinds[part](self._library, columns, self._witness))
        return self._examiners[-1]

    def _add_searches_for_programs(self) -> None:
        found: list[tuple[object, Search, bool, float]] = []
        for k, (part, columns, compiles, draws) in enumerate(_SEARCHES):
            if examiner := self._examiner(part, columns, compiles):
                for draw, weight in draws.items():
                    name = (k, draw.__name__)
                    found.append((name, Search(examiner.examine, draw), compiles, weight))
        if tally := self._examiner("dynamic", (), compiles=True):
            found += [(("dynamic", k), each, True, 1.5) for k, each in enumerate(searches(tally))]
        for own, search, compiles, weight in found:
            work = searching.programs(search, self._job, self._seeds(own), compiles)
            self.searches[work] = weight

    def _add_other_searches(self) -> None:
        job = self._job
        for modes, compiles in ((UNCOMPILED, False), ((*JITTED, DYNAMIC, SAVED_EXECUTABLE), True)):
            # One mode at a time gives more chains for the time.
            for mode in modes:
                if chains := self._examiner("layouts", [mode], compiles):
                    work = searching.layouts(chains, self._seeds("layouts", mode.name))
                    self.searches[work] = 2 if mode is COMPILED else 1 if compiles else 0.25
        for routes, compiles in ((linalg.EAGER, False), (linalg.COMPILED, True)):
            if survey := self._examiner("linalg", tuple(routes), compiles):
                self.searches[searching.linalg(survey, job, self._seeds("linalg", compiles))] = 1.5
        for k, (part, sweep, columns, compiles) in enumerate(_SWEEPS):
            if examiner := self._examiner(part, columns, compiles):
                start = partial(sweep, examiner, job, self._seeds("sweep", k))
                self.searches[searching.sweeps(start)] = 1
