"""What a run has checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from verify import source
from verify.check import Failure, Witness, find_failure, no_witness
from verify.coverage import Table, fingerprint
from verify.dtypes import DType
from verify.entries.table import ENTRIES, TYPED_OPS
from verify.modes import Mode
from verify.program import Program, every_step
from verify.reference.bounds import is_exact, is_undecided


@dataclass
class Tally:
    """Elements are counted once, though each mode checks them."""

    library: Any
    modes: Sequence[Mode]
    witness: Witness = no_witness
    programs: int = 0
    out_of_range: int = 0
    elements: int = 0
    exact: int = 0
    skipped: int = 0
    outputs: int = 0
    """Those with any elements."""
    skipped_outputs: float = 0
    """The sum of their skipped shares, in which a small output weighs as much as a large one."""
    coverage: Counter[tuple[str, DType, Mode]] = field(default_factory=Counter)
    """Steps that lead to an output with a decided element."""
    _seen: set[bytes] = field(default_factory=set)

    def examine(self, program: Program) -> Failure | None:
        """Checks a program in each mode, and counts it if it passes."""
        failure = find_failure(program, self.modes, self.library, self.witness)
        if failure is None:
            self._record(program)
        return failure

    def _record(self, program: Program) -> None:
        self.programs += 1
        self._seen.add(fingerprint(source.definition(program)))
        if program.out_of_range:
            self.out_of_range += 1
            return
        decided = []
        for value in (output for output in program.outputs if output.size):
            with np.errstate(all="ignore"):
                skipped = int(is_undecided(value.bounds).sum())
            self.elements += value.size
            self.exact += int(is_exact(value.bounds).sum())
            self.skipped += skipped
            self.outputs += 1
            self.skipped_outputs += skipped / value.size
            decided += [value] * (skipped < value.size)
        steps = every_step(program.with_outputs(decided).steps)
        self.coverage.update((step.op, step.dtype, mode) for step in steps for mode in self.modes)

    @property
    def skipped_share(self) -> float:
        """By element or by output, whichever is worse."""
        return max(
            self.skipped / max(self.elements, 1), self.skipped_outputs / max(self.outputs, 1)
        )

    def empty_cells(self) -> list[tuple[str, DType, Mode]]:
        cells = [
            (e.name, d, mode) for e in ENTRIES.values() for d in e.dtypes for mode in self.modes
        ]
        return [cell for cell in cells if not self.coverage[cell]]

    def tables(self) -> list[Table]:
        cells = {
            (f"{op} {dtype}", mode.name): self.coverage[op, dtype, mode]
            for op, dtype in TYPED_OPS
            for mode in self.modes
        }
        figures = {
            "programs": self.programs,
            "  that must raise": self.out_of_range,
            "elements": self.elements - self.skipped,
            "  bit for bit": self.exact,
            "elements skipped": self.skipped,
        }
        totals = Counter({(row, m.name): n for row, n in figures.items() for m in self.modes})
        return [Table("values", cells, set(self._seen), totals)]
