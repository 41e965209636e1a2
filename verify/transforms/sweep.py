"""Puts every op of the table to the checks, one call at a time."""

from collections.abc import Sequence
from itertools import islice

from verify.check import Failure
from verify.dtypes import DType
from verify.generation.builder import TAME_DATA, WILD_DATA
from verify.generation.transformable import SMOOTH_DATA, calls_of
from verify.transforms.claims import Check
from verify.transforms.ledger import Ledger, exemption

# How many calls are drawn, at most, in search of one on which a check is not mostly skipped.
MOST_CALLS = 12


def fill_cells(
    ledger: Ledger, op: str, dtype: DType, checks: Sequence[Check], seed: int
) -> Failure | None:
    """Draws calls until each check has covered the op on this dtype."""
    wanted = [check for check in checks if not exemption(op, dtype.kind, check)]
    for program in islice(calls_of(op, dtype, SMOOTH_DATA, seed), MOST_CALLS):
        empty = [check for check in wanted if not ledger.coverage[op, dtype, check]]
        if not empty:
            break
        if failure := ledger.examine(program, empty):
            return failure
    return None


def try_edges(
    ledger: Ledger, op: str, dtype: DType, checks: Sequence[Check], seed: int
) -> Failure | None:
    """Differentiates a call at zeros and ties, and maps one over special values."""
    for differentiates, data in ((True, {"whole": 1}), (False, TAME_DATA | WILD_DATA)):
        wanted = [
            c
            for c in checks
            if c.differentiates == differentiates and not exemption(op, dtype.kind, c)
        ]
        if wanted and (
            failure := ledger.examine(next(calls_of(op, dtype, data, seed + 1)), wanted)
        ):
            return failure
    return None
