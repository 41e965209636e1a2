"""What test_hot_call.py runs in a process that counts. Counts are of a workspace's first call."""

from itertools import product

import numpy as np
import pytest

import tenfold as tn
from verify import source
from verify.counting import counts, stop_checking_interrupts
from verify.dtypes import FLOAT32
from verify.entries.fourier import FOURIER
from verify.entries.linalg import LINALG
from verify.generation.sweep import sweep
from verify.modes import COMPILED
from verify.tally import Tally
from verify.tests.planted import Planted

stop_checking_interrupts()


@pytest.fixture(autouse=True)
def three_threads():
    before = tn.num_threads()
    tn.set_num_threads(3)
    yield
    tn.set_num_threads(before)


def counted_run(executable, arrays, **options):
    sizes = executable.sizes_for([array.shape for array in arrays])
    workspace = tn.Workspace(executable, sizes, **options)
    shapes = executable.output_shapes(sizes)
    outputs = [
        np.ones(shape, spec.dtype.name)
        for shape, spec in zip(shapes, executable.outputs, strict=True)
    ]
    before = counts()
    executable.run(arrays, outputs, workspace)
    return outputs, counts().since(before)


def both_ways(function, arrays):
    """The results and counts on generated kernels, and on the precompiled ones that an empty
    array calls for."""
    extra = tn.Spec(tn.float64, ("n",))
    executable = tn.compile(lambda e, xs: (e + 1, function(*xs)), extra, [*map(tn.asarray, arrays)])
    for length in (1, 0):
        outputs, counted = counted_run(executable, [np.ones(length), *arrays])
        yield outputs[1:], counted


def numbers(*shape, dtype=np.float64):
    """Their sums and products are exact in any order."""
    return np.random.default_rng(len(shape)).integers(-3, 4, shape).astype(dtype)


def indexes(count, extent):
    return np.random.default_rng(0).integers(-extent, extent, count)


def added_at(x, where, values):
    x = x.copy()
    np.add.at(x, where, values)
    return x


def loops(x, steps):
    def step(carry, row):
        a, b = carry
        return (b, tn.cond(tn.sum(row) > 0, lambda: a + row, lambda: a - row[::-1])), a

    (a, b), history = tn.scan(step, (x[0], x[1]), x)
    _, a, b = tn.while_loop(lambda c: c[0] < steps, lambda c: (c[0] + 1, c[2], c[1] + 1), (0, a, b))
    return a, b, history


def loops_in_numpy(x, steps):
    a, b, history = x[0], x[1], []
    for row in x:
        history.append(a)
        a, b = b, a + row if row.sum() > 0 else a - row[::-1]
    for _ in range(steps):
        a, b = b, a + 1
    return a, b, np.stack(history)


def in_both(function, *arrays):
    """For a function that takes either library."""
    return (lambda *xs: function(tn, *xs)), (lambda *xs: function(np, *xs)), arrays


CASES = {
    "one tiny kernel": in_both(lambda _, a, b: [a + b], numbers(4), numbers(4)),
    "rare lanes": in_both(lambda m, x: [m.exp(x)], np.array([np.nan, np.inf, -800.0, 0.0] * 4)),
    "a threaded map": in_both(lambda _, x: [x * x + x.T], numbers(500, 500)),
    "threaded reductions": in_both(
        lambda m, x: [m.sum(x), m.sum(x, axis=0), m.max(x, axis=1), m.sum(x[::2, ::3], axis=0)],
        numbers(700, 900),
    ),
    "rows with scratch": in_both(
        lambda m, x: [x * 2 - m.max(x * 2, axis=1, keepdims=True), m.argmax(x, axis=1)],
        numbers(8, 50_000),
    ),
    "copies": in_both(
        lambda m, x: [x.T, x, x[::-1, 1:], m.concat([x] * 40), m.reshape(x.T, (-1,))],
        numbers(300, 200),
    ),
    "many axes": in_both(
        lambda m, x: [m.permute_dims(x, (7, 1, 5, 3, 0, 2, 6, 4)), m.sum(x, axis=(0, 2, 4, 6, 7))],
        numbers(2, 3, 2, 3, 2, 3, 2, 3),
    ),
    "gathers": in_both(lambda _, x, i: [x[i], x[i[0]]], numbers(999, 40), indexes(5000, 999)),
    "scatters": (
        lambda x, i, v: [x.at[i].add(v), x.at[i[:2]].add(v[:2])],
        lambda x, i, v: [added_at(x, i, v), added_at(x, i[:2], v[:2])],
        (numbers(999, 40), indexes(5000, 999), numbers(5000, 40)),
    ),
    "products with no BLAS": in_both(
        lambda _, a, b: [a @ a, a[:2, :2] @ a[2:4, :2], b.T @ b],
        numbers(150, 150, dtype=np.int64),
        numbers(200_000, 2, dtype=np.int32),
    ),
    "loops and branches": (loops, loops_in_numpy, (numbers(7, 5), np.array(3))),
}


def assert_all_equal(outputs, expected):
    for output, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_array_equal(output, wanted)


@pytest.mark.parametrize("name", CASES)
def test_nothing_is_allocated_or_locked(name):
    function, reference, arrays = CASES[name]
    for outputs, counted in both_ways(function, arrays):
        assert_all_equal(outputs, reference(*arrays))
        assert counted == (1, 0, 0)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize(
    "shapes",
    [
        ((300, 300), (300, 300)),
        ((400, 600), (600,)),
        ((24, 20_000), (20_000, 24)),
        ((5, 49, 50), (5, 50, 51)),
    ],
    ids=str,
)
def test_the_blas_allocates_only_the_storage_of_each_thread(shapes, dtype):
    a, b = (numbers(*shape, dtype=dtype) for shape in shapes)
    matmul = tn.compile(tn.matmul, *map(tn.asarray, (a, b)))
    runs = [counted_run(matmul, [a, b], threads=threads) for threads in (1, 1, 3, 3, 3, 3)]
    assert all((c == a @ b).all() for [c], _ in runs)
    assert runs[1][1].allocations == 0
    assert sum(counted.allocations for _, counted in runs) <= 3


@pytest.mark.parametrize("dtype", [tn.float32, tn.float64], ids=str)
def test_small_products_of_every_width_allocate_nothing(dtype):
    matmul = tn.compile(tn.matmul, tn.Spec(dtype, ("m", "k")), tn.Spec(dtype, ("k", "n")))
    counted_run(matmul, [numbers(300, 300, dtype=dtype.name)] * 2, threads=1)
    for m, k, n in product((3, 40, 500), (15, 16, 32, 101), range(1, 52)):
        a, b = numbers(m, k, dtype=dtype.name), numbers(k, n, dtype=dtype.name)
        [c], counted = counted_run(matmul, [a, b], threads=1)
        assert (c == a @ b).all()
        assert counted.allocations == 0, (m, k, n)


def test_a_workspace_holds_precompiled_kernels_to_the_threads_that_it_has_started():
    x = numbers(2000, 2000)
    transpose = tn.compile(lambda x: x.T, tn.asarray(x))
    tn.set_num_threads(9)
    [y], counted = counted_run(transpose, [x], threads=2)
    np.testing.assert_array_equal(y, x.T)
    assert counted == (1, 0, 0)


def can_be_counted(program):
    """A Workspace refuses sizes that depend on data, and three kinds of kernel allocate scratch."""
    text = source.definition(program)
    return not any(word in text for word in ("dynamic_truncate", "tn.fft", "tn.conv", "matrices."))


@pytest.mark.parametrize("is_precompiled", [False, True])
def test_every_op_of_the_harness(is_precompiled):
    def on_buffers(function):
        def call(*arguments):
            arrays = [np.array(x, order="C") for x in arguments if isinstance(x, tn.Tensor)]

            def with_numbers(*tensors):
                """In a buffer, a number would lose its weak type."""
                rest = iter(tensors)
                return function(*(next(rest) if isinstance(x, tn.Tensor) else x for x in arguments))

            (generated, first), (precompiled, second) = both_ways(with_numbers, arrays)
            assert first.allocations == second.allocations == 0
            return [tn.asarray(y) for y in (precompiled if is_precompiled else generated)]

        return call

    tally = Tally(Planted(jit=on_buffers), [COMPILED])
    for program in sweep(FLOAT32, seed=3):
        fixed = [y for y in program.outputs if can_be_counted(program.with_outputs([y]))]
        if failure := tally.examine(program.with_outputs(fixed)):
            raise failure
    missed = {op for op, dtype, _ in tally.empty_cells() if dtype == FLOAT32}
    assert missed == {"dynamic_truncate", "truncate and pad", "conv"} | {
        e.name for e in FOURIER + LINALG
    }


def test_the_counter_sees_a_call_that_allocates_and_locks():
    def kernel(x):
        return np.asarray(tn.asarray(np.tile(x, 10_000)) + 1)[:2]

    op = tn.Extension("test.allocates", shape=lambda x: x, cpu=kernel)
    _, counted = counted_run(tn.compile(op, tn.ones(2)), [np.ones(2)])
    assert counted.allocations > 0
    assert counted.locks > 0
