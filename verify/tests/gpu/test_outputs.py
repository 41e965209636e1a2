"""compute_into and copy_into on a GPU."""

import numpy as np
import pytest

import tenfold as tn

GPU = tn.cuda(0)


def integers(*shape, dtype=float):
    """Numbers whose sums and products are exact in any order."""
    return np.random.default_rng(sum(shape)).integers(-4, 5, shape).astype(dtype)


def filled(value, shape, dtype, order):
    """A tensor that alone sees its buffer."""
    if order == "C":
        return tn.full(shape, value, dtype=dtype, device=GPU)
    return tn.full(shape[::-1], value, dtype=dtype, device=GPU).T


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("dtype", "alpha", "beta"),
    [("float32", 2, 0), ("float64", -1, 0.5), ("complex64", 1j, 2), ("complex128", 1, 1 - 1j)],
)
def test_cublas_takes_the_scales_and_writes_the_output_itself(order, dtype, alpha, beta):
    a, b = integers(96, 80, dtype=dtype), integers(80, 72, dtype=dtype)
    x, y = tn.asarray(a, device=GPU), tn.asarray(b, device=GPU)
    out = filled(4 if beta else np.nan, (96, 72), dtype, order)
    before = tn.buffer_cache_statistics(GPU)
    tn.compute_into(out, lambda: x @ y, alpha=alpha, beta=beta)
    after = tn.buffer_cache_statistics(GPU)
    assert after.hits + after.misses == before.hits + before.misses
    assert np.array_equal(out.to("cpu"), alpha * (a @ b) + beta * 4)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(("alpha", "beta"), [(1, 0), (2, 3)])
def test_other_ops_are_written_in_either_order(order, alpha, beta):
    a = integers(4, 3, 2)
    x = tn.asarray(a, device=GPU)
    for function in (
        lambda xp, x: 2 * x[..., 0],
        lambda xp, x: xp.sum(x, axis=2),
        lambda xp, x: x[..., 0] @ x[:3, :, 1],
        lambda xp, x: x[..., 1],
    ):
        out = filled(1.0, (4, 3), "float64", order)
        tn.compute_into(out, lambda f=function: f(tn, x), alpha=alpha, beta=beta)
        assert np.array_equal(out.to("cpu"), alpha * function(np, a) + beta)


def test_a_tensor_may_be_its_own_operand():
    x = tn.asarray([1.0, 2.0], device=GPU)
    tn.compute_into(x, lambda: 2 * x)
    tn.compute_into(x, lambda: x * x)
    assert x.tolist() == [4, 16]


def test_an_array_takes_only_a_result_that_has_come_back():
    x, out = tn.asarray([1.0, 2.0], device=GPU), np.zeros(2)
    with pytest.raises(tn.DeviceError, match="move the result"):
        tn.compute_into(out, lambda: 2 * x)
    tn.compute_into(out, lambda: (2 * x).to("cpu"))
    assert out.tolist() == [2, 4]
