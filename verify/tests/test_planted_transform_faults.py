"""Each check of the transforms can fail, and prints a short script that shows why."""

from functools import partial
from itertools import count

import numpy as np
import pytest

import tenfold as tn
from verify.dtypes import COMPLEX128, FLOAT32, FLOAT64, INT32
from verify.entries.table import OPS
from verify.generation import transformable
from verify.modes import EAGER
from verify.prune import prune
from verify.search import Search
from verify.tally import Tally
from verify.tests.planted import Planted, assert_shows_the_fault
from verify.transforms import claims
from verify.transforms.ledger import Ledger
from verify.transforms.sweep import fill_cells


def with_slope(function, slope):
    custom = tn.custom_jvp(function)
    custom.defjvp(lambda primals, tangents: (custom(*primals), slope(*primals) * tangents[0]))
    return custom


def cos_whose_slope_has_the_wrong_sign(x):
    return with_slope(tn.cos, tn.sin)(x)


def exp_whose_slope_is_slightly_off(x):
    error = 2**-14 if x.dtype == tn.float32 else 2**-38
    return with_slope(tn.exp, lambda x: tn.exp(x) * (1 + error))(x)


def sin_whose_slope_is_a_constant_at_second_order(x):
    return with_slope(tn.sin, lambda x: tn.stop_gradient(tn.cos(x)))(x)


def vjp_that_does_not_conjugate(function, *primals):
    results, pullback = tn.vjp(function, *primals)
    conjugate = partial(tn.tree_map, tn.conj)
    return results, lambda cotangents: conjugate(pullback(conjugate(cotangents)))


def grad_that_does_not_conjugate(function, argnums):
    return lambda *primals: [tn.conj(g) for g in tn.grad(function, argnums)(*primals)]


def grad_that_an_outer_one_cannot_see_into(function, argnums):
    return lambda *primals: tn.grad(function, argnums)(*map(tn.stop_gradient, primals))


def jvp_that_is_wrong_with_a_lone_tangent(function, primals, tangents):
    factor = 2 if len(primals) == 1 else 1
    return tn.jvp(function, primals, tuple(u * factor for u in tangents))


def vmap_that_reads_the_wrong_axis(function, in_axes, out_axes):
    def refolded(x, axis):
        if axis is None:
            return x
        moved = tn.moveaxis(x, axis, 0)
        return tn.moveaxis(tn.reshape(x, moved.shape), 0, axis)

    return lambda *xs: tn.vmap(function, in_axes, out_axes)(*map(refolded, xs, in_axes))


def vmap_that_drops_derivatives(function, in_axes, out_axes):
    return lambda *xs: tn.vmap(function, in_axes, out_axes)(*map(tn.stop_gradient, xs))


def jit_that_halves_derivatives(function):
    def halved(y):
        return (y + tn.stop_gradient(y)) / 2 if y.dtype == tn.float64 else y

    return lambda *arguments: [halved(y) for y in function(*arguments)]


def jit_that_flips_results(function):
    return lambda *arguments: [tn.flip(y) for y in function(*arguments)]


def scan_whose_outputs_see_a_stale_carry(body, carry, xs, **options):
    def stale(pair, rows):
        old, new = pair
        return (new, body(new, rows)[0]), body(old, rows)[1]

    (_, last), ys = tn.scan(stale, (carry, carry), xs, **options)
    return last, ys


def scan_that_does_not_differentiate_its_carry(body, carry, xs, **options):
    return tn.scan(
        lambda old, rows: body([*map(tn.stop_gradient, old)], rows), carry, xs, **options
    )


def custom_jvp_that_ignores_its_rule(function):
    def plain(*arguments):
        return function(*arguments)

    plain.defjvp = lambda rule: rule
    return plain


FAULTS = [
    (cos_whose_slope_has_the_wrong_sign, "cos", FLOAT32, claims.JVP),
    (exp_whose_slope_is_slightly_off, "exp", FLOAT32, claims.JVP),
    (exp_whose_slope_is_slightly_off, "exp", FLOAT64, claims.JVP),
    (sin_whose_slope_is_a_constant_at_second_order, "sin", FLOAT64, claims.SECOND_ORDER),
    (vjp_that_does_not_conjugate, "exp", COMPLEX128, claims.VJP),
    (grad_that_does_not_conjugate, "exp", COMPLEX128, claims.TAPE),
    (grad_that_an_outer_one_cannot_see_into, "exp", FLOAT64, claims.SECOND_ORDER),
    (jvp_that_is_wrong_with_a_lone_tangent, "matmul", FLOAT64, claims.SUBSETS),
    (vmap_that_reads_the_wrong_axis, "take", INT32, claims.VMAP),
    (vmap_that_drops_derivatives, "exp", FLOAT64, claims.VMAP_WITH_GRAD),
    (jit_that_halves_derivatives, "exp", FLOAT64, claims.COMPILED_GRAD),
    (jit_that_flips_results, "exp", FLOAT64, claims.COMPILED_VMAP),
    (jit_that_flips_results, "exp", FLOAT64, claims.COMPILED_MIXTURES),
    (scan_that_does_not_differentiate_its_carry, "scan", FLOAT64, claims.TAPE),
    (custom_jvp_that_ignores_its_rule, "custom_jvp", FLOAT64, claims.JVP),
]


def planted(wrong):
    """A fault is named for the function that it replaces."""
    name = max((name for name in dir(tn) if wrong.__name__.startswith(f"{name}_")), key=len)
    return Planted(**{name: wrong})


@pytest.mark.parametrize(
    ("wrong", "op", "dtype", "check"),
    FAULTS,
    ids=lambda x: getattr(x, "__name__", None) or getattr(x, "name", x),
)
def test_one_call_shows_a_planted_fault(wrong, op, dtype, check, monkeypatch):
    library = planted(wrong)
    attempts = (fill_cells(Ledger(library, [check]), op, dtype, [check], seed) for seed in range(3))
    failure = prune(next(filter(None, attempts)))
    assert_shows_the_fault(failure.snippet, library, monkeypatch)


@pytest.mark.parametrize(
    ("wrong", "draw", "examiner"),
    [
        (
            cos_whose_slope_has_the_wrong_sign,
            transformable.differentiable_program,
            partial(Ledger, checks=[claims.JVP]),
        ),
        (
            scan_whose_outputs_see_a_stale_carry,
            transformable.control_program,
            partial(Tally, modes=[EAGER]),
        ),
    ],
    ids=["sign", "stale carry"],
)
def test_the_search_finds_a_planted_fault_and_shrinks_it(wrong, draw, examiner, monkeypatch):
    library = planted(wrong)
    search = Search(examiner(library).examine, draw)
    failure = next(filter(None, map(search.run, range(100, 200))))
    assert len(failure.snippet.splitlines()) <= 25
    assert_shows_the_fault(failure.snippet, library, monkeypatch)


def test_a_route_that_is_mere_noise_is_skipped_and_leaves_its_cell_empty():
    seeds = count()

    def noise(x):
        return tn.asarray(np.random.default_rng(next(seeds)).standard_normal(x.shape))

    ledger = Ledger(Planted(exp=with_slope(tn.exp, noise)), [claims.JVP])
    assert fill_cells(ledger, "exp", FLOAT64, ledger.checks, seed=0) is None
    assert ("exp", "float", "jvp") in ledger.empty_cells()


def test_a_cell_is_empty_until_it_is_checked_unless_it_has_a_reason():
    ledger = Ledger(tn, [claims.TAPE])
    inexact = {op for op, dtypes in OPS.items() if any(dtype.kind in "fc" for dtype in dtypes)}
    assert {op for op, _, _ in ledger.empty_cells()} == inexact - {"while_loop"}
    assert fill_cells(ledger, "exp", FLOAT32, ledger.checks, seed=0) is None
    assert [cell for cell in ledger.empty_cells() if cell[0] == "exp"] == [
        ("exp", "complex", "tape")
    ]
