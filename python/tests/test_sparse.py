"""Sparse matrices, against dense ones and SciPy's."""

import numpy as np
import pytest
import scipy.sparse

import tenfold as tn

FORMATS = ["coo", "csr"]
DTYPES = ["float32", "float64", "complex64", "complex128"]


def whole_numbers(shape, dtype="float64", seed=0):
    """Their sums are exact in any order."""
    real, imaginary = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


def drawn(form, shape, entries, dtype="float64", index="int64"):
    """A matrix with repeated places and unsorted columns, and SciPy's."""
    random = np.random.default_rng(entries)
    rows, columns = (random.integers(max(n, 1), size=entries).astype(index) for n in shape)
    values = whole_numbers((entries,), dtype, entries)
    if form == "coo":
        a = tn.sparse.coo(values, rows, columns, shape)
    else:
        rows = np.sort(rows)
        starts = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(index)
        a = tn.sparse.csr(values, columns, starts, shape)
    return a, scipy.sparse.coo_array((values, (rows, columns)), shape)


def check(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("index", ["int32", "int64"])
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("form", FORMATS)
def test_products_with_dense_operands(form, dtype, index):
    for shape, entries in [((5, 7), 20), ((3, 2), 0), ((0, 4), 0), ((4, 0), 0)]:
        a, expected = drawn(form, shape, entries, dtype, index)
        dense, (m, n) = expected.toarray(), shape
        for right in [(n,), (n, 0), (n, 9), (2, 3, n, 2)]:
            x = whole_numbers(right, dtype)
            check(a @ x, dense @ x)
        for left in [(m,), (9, m), (2, 3, m)]:
            x = whole_numbers(left, dtype)
            check(x @ a, x @ dense)
            check(tn.asarray(x) @ a, x @ dense)


@pytest.mark.parametrize("form", FORMATS)
def test_matrices_that_are_large_enough_for_threads(form):
    a, expected = drawn(form, (30_000, 20_000), 150_000)
    for width in (1, 70):
        x, y = whole_numbers((20_000, width)), whole_numbers((30_000, width))
        found, pullback = tn.vjp(lambda v, x: tn.sparse.with_values(a, v) @ x, a.values, x)
        check(found, expected @ x)
        dv, dx = pullback(tn.asarray(y))
        check(dx, expected.T @ y)
        check(dv, np.sum(y[expected.row] * x[expected.col], 1))
    c = a @ a.T
    found = scipy.sparse.csr_array(tuple(map(np.array, (c.values, c.columns, c.rows))), c.shape)
    assert found.has_canonical_format and (found != expected @ expected.T).nnz == 0


@pytest.mark.parametrize("form", FORMATS)
def test_conversions_keep_the_matrix(form):
    a, expected = drawn(form, (5, 7), 30, index="int32")
    assert (a.format, a.shape, a.dtype) == (form, (5, 7), tn.float64)
    assert repr(a).startswith(f"sparse.Matrix({form}, shape=(5, 7)")
    for other, name in [(tn.sparse.to_coo(a), "coo"), (tn.sparse.to_csr(a), "csr")]:
        assert other.format == name
        check(tn.sparse.to_dense(other), expected.toarray())
    check(tn.sparse.to_dense(a.T), expected.toarray().T)
    assert (tn.sparse.coo([], [], [], (1, 2)) @ [1, 2]).tolist() == [0]


def test_promotion_and_what_is_not_stored():
    a = tn.sparse.coo([2, 3], [0, 1], [1, 1], (2, 2))
    check(a @ [5, 7], np.array([14.0, 21]))
    check(a @ [np.nan, 1j], np.array([2j, 3j]))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("forms", [("coo", "csr"), ("csr", "coo")])
def test_sparse_times_sparse(forms, dtype):
    for entries in (0, 6, 40):
        a, left = drawn(forms[0], (5, 7), entries, dtype, "int32")
        b, right = drawn(forms[1], (7, 4), 11, dtype)
        check(tn.sparse.to_dense(a @ b), left.toarray() @ right.toarray())


def test_a_sum_that_cancels_keeps_its_place_and_its_derivative():
    a = tn.sparse.coo([1.0, 1.0], [0, 0], [0, 1], (1, 2))
    b = tn.sparse.coo([2.0, -2.0], [0, 1], [0, 0], (2, 1))
    assert (a @ b).values.tolist() == [0]
    assert tn.grad(lambda v: (tn.sparse.with_values(a, v) @ b).values[0])(a.values).tolist() == [
        2,
        -2,
    ]


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("form", FORMATS)
def test_derivatives_to_second_order_are_those_of_dense_matrices(form, dtype):
    (a, left), (b, right) = drawn(form, (3, 4), 7, dtype), drawn(form, (4, 3), 6, dtype)

    def densely(pattern, values):
        return tn.zeros(pattern.shape, values.dtype).at[pattern.row, pattern.col].add(values)

    def loss(a, b, x):
        return tn.sum_squares((a @ b) @ x) + tn.sum_squares(x.T @ a)

    def derivatives(f):
        operands = (a.values, b.values, tn.asarray(whole_numbers((3, 2), dtype)))
        gradient = tn.grad(f, (0, 1, 2))
        forward = tn.jvp(gradient, operands, operands)
        backward = tn.vjp(gradient, *operands)[1](operands)
        return [x.tolist() for x in tn.tree_leaves([forward, backward])]

    with_values = tn.sparse.with_values
    found = derivatives(lambda u, v, x: loss(with_values(a, u), with_values(b, v), x))
    assert found == derivatives(lambda u, v, x: loss(densely(left, u), densely(right, v), x))


@pytest.mark.parametrize("form", FORMATS)
def test_vmap_maps_values_and_dense_operands(form):
    a, _ = drawn(form, (4, 4), 7)

    def f(values, x):
        own = tn.sparse.with_values(a, values)
        return (own @ a) @ (own @ x)

    values, x = whole_numbers((3, 7)), whole_numbers((2, 4))
    found = tn.vmap(tn.vmap(f, (None, 0)), (0, None))(values, x)
    assert found.tolist() == [[f(v, y).tolist() for y in x] for v in values]
    with pytest.raises(tn.UnsupportedError, match="cannot map the indexes"):
        tn.vmap(lambda rows: tn.sparse.coo([1.0], rows, [0], (2, 1)) @ [1.0])(np.array([[0], [1]]))


def test_one_trace_serves_every_size_and_pattern():
    traces = []

    def f(a, x):
        traces.append(a.shape)
        square = a @ a
        return square, tn.grad(lambda v: tn.sum((tn.sparse.with_values(a, v) @ a) @ x))(a.values)

    compiled = tn.jit(f, dynamic=True)
    for n, entries in [(5, 9), (8, 30), (40, 11)]:
        a, expected = drawn("csr", (n, n), entries)
        x = whole_numbers((n,))
        square, gradient = compiled(a, x)
        check(tn.sparse.to_dense(square), (expected @ expected).toarray())
        check(gradient, (expected @ x)[expected.col])
    assert len(traces) == 1


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda i: tn.sparse.coo([1.0], i([2]), i([0]), (2, 2)),
            "entry 0 is in row 2, but .* 2 rows",
        ),
        (
            lambda i: tn.sparse.coo([1.0, 1], i([0, 0]), i([0, -1]), (2, 2)),
            "entry 1 is in column -1",
        ),
        (lambda i: tn.sparse.csr([1.0], i([0]), i([0, 1, 2]), (2, 2)), "go from 0 to 2, but"),
        (
            lambda i: tn.sparse.csr([1.0], i([0]), i([0, 9, 1]), (2, 2)),
            "row 1 starts at 9, but ends",
        ),
    ],
)
@pytest.mark.parametrize("index", ["int32", "int64"])
def test_bad_indexes_are_found_by_every_use(make, message, index):
    a = make(lambda numbers: np.array(numbers, index))
    uses = [lambda a: a @ tn.ones(2), lambda a: tn.ones((3, 2)) @ a, lambda a: a @ a, lambda a: a.T]
    for use in [*uses, tn.sparse.to_dense, tn.jit(uses[0])]:
        with pytest.raises(tn.IndexError, match=message):
            use(a)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: a @ tn.ones(2), tn.ShapeError, "there are 3 columns and 2 rows"),
        (lambda a: tn.ones(3) @ a, tn.ShapeError, "there are 3 columns and 2 rows"),
        (lambda a: a @ a, tn.ShapeError, r"shapes \[2, 3\] and \[2, 3\]"),
        (lambda a: a @ 2.0, tn.ShapeError, "is a scalar"),
        (lambda a: tn.sparse.matmul([1], [1]), tn.DTypeError, "neither"),
        (lambda a: tn.sparse.with_values(a, [1, 2]), tn.ShapeError, "must be a vector of 1"),
        (lambda a: tn.sparse.coo([1], [0], [0], (1,)), tn.ShapeError, "two extents"),
        (lambda a: tn.sparse.coo([1], [0], [0], (1, -1)), tn.ShapeError, "two extents"),
        (lambda a: tn.sparse.coo([1], [0.5], [0], (1, 1)), tn.DTypeError, "must be integers"),
        (lambda a: tn.sparse.csr([1], [0], [0], (1, 1)), tn.ShapeError, "starts .* vector of 2"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(tn.sparse.coo([1.0], [0], [2], (2, 3)))
