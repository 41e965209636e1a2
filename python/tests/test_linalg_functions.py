"""Values come from NumPy, SciPy or closed forms, and derivatives from differences or from the
derivatives of another formula."""

import itertools
import math

import numpy as np
import pytest
import scipy.linalg

import tenfold as tn

la = tn.linalg
both_kinds = pytest.mark.parametrize("dtype", [np.float64, np.complex128])
every_dtype = pytest.mark.parametrize(
    "dtype", [np.float32, np.float64, np.complex64, np.complex128]
)


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    x = np.asarray(rng.standard_normal(shape))
    return (x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x).astype(dtype)


def of_rank(rank, shape, dtype=np.float64):
    return random((shape[0], rank), dtype, 1) @ random((rank, shape[1]), dtype, 2)


def assert_close(got, expected, epsilons=500):
    got, expected = np.asarray(got), np.asarray(expected)
    assert got.shape == expected.shape
    bound = epsilons * np.finfo(got.dtype).eps * np.max(np.abs(expected), initial=0)
    assert np.all(np.abs(got - expected) <= bound)


def slope(function):
    return lambda t: tn.jvp(function, (t,), (tn.ones_like(t),))[1]


def assert_derivatives(function, reference, step=2e-3):
    """Both are functions of a real number. Two orders at 0, in every mix of the modes."""
    samples = np.array([reference(step * i) for i in range(-3, 4)])
    weights = np.conj(random(samples.shape[1:], samples.dtype, 7))
    values = np.real(samples * weights).reshape(7, -1).sum(1)
    first = values @ [-1, 9, -45, 0, 45, -9, 1] / (60 * step)
    second = values @ [2, -27, 270, -490, 270, -27, 2] / (180 * step**2)

    def loss(t):
        return tn.sum(tn.real(function(t) * weights))

    zero = tn.asarray(0.0)
    for inner in (slope, tn.grad):
        assert float(inner(loss)(zero)) == pytest.approx(first, 1e-7, 1e-8)
        for outer in (slope, tn.grad):
            assert float(outer(inner(loss))(zero)) == pytest.approx(second, 1e-5, 1e-6)


def assert_derivatives_at(a, function, reference):
    e, f = random(a.shape, a.dtype, 3), random(a.shape, a.dtype, 4)
    assert_derivatives(
        lambda t: function(a + t * e + t * t * f), lambda t: reference(a + t * e + t * t * f)
    )


@every_dtype
def test_functions_of_square_matrices(dtype):
    for shape in [(0, 0), (1, 1), (2, 3, 4, 4), (0, 2, 2), (30, 30)]:
        a = random(shape, dtype) / 6 + np.eye(shape[-1], dtype=dtype)
        sign, size = la.slogdet(a)
        assert (sign.dtype, size.dtype) == (la.det(a).dtype, tn.asarray(a.real).dtype)
        assert_close(la.inv(a), np.linalg.inv(a))
        assert_close(la.det(a), np.linalg.det(a))
        assert_close(sign, np.linalg.slogdet(a).sign)
        assert_close(size + 1, np.linalg.slogdet(a).logabsdet + 1)
        assert_close(la.expm(a), scipy.linalg.expm(a) if a.size else a)
        for n in (-3, 0, 1, 6):
            assert_close(la.matrix_power(a, n), np.linalg.matrix_power(a, n))


def test_integer_powers_stay_exact():
    fibonacci = la.matrix_power([[1, 1], [1, 0]], 90)
    assert fibonacci.tolist()[0][1] == 2880067194370816120
    assert la.matrix_power([[1.0]], -(2**63)).tolist() == [[1]]


def test_a_determinant_leaves_the_range_only_if_it_must():
    for order in itertools.permutations([1e200, -1e200, 1e-200, 1e-200]):
        assert float(la.det(np.diag(order))) == pytest.approx(-1, 1e-12)
    assert float(la.det(np.diag(np.float32([1e30, 1e30, 1e-30])))) == pytest.approx(1e30, 1e-6)
    assert la.det(np.diag([1e200, -1e200])).tolist() == -math.inf
    assert la.det(np.diag([1e200, 1e200, 0])).tolist() == 0
    assert [x.tolist() for x in la.slogdet(np.ones((3, 3)))] == [0, -math.inf]


def leibniz(a):
    n = a.shape[0]
    return sum(
        round(np.linalg.det(np.eye(n)[list(p)])) * math.prod(a[i, j] for i, j in enumerate(p))
        for p in itertools.permutations(range(n))
    )


@both_kinds
@pytest.mark.parametrize("rank", range(5))
def test_derivatives_of_a_determinant_at_any_rank(rank, dtype):
    exact = np.diag([2, 2, 1, 3] * (np.arange(4) < rank)).astype(dtype)[::-1]
    for a in (of_rank(rank, (4, 4), dtype), exact):
        assert_derivatives_at(a, la.det, leibniz)
        e = random((4, 4), dtype, 5)
        ours, polynomial = (
            lambda t, det=det, a=a, e=e: tn.real(det(a + t * e) * (1 + 2j))
            for det in (la.det, leibniz)
        )
        for mode in (tn.grad, slope, tn.grad, tn.grad):
            ours, polynomial = mode(ours), mode(polynomial)
            assert float(ours(0.0)) == pytest.approx(float(polynomial(0.0)), 1e-11, 1e-11)


def test_cofactors_in_a_mixed_batch_and_at_any_scale():
    a = np.array([[[1.0, 2], [2, 4]], [[0, 0], [0, 0]], [[1, 2], [3, 4]]])
    for scale in (1, 1e-200, 1e200):
        expected = scale * a[:, ::-1, ::-1] * [[1, -1], [-1, 1]]
        assert_close(tn.vmap(tn.grad(la.det))(tn.asarray(scale * a)), expected, 2000)
    assert_close(tn.hessian(la.det)(tn.asarray(a[0])), tn.hessian(leibniz)(tn.asarray(a[0])))


@both_kinds
def test_derivatives_of_square_functions(dtype):
    a = random((2, 3, 3), dtype) + 3 * np.eye(3)
    assert_derivatives_at(a, la.inv, np.linalg.inv)
    assert_derivatives_at(a, lambda x: la.matrix_power(x, -2), lambda x: np.linalg.inv(x @ x))
    for part in (0, 1):
        assert_derivatives_at(
            a, lambda x, i=part: la.slogdet(x)[i], lambda x, i=part: np.linalg.slogdet(x)[i]
        )
    for x in (a, np.zeros((3, 3), dtype), np.eye(3, k=1, dtype=dtype)):
        assert_derivatives_at(x, la.expm, scipy.linalg.expm)


def test_a_singular_matrix_spoils_only_its_own_log_determinant():
    a = tn.asarray([[[2.0, 0], [0, 4]], [[1, 1], [1, 1]]])
    gradient = tn.grad(lambda x: la.slogdet(x).logabsdet[0])(a)
    assert gradient.tolist() == [[[0.5, 0], [0, 0.25]], [[0, 0], [0, 0]]]
    assert np.all(np.isnan(tn.grad(lambda x: la.slogdet(x).logabsdet)(a[1])))


def test_exponentials_with_closed_forms():
    angles = np.array([0, 1e-9, 1, 40, 300])
    rotations = la.expm(angles[:, None, None] * [[0, -1], [1, 0]])
    cos, sin = np.cos(angles), np.sin(angles)
    assert_close(rotations, np.moveaxis([[cos, -sin], [sin, cos]], -1, 0))
    # Halving this until its norm is small would round the diagonal away.
    skewed = np.asarray(la.expm([[1, 1e8], [0, -1]]))
    np.testing.assert_allclose(skewed, [[math.e, 1e8 * math.sinh(1)], [0, 1 / math.e]], 1e-14)
    assert la.expm([[-1e300]]).tolist() == [[0]]
    a, e = random((4, 4)) * 5, random((4, 4), seed=1)
    for scale in (1e-200, 1e200):
        tangent = tn.jvp(la.expm, (tn.asarray(a),), (tn.asarray(e * scale),))[1]
        assert_close(tangent, scipy.linalg.expm_frechet(a, e)[1] * scale)


@pytest.mark.parametrize("function", [la.inv, la.det, la.expm, la.pinv])
def test_a_matrix_that_is_not_finite_fails_alone(function):
    a = np.array([[[2.0, 1], [0, 3]], [[1, np.inf], [0, 1]]])
    with pytest.raises(tn.NumericalError, match=rf"{function.__name__}: .* at \[1\] holds NaN"):
        function(a)
    results = np.asarray(function(a, nan_on_failure=True))
    assert np.array_equal(results[0], function(a[0]))
    assert np.all(np.isnan(results[1]))


@every_dtype
def test_least_squares_of_any_shape_and_rank(dtype):
    for shape, rank in [((6, 3), 3), ((3, 6), 3), ((5, 4), 2), ((3, 3), 0), ((0, 2), 0)]:
        a, b = of_rank(rank, shape, dtype), random((shape[0], 2), dtype)
        inverse = np.linalg.pinv(a, rtol=1e-5)
        assert la.matrix_rank(a).tolist() == rank
        assert_close(la.pinv(a), inverse)
        for sides in (b, b[:, 0]):
            fit = la.lstsq(a, sides)
            assert_close(fit.solution, inverse @ sides)
            assert_close(fit.residuals + 1, np.sum(np.abs(a @ inverse @ sides - sides) ** 2, 0) + 1)
            assert_close(fit.singular_values, np.linalg.svd(a, compute_uv=False))
            assert fit.rank.tolist() == rank


def test_tolerances_are_relative_and_broadcast():
    a = np.diag([1, 1e-3, 1e-6]) * np.array([1e-200, 1, 1e200])[:, None, None]
    assert la.matrix_rank(a).tolist() == [3, 3, 3]
    assert la.matrix_rank(a, rtol=[1e-2, 1e-4, 0]).tolist() == [1, 2, 3]
    assert_close(la.pinv(a[1], rtol=1e-4), np.diag([1, 1e3, 0]))


@both_kinds
def test_derivatives_of_least_squares_at_a_constant_rank(dtype):
    for (m, n), rank in [((4, 2), 2), ((2, 4), 2), ((4, 3), 2), ((3, 3), 3)]:
        # The values that are not zero tie.
        a = np.eye(m, n, dtype=dtype) * (np.arange(n) < rank)
        e, f, b = random((m, m), dtype, 3), random((n, n), dtype, 4), random(m, dtype)

        def path(t, a=a, e=e, f=f):
            return (np.eye(len(e)) + t * e) @ a @ (np.eye(len(f)) + t * f)

        def inverse(t):
            return np.linalg.pinv(path(t), rtol=1e-9)

        assert_derivatives(lambda t: la.pinv(path(t)), inverse)
        assert_derivatives(lambda t: la.pinv(path(t) * 1e-170) * 1e-170, inverse)
        assert_derivatives(
            lambda t, b=b: la.lstsq(path(t), b * (1 + t)).solution,
            lambda t, b=b: inverse(t) @ b * (1 + t),
        )


@both_kinds
def test_derivatives_where_large_values_are_dropped(dtype):
    a = np.eye(5, 4, dtype=dtype) * [4, 3, 1, 0.5]
    for x in (a, a.T):
        assert_derivatives_at(
            x, lambda y: la.pinv(y, rtol=0.5), lambda y: np.linalg.pinv(y, rtol=0.5)
        )
    b = random(5, dtype)
    for part in (1, 3):
        assert_derivatives_at(
            a,
            lambda y, i=part: tn.reshape(la.lstsq(y, b)[i], -1),
            lambda y, i=part: np.linalg.lstsq(y, b)[i],
        )


VECTOR_ORDERS = [2, 1, 3, 4, 0.5, -1, -2.5, math.inf, -math.inf]
MATRIX_ORDERS = ["fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf]


@every_dtype
def test_norms_are_numpys(dtype):
    x = random((2, 3, 4), dtype)
    for keepdims in (False, True):
        for order, axis in itertools.product([0, *VECTOR_ORDERS], [None, 1, (2, 0)]):
            options = {"ord": order, "axis": axis, "keepdims": keepdims}
            assert la.vector_norm(x, **options).dtype == tn.asarray(x.real).dtype
            assert_close(la.vector_norm(x, **options), np.linalg.vector_norm(x, **options), 20)
        for order in MATRIX_ORDERS:
            options = {"ord": order, "keepdims": keepdims}
            assert_close(la.matrix_norm(x, **options), np.linalg.matrix_norm(x, **options), 20)
            assert_close(
                la.norm(x, axis=(2, 0), **options), np.linalg.norm(x, axis=(2, 0), **options), 20
            )
    assert_close(la.norm(x), np.linalg.norm(x))
    assert_close(la.norm(x, 3, -1), np.linalg.norm(x, 3, -1))


@every_dtype
def test_norms_and_their_gradients_at_the_ends_of_the_range(dtype):
    info = np.finfo(dtype)
    unit = np.array([3, 4j if np.dtype(dtype).kind == "c" else -4], dtype)
    for scale in (info.tiny, np.sqrt(info.tiny) / 64, np.sqrt(info.max), info.max / 8):
        x = tn.asarray(unit * scale)
        assert_close(la.norm(x), 5 * scale, 2)
        assert_close(la.norm(x, 3), 91 ** (1 / 3) * scale, 4)
        assert_close(tn.grad(la.norm)(x), unit / 5, 4)
        assert_close(tn.grad(lambda y: la.norm(y) ** 2 / 2)(x), x, 4)
    assert la.norm(unit * info.smallest_subnormal).tolist() == 5 * info.smallest_subnormal
    for order in (2, 3):
        assert la.norm(np.array([np.inf, 1], dtype), order).tolist() == math.inf
        assert math.isnan(la.norm(np.array([np.nan, 1], dtype), order))


def test_norms_of_zeros_and_of_nothing():
    for order in (2, 1, 3, 4, math.inf):
        gradient = tn.grad(lambda x, p=order: la.norm(x, p) ** 2 + tn.sum(x))
        assert gradient(tn.zeros(2)).tolist() == [1, 1]
        assert la.vector_norm(tn.zeros((2, 0)), axis=1, ord=order).tolist() == [0, 0]
    assert la.norm([0.0, 2.0], -1).tolist() == 0
    assert la.matrix_norm(tn.zeros((0, 3)), ord=2).tolist() == 0
    assert la.norm([3, 4]).tolist() == 5


@both_kinds
def test_derivatives_of_norms(dtype):
    x = random((3, 2), dtype) + 3 * np.eye(3, 2) + 4
    for order in VECTOR_ORDERS:
        assert_derivatives_at(
            x,
            lambda y, p=order: la.norm(y, p, 0),
            lambda y, p=order: np.linalg.norm(y, p, 0),
        )
    for order in MATRIX_ORDERS:
        assert_derivatives_at(
            x, lambda y, p=order: la.norm(y, p), lambda y, p=order: np.linalg.norm(y, p)
        )
    for order in (2, 4):
        assert_derivatives_at(
            np.array([0, 2], dtype),
            lambda y, p=order: la.norm(y, p),
            lambda y, p=order: np.linalg.norm(y, p),
        )


@pytest.mark.parametrize("dtype", [tn.float16, tn.bfloat16])
def test_vecdot_of_halves_rounds_only_its_result(dtype):
    # 272 * 272 overflows float16, and bfloat16 would round it. The sum is 272 * 16.
    a, b = tn.asarray([272.0, 272.0], dtype=dtype), tn.asarray([272.0, -256.0], dtype=dtype)
    result = la.vecdot(a, b)
    assert (result.dtype, result.item()) == (dtype, 4352)


def test_products_are_numpys():
    a, b = random((2, 3, 4), np.complex128), random((3, 1))
    assert_close(la.kron(a, b), np.kron(a, b))
    assert_close(la.kron(b[0], a), np.kron(b[0], a))
    assert_close(la.outer(a[0, 0], b[:, 0]), np.outer(a[0, 0], b[:, 0]))
    assert_close(la.cross(a, b, axis=-2), np.linalg.cross(a, b, axis=-2))
    assert_close(la.vecdot(a, b, axis=-2), np.linalg.vecdot(a, b, axis=-2))
    assert_close(la.diagonal(a, offset=1), np.linalg.diagonal(a, offset=1))
    assert_close(la.trace(a, offset=-1), np.linalg.trace(a, offset=-1))
    assert_close(la.matmul(la.matrix_transpose(a), b), a.mT @ b)
    assert_close(la.tensordot(b.T, b, axes=1), b.T @ b)
    small = np.ones((2, 2), np.int32)
    assert (la.vecdot(small, small).dtype, la.trace(small).dtype) == (tn.int32, tn.int64)
    assert la.trace(small, dtype=tn.float32).dtype == tn.float32


@every_dtype
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr_is_extended_by_any_columns(mode, dtype):
    for m, n, added in [(7, 2, 3), (4, 2, 5), (3, 5, 2), (4, 0, 2), (4, 2, 0), (60, 30, 30)]:
        for old in (random((m, n), dtype), np.eye(m, n, dtype=dtype)):
            fresh = random((m, added), dtype, 1)
            dependent = old @ random((n, added), dtype)
            for new in (fresh, 0 * fresh, dependent, fresh[:, [0] * added], fresh * 1e-30):
                factors = la.qr(old, mode=mode)
                q, r = map(np.asarray, la.qr_extend(factors, new, mode=mode))
                assert q.shape == np.linalg.qr(np.hstack([old, new]), mode).Q.shape
                assert_close(q.conj().T @ q, np.eye(q.shape[1]), 50)
                assert_close(q @ r[:, n:], new, 100)
                assert np.array_equal(r, np.triu(r))
                assert np.array_equal(q[:, : min(m, n)], np.asarray(factors.Q)[:, :n])
                assert_close(q @ r[:, :n], old, 50)


@both_kinds
def test_derivatives_of_an_extended_qr(dtype):
    def extended(a):
        old = la.qr(a[:, :2], fix_phases=True)
        return tn.concat(la.qr_extend(old, a[:, 2:], fix_phases=True))

    def at_once(a):
        q, r = np.linalg.qr(a)
        signs = np.sign(np.diagonal(r))
        return np.vstack([q * signs, r * signs[:, None]])

    assert_derivatives_at(random((6, 4), dtype) + 3 * np.eye(6, 4), extended, at_once)


def test_bad_arguments_name_the_function():
    x = tn.ones((2, 3))
    for call, error, message in [
        (lambda: la.inv(tn.ones((2, 2))), tn.NumericalError, "inv: .* is singular"),
        (lambda: la.det(x), tn.ShapeError, "det: the numbers of rows and columns"),
        (lambda: la.matrix_power(x, 0), tn.ShapeError, "matrix_power: the numbers of rows"),
        (lambda: la.lstsq(x, x[0]), tn.ShapeError, "lstsq: the rows .* 2 and 3"),
        (lambda: la.pinv(x, rtol=1j), tn.DTypeError, "pinv: rtol must be real"),
        (lambda: la.matrix_norm(x, ord=3), tn.ArgumentError, "matrix_norm: ord is 3"),
        (lambda: la.norm(x[0], "nuc"), tn.ArgumentError, "norm: this ord has no meaning"),
        (lambda: la.vector_norm(x, axis=(1, -1)), tn.ShapeError, "axis -1 is given twice"),
        (lambda: la.cross(x, x, axis=0), tn.ShapeError, "cross: .* 2 and 3"),
        (lambda: la.vecdot(x, x[:, :1]), tn.ShapeError, "vecdot: .* 3 and 1"),
        (lambda: la.vecdot(x, x[0], axis=-2), tn.ShapeError, "do not both have axis -2"),
        (lambda: la.outer(x, x), tn.ShapeError, "outer: it takes two vectors"),
        (lambda: la.qr_extend(la.qr(x.mT), x.mT, "complete"), tn.ShapeError, "in complete mode"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_one_trace_serves_every_size():
    def loss(a):
        square = a.mT @ a / a.shape[0]
        parts = [la.det(square), la.slogdet(square)[1], la.expm(square), la.inv(square)]
        parts += [la.pinv(a), la.norm(a), la.kron(a, a), la.matrix_rank(a)]
        return sum(tn.sum(part) for part in parts)

    spec = tn.Spec(tn.float64, (tn.symbol("m"), tn.symbol("n")))
    traced = tn.trace_graph(tn.value_and_grad(loss), spec)
    for shape in [(5, 3), (4, 4), (3, 1)]:
        a = tn.asarray(random(shape))
        for got, expected in zip(traced(a), tn.value_and_grad(loss)(a), strict=True):
            assert_close(got, expected)
    with pytest.raises(tn.ShapeError):
        tn.trace_graph(lambda a: la.vecdot(a, a.mT), spec)(tn.ones((3, 1)))


@pytest.mark.parametrize(
    ("dtype", "fast", "slow"),
    [(np.float32, 1e7, 0.1), (np.float64, 1e17, 1), (np.complex128, 1e12, 1j)],
)
@pytest.mark.parametrize("order", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_expm_keeps_the_slow_rate_of_a_decay_chain(dtype, fast, slow, order):
    place = np.ix_(order, order)
    a = np.array([[-fast, 0, 0], [fast, -slow, 0], [0, slow, 0]], dtype)[place]
    left = np.exp(-slow)
    from_first = left * fast / (fast - slow)
    expected = np.array([[0, 0, 0], [from_first, left, 0], [1 - from_first, 1 - left, 1]])[place]
    tolerance = 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(la.expm(a), expected, rtol=0, atol=tolerance)
    # The gradient of the trace is the transposed exponential.
    gradient = tn.grad(lambda x: tn.real(la.trace(la.expm(x))))(tn.asarray(a))
    np.testing.assert_allclose(gradient, expected.conj().T, rtol=0, atol=tolerance)


def test_expm_keeps_the_relative_accuracy_of_what_has_decayed():
    np.testing.assert_allclose(la.expm(np.diag([-100.0, 1e-20])), np.diag([np.exp(-100), 1]), 1e-12)
