"""The reference itself: its bounds must hold the truth, and little else."""

import itertools

import mpmath
import numpy as np
import pytest

from verify.dtypes import FLOATS, INEXACT
from verify.entries.table import REFERENCES
from verify.reference.bounds import (
    Bounds,
    allows,
    anything,
    each_part,
    from_parts,
    hull,
    is_anything,
    is_exact,
    is_undecided,
    point,
)
from verify.reference.rounding import loosen
from verify.samples import KINDS, sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

ANALYTIC = {
    **{name: getattr(mpmath, name) for name in ["exp", "expm1", "log", "log1p"]},
    **{name: getattr(mpmath, name) for name in ["sin", "cos", "tanh", "sqrt", "sign"]},
    "rsqrt": lambda z: 1 / mpmath.sqrt(z),
    "reciprocal": lambda z: 1 / z,
    "abs": abs,
}
REAL_ONLY = {
    "erf": mpmath.erf,
    "erfc": mpmath.erfc,
    "sigmoid": mpmath.sigmoid,
    "silu": lambda x: x * mpmath.sigmoid(x),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "gelu": lambda x: x * mpmath.ncdf(x),
    "gelu_tanh": lambda x: x * mpmath.sigmoid(mpmath.sqrt(8 / mpmath.pi) * (x + 0.044715 * x**3)),
}


def cases(names, dtypes):
    return list(itertools.product(names, dtypes))


def holds(bounds, values):
    pairs = zip(bounds.parts, point(np.asarray(values, bounds.dtype)).parts, strict=True)
    return all(allows(part, value.low).all() for part, value in pairs)


@pytest.mark.parametrize(
    ("name", "dtype"), cases(ANALYTIC, INEXACT) + cases(REAL_ONLY, FLOATS), ids=str
)
def test_a_function_is_bounded_tightly_round_its_true_value(name, dtype):
    x = np.concatenate([sample("ordinary", dtype, (60,), 1) * scale for scale in (1, 1e-6)])
    if dtype.kind == "f" and name in ("log", "log1p", "sqrt", "rsqrt"):
        x = np.abs(x)
    bounds = REFERENCES[name](point(x))
    with mpmath.workdps(60):
        true = np.array(
            [complex((ANALYTIC | REAL_ONLY)[name](mpmath.mpmathify(z))) for z in x.tolist()]
        )
    # rsqrt alone is defined by two roundings.
    assert holds(
        loosen(bounds, 1) if name == "rsqrt" else bounds, true if bounds.is_complex else true.real
    )
    ulps, scale = (
        (8.1, np.abs(true)) if name in ANALYTIC or name == "erf" else (50, np.abs(true) + np.abs(x))
    )
    for part in bounds.parts:
        assert np.all(part.high - part.low <= ulps * np.finfo(dtype).eps * scale)


def test_three_ulp_are_too_many_for_a_real_function():
    bounds = REFERENCES["exp"](point(np.array(1.0)))
    fits = [holds(bounds, np.e + steps * np.spacing(np.e)) for steps in (-3, -1, 0, 1, 3)]
    assert fits == [False, True, True, True, False]


UNARY = [*ANALYTIC, "square", "negative", "isnan", "isinf", "isfinite", "logical_not"]
BINARY = ["add", "subtract", "multiply", "divide", "pow", "equal", "logical_and", "matmul"]
ALONG_ROWS = ["sum", "prod", "mean", "sum_squares", "any"]
REAL_BINARY = ["maximum", "floor_divide", "remainder", "less", "less_equal", "logaddexp"]
REAL_ALONG_ROWS = ["max", "min", "argmax", "argmin", "softmax", "logsumexp", "layer_norm"]


def blurred(x, random):
    """Bounds that hold `x`, with it at one end or inside."""

    def blur(part):
        values = part.low
        reach = [random.choice([0, 0, 1e-6, 1e-3, 0.7], values.shape) for _ in range(2)]
        size = np.where(random.random(values.shape) < 0.2, 1, np.abs(values))
        size = np.where(np.isfinite(size), size, 0)
        ends = [
            (values + sign * r * size).astype(values.dtype)
            for sign, r in zip((-1, 1), reach, strict=True)
        ]
        return hull([values, *ends])

    return each_part(blur, point(x))


@pytest.mark.parametrize(
    ("name", "dtype"),
    cases(UNARY + BINARY + ALONG_ROWS, INEXACT)
    + cases([*REAL_ONLY, *REAL_BINARY, *REAL_ALONG_ROWS], FLOATS),
    ids=str,
)
def test_bounds_on_inexact_operands_hold_the_result_for_any_value_within_them(name, dtype):
    random = np.random.default_rng(0)
    options = {"axis": -1} if name in ALONG_ROWS + REAL_ALONG_ROWS else {}
    operands = [
        np.concatenate([sample(kind, dtype, (60, 3, 3), seed) for kind in KINDS])
        for seed in range(1 + (name in BINARY + REAL_BINARY))
    ]
    narrow = REFERENCES[name](*map(point, operands), **options)
    wide = REFERENCES[name](*(blurred(x, random) for x in operands), **options)
    assert not is_undecided(wide).all()
    for inner, outer in zip(narrow.parts, wide.parts, strict=True):
        overlap = [allows(a, end) for a, b in [(inner, outer), (outer, inner)] for end in b.ends]
        wrong = ~np.any(overlap, axis=0) & ~is_anything(inner)
        assert not wrong.any(), [x[tuple(np.argwhere(wrong)[0])] for x in operands]


def test_exact_ops_leave_no_room_even_for_the_sign_of_zero():
    product = REFERENCES["multiply"](point(np.array([0.1, -0.0])), 3)
    assert holds(product, [0.1 * 3, -0.0])
    assert not holds(product, [0.3, -0.0])
    assert not holds(product, [0.1 * 3, 0.0])


def test_nan_passes_only_where_it_is_demanded_or_nothing_is_known():
    assert holds(point(np.array(np.nan)), -np.nan)
    assert holds(anything(np.dtype("float64")), np.nan)
    assert not holds(point(np.array(np.nan)), 0)
    assert not holds(Bounds(np.array(0.0), np.array(np.inf)), np.nan)


def test_a_comparison_is_undecided_only_within_the_bound():
    x = REFERENCES["exp"](point(np.ones(3)))
    less = REFERENCES["less"](x, point(np.array([2.718, np.e, 2.719])))
    assert is_undecided(less).tolist() == [False, True, False]
    assert less.low[[0, 2]].tolist() == [False, True]


def test_a_disc_that_meets_a_branch_cut_is_undecided():
    z = from_parts([point(np.array([-2.0, 2.0])), Bounds(np.full(2, -1e-17), np.full(2, 1e-17))])
    assert is_undecided(REFERENCES["log"](z)).tolist() == [True, False]


def test_a_long_sum_must_be_pairwise():
    x = np.full(100_000, 0.1, np.float32)
    bounds = REFERENCES["sum"](point(x))
    assert holds(bounds, x.sum())
    assert not holds(bounds, np.cumsum(x)[-1])


def test_a_sum_of_small_whole_numbers_is_exact_so_one_lost_term_shows():
    x = sample("whole", "float32", (300_000,), 0)
    assert is_exact(REFERENCES["sum"](point(x)))
    assert is_exact(REFERENCES["matmul"](point(x[:10_000]), point(x[-10_000:])))


def test_gather_and_scatter_place_windows_as_stablehlo_does():
    x, starts = point(np.arange(12).reshape(3, 4)), point(np.array([[1, 0], [3, -1]]))
    gathered = REFERENCES["gather"](
        x, starts, (1, 2), offset_dims=(0,), collapsed_slice_dims=(0,), start_index_map=(1, 0)
    )
    # Starts are (column, row); the second is clamped to row 0, column 2. Windows lie down axis 0.
    assert gathered.low.tolist() == [[1, 2], [2, 3]]
    scattered = REFERENCES["scatter"](
        x,
        point(np.array([[3], [-1], [1]])),
        point(np.array([[-1, -2], [-3, -4], [-5, -6]])),
        update_window_dims=(1,),
        inserted_window_dims=(),
        scatter_dims_to_operand_dims=(1,),
        input_batching_dims=(0,),
        scatter_indices_batching_dims=(0,),
    )
    assert scattered.low.tolist() == [[0, 1, 2, -1], [-4, 5, 6, 7], [8, -5, -6, 11]]


def test_one_part_of_a_complex_sum_is_rounded_though_the_other_is_nan():
    terms = np.array([complex(np.nan, 2**24), 1j, complex(0, 2**-10)], np.complex64)
    real, imag = REFERENCES["einsum"]("i->", point(terms)).parts
    assert np.isnan(real.low)
    assert allows(imag, np.float32(2**24)) and allows(imag, np.float32(2**24 + 2))
    assert not allows(imag, np.float32(2**24 + 64))
