"""Sizes as symbols: their arithmetic, and what becomes of the equalities that ops imply."""

import math
import operator

import numpy as np
import pytest

import tenfold as tn

N, M = tn.symbol("n"), tn.symbol("m")


def spec(*shape):
    return tn.Spec(tn.float64, shape)


def numbers(*shape):
    """Small integers, whose sums and products are exact in any order."""
    return (np.arange(math.prod(shape)) * 5 % 11 - 4.0).reshape(shape)


def test_expressions_are_canonical_and_constants_are_ints():
    assert repr((N + 1) * (N - 1)) == repr(N**2 - 1)
    assert repr((2 * N * M + 4) // 2) == repr(M * N + 2)
    assert [type(size) for size in (N - N, 2 * N % 2, N**0, N + 0)] == [int, int, int, tn.Dim]
    assert tn.Dim.minimum(N, 0) == 0
    assert repr(tn.Dim.maximum(N + 1, N)) == repr(N + 1)
    with pytest.raises(ZeroDivisionError):
        N // 0


def test_a_comparison_is_answered_only_if_it_holds_at_every_size():
    assert [N >= 0, N + 1 > N, N + 1 == 0, N % 4 < 4, bool(N + 1)] == [1, 1, 0, 1, 1]
    for question in (lambda: N == M, lambda: N > 2, lambda: bool(N), lambda: int(N)):
        with pytest.raises(tn.ShapeError, match="is not known"):
            question()


OPERATORS = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod]


def test_sizes_compute_as_python_integers_do():
    def sizes(n, m):
        pairs = [(n, m + 1), (-n, 4), (n - m, -3), (7, m + 2)]
        return [abs(n - m), n**2, *(op(a, b) for op in OPERATORS for a, b in pairs)]

    compiled = tn.compile(lambda x: sizes(*x.shape), spec(N, M))
    for shape in [(0, 0), (1, 5), (7, 2), (10, 3)]:
        assert [int(size) for size in compiled(tn.ones(shape))] == sizes(*shape)


def test_a_size_promotes_as_a_plain_number_does():
    def f(x):
        n = x.shape[0]
        return x * n, n - x, x * n**-0.5, x + n / 2, x < n

    x = np.arange(4, dtype="float32")
    results = tn.compile(f, tn.Spec(tn.float32, "n"))(x)
    assert [(y.dtype.name, y.tolist()) for y in results] == [(y.dtype, y.tolist()) for y in f(x)]


ARITHMETIC = {
    "reshape": (lambda xp, x: xp.reshape(x * 2, (x.shape[0] * x.shape[1],)), (N * M,)),
    "inferred extent": (lambda xp, x: xp.reshape(xp.stack([x, -x]), (-1, 2)), (N * M, 2)),
    "concat": (lambda xp, x: xp.concat([x, x * 2, xp.ones((1, x.shape[1]))]), (2 * N + 1, M)),
    "differences": (lambda xp, x: x[1:] - x[:-1], (tn.Dim.maximum(N - 1, 0), M)),
    "half": (lambda xp, x: x[: x.shape[0] // 2, ::-2] + 1, None),
    "pad": (lambda xp, x: xp.pad(x, ((1, 2), (0, x.shape[0]))) + 1, (N + 3, M + N)),
    "mean": (lambda xp, x: xp.mean(xp.concat([x, xp.ones((1, x.shape[1]))]), axis=0), (M,)),
    "arange": (lambda xp, x: x * xp.arange(x.shape[1]) + x.size, (N, M)),
    "triangle": (lambda xp, x: xp.tril(x, x.shape[1] - x.shape[0]) + xp.eye(*x.shape), (N, M)),
    "roll": (lambda xp, x: xp.roll(x, x.shape[1] // 2, axis=1), (N, M)),
    "contraction": (lambda xp, x: xp.einsum("ij,kj->ik", x, x), (N, N)),
}


@pytest.mark.parametrize("name", ARITHMETIC)
def test_one_executable_does_size_arithmetic_at_every_size(name):
    function, result = ARITHMETIC[name]
    compiled = tn.compile(lambda x: function(tn, x), spec(N, M))
    assert result is None or compiled.outputs == (spec(*result),)
    before = tn.cache_statistics("kernels").misses
    for shape in [(0, 0), (0, 3), (3, 0), (1, 1), (1, 9), (2, 1), (5, 4), (33, 70)]:
        x = numbers(*shape)
        np.testing.assert_array_equal(compiled(x), function(np, x), strict=True)
    assert tn.cache_statistics("kernels").misses == before


def test_the_length_of_index_vectors_may_be_a_symbol():
    def pick(x, places):
        numbers = {"collapsed_slice_dims": (0, 1), "start_index_map": (0, 1), "slice_sizes": (1, 1)}
        return tn.gather(x, places, offset_dims=(), index_vector_dim=1, **numbers)

    compiled = tn.compile(pick, spec(N, N), tn.Spec(tn.int64, (M, "k")))
    x = np.arange(9.0).reshape(3, 3)
    assert compiled(x, np.array([[0, 1], [2, 0], [1, 1]])).tolist() == [1, 6, 4]
    with pytest.raises(tn.ShapeError, match="gather needs k == 2"):
        compiled(x, np.zeros((3, 3), "int64"))


def test_an_index_is_out_of_range_only_if_it_is_used():
    f = tn.jit(lambda x, rows, columns: x[rows[:, None], columns], dynamic=True)
    x, columns = tn.eye(3), tn.asarray([1, 7])
    with pytest.raises(
        tn.IndexError, match="index 7 is out of range for axis 1, whose extent is 3"
    ):
        f(x, tn.arange(2), columns)
    assert f(x, tn.arange(0), columns).shape == (0, 2)
    assert f(x, tn.arange(2), tn.asarray([1, -3])).tolist() == [[0, 1], [1, 0]]
    assert f.cache_statistics().misses == 1


def test_an_index_into_an_empty_axis_is_refused_even_where_it_never_runs():
    def f(x, i):
        return tn.cond(i < x.shape[0], lambda: x[i], lambda: -1.0)

    dynamic = tn.jit(f, dynamic=True)
    assert [float(dynamic(tn.arange(3.0), i)) for i in (2, 3)] == [2, -1]
    for function in (tn.jit(f), dynamic):
        with pytest.raises(tn.IndexError, match="which is empty"):
            function(tn.ones(0), 0)


def test_a_loop_may_stack_values_whose_extent_needs_a_constraint():
    def f(x):
        return tn.scan(lambda c, _: (c + 1, c), tn.pad(x, [(0, -1)]), length=2)[1]

    assert tn.compile(f, spec(N))(tn.arange(3.0)).tolist() == [[0, 1], [1, 2]]


def test_empty_reductions_keep_their_meaning():
    compiled = tn.compile(lambda x: (tn.sum(x), tn.prod(x), tn.mean(x)), spec(N))
    np.testing.assert_array_equal([float(y) for y in compiled(tn.ones(0))], [0, 1, np.nan])
    with pytest.raises(tn.ShapeError, match=r"max needs .* n = 0"):
        tn.compile(tn.max, spec(N))(tn.ones(0))


def test_no_extent_is_inferred_beside_an_empty_one():
    compiled = tn.compile(lambda x: tn.reshape(x, (x.shape[1], -1)), spec(N, M))
    assert compiled(tn.ones((0, 3))).shape == (3, 0)
    with pytest.raises(tn.ShapeError, match="reshape needs 1 <= m"):
        compiled(tn.ones((3, 0)))


def test_a_symbol_is_read_from_any_extent_that_is_linear_in_it():
    compiled = tn.compile(lambda x, y: y[: x.shape[0] // 2] + 1, spec(2 * N), spec(N + M))
    assert compiled.sizes_for([(6,), (7,)]) == {"n": 3, "m": 4}
    assert compiled(tn.ones(4), tn.arange(3.0)).tolist() == [1, 2]
    with pytest.raises(tn.ShapeError, match=r"no whole n .* equal 5"):
        compiled(tn.ones(5), tn.ones(3))
    with pytest.raises(tn.ShapeError, match="do not determine the symbol"):
        tn.compile(tn.negative, spec(N * M))


def test_an_equality_that_cannot_hold_is_refused_while_tracing():
    with pytest.raises(tn.ShapeError, match=r"add: .*n \+ 1 and n differ"):
        tn.compile(lambda x: tn.concat([x, tn.ones(1)]) + x, spec(N))


def product(a, b):
    return tn.sum(a * b)


def unused(a, b):
    product(a, b)
    return tn.sum(a)


def in_while_loop(a, b):
    return tn.while_loop(lambda total: total < 0, lambda total: total + product(a, b), 1.0)


KEEPERS = {
    "plain": product,
    "dead code": unused,
    "grad": tn.grad(product),
    "grad of dead code": tn.grad(unused),
    "jvp": lambda a, b: tn.jvp(unused, (a, b), (a, b))[1],
    "vmap": lambda a, b: tn.vmap(unused, in_axes=(0, None))(tn.stack([a, a]), b),
    "checkpoint": tn.grad(tn.checkpoint(unused)),
    "scan of no steps": lambda a, b: tn.fori_loop(0, 0, lambda _, c: c + product(a, b), 0.0),
    "grad of scan": tn.grad(lambda a, b: tn.scan(lambda c, x: (c + unused(a, b), x), 0.0, a)[0]),
    "while_loop": in_while_loop,
    "branch not taken": lambda a, b: tn.cond(True, lambda: tn.sum(a), lambda: product(a, b)),
    "inner jit": tn.jit(unused, dynamic=True),
}


@pytest.mark.parametrize("name", KEEPERS)
def test_an_equality_is_checked_at_the_call(name):
    function = KEEPERS[name]
    compiled = tn.compile(function, spec(N), spec(M))
    a, b = tn.asarray(numbers(3)), tn.arange(3.0)
    assert compiled(a, b).tolist() == function(a, b).tolist()
    for m in (4, 1):
        with pytest.raises(tn.ShapeError, match=rf"multiply needs n == m.* n = 3 .* m = {m} "):
            compiled(a, tn.ones(m))


@pytest.mark.parametrize(
    "transform",
    [
        tn.grad,
        lambda f: lambda a, b: tn.jvp(f, (a, b), (a, b)),
        lambda f: lambda a, b: tn.vmap(f)(a[None], b[None]),
        lambda f: lambda a, b: f(a.requires_grad_(), b),
        tn.checkpoint,
        tn.jit,
        lambda f: tn.jit(f, dynamic=True),
        lambda f: tn.compile(f, spec(M), spec(N)),
    ],
)
def test_an_executable_keeps_its_equalities_under_a_transform(transform):
    compiled = tn.compile(unused, spec(N), spec(M))
    with pytest.raises(tn.ShapeError, match=r"multiply.* = 3.* = 4"):
        transform(compiled)(tn.ones(3), tn.ones(4))


def test_a_branch_on_a_size_follows_the_hint_and_is_checked():
    def f(x):
        return x[:2] if x.shape[0] > 4 else x

    with pytest.raises(tn.ShapeError, match="is not known"):
        tn.compile(f, spec(N))
    compiled = tn.compile(f, spec(N), hints={"n": 10})
    assert compiled(tn.arange(5.0)).tolist() == [0, 1]
    with pytest.raises(tn.ShapeError, match=r"a comparison of sizes needs .* n = 4"):
        compiled(tn.arange(4.0))


def test_a_loop_may_run_for_a_symbolic_number_of_steps():
    def horner(x, coefficients):
        return tn.scan(lambda total, c: (total * x + c, None), 0.0, coefficients)[0]

    def factorial(x):
        return tn.fori_loop(1, x.shape[0] + 1, lambda k, total: total * k, 1)

    slope, count = tn.compile(tn.grad(horner), spec(), spec(N)), tn.compile(factorial, spec(N))
    for n in (0, 1, 2, 9):
        assert float(slope(2.0, tn.ones(n))) == sum(k * 2 ** (k - 1) for k in range(1, n))
        assert int(count(tn.ones(n))) == math.factorial(n)


@pytest.mark.parametrize(("hints", "first"), [({"n": 2, "m": 500}, 0), ({"n": 500, "m": 2}, 1)])
def test_einsum_orders_its_steps_by_the_hints_and_is_right_at_other_sizes(hints, first):
    def chain(a, b, c):
        assert set(tn.einsum_path("ij,jk,kl->il", a, b, c).path[0]) == {first, first + 1}
        return tn.einsum("ij,jk,kl->il", a, b, c)

    compiled = tn.compile(chain, spec(N, M), spec(M, N), spec(N, M), hints=hints)
    # The intermediate is 2 by 2. In the other order it would be 500 by 500.
    assert tn.explain(compiled).peak_bytes < 8 * 2000
    for n, m in [(3, 7), (7, 3), (1, 0)]:
        a, b = numbers(n, m), numbers(m, n)
        assert compiled(a, b, a).tolist() == (a @ b @ a).tolist()


@pytest.mark.parametrize(
    "step",
    [
        lambda xp, u: xp.concat([u[:1], u[2:] - u[:-2], u[-1:]]),
        lambda xp, u: xp.concat([u[1:], -u[:1]]),
        lambda xp, u: xp.concat([u, u[-1:] + 1]),
        lambda xp, u: xp.concat([u[1::2], u[::2]]),
    ],
    ids=["stencil", "rotation", "growth", "shuffle"],
)
def test_many_unrolled_slices_and_joins_serve_every_size(step):
    def repeated(xp, u):
        for _ in range(40):
            u = step(xp, u)
        return u

    graph = tn.trace_graph(lambda u: repeated(tn, u), spec(N))
    compiled = tn.compile(graph, spec(N))
    for n in (0, 1, 2, 3, 50):
        assert compiled(numbers(n)).tolist() == repeated(np, numbers(n)).tolist()


@pytest.mark.parametrize("role", ["batching", "collapsed"])
def test_a_gather_may_name_an_empty_axis_only_if_it_reads_nothing(role):
    numbers = {"offset_dims": (), "collapsed_slice_dims": (0,), "start_index_map": (0,)}
    if role == "batching":
        numbers = dict.fromkeys(numbers, ())
        numbers |= {"operand_batching_dims": (0,), "start_indices_batching_dims": (0,)}

    width = len(numbers["start_index_map"])

    def read(x, indices):
        return tn.gather(x, indices[..., :width], slice_sizes=(1,), **numbers)

    def given(extent, count):
        return tn.ones(extent), tn.zeros((count, 1), dtype=tn.int64)

    dynamic = tn.jit(read, dynamic=True)
    assert dynamic(*given(3, 3)).tolist() == [1, 1, 1]
    gradient = tn.grad(lambda x, indices: tn.sum(read(x, indices)))
    for function in read, tn.jit(read), dynamic, gradient:
        assert function(*given(0, 0)).shape == (0,)
        with pytest.raises(tn.ShapeError):
            function(*given(0, 2))
