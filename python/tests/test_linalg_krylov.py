"""CG, GMRES and Lanczos on operators too large for one cycle. verify/linalg has small hard ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn
from tenfold import linalg

N = 60
GRID = np.arange(1, N + 1) * np.pi / (N + 1)


def laplacian(x):
    """Its eigenvalues are 2 - 2 cos(GRID)."""
    edged = tn.pad(x, [(1, 1)])
    return 2 * x - edged[2:] - edged[:-2]


def drift(x):
    return laplacian(x) + (0.3 + 0.5j) * tn.roll(x, 1) + x


def dense(operator):
    return np.stack([operator(tn.asarray(axis)) for axis in np.eye(N)], 1)


B = np.random.default_rng(0).normal(size=N)


@pytest.mark.parametrize(
    ("solver", "operator", "options"),
    [(linalg.cg, laplacian, {}), (linalg.gmres, drift, {"restart": 7}), (linalg.gmres, drift, {})],
)
def test_the_residual_is_within_the_tolerance_at_any_scale(solver, operator, options):
    for scale in (1e-200, 1.0, 1e200):
        for tolerance in (1e-4, 1e-11):
            x = solver(operator, B * scale, tolerance=tolerance, **options)
            residual = np.linalg.norm(operator(x / scale) - B) / np.linalg.norm(B)
            assert residual <= tolerance * 1.01


@pytest.mark.parametrize("solver", [linalg.cg, linalg.gmres])
class TestLinearSolvers:
    def test_vectors_may_have_any_shape(self, solver):
        for shape in ((), (0,), (2, 3, 2)):
            b = np.arange(1, np.prod(shape) + 1, dtype=int).reshape(shape)
            assert_allclose(solver(lambda x, b=b: x * b, b), np.ones(shape), strict=True)

    def test_a_side_of_zero_gives_zero_whatever_the_start(self, solver):
        assert solver(laplacian, tn.zeros(N), start=B).tolist() == [0] * N

    def test_a_good_start_or_preconditioner_needs_few_steps(self, solver):
        inverse = tn.asarray(np.linalg.inv(dense(laplacian)))
        for aid in ({"start": inverse @ B}, {"preconditioner": lambda x: inverse @ x}):
            assert_allclose(solver(laplacian, B, max_iterations=1, **aid), inverse @ B, rtol=1e-9)
        with pytest.raises(tn.NumericalError, match="did not converge"):
            solver(laplacian, B, max_iterations=1)

    def test_derivatives_are_those_of_the_exact_solution(self, solver):
        # The start and the preconditioner vary too, and an integer is captured.
        def total(shift, count):
            x = solver(
                lambda x: laplacian(x) + shift * count * x,
                B,
                start=B * shift,
                preconditioner=lambda x: x / (2 + shift),
            )
            return x @ B

        def curvature(count):
            return tn.grad(tn.grad(total))(0.25, count)

        powers = [np.linalg.matrix_power(dense(laplacian) + k * np.eye(N) / 4, -3) for k in (1, 2)]
        expected = [2 * k * k * B @ power @ B for k, power in zip((1, 2), powers, strict=True)]
        assert_allclose(tn.vmap(curvature)(tn.asarray([1, 2])), expected, rtol=1e-8)

    def test_failure_is_an_error_or_nan_for_that_item(self, solver):
        def solve(weights, **options):
            return solver(lambda x: weights * x, tn.ones(2), **options)

        batch = tn.asarray([[1.0, 0.0], [2.0, 4.0], [np.nan, 1.0]])
        for item in (0, 2):
            with pytest.raises(tn.NumericalError, match=f"{solver.__name__}: .*nan_on_failure"):
                solve(batch[item])
        found = tn.vmap(lambda weights: solve(weights, nan_on_failure=True))(batch)
        assert_allclose(found, [[np.nan] * 2, [0.5, 0.25], [np.nan] * 2])

    @pytest.mark.parametrize("constant", [1, 1e-200])
    def test_an_operator_with_a_constant_term_is_refused(self, solver, constant):
        def solve(b, **options):
            return solver(lambda x: 2 * x + constant, b, **options)

        b = tn.full(2, 3.0 * constant)
        for run in solve, tn.jit(solve):
            with pytest.raises(tn.NumericalError, match="not linear"):
                run(b)
        assert tn.all(tn.isnan(solve(b, nan_on_failure=True)))


def test_compiled_code_reports_failure_and_serves_every_size():
    solve = tn.jit(lambda weights: linalg.cg(lambda x: weights * x, weights**2), dynamic=True)
    for n in (3, 20):
        assert_allclose(solve(tn.arange(1.0, n)), np.arange(1.0, n), rtol=1e-8)
    with pytest.raises(tn.NumericalError, match="cg: the iteration met NaN"):
        solve(tn.asarray([1.0, np.inf]))
    assert solve.cache_statistics().entries == 1


@pytest.mark.parametrize("basis_size", [6, 24, 100])
@pytest.mark.parametrize("largest", [False, True])
def test_lanczos_finds_either_end(largest, basis_size):
    k = N if largest else 1
    value, vector = linalg.lanczos(
        laplacian, B, largest=largest, basis_size=basis_size, max_iterations=5000
    )
    exact = np.sin(k * GRID) * np.sqrt(2 / (N + 1))
    assert_allclose(value, 2 - 2 * np.cos(GRID[k - 1]), rtol=1e-12)
    assert_allclose(vector, exact * np.sign(exact @ B), atol=1e-7)


def test_lanczos_stops_in_a_space_that_the_operator_does_not_leave():
    levels = tn.asarray([-1.0, 0.0, 2.0, 3.0])
    for start, expected in (([0, 1, 0, 0], 0), ([0, 0, 1, 1], 2), ([1e-6, 0, 1, 1], -1)):
        assert_allclose(
            linalg.lanczos(lambda x: levels * x, start).eigenvalue, expected, atol=1e-15
        )
    assert float(linalg.lanczos(lambda x: 0 * x, [3.0, 4.0]).eigenvalue) == 0
    assert float(linalg.lanczos(lambda x: -5 * x, 2.0).eigenvalue) == -5


def test_lanczos_gives_the_perturbation_series():
    potential = np.cos(3 * GRID) + GRID

    def energy(strength):
        return linalg.lanczos(lambda x: laplacian(x) + strength * potential * x, B).eigenvalue

    values, vectors = np.linalg.eigh(dense(laplacian))
    couplings = vectors.T @ (potential * vectors[:, 0])
    second = 2 * np.sum(couplings[1:] ** 2 / (values[0] - values[1:]))
    assert_allclose(tn.grad(energy)(0.0), couplings[0], rtol=1e-7)
    assert_allclose(tn.hessian(energy)(0.0), second, rtol=1e-6)


def test_a_tied_eigenvalue_has_a_derivative_while_it_stays_tied():
    levels = tn.asarray([1.0, 1.0, 2.0, 5.0])

    def energy(t):
        return linalg.lanczos(lambda x: levels * t**2 * x, tn.ones(4)).eigenvalue

    assert_allclose(tn.jvp(tn.value_and_grad(energy), (3.0,), (1.0,)), [[9, 6], [6, 2]])


def identity(x):
    return x


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.cg(np.eye(N), B), tn.DTypeError, "cg: "),
        (lambda: linalg.cg(lambda x: x[1:], B), tn.ShapeError, "must keep the shape"),
        (lambda: linalg.cg(lambda x: None, B), tn.DTypeError, "None"),
        (lambda: linalg.cg(lambda x: 1 / 0, B), ZeroDivisionError, "zero"),
        (lambda: linalg.cg(identity, B, preconditioner=tn.sum), tn.ShapeError, "preconditioner"),
        (lambda: linalg.cg(identity, B, start=B[1:]), tn.ShapeError, "start"),
        (lambda: linalg.cg(identity, B, tolerance=0), tn.ArgumentError, "tolerance"),
        (lambda: linalg.cg(identity, B, max_iterations=0), tn.ArgumentError, "max_iterations"),
        (lambda: linalg.cg(identity, tn.full(4, 1e308)), tn.NumericalError, "NaN or an infinity"),
        (lambda: linalg.cg(identity, B * np.inf), tn.NumericalError, "NaN or an infinity"),
        (lambda: linalg.gmres(identity, B, restart=0), tn.ArgumentError, "restart"),
        (lambda: linalg.gmres(tn.square, B), tn.NumericalError, "linear"),
        (lambda: linalg.lanczos(identity, B, basis_size=1), tn.ArgumentError, "basis_size"),
        (lambda: linalg.lanczos(identity, B[:0]), tn.ShapeError, "no eigenvalue"),
        (lambda: linalg.lanczos(identity, B * 0), tn.NumericalError, "start that is not zero"),
        (lambda: linalg.lanczos(drift, B), tn.NumericalError, "Hermitian"),
        (lambda: linalg.lanczos(laplacian, B, max_iterations=5), tn.NumericalError, "converge"),
    ],
)
def test_bad_input_is_a_typed_error(call, error, message):
    with pytest.raises(error, match=message):
        call()
