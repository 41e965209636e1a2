"""One report from the outcomes of all the jobs."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from verify.coverage import Table
from verify.long_run.job import Job, Outcome

# So many of the empty cells are named in the summary.
NAMED = 5


def merged(tables: Iterable[Table]) -> list[Table]:
    """One for each title."""
    sums: dict[str, Table] = {}
    for table in tables:
        sums.setdefault(table.title, Table(table.title, {})).add(table)
    return list(sums.values())


class Report:
    def __init__(self) -> None:
        self.failures = 0
        self.tables: list[Table] = []
        self._filled_after: dict[str, list[float | None]] = defaultdict(list)

    def add(self, job: Job, outcome: Outcome) -> None:
        placed = (replace(table, title=f"{job.place}: {table.title}") for table in outcome.tables)
        self.tables = merged([*self.tables, *placed])
        self.failures += outcome.failures
        self._filled_after[job.place].append(outcome.filled_after)

    @property
    def empty_cells(self) -> list[str]:
        cells = ((table, cell) for table in self.tables for cell in table.empty_cells)
        return [f"{table.title}: {row}, {column}" for table, (row, column) in cells]

    def summary(self) -> str:
        def line(title: str, *texts: str) -> str:
            return f"{title:<36}" + "".join(map(str.rjust, texts, (9, 15, 9, 8, 8)))

        lines = [line("", "programs", "elements", "skipped", "cells", "empty")]
        for table in self.tables:
            checked, skipped = table.total("elements"), table.total("elements skipped")
            texts = [f"{n:,}" if n else "-" for n in (len(table.programs), checked)]
            texts.append(f"{skipped / (checked + skipped):.2%}" if checked else "-")
            texts += [f"{len(table.cells):,}", f"{len(table.empty_cells):,}"]
            lines.append(line(table.title, *texts))
        for place, times in self._filled_after.items():
            if len(known := [time for time in times if time is not None]) == len(times):
                lines.append(f"{place}: every cell had been tried after {max(known):.0f} s")
        programs = set().union(*(table.programs for table in self.tables))
        empty = self.empty_cells
        return "\n".join(
            [
                *lines,
                f"programs tried: {len(programs):,}",
                f"empty cells: {len(empty):,}",
                *(f"  {cell}" for cell in empty[:NAMED]),
                *["  ..."] * (len(empty) > NAMED),
                f"failures: {self.failures}",
            ]
        )

    def in_full(self) -> str:
        return "\n\n".join([self.summary(), *map(str, self.tables)]) + "\n"
