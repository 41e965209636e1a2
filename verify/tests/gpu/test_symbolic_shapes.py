"""One compiled function for every size, on a GPU."""

import numpy as np
import pytest

import tenfold as tn
from verify.devices import OnDevice, fetch
from verify.dynamic.check import DynamicTally
from verify.dynamic.searches import searches
from verify.standin.counters import counters
from verify.tests.real_compilers import assert_nvrtc_compiles_what_has_run


def rows_of(gpu, *shape, dtype=tn.float64):
    return tn.Spec(dtype, shape, gpu)


def compiled():
    """Misses of the kernel cache, and on the stand-in the modules that the driver has loaded."""
    driver = counters()
    return tn.cache_statistics("kernels").misses, driver and driver.modules_loaded


def softmax(x, axis):
    terms = np.exp(x - x.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


def add_at(x):
    totals = np.zeros_like(x)
    np.add.at(totals, np.arange(len(x)) // 2, x)
    return totals


def layer_gradient(x):
    return tn.grad(lambda y: tn.sum(tn.tanh(y @ y[:2].T)))(x)


def layer_gradient_by_hand(x):
    slopes = 1 - np.tanh(x @ x[:2].T) ** 2
    gradient = slopes @ x[:2]
    gradient[:2] += slopes.T @ x
    return gradient


CASES = {
    "normalisations": (
        lambda x: tn.softmax(tn.tanh(x), axis=1) - tn.mean(x, axis=0),
        lambda x: softmax(np.tanh(x), 1) - x.mean(0),
    ),
    "stencil": (
        lambda x: tn.concat([x[1:] - x[:-1], x[::-1] * x.shape[1]]),
        lambda x: np.concatenate([x[1:] - x[:-1], x[::-1] * x.shape[1]]),
    ),
    "transposed copy": (lambda x: tn.reshape(x.T, (-1,)), lambda x: x.T.reshape(-1)),
    "products": (layer_gradient, layer_gradient_by_hand),
    "scatter": (
        lambda x: tn.zeros_like(x).at[tn.arange(x.shape[0], device=x.device) // 2].add(x),
        add_at,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_fifty_new_shapes_compile_nothing_even_with_the_cache_cleared(gpu, name):
    function, reference = CASES[name]
    dynamic, random = tn.jit(function, dynamic=True), np.random.default_rng(0)
    dynamic(tn.ones((3, 4), device=gpu))
    tn.clear_cache("kernels")
    before = compiled()
    shapes = [*zip(range(2, 48), random.permutation(range(2, 140, 3)), strict=True)]
    for shape in [*shapes, (2, 40_000), (5000, 3), (130, 128), (3, 4097)]:
        x = random.normal(size=shape) / np.sqrt(shape[1])
        got = fetch(dynamic(tn.asarray(x, device=gpu)))
        np.testing.assert_allclose(got, reference(x), rtol=1e-12, atol=1e-12)
    assert compiled() == before


def test_sizes_of_zero_and_one_and_sizes_as_values(gpu):
    def function(x):
        n, m = x.shape
        return tn.sum(x * x, axis=0) + n, tn.mean(x, axis=1), tn.arange(n * m, device=gpu) % 3

    executable = tn.compile(function, rows_of(gpu, "n", "m"))
    for n, m in [(0, 0), (0, 3), (3, 0), (1, 1), (1, 5), (5, 1), (4, 6)]:
        x = np.arange(n * m, dtype=float).reshape(n, m)
        squares, means, places = executable(tn.asarray(x, device=gpu))
        assert {squares.device, means.device, places.device} == {gpu}
        np.testing.assert_array_equal(fetch(squares), (x * x).sum(0) + n, strict=True)
        np.testing.assert_array_equal(fetch(means), x.sum(1) / (m or np.nan), strict=True)
        np.testing.assert_array_equal(fetch(places), np.arange(n * m) % 3, strict=True)


def test_a_scan_and_a_while_loop_take_any_length(gpu):
    def function(x):
        start = tn.zeros(x.shape[1:], device=gpu)
        (a, b), stack = tn.scan(lambda c, row: ((c[1], c[0] + row), c[0] * 2), (start, start), x)
        return (
            a,
            b,
            stack,
            tn.while_loop(lambda y: tn.sum(y) < y.shape[0], lambda y: y + 0.25, start),
        )

    executable = tn.compile(function, rows_of(gpu, "n", "m"))
    for n, m in [(0, 3), (1, 1), (2, 5), (7, 0), (7, 130), (40, 4)]:
        x = np.arange(n * m, dtype=float).reshape(n, m)
        a, b, stack = np.zeros(m), np.zeros(m), np.zeros((n, m))
        for i, row in enumerate(x):
            a, b, stack[i] = b, a + row, a * 2
        results = executable(tn.asarray(x, device=gpu))
        for got, wanted in zip(results, (a, b, stack, np.ones(m)), strict=True):
            np.testing.assert_array_equal(fetch(got), wanted, strict=True)


def test_a_donated_argument_becomes_the_result_at_every_size(gpu):
    spec = rows_of(gpu, "n")
    executable = tn.compile(lambda w, by: w * 2 + by, spec, spec, donate_argnums=0)

    def allocations():
        statistics = tn.buffer_cache_statistics(gpu)
        return statistics.hits + statistics.misses

    for n in (1, 7, 5000):
        w, by = tn.arange(n, dtype=tn.float64, device=gpu), tn.arange(n, device=gpu) * 1.0
        before = allocations()
        w = executable(w, by)
        assert allocations() == before
        assert w.tolist() == [*range(0, 3 * n, 3)]


def test_hosts_arguments_and_constants_are_uploaded_at_every_size(gpu):
    table = tn.asarray([1.0, 2.0, 4.0])
    executable = tn.compile(
        lambda x, y: (x[:, None] * table.to(gpu) + y.to(gpu)[:, None], tn.sum(y)),
        rows_of(gpu, "n"),
        tn.Spec(tn.float64, "n"),
    )
    for n in (0, 2, 1000):
        x = np.arange(float(n))
        product, total = executable(tn.asarray(x, device=gpu), tn.asarray(-x))
        np.testing.assert_array_equal(fetch(product), np.outer(x, [0, 1, 3]), strict=True)
        assert (total.device, float(total)) == (tn.cpu(), -x.sum())


@pytest.mark.parametrize("which", range(4), ids=["values", "loops", "transforms", "both"])
def test_random_programs_are_right_at_every_size(which):
    tally = DynamicTally(OnDevice(tn, "cuda"), most_elements=5000)
    if failure := searches(tally)[which].run(which):
        raise failure
    assert tally.counts["calls"] > 5


def test_the_real_nvrtc_compiles_every_kernel_of_these_tests():
    assert_nvrtc_compiles_what_has_run()
