"""The seeded run of the transforms' checks."""

import pytest

import tenfold
from verify.dtypes import EVERY
from verify.entries.table import OPS
from verify.generation import transformable
from verify.modes import MODES
from verify.prune import prune
from verify.search import Search
from verify.tally import Tally
from verify.transforms import claims
from verify.transforms.claims import COMPILED_CHECKS, EAGER_CHECKS
from verify.transforms.ledger import KINDS, Ledger
from verify.transforms.sweep import fill_cells, try_edges
from verify.unrolled import CONTROL

EVERY_OPS_CHECKS = (*EAGER_CHECKS, claims.COMPILED_GRAD, claims.COMPILED_VMAP)


@pytest.mark.parametrize("op", OPS)
def test_every_check_covers_every_kind_of_dtype_of(op):
    ledger = Ledger(tenfold, EVERY_OPS_CHECKS)
    turn = list(OPS).index(op)
    for kind in KINDS:
        dtypes = [dtype for dtype in OPS[op] if dtype.kind == kind]
        for position, dtype in enumerate(dtypes):
            # Compiling is slow, so the widths take turns at it.
            checks = ledger.checks if (turn + position) % len(dtypes) == 0 else EAGER_CHECKS
            failure = fill_cells(ledger, op, dtype, checks, seed=0)
            if failure := failure or try_edges(ledger, op, dtype, EAGER_CHECKS, seed=0):
                raise prune(failure)
    assert [cell for cell in ledger.empty_cells() if cell[0] == op] == []


def search(examine, draw, seeds):
    for failure in filter(None, map(Search(examine, draw).run, seeds)):
        raise failure


def passed(checks, draw, seeds):
    ledger = Ledger(tenfold, checks)
    search(ledger.examine, draw, seeds)
    return ledger


def test_random_programs_are_transformed_rightly_and_little_is_skipped():
    ledger = passed(EAGER_CHECKS, transformable.differentiable_program, range(30))
    for check in EAGER_CHECKS:
        assert ledger.programs[check] > 150
        assert ledger.skipped_share(check) < 0.15, check.name
        assert ledger.elements[check].widened < ledger.elements[check].tight / 20, check.name


def test_random_programs_of_any_dtype_and_values_are_mapped_rightly():
    ledger = passed([claims.VMAP], transformable.mappable_program, range(50))
    assert ledger.programs[claims.VMAP] > 300
    assert ledger.skipped_share(claims.VMAP) < 0.01
    assert {dtype for _, dtype, _ in ledger.coverage} == set(EVERY)


def test_random_programs_are_transformed_rightly_with_jit():
    ledger = passed(COMPILED_CHECKS, transformable.differentiable_program, range(100, 103))
    assert all(ledger.programs[check] > 15 for check in COMPILED_CHECKS)


def test_control_flow_keeps_to_the_reference_in_every_mode():
    tally = Tally(tenfold, MODES)
    search(tally.examine, transformable.wild_control_program, range(200, 230))
    assert {op for op, _, _ in tally.coverage} >= set(CONTROL)
    assert tally.skipped_share < 0.1


def test_control_flow_is_transformed_as_its_unrolled_form_is():
    ledger = passed(EAGER_CHECKS, transformable.control_program, range(300, 322))
    assert {op for op, _, _ in ledger.coverage} >= set(CONTROL)
    assert all(ledger.skipped_share(check) < 0.15 for check in EAGER_CHECKS)


def test_control_flow_is_transformed_rightly_with_jit():
    ledger = passed(COMPILED_CHECKS, transformable.control_program, range(400, 402))
    assert all(ledger.programs[check] > 8 for check in COMPILED_CHECKS)
