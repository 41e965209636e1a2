"""Sorting and scans at sizes that take their kernels' other paths, and their derivatives' edges."""

import math

import numpy as np
import pytest

import tenfold as tn
from verify import samples


def fetch(x):
    return np.asarray(x.to("cpu"))


@pytest.mark.parametrize("shape", [(70_001,), (3, 2500), (300, 9)])
@pytest.mark.parametrize(
    ("kind", "dtype"), [("sprinkled", "float64"), ("whole", "float32"), ("any scale", "int64")]
)
def test_long_rows_are_sorted_stably(shape, kind, dtype):
    x = samples.sample(kind, dtype, shape, 0)
    np.testing.assert_array_equal(fetch(tn.argsort(tn.asarray(x))), np.argsort(x, stable=True))
    falling = shape[-1] - 1 - np.argsort(x[..., ::-1], stable=True)[..., ::-1]
    for k in (1, 7, shape[-1] // 3):
        np.testing.assert_array_equal(fetch(tn.top_k(tn.asarray(x), k).indices), falling[..., :k])


@pytest.mark.parametrize(("shape", "axis"), [((40_001,), 0), ((1100, 5), 0), ((3, 1100), 1)])
def test_long_scans_and_their_gradients(shape, axis):
    whole = samples.sample("any scale", "int64", shape, 0)
    np.testing.assert_array_equal(
        fetch(tn.cumulative_sum(tn.asarray(whole), axis)), np.cumsum(whole, axis)
    )
    x = samples.sample("near unit", "float64", shape, 0)
    products = np.cumprod(x, axis)
    np.testing.assert_allclose(fetch(tn.cumulative_prod(tn.asarray(x), axis)), products, rtol=1e-11)
    gradient = tn.grad(lambda x: tn.sum(tn.cumulative_prod(x, axis)))(tn.asarray(x))
    np.testing.assert_allclose(
        fetch(gradient), np.flip(np.cumsum(np.flip(products, axis), axis), axis) / x, atol=1e-8
    )


def test_a_cumulative_sum_does_not_gather_error():
    for dtype in ("float32", "float64"):
        x = np.full(100_000, 0.1, dtype)
        found = tn.cumulative_sum(tn.asarray(x))[-1].item()
        assert found == pytest.approx(
            math.fsum(x.tolist()), rel=32 * float(np.finfo(dtype).eps), abs=0
        )


def test_a_cumulative_product_has_its_derivatives_at_zeros():
    def total(x):
        return tn.sum(tn.cumulative_prod(x))

    # The total is a + ab + abc.
    x = tn.asarray([0.0, 0.0, 3.0])
    assert tn.grad(total)(x).tolist() == [1, 0, 0]
    assert tn.hessian(total)(x).tolist() == [[0, 4, 0], [4, 0, 0], [0, 0, 0]]


def test_symbolic_lengths_may_be_zero():
    def results(table, x):
        return (
            tn.sort(table),
            tn.searchsorted(tn.sort(table), x),
            tn.cumulative_sum(table),
            tn.diff(table),
        )

    compiled = tn.compile(results, tn.Spec(tn.float64, ("n",)), tn.Spec(tn.float64, ("m",)))
    for table in ([], [2.0], [3.0, 1.0, 2.0]):
        expected = (
            sorted(table),
            np.searchsorted(sorted(table), [0, 2, 9]),
            np.cumsum(table),
            np.diff(table),
        )
        for found, wanted in zip(
            compiled(tn.asarray(table), tn.asarray([0.0, 2, 9])), expected, strict=True
        ):
            assert found.tolist() == list(wanted)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (tn.ShapeError, "top_k: axis 1 .* has no 4 elements", lambda x: tn.top_k(x, 4)),
        (tn.DTypeError, "sort: does not take complex128", lambda x: tn.sort(x * 1j)),
        (tn.ShapeError, "name an axis", tn.cumulative_sum),
        (tn.ShapeError, "must be a vector", lambda x: tn.searchsorted(x, 1)),
        (tn.ArgumentError, "side is", lambda x: tn.searchsorted(x[0], 1, side="up")),
        (tn.ArgumentError, "count -1 is negative", lambda x: tn.repeat(x, [1, -1], axis=0)),
        (
            tn.IndexError,
            "repeat",
            lambda x: tn.jit(lambda n: tn.repeat(x, n, axis=0))(tn.asarray([1, -1])).tolist(),
        ),
        (tn.ArgumentError, "count -2 is negative", lambda x: tn.tile(x, (-2,))),
        (tn.ShapeError, "rank 0", lambda x: tn.nonzero(x[0, 0])),
        (tn.UnsupportedError, "one shape", tn.vmap(tn.unique_values)),
    ],
)
def test_bad_input_is_refused(error, words, call):
    with pytest.raises(error, match=words):
        call(tn.ones((2, 3)))
