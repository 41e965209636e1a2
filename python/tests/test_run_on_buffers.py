"""Executable.run: its checks, donation, and the sizes that it keeps programs for."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenfold as tn

VECTOR = tn.Spec(tn.float64, ("n",))
SQUARE = tn.Spec(tn.float64, (3, 3))


@pytest.fixture(scope="module")
def sum_and_product():
    return tn.compile(lambda a, b: (a + b, a * b), VECTOR, VECTOR, donate_argnums=1)


# Each takes a pool of memory, in which 0:4 and 4:8 are good inputs, and 8:12 and 12:16 outputs.
WRONG_CALLS = {
    "takes 2 inputs, but was given 1": lambda m: ([m[:4]], [m[8:12], m[12:16]]),
    "takes 2 outputs, but was given 0": lambda m: ([m[:4], m[4:8]], []),
    "input 1 has 3 elements, but must have 4": lambda m: ([m[:4], m[4:7]], [m[8:12], m[12:16]]),
    "output 1 has 5 elements": lambda m: ([m[:4], m[4:8]], [m[8:12], m[12:17]]),
    "output 1 holds int64": lambda m: ([m[:4], m[4:8]], [m[8:12], m[12:16].view(np.int64)]),
    "output 0 overlaps output 1": lambda m: ([m[:4], m[4:8]], [m[8:12], m[11:15]]),
    "input 0 overlaps output 1.*donate": lambda m: ([m[:4], m[4:8]], [m[8:12], m[:4]]),
    "input 1 overlaps a part of output 0": lambda m: ([m[:4], m[4:8]], [m[7:11], m[12:16]]),
}


@pytest.mark.parametrize("message", WRONG_CALLS)
def test_a_wrong_call_writes_nothing_and_leaves_the_workspace_usable(sum_and_product, message):
    workspace = tn.Workspace(sum_and_product, {"n": 4})
    for _ in range(2):
        memory = np.arange(20.0)
        # The second time, every buffer lies where it last did.
        for _ in range(2):
            with pytest.raises(tn.Error, match=message):
                sum_and_product.run(*WRONG_CALLS[message](memory), workspace)
        assert memory.tolist() == list(range(20))
        sum_and_product.run([memory[:4], memory[4:8]], [memory[8:12], memory[12:16]], workspace)
        assert memory[8:].tolist() == [4, 6, 8, 10, 0, 5, 12, 21, 16, 17, 18, 19]


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 1), (2, 3), (4, 2), (5, 1)])
def test_a_call_of_one_kernel_is_refused_just_when_an_output_overlaps_something(inputs, outputs):
    def multiples(xs):
        return [sum(xs[1:], xs[0]) * (i + 2) for i in range(outputs)]

    compiled = tn.compile(multiples, [tn.ones(2)] * inputs)
    workspace, count = tn.Workspace(compiled), inputs + outputs
    for moved, start in itertools.product(range(count), range(4 * count)):
        memory = np.arange(4.0 * count + 2)
        expected = memory.copy()
        starts = [start if i == moved else 4 * i + 1 for i in range(count)]
        buffers = [memory[at : at + 2] for at in starts]
        if any(abs(starts[i] - at) < 2 for i in range(inputs, count) for at in starts[:i]):
            with pytest.raises(tn.ArgumentError, match="overlaps"):
                compiled.run(buffers[:inputs], buffers[inputs:], workspace)
        else:
            for at, value in zip(starts[inputs:], multiples(buffers[:inputs]), strict=True):
                expected[at : at + 2] = value
            compiled.run(buffers[:inputs], buffers[inputs:], workspace)
        np.testing.assert_array_equal(memory, expected)


def test_an_overlap_is_found_among_many_buffers():
    count = 20
    same = tn.compile(lambda xs: xs, [tn.ones(2)] * count)
    workspace = tn.Workspace(same)
    inputs, outputs = list(np.arange(2.0 * count).reshape(count, 2)), list(np.zeros((count, 2)))
    with pytest.raises(tn.ArgumentError, match="input 7 overlaps output 19"):
        same.run(inputs, [*outputs[:-1], inputs[7]], workspace)
    same.run(inputs, outputs[::-1], workspace)
    np.testing.assert_array_equal(outputs[::-1], inputs)


def rotated(xp, a, b):
    if xp is np:
        for _ in range(3):
            a, b = b + 1, a.T
        return a, b
    return tn.fori_loop(0, 3, lambda _, c: (c[1] + 1, c[0].T), (a, b))


DONATING = {
    "in place": lambda _, a, b: (a + b, a - b),
    "transposed": lambda _, a, b: (a.T + b, b[::-1] * 2),
    "swapped": lambda _, a, b: (b, a),
    "views": lambda _, a, b: (a.T, a + b),
    "twice": lambda _, a, b: (a * b,) * 2,
    "one unread": lambda _, a, b: (a, a[::-1] + 1),
    "a product": lambda xp, a, b: (a @ b, a - xp.sum(a, axis=0)),
    "a loop": rotated,
}


@pytest.mark.parametrize("name", DONATING)
def test_donated_inputs_may_be_any_outputs_in_any_order_of_calls(name):
    function = DONATING[name]
    compiled = tn.compile(lambda a, b: function(tn, a, b), SQUARE, SQUARE, donate_argnums=(0, 1))
    workspace = tn.Workspace(compiled)
    memory = np.empty((4, 3, 3))
    places = itertools.product([(0, 1), (0, 0)], itertools.permutations(range(4), 2))
    for inputs, outputs in places:
        memory[:] = np.arange(36).reshape(4, 3, 3) ** 2 % 17
        expected = memory.copy()
        expected[list(outputs)] = function(np, *memory[list(inputs)])
        compiled.run([memory[i] for i in inputs], [memory[i] for i in outputs], workspace)
        np.testing.assert_array_equal(memory, expected)


def test_a_donation_that_works_in_place_needs_no_memory():
    w = np.ones(1024)
    step = tn.compile(lambda w, g: w - 0.5 * g, tn.ones(1024), tn.ones(1024), donate_argnums=0)
    workspace = tn.Workspace(step)
    gradient, other = np.ones((2, 1024))
    for _ in range(3):
        step.run([w, gradient], [w], workspace)
        step.run([gradient, gradient], [other], workspace)
    assert (other == 0.5).all()
    assert (w == -0.5).all()
    assert workspace.bytes == 0


def test_buffers_need_only_the_alignment_of_an_element_and_nothing_beyond_them_is_written(
    sum_and_product,
):
    workspace = tn.Workspace(sum_and_product, {"n": 1})
    for n, start in itertools.product([0, 1, 7, 8, 33, 70_001], range(3)):
        workspace.resize({"n": n})
        a = np.arange(n + 2.0)[start : start + n]
        outputs = np.full((2, n + 5), -1.0)
        sum_and_product.run([a, a], list(outputs[:, start + 1 : start + 1 + n]), workspace)
        expected = np.pad([a + a, a * a], [(0, 0), (start + 1, 4 - start)], constant_values=-1)
        np.testing.assert_array_equal(outputs, expected)


def test_an_index_out_of_range_leaves_the_workspace_usable():
    pick = tn.compile(lambda x, i: x[i], tn.ones(3), tn.Spec(tn.int64, ()))
    workspace, y = tn.Workspace(pick), np.zeros(())
    with pytest.raises(IndexError, match="index 3"):
        pick.run([np.arange(3.0), np.array(3)], [y], workspace)
    pick.run([np.arange(3.0), np.array(-1)], [y], workspace)
    assert y == 2


def test_threads_share_an_executable_at_sizes_of_their_own():
    compiled = tn.compile(lambda x: (tn.sum(x * x), x[::-1]), VECTOR)

    def work(n):
        workspace = tn.Workspace(compiled, {"n": n})
        total, flipped = np.zeros(()), np.zeros(n)
        for shift in range(50):
            x = np.arange(n) % 5.0 + shift
            compiled.run([x], [total, flipped], workspace)
            assert total == x @ x
            assert (flipped == x[::-1]).all()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, [0, 1, 9, 9, 1000, 100_000, 100_000, 100_001]))


def test_programs_for_sizes_are_cached_within_a_limit_and_outlive_it(sum_and_product):
    cache = "specialisations"
    limit = tn.cache_statistics(cache).limit_bytes
    tn.clear_cache(cache)
    workspace = tn.Workspace(sum_and_product, {"n": 2})
    one = tn.cache_statistics(cache)
    assert one.entries == 1
    sum_and_product(tn.ones(2), tn.ones(2))
    assert tn.cache_statistics(cache).hits == one.hits + 1
    try:
        tn.set_cache_limit(cache, 5 * one.bytes)
        for n in range(3, 50):
            assert sum_and_product(tn.ones(n), tn.ones(n))[0].tolist() == [2] * n
        assert tn.cache_statistics(cache).entries == 5
    finally:
        tn.set_cache_limit(cache, limit)
    tn.clear_cache(cache)
    outputs = np.zeros((2, 2))
    sum_and_product.run([np.full(2, 2.0), np.full(2, 3.0)], list(outputs), workspace)
    assert outputs.tolist() == [[5, 5], [6, 6]]
