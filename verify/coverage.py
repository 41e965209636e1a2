"""Tables of what a run has checked, which add up over its examiners and processes."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field

Cell = tuple[str, str]
"""A row and a column."""


def fingerprint(text: str) -> bytes:
    """Of a program's text, so that one which is tried in many ways counts once."""
    return hashlib.blake2b(text.encode(), digest_size=8).digest()


@dataclass
class Table:
    title: str
    cells: dict[Cell, int]
    """Every cell that should be filled, with the number of times that it has been."""
    programs: set[bytes] = field(default_factory=set)
    totals: Counter[Cell] = field(default_factory=Counter)
    """Further rows, in which a zero is no gap."""
    notes: set[str] = field(default_factory=set)
    """Why some cells are left out."""

    def add(self, other: "Table") -> None:
        for cell, count in other.cells.items():
            self.cells[cell] = self.cells.get(cell, 0) + count
        self.programs |= other.programs
        self.totals.update(other.totals)
        self.notes |= other.notes

    @property
    def empty_cells(self) -> list[Cell]:
        return [cell for cell, count in self.cells.items() if not count]

    def total(self, row: str) -> int:
        return sum(count for (own, _), count in self.totals.items() if own == row)

    def __str__(self) -> str:
        counts = {**self.cells, **self.totals}
        columns = list(dict.fromkeys(column for _, column in counts))
        rows = [*sorted({row for row, _ in self.cells}), *dict.fromkeys(r for r, _ in self.totals)]
        texts = [[self.title, *columns]]
        for row in rows:
            texts.append(
                [row, *(f"{counts[row, c]:,}" if (row, c) in counts else "-" for c in columns)]
            )
        first, *widths = (max(map(len, column)) for column in zip(*texts, strict=True))
        lines = (
            head.ljust(first) + "".join(map(str.rjust, rest, (width + 2 for width in widths)))
            for head, *rest in texts
        )
        return "\n".join([*lines, *(f"- {note}" for note in sorted(self.notes))])
