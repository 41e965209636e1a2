"""The search for a matrix on which a subject fails, and the count of what it has tried."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings

from verify.linalg.check import COMPILED, EAGER, Mismatch, Trial
from verify.linalg.matrices import Matrix, matrices
from verify.linalg.subjects import SUBJECTS

TRAITS = ("ties", "deficient", "wide", "tall", "complex", "single", "scaled", "aligned")


@dataclass
class Survey:
    library: Any
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def search(
        self, name: str, routes: Sequence[str], examples: int, random_seed: int, shrink: bool = True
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
        @given(matrices(subject.form, subject.scaled).filter(subject.applies))
        def holds(matrix: Matrix) -> None:
            if skips and skips.pop():
                return
            Trial(self.library, name, matrix).check(routes)
            compiled = ["compiled"] if set(routes) & set(COMPILED) else []
            self.counts[name].update(["matrices", *compiled, *matrix.traits()])

        try:
            holds()
        except Mismatch as mismatch:
            return mismatch
        return None

    def forever(self, seeds: random.Random, compiled: bool) -> Iterator[Mismatch | None]:
        """Goes round the subjects. Compiling is slow, so it takes one route and one matrix."""
        while True:
            for name in seeds.sample(list(SUBJECTS), len(SUBJECTS)):
                routes = [seeds.choice(list(COMPILED))] if compiled else list(EAGER)
                yield self.search(name, routes, 1 if compiled else 8, seeds.getrandbits(32))

    def __str__(self) -> str:
        columns = ("matrices", "compiled", *TRAITS)
        lines = [f"{'linalg':24}" + "".join(f"{column:>10}" for column in columns)]
        for name in SUBJECTS:
            lines.append(f"{name:24}" + "".join(f"{self.counts[name][c]:10}" for c in columns))
        return "\n".join(lines)
