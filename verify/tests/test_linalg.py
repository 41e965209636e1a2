"""A short, seeded run of verify/linalg, and planted faults that show that it can fail."""

from types import SimpleNamespace

import pytest

import tenfold as tn
from verify.linalg.check import EAGER, Mismatch, Trial
from verify.linalg.matrices import TRAITS, Form, Matrix
from verify.linalg.search import Survey
from verify.linalg.subjects import SUBJECTS

# The table of entries has these, which are the same functions as those of `tenfold` itself.
ALIASES = {"matmul", "matrix_transpose", "tensordot"}


def test_every_function_has_a_subject():
    functions = {
        name
        for name, item in vars(tn.linalg).items()
        if callable(item) and not isinstance(item, type)
    }
    assert functions - ALIASES == {name for each in SUBJECTS.values() for name in each.functions}


@pytest.mark.parametrize("name", SUBJECTS)
def test_each_subject_passes_the_eager_routes(name):
    survey = Survey(tn)
    assert survey.search(name, list(EAGER), 8, 1, shrink=False) is None
    assert survey.counts[name]["matrices"] == 8


def test_the_strategies_give_every_trait():
    survey = Survey(tn)
    assert survey.search("singular_spaces", ["values"], 20, 1) is None
    assert all(survey.counts["singular_spaces"][trait] for trait in TRAITS)


TALL = Matrix(Form.ANY, (4, 3), "complex128", (2.0, 2.0, 0.0), False, 2.0**-560, 1)
HERMITIAN = Matrix(Form.HERMITIAN, (3, 3), "float64", (3.0, -0.5, -0.5), False, 1.0, 2)


@pytest.mark.parametrize(
    ("name", "matrix", "route"),
    [
        ("singular_spaces", TALL, "jit"),
        ("eigenspaces", HERMITIAN, "jit+second"),
        ("pivoted_factors", TALL, "jit+symbolic"),
    ],
)
def test_hard_matrices_pass_the_compiled_routes(name, matrix, route):
    Trial(tn, name, matrix).check([route])


class WithSvd:
    """The library, with another `linalg.svd`."""

    def __init__(self, svd):
        self.linalg = SimpleNamespace(**vars(tn.linalg) | {"svd": svd})

    def __getattr__(self, name):
        return getattr(tn, name)


def with_rule(over_gaps, phase_term=True, outward_term=True):
    """The thin SVD with the textbook rule, into which faults can be put."""

    @tn.custom_jvp
    def svd(a):
        return tuple(tn.linalg.svd(a, full_matrices=False))

    @svd.defjvp
    def rule(primals, tangents):
        (u, s, vh), (da,) = svd(*primals), tangents
        p = tn.conj(u).T @ da @ tn.conj(vh).T
        together = over_gaps(p + tn.conj(p).T, s - s[:, None], s[0])
        apart = over_gaps(p - tn.conj(p).T, s + s[:, None], s[0])
        apart = apart if phase_term else tn.tril(apart, -1) + tn.triu(apart, 1)
        du, dvh = u @ (together + apart) / 2, (apart - together) / 2 @ vh
        if outward_term:
            du = du + over_gaps(da @ tn.conj(vh).T - u @ p, s, s[0])
            dvh = dvh + over_gaps(tn.conj(u).T @ da - p @ vh, s[:, None], s[0])
        return (u, s, vh), (du, tn.real(tn.diagonal(p)), dvh)

    return WithSvd(lambda a, full_matrices: svd(a))


def relative(x, gaps, largest):
    return x / tn.where(abs(gaps) > 1e-4 * largest, gaps, float("inf"))


def absolute(x, gaps, largest):
    return relative(x, gaps, 1)


def unguarded(x, gaps, largest):
    return relative(x, gaps, 0)


@pytest.mark.parametrize(
    ("library", "route"),
    [
        (with_rule(unguarded), "reverse"),
        (with_rule(absolute), "reverse"),
        (with_rule(relative, phase_term=False), "reverse"),
        (with_rule(relative, outward_term=False), "reverse"),
        (with_rule(relative), "second"),
    ],
    ids=["ties", "tiny scales", "complex phases", "wide and tall", "second order at ties"],
)
def test_the_search_finds_a_planted_fault(library, route):
    mismatch = Survey(library).search("singular_spaces", [route], 60, 1, shrink=False)
    assert isinstance(mismatch, Mismatch) and "is off by" in str(mismatch)
    # The script that it prints passes on the real library.
    exec(str(mismatch), {})


def test_the_rule_that_faults_are_planted_in_is_right_to_first_order():
    assert Survey(with_rule(relative)).search("singular_spaces", ["reverse"], 30, 1) is None


@pytest.mark.parametrize("route", list(EAGER)[1:])
def test_every_route_sees_a_small_error_in_a_derivative(route):
    def svd(a, full_matrices):
        return tn.linalg.svd(a + 1e-9 * (a - tn.stop_gradient(a)), full_matrices)

    with pytest.raises(Mismatch, match="is off by"):
        Trial(WithSvd(svd), "singular_spaces", TALL).check([route])
