"""Factors are held to the equations that define them, and all else to what the CPU gives."""

import itertools

import numpy as np
import pytest

import tenfold as tn
from verify import standin

la = tn.linalg
# Each kernel that the stand-in builds takes a compiler's run, so there two dtypes stand for four.
DTYPES = [np.float64, np.complex64]
DTYPES += [np.float32, np.complex128] if standin.on_real_gpu() else []
every_dtype = pytest.mark.parametrize("dtype", DTYPES)
# One matrix, a batch for the batched functions, and a batch that takes a call for each.
SHAPES = [
    (1, 5, 5),
    (6, 5, 3),
    (6, 3, 5),
    (6, 4, 4),
    (2, 40, 35),
    (2, 35, 40),
    (2, 0, 3),
    (0, 3, 3),
]
SHAPES += [(1, 1, 1), (3, 1, 1), (1, 300, 300), (40000, 2, 2)] if standin.on_real_gpu() else []


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def on_gpu(function, *arrays, **options):
    results = function(*(tn.asarray(x, device="cuda") for x in arrays), **options)
    assert all(x.device == tn.cuda(0) for x in tn.tree_leaves(results))
    return tn.tree_map(lambda x: np.asarray(x.to("cpu")), results)


def assert_close(got, expected, scale=None):
    assert got.shape == np.shape(expected)
    scale = np.max(np.abs(expected), initial=0) if scale is None else scale
    bound = 32 * np.finfo(got.dtype).eps * (2 + max(got.shape[-2:], default=0)) * scale
    assert np.max(np.abs(got - expected), initial=0) <= bound


def assert_orthonormal(q):
    product = adjoint(q) @ q
    assert_close(product, np.broadcast_to(np.eye(q.shape[-1]), product.shape))


def check_svd(a, full=False):
    u, s, vh = on_gpu(la.svd, a, full_matrices=full)
    k = s.shape[-1]
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    assert_close(s, np.linalg.svd(a, compute_uv=False))
    assert_close(on_gpu(la.svdvals, a), s)


def check_qr(a, mode="reduced"):
    q, r = on_gpu(la.qr, a, mode=mode)
    assert_orthonormal(q)
    assert_close(q @ r, a)
    assert np.array_equal(r, np.triu(r))
    assert np.all(np.diagonal(r, 0, -2, -1).imag == 0)


def check_lu(a):
    rows, lower, upper = on_gpu(la.lu, a)
    assert_close(lower @ upper, np.take_along_axis(a, rows[..., None], -2))


def check_eigh(a):
    values, vectors = on_gpu(la.eigh, a)
    hermitian = a / 2 + adjoint(a) / 2
    assert_orthonormal(vectors)
    assert_close(vectors * values[..., None, :] @ adjoint(vectors), hermitian)
    assert_close(on_gpu(la.eigvalsh, a), np.linalg.eigvalsh(hermitian))


@every_dtype
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_factors_satisfy_the_equations_that_define_them(shape, dtype):
    a = random(shape, dtype)
    for full in (False, True):
        check_svd(a, full)
        check_qr(a, "complete" if full else "reduced")
    check_lu(a)

    a = a[:, : min(shape[1:]), : min(shape[1:])]
    check_eigh(a)
    values, vectors = on_gpu(la.eig, a)
    assert_close(a @ vectors, vectors * values[..., None, :], np.max(np.abs(a), initial=0))
    assert_close(np.linalg.norm(vectors, axis=-2), np.ones(values.shape))
    assert np.array_equal(on_gpu(la.eigvals, a), values)
    definite = a @ adjoint(a) + np.eye(a.shape[-1], dtype=dtype)
    lower = on_gpu(la.cholesky, definite)
    assert_close(lower @ adjoint(lower), definite)
    assert np.array_equal(lower, np.tril(lower))


@every_dtype
@pytest.mark.parametrize("check", [check_svd, check_qr, check_lu, check_eigh])
def test_deficient_tiny_and_huge_matrices(check, dtype):
    info = np.finfo(dtype)
    a = random((4, 4), dtype)
    awkward = [0 * a, np.ones_like(a), np.eye(4), a * [1, 0, 1, 0], a * [1, 1e-6, 1e-12, 1e-18]]
    for matrix in [*awkward, a * (info.tiny / info.eps), a * (info.max / 256)]:
        for count in (1, 6):
            check(np.stack([matrix] * count).astype(dtype))


@every_dtype
@pytest.mark.parametrize(("count", "n"), [(6, 4), (2, 40)])
def test_solvers_are_right_with_every_option(count, n, dtype):
    a = random((count, n, n), dtype) / n + np.eye(n, dtype=dtype)
    b = random((count, n, 3), dtype, 1)
    assert_close(a[:, ::-1] @ on_gpu(la.solve, a[:, ::-1], b), b)
    for lower, unit, transposes, right in itertools.product([False, True], repeat=4):
        options = {
            "lower": lower,
            "unit_diagonal": unit,
            "adjoint": transposes,
            "from_right": right,
        }
        sides = b.mT if right else b
        expected = np.asarray(la.triangular_solve(a, sides, **options))
        assert_close(on_gpu(la.triangular_solve, a, sides, **options), expected)


@pytest.mark.parametrize(
    "function", [la.svdvals, la.eigvalsh, la.eigvals, la.qr, la.cholesky, la.inv]
)
def test_a_matrix_that_is_not_finite_fails_alone(function):
    a = random((6, 4, 4)) + 8 * np.eye(4)
    expected = tn.tree_leaves(on_gpu(function, a))
    a[4, 1, 2] = np.inf
    with pytest.raises(tn.NumericalError, match=r"matrix at \[4\] holds NaN or an infinity"):
        on_gpu(function, a)
    results = tn.tree_leaves(on_gpu(function, a, nan_on_failure=True))
    for got, sound in zip(results, expected, strict=True):
        assert_close(got[:4], sound[:4])
        assert np.all(np.isnan(got[4]))


@pytest.mark.parametrize("count", [1, 6])
def test_singular_and_indefinite_matrices_fail(count):
    a = np.ones((count, 4, 4))
    for function, message in [(la.inv, "is singular"), (la.cholesky, "is not positive definite")]:
        with pytest.raises(tn.NumericalError, match=message):
            on_gpu(function, a)
        assert np.all(np.isnan(on_gpu(function, a, nan_on_failure=True)))


@pytest.mark.skipif(standin.on_real_gpu(), reason="only the stand-in can be made to stall")
def test_what_jacobis_method_leaves_goes_to_another(monkeypatch):
    monkeypatch.setenv("TENFOLD_STANDIN_JACOBI_STALLS", "1")
    check_svd(random((6, 4, 4)))


@pytest.mark.parametrize("function", [la.qr_pivoted, la.lu_full_pivot])
def test_column_pivots_are_refused(function):
    with pytest.raises(tn.UnsupportedError, match=f"{function.__name__}: this has no GPU form"):
        on_gpu(function, np.eye(2))


def test_compiled_values_and_gradients_are_the_cpus():
    def loss(a):
        u, s, vh = la.svd(a)
        parts = [
            u @ (vh * s[..., None]),
            la.qr(a).R,
            la.eigh(a).eigenvectors,
            la.solve(a, a.mT),
        ]
        return sum(tn.sum(part * part * a) for part in parts)

    compiled = tn.jit(tn.value_and_grad(loss), dynamic=True)
    for n in (4, 5):
        a = random((6, n, n)) + np.diag(4.0 * np.arange(1, n + 1))
        for got, expected in zip(
            on_gpu(compiled, a), tn.value_and_grad(loss)(tn.asarray(a)), strict=True
        ):
            np.testing.assert_allclose(got, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    "function",
    [la.det, la.slogdet, la.expm, la.pinv, la.matrix_rank, la.norm, tn.vmap(tn.grad(la.det))],
)
def test_functions_are_the_cpus(function):
    a = random((6, 4, 4))
    a[1] *= 10
    a[2, 0] = 0
    expected = tn.tree_leaves(function(tn.asarray(a)))
    for got, wanted in zip(tn.tree_leaves(on_gpu(function, a)), expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-9, atol=1e-9)


@every_dtype
def test_eig_gives_independent_vectors_for_the_zeros_of_a_matrix_of_rank_one(dtype):
    left, right = np.random.default_rng(0).integers(1, 5, (2, 200, 4))
    a = (left[:, :, None] * right[:, None, :]).astype(dtype)
    values, vectors = (np.asarray(y.to("cpu")) for y in la.eig(tn.asarray(a, device="cuda")))
    assert np.linalg.svd(vectors, compute_uv=False).min() > 0.01
    assert np.abs(a @ vectors - vectors * values[:, None, :]).max() < 1000 * np.finfo(dtype).eps
