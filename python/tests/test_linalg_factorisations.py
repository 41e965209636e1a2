"""Factors are held to the equations that define them, and values to NumPy's."""

import itertools

import numpy as np
import pytest

import tenfold as tn

la = tn.linalg
DTYPES = [np.float32, np.float64, np.complex64, np.complex128]
# Both sides of each size at which a kernel gives way to LAPACK, and of LAPACK's own thresholds.
ORDERS = [0, 1, 2, 3, 8, 13, 17, 33, 140]
SHAPES = [(n, n) for n in ORDERS]
SHAPES += [(0, 3), (3, 0), (1, 5), (5, 1), (3, 7), (7, 3), (40, 9), (9, 40), (300, 35), (35, 300)]
SHAPES += [(60, 45), (45, 60), (2000, 2), (2, 3, 4, 5), (0, 3, 3), (700, 4, 3)]
every_dtype = pytest.mark.parametrize("dtype", DTYPES)


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal(shape)
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def arrays(results):
    return [np.asarray(x) for x in results]


def assert_close(got, expected, scale=None):
    """Within a backward error that grows with the longest side."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert got.shape == expected.shape
    scale = np.max(np.abs(expected), initial=0) if scale is None else scale
    bound = 8 * np.finfo(got.dtype).eps * (2 + max(got.shape[-2:], default=0)) * scale
    assert np.all(np.abs(got - expected) <= bound)


def assert_orthonormal(q):
    product = adjoint(q) @ q
    assert_close(product, np.broadcast_to(np.eye(q.shape[-1]), product.shape))


def check_svd(a, full=False, **options):
    u, s, vh = arrays(la.svd(a, full_matrices=full, **options))
    m, n = a.shape[-2:]
    k = min(m, n)
    assert (u.shape[-1], vh.shape[-2]) == ((m, n) if full else (k, k))
    assert (u.dtype, s.dtype, vh.dtype) == (a.dtype, a.real.dtype, a.dtype)
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
    assert np.all(s[..., :-1] >= s[..., 1:])
    assert not np.any(np.signbit(s))
    assert_close(la.svdvals(a), s)
    return u, s, vh


def check_eigh(a, **options):
    values, vectors = arrays(la.eigh(a, **options))
    assert (values.dtype, vectors.dtype) == (a.real.dtype, a.dtype)
    assert_orthonormal(vectors)
    assert_close(vectors * values[..., None, :] @ adjoint(vectors), a / 2 + adjoint(a) / 2)
    assert np.all(values[..., :-1] <= values[..., 1:])
    assert_close(la.eigvalsh(a), values)
    return values, vectors


def check_qr(a, mode="reduced", **options):
    q, r = arrays(la.qr(a, mode=mode, **options))
    assert q.shape[-1] == (a.shape[-2] if mode == "complete" else min(a.shape[-2:]))
    assert_orthonormal(q)
    assert_close(q @ r, a)
    assert np.array_equal(r, np.triu(r))
    assert np.all(np.diagonal(r, 0, -2, -1).imag == 0)
    return q, r


def check_lu(a):
    rows, lower, upper = arrays(la.lu(a))
    assert np.array_equal(np.sort(rows), np.broadcast_to(np.arange(a.shape[-2]), rows.shape))
    assert_close(lower @ upper, np.take_along_axis(a, rows[..., None], -2))
    assert np.array_equal(lower, np.tril(lower))
    assert np.array_equal(upper, np.triu(upper))
    assert np.all(np.diagonal(lower, 0, -2, -1) == 1)
    # Complex pivots are chosen by |re| + |im|.
    assert np.all(np.abs(lower) <= (1.42 if np.iscomplexobj(a) else 1))


@every_dtype
def test_svd_of_any_shape(dtype):
    for shape, full in itertools.product(SHAPES, [False, True]):
        if not full or max(shape[-2:]) <= 300:
            check_svd(random(shape, dtype), full)


@every_dtype
def test_qr_of_any_shape(dtype):
    for shape, mode in itertools.product(SHAPES, ["reduced", "complete"]):
        if mode == "complete" and max(shape[-2:]) > 300:
            continue
        a = random(shape, dtype)
        check_qr(a, mode)
        q, r, columns = arrays(la.qr_pivoted(a, mode=mode))
        assert_orthonormal(q)
        assert_close(q @ r, np.take_along_axis(a, columns[..., None, :], -1))
        pivots = np.abs(np.diagonal(r, 0, -2, -1))
        assert np.all(pivots[..., 1:] <= pivots[..., :-1] * 1.001)


@every_dtype
def test_lu_of_any_shape(dtype):
    for shape in SHAPES:
        a = random(shape, dtype)
        check_lu(a)
        rows, columns, lower, upper = arrays(la.lu_full_pivot(a))
        permuted = np.take_along_axis(a, rows[..., None], -2)
        assert_close(lower @ upper, np.take_along_axis(permuted, columns[..., None, :], -1))
        assert np.all(np.abs(lower) <= 1.000001)
        assert np.all(np.abs(upper) <= np.abs(np.diagonal(upper, 0, -2, -1))[..., None] * 1.000001)


@every_dtype
def test_square_factorisations_of_any_order(dtype):
    for shape in [(n, n) for n in ORDERS] + [(2, 3, 4, 4), (500, 3, 3)]:
        a = random(shape, dtype)
        check_eigh(a)

        values, vectors = arrays(la.eig(a))
        assert values.dtype == vectors.dtype == np.result_type(dtype, np.complex64)
        assert_close(a @ vectors, vectors * values[..., None, :], np.max(np.abs(a), initial=0))
        assert_close(np.linalg.norm(vectors, axis=-2), np.ones(values.shape))
        assert np.array_equal(la.eigvals(a), values)

        definite = a @ adjoint(a) + np.eye(shape[-1], dtype=dtype)
        lower = np.asarray(la.cholesky(definite + (a - adjoint(a))))
        assert_close(lower @ adjoint(lower), definite)
        assert np.array_equal(lower, np.tril(lower))
        assert np.array_equal(la.cholesky(definite, upper=True), adjoint(la.cholesky(definite)))


def awkward_matrices(n, dtype):
    """What random matrices never are: tied, deficient, graded, and at the ends of the range."""
    info = np.finfo(dtype)
    a = random((n, n), dtype)
    basis = np.linalg.qr(a)[0]
    steps = np.logspace(0, np.log10(info.tiny) * 0.9, n)
    shift = np.eye(n, k=1)
    yield from (np.zeros((n, n)), np.eye(n), -np.eye(n)[::-1], np.ones((n, n)), shift, shift.T)
    yield from (basis, np.outer(a[0], a[1]), a * (np.arange(n) % 2), a * steps, (a * steps).T)
    yield from (a * np.sqrt(np.outer(steps, steps)), (a * steps)[::-1, ::-1], np.diag(steps))
    yield np.diag(np.abs(np.arange(n) - n // 2)) + shift + shift.T
    yield np.diag(np.arange(n) % 3) + shift
    yield np.eye(n) + info.eps * a
    yield basis * np.where(np.arange(n) < n // 2, 1, 1e-9) @ adjoint(basis)
    yield from (a * (info.tiny / info.eps), a * (info.max / (64 * n)))


@every_dtype
@pytest.mark.parametrize("n", [2, 3, 5, 8, 16, 40])
def test_awkward_matrices(n, dtype):
    for matrix in awkward_matrices(n, dtype):
        a = matrix.astype(dtype)
        for part in (a, a[:, : n // 2], a[: n // 2]):
            check_svd(part, full=True)
            check_qr(part, "complete")
            check_lu(part)
        check_eigh(a)


def test_values_are_numpys():
    a = random((9, 9), np.complex128)
    assert_close(la.svdvals(a), np.linalg.svd(a, compute_uv=False))
    assert_close(la.eigvalsh(a + adjoint(a)), np.linalg.eigvalsh(a + adjoint(a)))
    assert_close(np.sort(np.asarray(la.eigvals(a))), np.sort(np.linalg.eigvals(a)))


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_fixed_phases_make_factors_unique(dtype):
    def assert_largest_is_positive(columns):
        largest = np.take_along_axis(columns, np.argmax(np.abs(columns), 0)[None], 0)
        assert_close(largest, np.abs(largest))

    for shape, full in itertools.product([(5, 3), (3, 5), (4, 4)], [False, True]):
        a = random(shape, dtype)
        u, _, vh = check_svd(a, full, fix_phases=True)
        assert_largest_is_positive(u)
        assert_largest_is_positive(vh[min(shape) :].T)
        r = check_qr(a, "complete" if full else "reduced", fix_phases=True)[1]
        assert np.all(np.diagonal(r).real > 0)
    assert_largest_is_positive(check_eigh(a, fix_phases=True)[1])
    assert_largest_is_positive(np.asarray(la.eig(a, fix_phases=True).eigenvectors))
    check_svd(np.zeros((0, 2), dtype), True, fix_phases=True)
    # Both elements of each vector are equally large, so the first is the positive one.
    flip = np.array([[0, 1], [1, 0]], dtype)
    assert_close(check_eigh(flip, fix_phases=True)[1], np.array([[1, 1], [-1, 1]]) / np.sqrt(2))


@every_dtype
def test_solvers_with_every_option_and_layout(dtype):
    for n, width in [(0, 2), (1, 1), (3, 0), (3, 1), (4, 5), (30, 1), (30, 4)]:
        a = random((n, n), dtype) / (n + 1) + np.eye(n, dtype=dtype)
        b = random((n, width), dtype, 1)
        views = [tn.asarray(a), tn.asarray(a.T.copy()).mT, tn.asarray(np.repeat(a, 2, 1))[:, ::2]]
        views.append(tn.asarray(a[::-1].copy())[::-1])
        for view in views:
            assert_close(a[::-1] @ np.asarray(la.solve(view[::-1], b)), b)
            for lower, unit, transposes, right in itertools.product([False, True], repeat=4):
                t = np.tril(a) if lower else np.triu(a)
                t = np.where(np.eye(n, dtype=bool), 1, t) if unit else t
                t = adjoint(t) if transposes else t
                options = {"lower": lower, "unit_diagonal": unit, "adjoint": transposes}
                x = la.triangular_solve(view, b.T if right else b, from_right=right, **options)
                assert_close((np.asarray(x) @ t).T if right else t @ np.asarray(x), b)


def test_batches_broadcast_and_a_lone_axis_is_a_vector():
    a = random((2, 1, 3, 3)) + 4 * np.eye(3)
    for b in (random((4, 3, 2)), random(3), random((3, 3), np.complex64), np.arange(3)):
        assert_close(la.solve(a, b), np.linalg.solve(a, b))
        assert_close(la.triangular_solve(a, b), np.linalg.solve(np.triu(a), b))
    x = la.triangular_solve(a[0, 0], np.ones(3), from_right=True)
    assert_close(np.asarray(x) @ np.triu(a[0, 0]), np.ones(3))


@pytest.mark.parametrize("n", [3, 40])
def test_subnormal_pivots_are_divided_by(n):
    a = (np.tril(np.ones((n, n))) + np.triu(np.ones((n, n)), n - 1)) * 2.0**-1040
    a[0, -1] *= 2
    b = a @ np.ones((n, 2))
    assert_close(la.solve(a, b), np.ones((n, 2)))
    assert_close(la.triangular_solve(a, np.tril(a) @ np.ones((n, 2)), lower=True), np.ones((n, 2)))


def test_what_is_not_read_may_be_anything():
    a = np.array([[np.nan, 2], [np.inf, np.nan]])
    assert la.triangular_solve(a, [5.0, 1.0], unit_diagonal=True).tolist() == [3, 1]


FUNCTIONS = [la.svd, la.svdvals, la.eigh, la.eigvalsh, la.eig, la.eigvals, la.qr, la.qr_pivoted]
FUNCTIONS += [la.lu, la.lu_full_pivot, la.cholesky]
FUNCTIONS += [
    lambda a, **options: la.solve(a, a[..., :1, :].mT, **options),
    lambda a, **options: la.triangular_solve(a, a[..., :1, :].mT, **options),
]


def results_of(function, *arguments, **options):
    results = function(*arguments, **options)
    return arrays(results if isinstance(results, tuple) else [results])


@pytest.mark.parametrize("function", FUNCTIONS)
def test_a_matrix_that_is_not_finite_fails_alone(function):
    for n, bad in [(3, np.inf), (3, complex(0, np.nan)), (40, -np.inf)]:
        good = random((n, n), type(bad)) + n * np.eye(n)
        a = np.stack([good, good])
        a[1, 0, n - 1] = bad
        with pytest.raises(tn.NumericalError, match=r"matrix at \[1\] holds NaN or an infinity"):
            function(tn.asarray(a))
        results = results_of(function, tn.asarray(a), nan_on_failure=True)
        for got, alone in zip(results, results_of(function, tn.asarray(good)), strict=True):
            assert np.array_equal(got[0], alone)
            if got.dtype == np.int64:
                assert np.array_equal(got[1], np.arange(n))
            else:
                # The zeros and ones of triangular factors stay.
                is_filled = function in (la.lu, la.lu_full_pivot) and np.isin(got[1], [0, 1])
                assert np.any(np.isnan(got[1]))
                assert np.all(np.isnan(got[1]) | is_filled)


@pytest.mark.parametrize("n", [2, 40])
def test_singular_and_indefinite_matrices_fail(n):
    a, b = np.ones((n, n)), np.ones(n)
    for function, arguments, message in [
        (la.solve, (a, b), f"solve: the {n} × {n} matrix is singular"),
        (la.triangular_solve, (a - np.eye(n), b), "triangular_solve: .* is singular"),
        (la.cholesky, (a,), "cholesky: .* is not positive definite"),
    ]:
        with pytest.raises(tn.NumericalError, match=message):
            function(*arguments)
        assert np.all(np.isnan(np.asarray(function(*arguments, nan_on_failure=True))))


def test_bad_arguments_name_the_function():
    for call, error, message in [
        (lambda: la.svd(tn.ones(3)), tn.ShapeError, "svd: a matrix needs two axes"),
        (lambda: la.eigh(tn.ones((2, 3))), tn.ShapeError, "eigh: the numbers of rows and columns"),
        (lambda: la.solve(tn.eye(2), tn.ones(3)), tn.ShapeError, "solve: the order .* 2 and 3"),
        (lambda: la.solve(tn.eye(2), 1.0), tn.ShapeError, "solve: the right-hand side needs"),
        (lambda: la.solve(tn.ones((2, 1, 1)), tn.ones((3, 1, 1))), tn.ShapeError, "solve: the bat"),
        (lambda: la.qr(tn.eye(2), mode="r"), tn.ArgumentError, "qr: mode is 'r'"),
        (lambda: la.svd(tn.eye(2), broadening=-1), tn.ArgumentError, "svd: broadening is -1"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_integers_give_float64_and_results_have_the_standards_names():
    result = la.svd([[3, 0], [0, -4]])
    assert (result.S.dtype, result.S.tolist()) == (tn.float64, [4, 3])
    assert result._fields == ("U", "S", "Vh")
    assert la.qr([[True]])._fields == ("Q", "R")
    assert la.eigh([[1]])._fields == ("eigenvalues", "eigenvectors")


@pytest.mark.parametrize("function", FUNCTIONS)
def test_vmap_and_views_give_what_a_loop_does(function):
    a = random((4, 3, 4)) + 5 * np.eye(4)[:, None]
    mapped = results_of(tn.vmap(function, in_axes=1), tn.asarray(a))
    for i in range(3):
        for got, alone in zip(mapped, results_of(function, tn.asarray(a[:, i])), strict=True):
            assert np.array_equal(got[i], alone)


def test_one_trace_serves_every_size():
    traces = []

    def all_of_them(a):
        traces.append(a)
        square = a[..., : a.shape[-1], :]
        factors = (*la.svd(a), *la.qr(a), *la.eigh(square), *la.eig(square))
        return (*factors, la.cholesky(square), la.solve(square, square.mT))

    compiled = tn.jit(all_of_them, dynamic=True)
    for batch, m, n in [(3, 5, 4), (2, 70, 50), (9, 3, 2)]:
        a = tn.asarray(random((batch, m, n)) + n * np.eye(m, n) * 3)
        got = arrays(compiled(a))
        for x, expected in zip(got, arrays(all_of_them(a)), strict=True):
            assert_close(x, expected)
    assert len(traces) == 1 + 3
