"""dynamic_truncate, pad_to_match and shape_of, against NumPy and derivatives worked out by hand."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn

N = tn.symbol("n")
VECTOR = tn.Spec(tn.float64, (N,))
COUNT = tn.Spec(tn.int64, ())

# They descend, so that those above 1 come first.
SAMPLES = [
    np.array(values)
    for values in (
        [4.0, 3.0, 2.0, 0.5, 0.25],
        [2.0, 0.75, 0.5, 0.25, 0.125],
        [0.75, 0.5, 0.25, 0.125, 0.0625],
        [8.0, 5.0, 4.0, 3.0, 1.5],
    )
]


def plain(function):
    return function


def dynamic(function):
    return tn.jit(function, dynamic=True)


def compiled(function):
    return tn.compile(function, VECTOR)


def checkpointed_jit(function):
    return tn.jit(tn.checkpoint(function))


WAYS = [plain, tn.jit, dynamic, compiled, tn.checkpoint, checkpointed_jit]


def large(x):
    return tn.dynamic_truncate(x, 0, tn.sum(x > 1))


def mean_cube(x):
    """The divisor is a size that only the data tells."""
    kept = large(x)
    return tn.sum(kept * kept * kept) / (kept.shape[0] + 1)


def mean_cube_derivative(x, order):
    """The diagonal, as all else is 0."""
    factor = {1: 3, 2: 6, 3: 6}[order]
    return np.where(x > 1, factor * x ** (3 - order), 0) / (np.sum(x > 1) + 1)


def assert_close(got, expected):
    np.testing.assert_allclose(np.asarray(got), expected, rtol=1e-13, atol=0, strict=True)


def kernels_compiled():
    return tn.cache_statistics("kernels").misses


@pytest.mark.parametrize("wrap", [plain, tn.jit, dynamic])
@pytest.mark.parametrize("axis", [0, -1])
def test_the_size_is_clamped(wrap, axis):
    x = np.arange(12.0).reshape(3, 4)
    truncate = wrap(lambda x, size: 2 * tn.dynamic_truncate(x, axis, size))
    for size in (-(2**63), -1, 0, 1, 2, 3, 4, 5, 2**32 + 1, 2**63 - 1):
        expected = 2 * np.take(x, np.arange(np.clip(size, 0, x.shape[axis])), axis)
        assert_close(truncate(x, size), expected)
        assert_close(2 * tn.dynamic_truncate(x, axis, size), expected)
    assert_close(truncate(x, np.int32(2)), 2 * np.take(x, [0, 1], axis))


@pytest.mark.parametrize("wrap", [plain, tn.jit, dynamic])
@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_an_unsigned_size_with_its_top_bit_set_keeps_everything(wrap, dtype):
    truncate = wrap(lambda x, size: tn.dynamic_truncate(x, 0, size))
    x, greatest = tn.arange(3.0), np.iinfo(dtype).max
    top_bit = greatest // 2 + 1
    for size in (top_bit, top_bit + 1, greatest):
        assert truncate(x, tn.asarray(dtype(size))).tolist() == [0, 1, 2]
    assert truncate(x, tn.asarray(dtype(2))).tolist() == [0, 1]


@pytest.mark.parametrize("wrap", WAYS)
def test_a_result_has_the_size_that_the_data_gives(wrap):
    def function(x):
        kept = large(x)
        return {"kept": kept, "outer": kept[:, None] * (x + 1), "shape": tn.shape_of(kept), "x": x}

    wrapped = wrap(function)
    for x in SAMPLES:
        result = wrapped(tn.asarray(x))
        assert_close(result["kept"], x[x > 1])
        assert_close(result["outer"], np.outer(x[x > 1], x + 1))
        assert result["shape"].tolist() == [np.sum(x > 1)]
        assert_close(result["x"], x)


@pytest.mark.parametrize("wrap", [plain, tn.jit, dynamic])
def test_pad_to_match_never_shortens(wrap):
    pad = wrap(lambda x, reference: tn.pad_to_match(x, reference, -1))
    x = np.array([[1, 2, 3], [4, 5, 6]], np.int32)
    assert pad(x, np.ones(5)).tolist() == [[1, 2, 3, 0, 0], [4, 5, 6, 0, 0]]
    assert pad(x, np.ones(5)).dtype == tn.int32
    assert pad(x, np.ones(2)).tolist() == x.tolist()
    assert pad(x[:, :0], np.ones(2)).tolist() == [[0, 0], [0, 0]]


@pytest.mark.parametrize("wrap", [plain, tn.jit, dynamic])
def test_shape_of_gives_int64(wrap):
    whole, last = wrap(lambda x: (tn.shape_of(x), tn.shape_of(x, -1)))(np.ones((2, 0, 5)))
    assert (whole.tolist(), last.tolist()) == ([2, 0, 5], 5)
    assert whole.dtype == last.dtype == (last + tn.asarray(1, dtype=tn.int32)).dtype == tn.int64
    none = wrap(tn.shape_of)(tn.ones(()))
    assert (none.shape, none.dtype) == ((0,), tn.int64)


def test_padding_back_gives_a_shape_that_is_known():
    executable = compiled(lambda x: tn.pad_to_match(large(x), x, 0))
    assert executable.outputs == (VECTOR,)
    assert list(executable.output_shapes({"n": 5})) == [(5,)]
    for x in SAMPLES:
        assert_close(executable(x), np.where(x > 1, x, 0))


def test_one_count_gives_one_extent():
    def function(u, s, count):
        u, s = tn.dynamic_truncate(u, 1, count), tn.dynamic_truncate(s, 0, count)
        assert u.shape[1] == s.shape[0]
        return u * s

    executable = tn.compile(function, tn.Spec(tn.float64, (2, N)), VECTOR, COUNT)
    assert executable.outputs[0].shape == (2, tn.Dim.minimum(tn.symbol("size1"), N))
    assert executable(np.ones((2, 3)), np.arange(3.0), 2).tolist() == [[0, 1], [0, 1]]


def test_a_size_that_is_no_data_needs_no_phase():
    executable = tn.compile(
        lambda x, y: tn.dynamic_truncate(x, 0, tn.shape_of(y, 0)),
        VECTOR,
        tn.Spec(tn.float64, (tn.symbol("m"),)),
    )
    assert list(executable.output_shapes({"n": 5, "m": 3})) == [(3,)]


@pytest.mark.parametrize("wrap", WAYS)
def test_derivatives_of_every_order_pass_through(wrap):
    function = wrap(mean_cube)
    first = tn.grad(function)
    second = tn.grad(lambda x: tn.sum(first(x)))
    for x in SAMPLES:
        point, ones = tn.asarray(x), tn.ones(5)
        assert_close(function(point), np.sum(x[x > 1] ** 3) / (np.sum(x > 1) + 1))
        assert_close(first(point), mean_cube_derivative(x, 1))
        assert_close(second(point), mean_cube_derivative(x, 2))
        assert_close(tn.jvp(function, (point,), (ones,))[1], mean_cube_derivative(x, 1).sum())
        assert_close(tn.jvp(second, (point,), (ones,))[1], mean_cube_derivative(x, 3))
        leaf = tn.asarray(x).requires_grad_()
        (function(leaf) + tn.sum(leaf)).backward()
        assert_close(leaf.grad, mean_cube_derivative(x, 1) + 1)


@pytest.mark.parametrize("outer", [tn.jit, dynamic])
@pytest.mark.parametrize("inner", [plain, tn.jit, tn.checkpoint])
def test_derivatives_compile(outer, inner):
    both = outer(lambda x: (tn.grad(inner(mean_cube))(x), tn.hessian(inner(mean_cube))(x)))
    for x in SAMPLES:
        gradient, hessian = both(x)
        assert_close(gradient, mean_cube_derivative(x, 1))
        assert_close(hessian, np.diag(mean_cube_derivative(x, 2)))


@pytest.mark.parametrize("wrap", WAYS)
def test_a_cotangent_has_the_size_of_its_result(wrap):
    function = wrap(lambda x: large(x * x))
    for x in SAMPLES:
        y, pullback = tn.vjp(function, tn.asarray(x))
        assert_close(pullback(y)[0], np.where(x > 1, 2 * x**3, 0))


@pytest.mark.parametrize("inner", [tn.jit, compiled, tn.checkpoint])
@pytest.mark.parametrize("outer", [plain, tn.jit, dynamic])
def test_each_use_of_a_function_has_sizes_of_its_own(outer, inner):
    halved = inner(lambda x: large(x) / 2)

    def function(x, y):
        return tn.concat([halved(x), halved(y), halved(halved(x))])

    def expected(x):
        return x[x > 1] / 2

    wrapped = outer(function)
    for x, y in zip(SAMPLES, reversed(SAMPLES), strict=True):
        parts = [expected(x), expected(y), expected(expected(x))]
        assert_close(wrapped(tn.asarray(x), tn.asarray(y)), np.concat(parts))


def test_a_long_chain_of_truncations_stays_simple():
    def chain(x, library, truncate):
        for step in range(40):
            x = truncate(library.concat([x, x + 1]), library.sum(x > step / 2) + 1)
        return x

    function = tn.jit(lambda x: chain(x, tn, lambda y, size: tn.dynamic_truncate(y, 0, size)))
    for x in SAMPLES:
        assert_close(function(x), chain(x, np, lambda y, size: y[:size]))


SVD = tn.Extension(
    "test.square_svd",
    shape=lambda a: (a, tn.TensorSpec(a.dtype, a.shape[:1]), a),
    cpu=lambda a: tuple(np.linalg.svd(a)),
)


def test_under_jit_a_checkpoint_computes_its_size_once():
    calls = []

    def doubled(x):
        calls.append(1)
        return 2 * x

    op = tn.Extension("test.doubled", shape=lambda x: x, cpu=doubled)
    x = SAMPLES[1]
    assert_close(checkpointed_jit(lambda x: large(op(x)[0]))(x), 2 * x[:2])
    assert len(calls) == 1


def test_new_ranks_and_shapes_compile_nothing():
    traces = []

    def low_rank(a):
        traces.append(a.shape)
        u, s, v = SVD(a)
        rank = tn.sum(s > 1e-8)
        u, s, v = (tn.dynamic_truncate(x, axis, rank) for x, axis in ((u, 1), (s, 0), (v, 0)))
        return u * tn.sqrt(s), tn.sqrt(s)[:, None] * v

    function, random = dynamic(low_rank), np.random.default_rng(0)
    function(np.eye(3))
    before = kernels_compiled()
    for size, rank in [(n, r) for n in (4, 7, 12) for r in range(n + 1)]:
        a = random.normal(size=(size, rank)) @ random.normal(size=(rank, size))
        left, right = function(a)
        assert (left.shape, right.shape) == ((size, rank), (rank, size))
        np.testing.assert_allclose(left @ right, a, rtol=0, atol=1e-12)
    assert (len(traces), kernels_compiled()) == (1, before)


@pytest.mark.parametrize("wrap", [plain, tn.jit, dynamic])
def test_vmap_takes_one_size_for_all_items(wrap):
    item = wrap(lambda x, size: tn.exp(tn.dynamic_truncate(x, 0, size)))
    batch = np.stack(SAMPLES)
    for mapped in (tn.vmap(item, (0, None)), tn.jit(tn.vmap(item, (0, None)))):
        for size in (0, 3):
            assert_close(mapped(batch, tn.asarray(size)), np.exp(batch[:, :size]))
    for mapped in (tn.vmap(item), tn.jit(tn.vmap(item))):
        with pytest.raises(tn.UnsupportedError, match=r"dynamic_truncate.* is mapped"):
            mapped(batch, tn.arange(4))


@pytest.mark.parametrize("wrap", [plain, tn.jit, dynamic])
def test_loops_and_branches_use_sizes_from_outside(wrap):
    def loss(x):
        count, kept = tn.sum(x > 1), large(x)
        cubes = tn.fori_loop(0, 2, lambda _, y: y * tn.dynamic_truncate(x, 0, count), kept)
        total, _ = tn.scan(lambda total, y: (total + y, None), 0.0, cubes)
        return tn.cond(count > 2, lambda: total + tn.sum(kept), lambda: total)

    function = wrap(tn.value_and_grad(loss))
    for x in SAMPLES:
        value, gradient = function(tn.asarray(x))
        extra = np.sum(x > 1) > 2
        assert_close(value, np.sum(np.where(x > 1, x**3 + extra * x, 0)))
        assert_close(gradient, np.where(x > 1, 3 * x**2 + extra, 0))


@pytest.mark.parametrize("wrap", [plain, tn.jit])
@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("scan", lambda x: tn.scan(lambda y, _: (y, large(y)), x, length=2)),
        ("fori_loop", lambda x: tn.fori_loop(0, 2, lambda _, y: large(y), x)),
        ("while_loop", lambda x: tn.while_loop(lambda y: tn.sum(large(y)) > 1, tn.negative, x)),
        ("cond", lambda x: tn.cond(x[0] > 0, large, large, x)),
    ],
)
def test_loops_and_branches_refuse_sizes_of_their_own(wrap, name, function):
    with pytest.raises(tn.UnsupportedError, match=f"{name}: dynamic_truncate"):
        wrap(function)(tn.asarray(SAMPLES[0]))


def with_jvp_rule():
    function = tn.custom_jvp(large)
    function.defjvp(
        lambda x, dx: (function(x[0]), 10 * tn.dynamic_truncate(dx[0], 0, tn.sum(x[0] > 1)))
    )
    return function


def with_vjp_rule():
    def backward(residuals, cotangent):
        x, count = residuals
        return (tn.pad_to_match(10 * tn.dynamic_truncate(cotangent, 0, count), x, 0),)

    function = tn.custom_vjp(large)
    function.defvjp(lambda x: (large(x), (x, tn.sum(x > 1))), backward)
    return function


@pytest.mark.parametrize("make", [with_jvp_rule, with_vjp_rule])
@pytest.mark.parametrize("inner", WAYS)
@pytest.mark.parametrize("outer", [plain, tn.jit])
def test_custom_rules_may_read_sizes(make, inner, outer):
    steep = make()
    gradient = outer(tn.grad(inner(lambda x: tn.sum(tn.square(steep(x))))))
    for x in SAMPLES:
        assert_close(gradient(tn.asarray(x)), np.where(x > 1, 20 * x, 0))


@pytest.mark.parametrize("wrap", [tn.jit, dynamic, checkpointed_jit, tn.checkpoint])
def test_an_equality_is_checked_once_its_sizes_are_read(wrap):
    def function(x, y):
        large(x) + large(y)
        return x + y

    x, y = tn.asarray(SAMPLES[0]), tn.asarray(SAMPLES[3])
    wrapped = wrap(function)
    assert_close(wrapped(x, x), 2 * SAMPLES[0])
    with pytest.raises(tn.ShapeError, match=r"add.* size\d = 3.* size\d = 5"):
        wrapped(x, y)
    assert_close(wrapped(y, y), 2 * SAMPLES[3])


def test_a_size_that_nothing_uses_is_not_read():
    executable = compiled(lambda x: (large(x), -x)[1])
    y = np.empty(5)
    executable.run([SAMPLES[0]], [y], tn.Workspace(executable, {"n": 5}))
    assert_close(y, -SAMPLES[0])


def test_the_greatest_of_nothing_is_an_error():
    function = tn.jit(lambda x: tn.max(large(x)))
    assert function(SAMPLES[0]).tolist() == 4
    with pytest.raises(tn.ShapeError, match=r"max.* size1 = 0"):
        function(SAMPLES[2])


def test_python_cannot_branch_on_such_a_size():
    with pytest.raises(tn.ShapeError, match=r"size1.* is not known"):
        dynamic(lambda x: x if large(x).shape[0] > 2 else -x)(SAMPLES[0])


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (tn.DTypeError, (0, 2.0)),
        (tn.DTypeError, (0, True)),
        (tn.ShapeError, (0, np.array([2]))),
        (tn.ShapeError, (1, 2)),
    ],
)
def test_bad_arguments_are_refused(error, arguments):
    with pytest.raises(error, match="dynamic_truncate"):
        tn.dynamic_truncate(tn.ones(3), *arguments)


def test_nothing_is_planned_ahead_for_such_sizes():
    executable = compiled(large)
    with pytest.raises(tn.UnsupportedError, match="size1 depends on data"):
        executable.output_shapes({"n": 5})
    with pytest.raises(tn.UnsupportedError, match="sizes that depend on data"):
        tn.Workspace(executable, {"n": 5})


def test_a_symbol_may_have_the_name_of_such_a_size_and_need_solving():
    executable = tn.compile(
        lambda x: large(x)[:, None] + x[1::2], tn.Spec(tn.float64, (2 * tn.symbol("size1") + 1,))
    )
    for x in SAMPLES:
        assert_close(executable(x), x[x > 1][:, None] + x[1::2])


@pytest.mark.parametrize("options", [{}, {"donate_argnums": 0}, {"background": True}], ids=str)
def test_arguments_keep_their_order_in_memory_through_every_phase(options):
    function = tn.jit(lambda a, size: (tn.dynamic_truncate(a, 0, size) + 1, -a), **options)
    a = np.arange(12.0).reshape(3, 4)
    for given in (a, a.T, a[::-1]):
        head, negated = function(tn.asarray(given, copy=False), 2)
        assert_close(head, given[:2] + 1)
        assert_close(negated, -given)


def test_threads_share_an_executable():
    executable = compiled(lambda x: large(x) * 2)
    arguments = [np.linspace(3, 0, n) for n in range(200)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(arguments, pool.map(executable, arguments), strict=True):
            assert_close(y, 2 * x[x > 1])


def test_explain_lists_the_kernels_of_each_phase():
    explanation = tn.explain(lambda x: tn.exp(large(x)), SAMPLES[0])
    ops = {kernel.name.split(".")[0]: kernel.ops for kernel in explanation.kernels}
    assert list(ops) == ["phase_0", "phase_1"]
    assert "exp" in ops["phase_1"]
