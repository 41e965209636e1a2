"""What the checks of the transforms have covered, and what they have skipped."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from verify import source
from verify.check import Failure, Witness, no_witness
from verify.dtypes import EVERY, DType
from verify.entries.table import ENTRIES
from verify.program import Program, every_step
from verify.transforms import claims
from verify.transforms.agreement import Count
from verify.transforms.claims import Check
from verify.transforms.trial import Trial
from verify.unrolled import CONTROL

OPS: dict[str, Sequence[DType]] = {name: entry.dtypes for name, entry in ENTRIES.items()}
OPS |= dict.fromkeys(CONTROL, EVERY)

KINDS = {"f": "float", "c": "complex", "i": "integer", "b": "bool"}


def exemption(op: str, kind: str, check: Check) -> str | None:
    """Why a cell of the coverage stays empty, if it must."""
    if not any(dtype.kind == kind for dtype in OPS[op]):
        return "the op does not take this kind of dtype"
    if check.differentiates and kind in "bi":
        return "integers and bools have no derivatives"
    if op == "while_loop" and check in (claims.VJP, claims.TAPE):
        return "while_loop has no reverse mode"
    if op == "custom_vjp" and check is claims.JVP:
        return "custom_vjp has no forward mode"
    return None


@dataclass
class Ledger:
    library: Any
    checks: Sequence[Check]
    witness: Witness = no_witness
    programs: Counter[Check] = field(default_factory=Counter)
    elements: defaultdict[Check, Count] = field(default_factory=lambda: defaultdict(Count))
    skipped_programs: defaultdict[Check, float] = field(default_factory=lambda: defaultdict(float))
    """The sum of their skipped shares, in which a small program weighs as much as a large one."""
    coverage: Counter[tuple[str, DType, Check]] = field(default_factory=Counter)
    """Steps of the programs in which a check skipped no more than half of the elements."""

    def examine(self, program: Program, checks: Sequence[Check] | None = None) -> Failure | None:
        """Puts a program to the checks, and counts those that it passes."""
        seed = zlib.crc32(source.definition(program).encode()) % 1000
        trial = Trial(program, self.library, seed, self.witness)
        for check in self.checks if checks is None else checks:
            outcome = trial.run(check) if check.applies_to(program) else Count()
            if isinstance(outcome, Failure):
                return outcome
            if outcome.total:
                self._record(program, check, outcome)
        return None

    def _record(self, program: Program, check: Check, count: Count) -> None:
        self.programs[check] += 1
        self.elements[check] += count
        self.skipped_programs[check] += count.skipped / count.total
        if 2 * count.skipped <= count.total:
            if check.differentiates:
                program = program.with_outputs(claims.inexact_outputs(program))
            self.coverage.update((step.op, step.dtype, check) for step in every_step(program.steps))

    def skipped_share(self, check: Check) -> float:
        """By element or by program, whichever is worse."""
        count = self.elements[check]
        by_program = self.skipped_programs[check] / max(self.programs[check], 1)
        return max(count.skipped / max(count.total, 1), by_program)

    def covered(self, op: str, kind: str, check: Check) -> int:
        return sum(self.coverage[op, dtype, check] for dtype in EVERY if dtype.kind == kind)

    def empty_cells(self) -> list[tuple[str, str, str]]:
        """The op, kind of dtype and check of each that has no exemption."""
        cells = [(op, kind, check) for op in OPS for kind in KINDS for check in self.checks]
        empty = [cell for cell in cells if not self.covered(*cell) and not exemption(*cell)]
        return [(op, KINDS[kind], check.name) for op, kind, check in empty]

    def __str__(self) -> str:
        def row(first: str, cells: Sequence[object]) -> str:
            return f"{first:<34}" + "".join(f"{cell:>11}" for cell in cells)

        def cell(op: str, dtype: DType, check: Check) -> object:
            return "-" if exemption(op, dtype.kind, check) else self.coverage[op, dtype, check]

        checks, counts = self.checks, [self.elements[check] for check in self.checks]
        heading = row("", [check.name for check in checks])
        cells = [(op, dtype) for op in sorted(OPS) for dtype in EVERY if dtype in OPS[op]]
        reasons = {exemption(op, dtype.kind, check) for op, dtype in cells for check in checks}
        return "\n".join(
            [
                heading,
                *(row(f"{op} {d}", [cell(op, d, check) for check in checks]) for op, d in cells),
                *(f"- {reason}" for reason in sorted(filter(None, reasons))),
                "",
                heading,
                row("programs", [f"{self.programs[check]:,}" for check in checks]),
                row("elements compared", [f"{count.total - count.skipped:,}" for count in counts]),
                row("  with a widened tolerance", [f"{count.widened:,}" for count in counts]),
                row("elements skipped", [f"{count.skipped:,}" for count in counts]),
                row(
                    "  by element or program, at worst",
                    [f"{self.skipped_share(c):.1%}" for c in checks],
                ),
                f"empty cells of the coverage: {len(self.empty_cells())}",
            ]
        )
