"""The search for a matrix on which a subject fails, and the count of what it has tried."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings

from verify.check import Witness, no_witness
from verify.coverage import Table, fingerprint
from verify.devices import OnDevice
from verify.linalg.check import ROUTES, Mismatch, Trial
from verify.linalg.matrices import DTYPES, Matrix, matrices
from verify.linalg.subjects import SUBJECTS

CPU_ONLY = frozenset({"qr_pivoted", "lu_full_pivot"})


@dataclass
class Survey:
    library: Any
    routes: Sequence[str] = tuple(ROUTES)
    """Those that its tables have a column for."""
    witness: Witness = no_witness
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    coverage: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """By subject, dtype and route."""
    _seen: set[bytes] = field(default_factory=set)

    @property
    def subjects(self) -> list[str]:
        """Those that its device has."""
        lacking = CPU_ONLY if isinstance(self.library, OnDevice) else frozenset()
        return [name for name, each in SUBJECTS.items() if lacking.isdisjoint(each.functions)]

    def search(
        self,
        name: str,
        routes: Sequence[str],
        examples: int,
        random_seed: int,
        shrink: bool = True,
        wanted: Callable[[Matrix], bool] = lambda _: True,
    ) -> Mismatch | None:
        subject = SUBJECTS[name]
        # Hypothesis always starts with its simplest example, which one run in many is enough for.
        skips = [random_seed != 0]

        @seed(random_seed)
        @settings(
            max_examples=examples + skips[0],
            deadline=None,
            database=None,
            phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @given(
            matrices(subject.form, subject.scaled).filter(
                lambda m: wanted(m) and subject.applies(m)
            )
        )
        def holds(matrix: Matrix) -> None:
            if skips and skips.pop():
                return
            trial = Trial(self.library, name, matrix)
            self.witness(trial.as_python(routes))
            trial.check(routes)
            self._seen.add(fingerprint(trial.as_python([])))
            self.counts[name].update(["matrices", *matrix.traits()])
            self.coverage.update((name, matrix.dtype, route) for route in routes)

        try:
            holds()
        except Mismatch as mismatch:
            return mismatch
        return None

    def tables(self) -> list[Table]:
        by_dtype = {
            (f"{name} {dtype}", route): self.coverage[name, dtype, route]
            for name in self.subjects
            for dtype in DTYPES
            for route in self.routes
        }
        by_trait = {(n, t): self.counts[n][t] for n in self.subjects for t in SUBJECTS[n].traits}
        notes = {f"{name} has no GPU form" for name in SUBJECTS if name not in self.subjects}
        return [
            Table("linalg", by_dtype, set(self._seen), notes=notes),
            Table("linalg, by matrix", by_trait),
        ]
