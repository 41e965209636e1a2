"""Derivatives of factorisations at the matrices where the textbook rules fail.

verify/linalg searches such matrices at large. These cases have values that can be worked by hand.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn
from tenfold import linalg

DIRECTION = np.array([[1.0, 2.0, 0.0], [-1.0, 3.0, 2.0], [4.0, 1.0, 1.0]])
WEIGHTS = np.array([[2.0, 1.0, 3.0], [0.0, 1.0, -1.0], [1.0, 5.0, 2.0]])


def forward(f):
    return lambda t: tn.jvp(f, (t,), (1.0,))[1]


def check_slope(f, expected, **tolerances):
    for mode in (tn.grad, forward):
        assert_allclose(mode(f)(0.0), expected, **({"rtol": 1e-12, "atol": 1e-13} | tolerances))


def check_curvature(f, expected, **tolerances):
    for inner in (tn.grad, forward):
        check_slope(inner(f), expected, **tolerances)


def line(a, direction):
    return lambda t: tn.asarray(a) + t * tn.asarray(direction)


def test_a_loss_that_couples_complex_u_and_v_gets_the_phase_term():
    # For a 1 × 1 matrix, u vh is its phase, and nothing but that term moves it.
    a = line([[2.0 + 0j]], [[3j]])
    check_slope(lambda t: tn.imag(linalg.svd(a(t)).U @ linalg.svd(a(t)).Vh)[0, 0], 1.5)


def test_values_of_zero_do_not_spoil_the_leading_triple():
    a = line(np.diag([2.0, 0.0, 0.0]), DIRECTION)

    def loss(t):
        u, s, vh = linalg.svd(a(t))
        return s[0] * (u[:, 0] @ WEIGHTS @ vh[0])

    # To first order the triple gains the first row and column of the direction.
    check_slope(loss, (DIRECTION * WEIGHTS).sum() - (DIRECTION * WEIGHTS)[1:, 1:].sum())


@pytest.mark.parametrize("shape", [(3, 3), (4, 3), (3, 5)])
def test_a_block_that_opens_among_tied_values_reaches_higher_derivatives(shape):
    direction = np.random.default_rng(0).normal(size=shape)
    a = line(np.pad([[2.0]], [(0, shape[0] - 1), (0, shape[1] - 1)]), direction)
    row, column, block = direction[0, 1:], direction[1:, 0], direction[1:, 1:]
    # From the perturbation series of the Hermitian matrix [[0, a], [aᵀ, 0]].
    squares = row @ row + column @ column
    third = 1.5 * (column @ block @ row - direction[0, 0] * squares / 2)
    for largest in (lambda t: linalg.svd(a(t)).S[0], lambda t: linalg.svdvals(a(t))[0]):
        check_curvature(largest, squares / 2)
        check_curvature(tn.grad(largest), third)


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1.0, 1e170])
def test_vectors_turn_alike_at_any_scale(scale):
    # A perturbation t between values 3 and 1 turns the vectors by t / 2.
    a = line(np.diag([3.0, 1.0]), [[0.0, 1.0], [1.0, 0.0]])
    check_slope(lambda t: tn.prod(linalg.svd(scale * a(t)).U[:, 0]), 0.5)
    check_slope(lambda t: tn.prod(linalg.eigh(scale * a(t)).eigenvectors[:, 1]), 0.5)


@pytest.mark.parametrize("scale", [1e-100, 1.0])
def test_broadening_is_a_share_of_the_largest_value(scale):
    gap = 2.0**-20
    a = line(np.diag([1.0 + gap, 1.0]), [[0.0, 1.0], [1.0, 0.0]])
    for vector in (
        lambda x, **options: linalg.svd(x, **options).U[:, 0],
        lambda x, **options: linalg.eigh(x, **options).eigenvectors[:, 1],
        lambda x, **options: tn.real(linalg.eig(x, **options).eigenvectors[:, 0]),
        lambda x, **options: linalg.svd_truncated(x, **options).U[:, 0],
    ):
        for broadening, expected in ((None, 1 / gap), (gap / 2, 1 / gap), (2 * gap, 0)):

            def turn(t, vector=vector, broadening=broadening):
                return tn.prod(vector(scale * a(t), broadening=broadening))

            check_slope(turn, expected, rtol=1e-8)


def test_a_tie_that_the_perturbation_keeps_needs_no_care():
    b = line([[2.0, 1.0], [1.0, 3.0]], [[1.0, 2.0], [2.0, -1.0]])
    weights = np.arange(16.0).reshape(4, 4)

    def doubled(t):
        return tn.reshape(tn.einsum("ij,kl->ikjl", b(t), tn.eye(2)), (4, 4))

    def by_eigh(t):
        values, vectors = linalg.eigh(doubled(t))
        return tn.sum((vectors * values**3) @ vectors.T * weights)

    def by_products(t):
        return tn.sum(doubled(t) @ doubled(t) @ doubled(t) * weights)

    check_slope(by_eigh, tn.grad(by_products)(0.0))
    check_curvature(by_eigh, tn.grad(tn.grad(by_products))(0.0))


def test_low_rank_needs_a_gap_only_at_the_cut():
    a = line(np.diag([2.0, 2.0, 1.0]), DIRECTION)
    # Between kept 2 and dropped 1, an element gains (4 of its own + 2 of its mirror image) / 3.
    expected = (4 * DIRECTION + 2 * DIRECTION.T) / 3
    expected[:2, :2], expected[2, 2] = DIRECTION[:2, :2], 0
    check_slope(lambda t: tn.sum(linalg.low_rank(a(t), 2) * WEIGHTS), (expected * WEIGHTS).sum())


@pytest.mark.parametrize("truncation", ["low_rank", "svd_truncated", "eigh_truncated"])
def test_tiny_gaps_among_dropped_values_cost_no_digits(truncation):
    generator = np.random.default_rng(1)
    q = np.linalg.qr(generator.normal(size=(6, 6))).Q
    direction, weights = generator.normal(size=(2, 6, 6))

    def curvature(tail):
        a = line((q * [2, 1, *tail]) @ q.T, direction)

        def loss(t):
            kept = getattr(linalg, truncation)(a(t), 2)
            if truncation != "low_rank":
                vectors = kept[truncation == "eigh_truncated"]
                kept = vectors @ vectors.T
            return tn.sum(kept * weights)

        return tn.grad(tn.grad(loss))(0.0)

    assert_allclose(
        curvature([4e-13, 3e-13, 2e-13, 0]), curvature([0, 0, 0, 0]), rtol=1e-10, equal_nan=False
    )


def test_low_rank_that_drops_nothing_is_the_identity_even_at_zero():
    a = line(np.zeros((3, 2)), DIRECTION[:, :2])
    expected = (DIRECTION * WEIGHTS)[:, :2].sum()
    check_slope(lambda t: tn.sum(linalg.low_rank(a(t), 2) * WEIGHTS[:, :2]), expected)


def test_qr_of_a_wide_matrix():
    # r[0, 2]² = (2 x + 4 y)² / (x² + 16), at x = 3 + t and y = 1 + t.
    a = line([[3.0, 1.0, 2.0], [4.0, 0.0, 1.0]], [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
    check_slope(lambda t: linalg.qr(a(t)).R[0, 2] ** 2, 2 * 10 * 6 / 25 - 100 * 6 / 625)


@pytest.mark.parametrize("second_column", [[0.0, 0.0], [0.3, 0.4]])
def test_a_dependent_column_does_not_spoil_those_before_it(second_column):
    # q[0, 0]² = x² / (x² + 16), at x = 3 + t.
    a = line(np.column_stack([[3.0, 4.0], second_column]), [[1.0, 2.0], [0.0, -1.0]])
    check_slope(lambda t: linalg.qr(a(t)).Q[0, 0] ** 2, 32 * 3 / 25**2)
    check_curvature(lambda t: linalg.qr(a(t)).Q[0, 0] ** 2, 32 * (16 - 27) / 25**3)


def test_a_tiny_column_is_not_a_dependent_one():
    a = line([[1.0, 0.0], [0.0, 1e-30], [0.0, 0.0]], [[0.0, 0.0], [0.0, 0.0], [0.0, 1e-30]])
    check_slope(lambda t: linalg.qr(a(t), fix_phases=True).Q[2, 1], 1)


def test_eig_keeps_its_own_normalisation():
    a = np.random.default_rng(2).normal(size=(3, 3))
    for matrix in (a, a + 1j * WEIGHTS):
        tn.gradcheck(lambda x: linalg.eig(x).eigenvectors, (tn.asarray(matrix),))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize("n", [6, 8, 16, 40])
def test_the_repeated_zeros_of_eig_do_not_spoil_its_leading_pair(n, dtype):
    generator = np.random.default_rng(n)
    direction = generator.normal(size=(n, n))
    precision = 200 * np.finfo(dtype).eps
    for x, y in (np.ones((2, n)), generator.integers(1, 4, (2, n))):
        a = np.outer(x, y).astype(dtype)
        values, vectors = map(np.asarray, linalg.eig(tn.stack([a.T, a])))
        assert np.linalg.cond(vectors[1]) < 1e3
        assert_allclose(a @ vectors[1], vectors[1] * values[1], atol=precision * (x @ y))

        def leading(t, a=a):
            values = linalg.eigvals(a + tn.astype(t * tn.asarray(direction), a.dtype))
            return tn.max(tn.real(values))

        # The left and right vectors are y and x, and all the other values are zero.
        slope = y @ direction @ x / (x @ y)
        curvature = 2 * (y @ direction @ direction @ x / (x @ y) - slope**2) / (x @ y)
        check_slope(leading, slope, atol=precision)
        check_curvature(leading, curvature, atol=precision)


def test_a_defective_matrix_has_no_derivative_of_eig():
    jordan = np.array([[2.0, 1.0, 1.0], [0.0, 0.0, 1.0], [0.0, 0.0, 0.0]])
    for a in (jordan, jordan.T):
        with pytest.raises(tn.NumericalError, match="must invert the eigenvectors"):
            tn.grad(lambda x: tn.max(tn.real(linalg.eigvals(x))))(tn.asarray(a))


@pytest.mark.parametrize("name", ["svdvals", "eigvalsh", "eigvals"])
def test_values_and_their_gradient_take_one_decomposition(name):
    gradient = tn.value_and_grad(lambda a: tn.sum(tn.abs(getattr(linalg, name)(a))))
    assert tn.graph_of(gradient, tn.asarray(WEIGHTS)).count(f"tenfold.linalg.{name[:3]}") == 1


FACTORISATIONS = "svd svdvals eigh eigvalsh eig eigvals qr qr_pivoted lu lu_full_pivot cholesky"
FACTORISATIONS += " svd_truncated eigh_truncated"


def total(name, **options):
    def loss(a):
        results = tn.tree_leaves(getattr(linalg, name)(a, **options))
        return sum(
            tn.sum(tn.abs(x) ** 2 * 0.5 + tn.real(x)) for x in results if x.dtype != tn.int64
        )

    return loss


@pytest.mark.parametrize("name", FACTORISATIONS.split())
def test_empty_matrices_have_empty_derivatives(name):
    shapes = [(0, 0), (0, 2, 2)] + ([(0, 3), (3, 0)] if name[0] in "sql" else [])
    for shape in shapes:
        a = tn.zeros(shape)
        assert tn.jvp(tn.grad(total(name)), (a,), (a,))[1].shape == shape


@pytest.mark.parametrize("name", FACTORISATIONS.split())
def test_a_failed_matrix_spoils_only_its_own_gradient(name):
    good = WEIGHTS @ WEIGHTS.T
    batch = tn.asarray(np.stack([good * np.inf, good]))
    gradient = np.asarray(tn.grad(total(name, nan_on_failure=True))(batch))
    assert np.isnan(gradient[0]).any()
    assert np.isfinite(gradient[1]).all()
    assert_allclose(gradient[1], tn.grad(total(name))(tn.asarray(good)), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("name", FACTORISATIONS.replace("cholesky", "").split())
def test_the_zero_matrix_has_finite_derivatives(name):
    product = tn.jvp(tn.grad(total(name)), (tn.zeros((3, 3)),), (tn.asarray(DIRECTION),))
    assert np.isfinite(product).all()


def test_a_loss_of_the_values_alone_pays_for_one_product():
    a = tn.asarray(WEIGHTS)
    for values in (lambda x: linalg.svd(x).S, lambda x: linalg.eigh(x).eigenvalues):
        text = tn.graph_of(tn.grad(lambda x, values=values: tn.sum(values(x))), a)
        assert text.count("dot_general") == 1 and "_division" not in text


def test_a_saved_gradient_can_be_differentiated_again(tmp_path):
    def loss(a):
        return tn.sum(linalg.svd(a, fix_phases=True).U * WEIGHTS)

    a, path = tn.asarray(DIRECTION), tmp_path / "gradient.graph"
    tn.save_graph(path, tn.trace_graph(tn.grad(loss), tn.Spec(a.dtype, a.shape)))
    loaded = tn.load_graph(path)
    assert_allclose(
        tn.jacfwd(loaded)(a), tn.hessian(loss)(a), rtol=1e-12, atol=1e-13, equal_nan=False
    )
