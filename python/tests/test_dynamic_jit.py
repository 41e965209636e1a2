import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn


def counted(function, **options):
    """A dynamic function, and a list with the shapes that each of its traces saw."""
    traces = []

    def noting(*arguments):
        traces.append([str(x.shape) for x in arguments])
        return function(*arguments)

    return tn.jit(noting, **{"dynamic": True, **options}), traces


def kernels_compiled():
    return tn.cache_statistics("kernels").misses


@pytest.fixture
def log():
    lines = []
    tn.set_log_callback(lambda _, line: lines.append(line))
    tn.set_log_topics("recompile")
    yield lines
    tn.set_log_topics("")
    tn.set_log_callback(None)


def test_fifty_new_shapes_compile_nothing():
    f, traces = counted(lambda x, w: tn.softmax(tn.tanh(x) * w, axis=1) - tn.mean(x, axis=0))
    f(tn.ones((3, 4)), tn.ones(4))
    before, random = kernels_compiled(), np.random.default_rng(0)
    for rows, columns in zip(range(2, 52), random.permutation(range(2, 102, 2)), strict=True):
        x, w = random.normal(size=(rows, columns)), random.normal(size=columns)
        terms = np.exp(np.tanh(x) * w)
        expected = terms / terms.sum(axis=1, keepdims=True) - x.mean(axis=0)
        np.testing.assert_allclose(f(x, w), expected, rtol=0, atol=1e-14)
    assert (len(traces), kernels_compiled()) == (1, before)


def test_the_remainder_of_a_negative_size_floors():
    f, traces = counted(lambda x: tn.sum(x) + (-x.shape[0]) % 4)
    assert [float(f(tn.ones(n))) for n in (2, 3, 4, 5, 7)] == [4, 4, 4, 8, 8]
    assert len(traces) == 1


@pytest.mark.parametrize("dynamic", [False, True])
def test_threads_may_trace_a_gradient_at_once(dynamic):
    f = tn.jit(lambda x: tn.sum(tn.grad(lambda y: tn.sum(y * y))(x)), dynamic=dynamic)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda n: float(f(tn.ones(n))), range(1, 9))) == [*range(2, 17, 2)]


def test_symbols_are_named_for_parameters():
    seen = []

    @tn.jit(dynamic=True)
    def f(x, pair, *, other):
        seen.extend(str(extent) for y in (x, *pair, other) for extent in y.shape)
        return x

    f(tn.ones((2, 1, 3)), (tn.ones(2), tn.ones(2)), other=tn.ones(2))
    assert seen == ["x_0", "1", "x_2", "pair_0_0", "pair_1_0", "other_0"]


@pytest.mark.parametrize("dynamic", [(None, -1), {1: (1,)}, {"b": 1}, [False, [1]]])
def test_dynamic_may_name_axes(dynamic):
    seen = []

    def f(a, b):
        seen.append([isinstance(extent, int) for extent in (*a.shape, *b.shape)])
        return b

    jitted = tn.jit(f, dynamic=dynamic)
    for n in (3, 4):
        jitted(tn.ones(2), b=tn.ones((2, n)))
    assert seen == [[True, True, False]]


@pytest.mark.parametrize("dynamic", [{"c": 0}, {2: 0}, (0, 0, 0), {0: 0, "a": 0}])
def test_dynamic_must_fit_the_parameters(dynamic):
    with pytest.raises(tn.ArgumentError, match="dynamic has"):
        tn.jit(lambda a, b: a, dynamic=dynamic)


def test_each_side_of_a_branch_on_a_size_has_one_trace(log):
    f, traces = counted(lambda x: x[:2] if x.shape[0] > 4 else x[::-1])
    for n in (2, 5, 3, 9, 4, 0):
        assert f(tn.arange(n)).tolist() == ([0, 1] if n > 4 else [*reversed(range(n))])
    assert len(traces) == 2
    assert len(log) == 1
    assert "a guard fails" in log[0]
    assert "= 5" in log[0]


def test_a_function_that_reads_every_size_is_right_beyond_the_limit_on_guards():
    f, traces = counted(lambda x: x[int(x.shape[0]) // 2 :])
    for n in [*range(2, 24)] * 2:
        assert f(tn.arange(n)).tolist() == [*range(n // 2, n)]
    assert len(traces) == 22


def test_a_size_that_comes_to_be_one_broadcasts_as_it_does_eagerly():
    f, traces = counted(lambda x, y: x[1:] + y)
    assert f(tn.arange(4), tn.arange(3)).tolist() == [1, 3, 5]
    for _ in range(2):
        assert f(tn.arange(2), tn.arange(3)).tolist() == [1, 2, 3]
    assert len(traces) == 3


def test_an_empty_axis_shares_the_trace_unless_an_op_refuses_it():
    total, traces = counted(tn.sum)
    assert [float(total(tn.ones(n))) for n in (0, 5, 0)] == [0, 5, 0]
    assert len(traces) == 1
    greatest, _ = counted(tn.max)
    assert float(greatest(tn.arange(5))) == 4
    with pytest.raises(tn.ShapeError) as eager:
        tn.max(tn.arange(0))
    with pytest.raises(tn.ShapeError) as compiled:
        greatest(tn.arange(0))
    assert str(compiled.value) == str(eager.value)


def test_nested_dynamic_functions_keep_their_symbols_apart():
    @tn.jit(dynamic=True)
    def outer(x):
        @tn.jit(dynamic=True)
        def inner(x):
            return 100 * tn.sum(tn.ones(x.shape[0])) + tn.sum(tn.ones(whole))

        whole = x.shape[0]
        return inner(x[2:]), inner(tn.asarray([0.0, 0.0]))

    for n in (5, 9):
        assert [float(y) for y in outer(tn.ones(n))] == [100 * (n - 2) + n, 200 + n]


def test_a_size_that_is_captured_is_never_frozen():
    sizes = []
    inner = tn.jit(lambda x: x * sizes[-1])
    two = tn.asarray(2.0)
    for cut in (0, 1):
        outer = tn.jit(
            lambda x, cut=cut: sizes.append(x.shape[0] - cut) or inner(two), dynamic=True
        )
        assert float(outer(tn.ones(5))) == 2 * (5 - cut)


def test_transforms_of_a_dynamic_function_compile_once():
    f, traces = counted(lambda x: tn.sum(x * x * x))
    for n in (3, 4, 40):
        before, x = kernels_compiled(), tn.arange(float(n))
        assert tn.grad(f)(x).tolist() == [3 * k * k for k in range(n)]
        leaf = tn.arange(float(n)).requires_grad_()
        f(leaf).backward()
        assert leaf.grad.tolist() == [3 * k * k for k in range(n)]
        assert tn.vmap(f)(tn.ones((n - 1, n))).tolist() == [n] * (n - 1)
        assert float(tn.jvp(f, (tn.ones(n),), (x,))[1]) == 3 * sum(range(n))
        assert tn.hvp(f, (x,), (x,)).tolist() == [6 * k * k for k in range(n)]
        assert n == 3 or kernels_compiled() == before
    assert len(traces) == 1


def test_unstack_has_a_trace_for_each_number_of_results():
    f, traces = counted(tn.unstack)
    for shape in [(2, 3), (2, 5), (3, 2)]:
        assert [row.tolist() for row in f(tn.ones(shape))] == np.ones(shape).tolist()
    assert len(traces) == 2


@pytest.mark.parametrize("cache", ["traces", "derivatives", "specialisations"])
def test_what_it_keeps_is_counted_and_may_be_cleared_or_refused(cache):
    slope = tn.grad(tn.jit(lambda x: tn.sum(x * x * x), dynamic=True))

    def kept_after_calls():
        for n in (2, 5):
            assert slope(tn.arange(float(n))).tolist() == [3 * k * k for k in range(n)]
        return tn.cache_statistics(cache)

    tn.clear_cache(cache)
    first = kept_after_calls()
    assert first.entries > 0
    again = kept_after_calls()
    assert (again.bytes, again.misses) == (first.bytes, first.misses)
    assert again.hits > first.hits
    tn.clear_cache(cache)
    assert tn.cache_statistics(cache).bytes == 0
    tn.set_cache_limit(cache, first.bytes // 2)
    try:
        assert kept_after_calls().bytes <= first.bytes // 2
    finally:
        tn.set_cache_limit(cache, first.limit_bytes)


def test_a_custom_rule_serves_every_size():
    scaled = tn.custom_vjp(lambda x: x * 2)
    scaled.defvjp(lambda x: (x * 2, None), lambda _, g: (g * g.shape[0],))
    f, traces = counted(lambda x: tn.sum(scaled(x)))
    assert [tn.grad(f)(tn.ones(n)).tolist() for n in (2, 3)] == [[2, 2], [3, 3, 3]]
    assert len(traces) == 1


def test_the_log_names_the_argument_that_changed(log):
    @tn.jit(static_argnames="axis")
    def turn(x, axis):
        return tn.flip(x, axis=axis)

    turn(tn.ones((2, 3)), 0)
    turn(tn.ones((2, 3)), 1)
    turn(tn.ones((2, 3), dtype=tn.float32), 1)
    turn.set_cache_limit(0)
    turn(tn.ones((2, 3)), 0)
    assert [line.partition("turn is traced again: ")[2] for line in log] == [
        "argument 1 (axis) is 1, and was 0",
        "argument 0 (x) is float32[2, 3], and was float64[2, 3]",
        "its trace for these arguments was evicted from the cache, or cleared",
    ]


def test_options_survive_pickling():
    copy = pickle.loads(pickle.dumps(tn.jit(abs, dynamic=True)))
    assert [copy(-tn.ones(n)).tolist() for n in (2, 3)] == [[1, 1], [1, 1, 1]]
    assert copy.cache_statistics().misses == 1


def test_a_format_with_a_spec_takes_the_value_of_a_size():
    texts = []

    @tn.jit(dynamic=True)
    def note(x):
        texts.append(f"{x.shape[0]} is {x.shape[0]:03d}")
        return x

    note(tn.ones(4)), note(tn.ones(5))
    assert texts == ["x_0 is 004", "x_0 is 005"]
