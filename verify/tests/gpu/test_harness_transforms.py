"""The seeded run of the transforms' checks on a GPU."""

from dataclasses import replace
from itertools import islice

import pytest

import tenfold
from verify.devices import OnDevice
from verify.entries.table import OPS
from verify.generation import transformable
from verify.prune import prune
from verify.tests.real_compilers import assert_nvrtc_compiles_what_has_run
from verify.tests.test_transforms import search
from verify.transforms import claims
from verify.transforms.claims import COMPILED_CHECKS, EAGER_CHECKS
from verify.transforms.ledger import KINDS, Ledger
from verify.transforms.sweep import fill_cells

GPU = OnDevice(tenfold, "cuda")


def one_compiled_derivative(program, choices):
    """Each compiled route builds kernels of its own, so only random programs take them all."""
    every = claims.COMPILED_GRAD.claims(program, choices)
    return islice((claim for claim in every if claims.is_possible(claim, program)), 1)


EAGER = (claims.JVP, claims.VJP, claims.TAPE, claims.VMAP)
COMPILED = replace(claims.COMPILED_GRAD, claims=one_compiled_derivative)


@pytest.mark.parametrize("op", OPS)
def test_derivatives_and_batches_cover_every_kind_of_dtype_of(op):
    ledger = Ledger(GPU, (*EAGER, COMPILED))
    turn = list(OPS).index(op)
    for kind in KINDS:
        dtypes = [dtype for dtype in OPS[op] if dtype.kind == kind]
        for position, dtype in enumerate(dtypes):
            # Compiling is slow, so the widths take turns at it.
            checks = ledger.checks if (turn + position) % len(dtypes) == 0 else EAGER
            if failure := fill_cells(ledger, op, dtype, checks, seed=0):
                raise prune(failure)
    assert [cell for cell in ledger.empty_cells() if cell[0] == op] == []


@pytest.mark.parametrize(
    "draw", [transformable.differentiable_program, transformable.control_program]
)
def test_random_programs_pass_every_check(draw):
    ledger = Ledger(GPU, EAGER_CHECKS + COMPILED_CHECKS)
    search(ledger.examine, draw, [100])
    assert all(ledger.programs[check] > 3 for check in ledger.checks)


def test_the_real_nvrtc_compiles_every_kernel_of_these_tests():
    assert_nvrtc_compiles_what_has_run()


def test_a_loop_of_the_harness_may_give_its_counter_an_axis():
    def body(i, x):
        return tenfold.dynamic_update_slice(x, tenfold.expand_dims(i, axis=0), [i])

    assert GPU.fori_loop(1, 3, body, GPU.full(4, 7)).tolist() == [7, 1, 2, 7]
