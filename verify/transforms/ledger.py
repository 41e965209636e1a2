"""What the checks of the transforms have covered, and what they have skipped."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from verify import source
from verify.check import Failure, Witness, no_witness
from verify.coverage import Table, fingerprint
from verify.dtypes import EVERY, DType
from verify.entries.table import OPS, TYPED_OPS
from verify.program import Program, every_step
from verify.transforms import claims
from verify.transforms.agreement import Count
from verify.transforms.claims import Check
from verify.transforms.trial import Trial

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
    _seen: set[bytes] = field(default_factory=set)

    def examine(self, program: Program, checks: Sequence[Check] | None = None) -> Failure | None:
        """Puts a program to the checks, and counts those that it passes."""
        text = source.definition(program)
        seed = zlib.crc32(text.encode()) % 1000
        trial = Trial(program, self.library, seed, self.witness)
        for check in self.checks if checks is None else checks:
            outcome = trial.run(check) if check.applies_to(program) else Count()
            if isinstance(outcome, Failure):
                return outcome
            if outcome.total:
                self._seen.add(fingerprint(text))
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

    def tables(self) -> list[Table]:
        table = Table("transforms", {}, set(self._seen))
        for check in self.checks:
            for op, dtype in TYPED_OPS:
                if reason := exemption(op, dtype.kind, check):
                    table.notes.add(reason)
                else:
                    table.cells[f"{op} {dtype}", check.name] = self.coverage[op, dtype, check]
            count = self.elements[check]
            figures = {
                "programs": self.programs[check],
                "elements": count.total - count.skipped,
                "  with a widened tolerance": count.widened,
                "elements skipped": count.skipped,
            }
            table.totals.update({(row, check.name): n for row, n in figures.items()})
        return [table]
