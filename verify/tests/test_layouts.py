"""Arrays that are large enough to be tiled, transposed in registers and threaded, against NumPy."""

import numpy as np
import pytest

import tenfold as tn
from verify.layouts.chains import Chain, draw_chain
from verify.layouts.check import DYNAMIC, ChainTally
from verify.modes import COMPILED, DONATED, EAGER, SAVED_EXECUTABLE
from verify.tests.planted import Planted, assert_shows_the_fault


@pytest.mark.parametrize(
    ("mode", "seeds"),
    [
        (EAGER, range(300)),
        (COMPILED, range(300, 400)),
        (DONATED, range(400, 440)),
        (DYNAMIC, range(440, 455)),
        (SAVED_EXECUTABLE, range(455, 460)),
    ],
    ids=lambda x: getattr(x, "name", ""),
)
def test_random_chains_are_exact(mode, seeds):
    tally = ChainTally(tn, [mode])
    for failure in filter(None, map(tally.examine, map(draw_chain, seeds))):
        raise failure


def test_a_fault_in_long_rows_is_shrunk_to_a_script_that_shows_it(monkeypatch):
    def roll(x, shift, axis):
        return tn.roll(x, shift + (x.shape[axis] > 30), axis=axis)

    library = Planted(roll=roll)
    links = (("pad", 1), ("roll", 2), ("update", 3), ("flip", 4))
    failure = ChainTally(library, [EAGER]).examine(Chain("int32", (200, 160), links, 1, 0))
    assert failure.chain.kinds == ["roll"] and failure.chain.kept is None
    assert np.prod(failure.chain.shape) <= 2 * 60
    assert_shows_the_fault(failure.snippet, library, monkeypatch)


def numbered(*shape, dtype=np.float32):
    values = np.arange(np.prod(shape)).reshape(shape) % 4099
    return (values + 1j * values[::-1] if np.dtype(dtype).kind == "c" else values).astype(dtype)


def assert_one_unrolled_kernel(function, *arrays):
    tensors = [tn.asarray(array) for array in arrays]
    (kernel,) = tn.explain(lambda *xs: function(tn, *xs), *tensors).kernels
    assert "unrolled" in kernel.source
    result = tn.jit(lambda *xs: function(tn, *xs))(*tensors)
    np.testing.assert_array_equal(np.asarray(result), function(np, *arrays), strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.int32])
def test_a_large_transpose_with_ragged_edges(dtype):
    assert_one_unrolled_kernel(
        lambda xp, a, b: a - b.T, numbered(301, 203, dtype=dtype), numbered(203, 301, dtype=dtype)
    )


@pytest.mark.parametrize("width", [2, 3])
def test_columns_that_are_stacked_are_stored_together(width):
    def reverse(xp, x):
        return xp.stack([x[:, width - 1 - i] * (i + 2) for i in range(width)], axis=1)

    assert_one_unrolled_kernel(reverse, numbered(5001, width))


def test_swapped_halves_of_short_rows_fuse():
    def rotate(xp, x):
        return x + xp.concat([-x[:, 24:], x[:, :24]], axis=1)

    assert_one_unrolled_kernel(rotate, numbered(301, 48))


def test_a_fixed_window_fuses_and_keeps_the_signs_of_zeros():
    def update(x, y):
        return -(-x).at[1:-1, 1:].add(y)

    x, y = np.zeros((90, 70)), numbered(88, 69, dtype=np.float64)
    assert len(tn.explain(update, tn.asarray(x), tn.asarray(y)).kernels) == 1
    expected = -x
    expected[1:-1, 1:] += y
    assert np.asarray(tn.jit(update)(x, y)).tobytes() == (-expected).tobytes()


def test_the_gradient_of_a_periodic_stencil_is_one_kernel():
    def action(u):
        return tn.sum(u * (tn.roll(u, 1, axis=0) + tn.roll(u, 1, axis=1)))

    u = numbered(50, 60, dtype=np.float64)
    assert len(tn.explain(tn.grad(action), tn.asarray(u)).kernels) == 1
    expected = sum(np.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1))
    np.testing.assert_array_equal(tn.jit(tn.grad(action))(u), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("width", [1, 3, 4, 9])
def test_rows_are_added_at_repeated_indices(dtype, width):
    indices = (np.arange(70_001) ** 2 % 9001 - 4000).astype(np.int32)
    updates = numbered(70_001, width, dtype=dtype)
    expected = np.zeros((9001, width), dtype)
    result = tn.asarray(expected).at[tn.asarray(indices)].add(tn.asarray(updates))
    np.add.at(expected, indices, updates)
    np.testing.assert_array_equal(result, expected)


def test_a_rotated_complex_matrix_loads_whole_runs():
    assert_one_unrolled_kernel(
        lambda xp, x: x + xp.flip(x, axis=1).T, numbered(200, 200, dtype=np.complex64)
    )


def test_a_loop_of_many_scalar_loads():
    """LLVM takes many minutes over it, unless the loop is shielded."""

    def least(xp, x):
        return xp.min(xp.concat([-x[:, 5:], x[:, :5]], axis=1) % 5, axis=2)

    x = numbered(1027, 6, 8, dtype=np.int32)
    (kernel,) = tn.explain(lambda x: least(tn, x), tn.asarray(x)).kernels
    assert "slice_vectors" not in kernel.source
    np.testing.assert_array_equal(tn.jit(lambda x: least(tn, x))(x), least(np, x))


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("dtype", [np.complex64, np.float32])
def test_workers_that_gather_do_not_share_their_scratch(dtype, dynamic):
    def chain(xp, a, b):
        return a - xp.roll(a, -3, axis=1) + xp.flip(b, axis=1).T + 1

    arrays = numbered(32, 781, dtype=dtype), numbered(781, 32, dtype=dtype)
    tensors = [tn.asarray(array) for array in arrays]
    compiled = tn.jit(lambda *xs: chain(tn, *xs), dynamic=dynamic)
    before = tn.num_threads()
    tn.set_num_threads(2)
    try:
        for _ in range(50):
            np.testing.assert_array_equal(np.asarray(compiled(*tensors)), chain(np, *arrays))
    finally:
        tn.set_num_threads(before)
