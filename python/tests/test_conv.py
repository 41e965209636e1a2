"""Convolution, against the sum that defines it."""

import numpy as np
import pytest

import tenfold as tn
from verify.reference.convolution import windows

# The shapes of x and w, and options. Between them they reach every kernel and way to cut the work.
CASES = {
    "no spatial axes": ((3, 4), (2, 4), {}),
    "a long filter": ((1, 1, 5000), (1, 1, 301), {"padding": "full"}),
    "a stencil": ((1, 1, 70, 75), (1, 1, 3, 3), {"padding": "same"}),
    "strided rows": ((2, 2, 9, 13), (3, 2, 2, 2), {"stride": (2, 1), "dilation": (1, 3)}),
    "depthwise": ((2, 6, 11, 21), (12, 1, 5, 5), {"groups": 6, "padding": [(2, 0), (1, 3)]}),
    "many boxes": ((3, 8, 41, 39), (10, 8, 5, 5), {"padding": "same"}),
    "boxes of groups": (
        (5, 40, 9, 9),
        (40, 10, 7, 7),
        {"groups": 4, "stride": 2, "padding": "full"},
    ),
    "pointwise": ((2, 5, 6, 7), (9, 5, 1, 1), {"stride": 2}),
    "a stride beyond the window": ((1, 2, 14), (3, 2, 2), {"stride": 5}),
    "a stride beyond x": ((1, 2, 5, 7), (3, 2, 2, 3), {"stride": 2**40, "dilation": (1, 2)}),
    "a stride within it": ((2, 2, 16, 15), (3, 2, 5, 4), {"stride": (2, 3), "padding": "same"}),
    "stride and dilation": ((1, 2, 17), (2, 2, 3), {"stride": 2, "dilation": 3}),
    "transposed": ((2, 3, 5, 4), (2, 3, 3, 3), {"input_dilation": 2, "padding": "full"}),
    "cropped": ((1, 1, 12), (1, 1, 3), {"padding": [(-2, -1)]}),
    "a volume": ((2, 2, 5, 6, 10), (4, 1, 2, 3, 2), {"groups": 2, "stride": (1, 2, 1)}),
    "no channels": ((2, 0, 5), (3, 0, 2), {}),
    "no batch": ((0, 2, 5), (3, 2, 2), {}),
}


def by_definition(x, w, stride=1, padding="valid", dilation=1, input_dilation=1, groups=1):
    rank = x.ndim - 2
    stride, dilation, spacing = (
        np.broadcast_to(s, rank) for s in (stride, dilation, input_dilation)
    )
    found = windows(x, w.shape[2:], stride, padding, dilation, spacing)
    summed = ([1, *range(2 + rank, found.ndim)], list(range(1, w.ndim)))
    pairs = zip(np.split(found, groups, 1), np.split(w, groups), strict=True)
    return np.moveaxis(np.concatenate([np.tensordot(*pair, summed) for pair in pairs], -1), -1, 1)


def whole_numbers(shape, dtype, seed=0):
    """Their sums are exact in any order."""
    real, imaginary = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    return (real + 1j * imaginary if "complex" in dtype else real).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128", "int32"])
@pytest.mark.parametrize("case", CASES)
def test_values_are_the_sums_that_define_them(case, dtype):
    x_shape, w_shape, options = CASES[case]
    x, w = whole_numbers(x_shape, dtype), whole_numbers(w_shape, dtype, 1)
    np.testing.assert_array_equal(
        tn.conv(x, w, **options), by_definition(x, w, **options), strict=True
    )


def test_a_flipped_filter_gives_numpys_convolution():
    x, w = np.arange(9.0), np.array([1.0, 2, 5])
    for mode in ("valid", "same", "full"):
        found = tn.conv(x[None, None], w[None, None, ::-1], padding=mode)
        assert found[0, 0].tolist() == np.convolve(x, w, mode).tolist()
    assert tn.conv([[[1, 2]]], [[[0.5]]], padding=1).tolist() == [[[0, 0.5, 1, 0]]]
    assert tn.conv([[[1, 2]]], [[[3]]], stride=2**62, dilation=2**62).tolist() == [[[3]]]


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("case", CASES)
def test_first_and_second_derivatives(case, dtype):
    x_shape, w_shape, options = CASES[case]
    x, w, dx, dw = (whole_numbers(s, dtype, k) for k, s in enumerate([x_shape, w_shape] * 2))
    v = whole_numbers(by_definition(x, w, **options).shape, dtype, 5)

    def inner(a, b):
        return np.vdot(np.asarray(a).astype(complex), np.asarray(b).astype(complex))

    def pulled_back(x, w, v):
        return tn.vjp(lambda x, w: tn.conv(x, w, **options), x, w)[1](v)

    (gx, gw), again = tn.vjp(pulled_back, *map(tn.asarray, (x, w, v)))
    assert inner(gx, dx) == inner(v, by_definition(dx, w, **options))
    assert inner(gw, dw) == inner(v, by_definition(x, dw, **options))
    hx, hw, hv = again((tn.asarray(dx), tn.asarray(dw)))
    assert np.array_equal(hv, by_definition(dx, w, **options) + by_definition(x, dw, **options))
    assert inner(hx, x) == inner(v, by_definition(x, dw, **options))
    assert inner(hw, w) == inner(v, by_definition(dx, w, **options))


@pytest.mark.parametrize("axes", [(0, None), (None, 0), (0, 0)])
def test_vmap_of_the_value_and_the_gradients(axes):
    def f(x, w):
        return tn.value_and_grad(lambda *xs: tn.sum(tn.conv(*xs, stride=2, groups=2) ** 2), (0, 1))(
            x, w
        )

    x, w = whole_numbers((3, 2, 4, 7), "float64"), whole_numbers((3, 6, 2, 3), "float64", 1)
    operands = [a if axis == 0 else a[0] for a, axis in zip((x, w), axes, strict=True)]
    found = tn.tree_leaves(tn.vmap(f, axes)(*operands))
    for i in range(3):
        alone = f(*(a[0 if axis is None else i] for a, axis in zip((x, w), axes, strict=True)))
        assert [y[i].tolist() for y in found] == [y.tolist() for y in tn.tree_leaves(alone)]


def test_every_extent_may_be_symbolic():
    f = tn.grad(lambda x, w: tn.sum(tn.conv(x, w, stride=2, padding="same") ** 2), (0, 1))
    graph = tn.trace_graph(
        f, tn.Spec(tn.float64, ("b", "c", "n")), tn.Spec(tn.float64, ("o", "c", "k"))
    )
    for b, c, n, o, k in [(1, 1, 1, 1, 1), (2, 3, 10, 4, 3), (1, 2, 7, 2, 4)]:
        x, w = whole_numbers((b, c, n), "float64"), whole_numbers((o, c, k), "float64", 1)
        assert [y.tolist() for y in graph(x, w)] == [y.tolist() for y in f(x, w)]


def test_a_nan_reaches_only_the_windows_that_hold_it():
    x = np.ones((1, 1, 21))
    x[0, 0, 17] = np.nan
    y, pullback = tn.vjp(lambda w: tn.conv(x, w, dilation=9), tn.ones((1, 1, 2)))
    assert np.flatnonzero(np.isnan(y)).tolist() == [8]
    assert np.array_equal(pullback(tn.ones_like(y))[0], [[[12, np.nan]]], equal_nan=True)


def test_long_sums_are_accurate_and_do_not_depend_on_the_thread_count():
    x = np.random.default_rng(0).random((1, 1, 2_000_000), np.float32)
    gradient = tn.grad(lambda w: tn.sum(tn.conv(x, w)))
    found = np.asarray(gradient(tn.ones((1, 1, 3), tn.float32)))
    np.testing.assert_allclose(found[0, 0, 0], x[..., :-2].sum(dtype=np.float64), rtol=2e-7)
    before = tn.num_threads()
    try:
        tn.set_num_threads(5)
        assert np.array_equal(gradient(tn.ones((1, 1, 3), tn.float32)), found)
    finally:
        tn.set_num_threads(before)


@pytest.mark.parametrize(
    ("w_shape", "options", "error", "message"),
    [
        ((3, 4), {}, tn.ShapeError, r"the shapes are \[1, 4, 5\] and \[3, 4\]"),
        ((3, 2, 2), {}, tn.ShapeError, "x has 4 channels, but w takes 2 in each of 1 groups"),
        ((3, 2, 2), {"groups": 2}, tn.ShapeError, "3 outputs cannot be cut into 2 groups"),
        ((3, 4, 2), {"groups": 0}, tn.ArgumentError, "groups is 0"),
        ((3, 4, 0), {}, tn.ShapeError, "is empty"),
        ((3, 4, 2), {"dilation": 5}, tn.ShapeError, "reaches over 6 elements, but x has 5"),
        ((3, 4, 2), {"stride": 0}, tn.ArgumentError, "stride is 0"),
        ((3, 4, 2), {"stride": (1, 1)}, tn.ShapeError, "stride has 2 items, but there are 1"),
        ((3, 4, 2), {"padding": "wrap"}, tn.ArgumentError, "padding is 'wrap'"),
        ((3, 4, 2), {"padding": [(1, 2, 3)]}, tn.ArgumentError, "not a number or a pair"),
    ],
)
def test_bad_arguments_are_refused_with_the_cause(w_shape, options, error, message):
    with pytest.raises(error, match=message):
        tn.conv(tn.ones((1, 4, 5)), tn.ones(w_shape), **options)


@pytest.mark.parametrize(
    ("rank", "options"),
    [(2, {"input_dilation": 2, "padding": "full"}), (3, {"stride": 2, "padding": "same"}), (4, {})],
)
def test_gradients_compile_with_every_extent_symbolic(rank, options):
    gradient = tn.grad(lambda x, w: tn.sum(tn.conv(x, w, **options) ** 2), argnums=(0, 1))
    compiled = tn.jit(gradient, dynamic=True)
    rng = np.random.default_rng(0)
    for extent, window in [(6, 3), (5, 2)]:
        x, w = (tn.asarray(rng.integers(-3, 4, (2, 3, *[n] * rank)) / 2) for n in (extent, window))
        for found, expected in zip(compiled(x, w), gradient(x, w), strict=True):
            np.testing.assert_array_equal(found, expected)
