"""The dtypes that are computed in others: short and unsigned integers, float16 and bfloat16."""

import pickle

import numpy as np
import pytest

import tenfold as tn
from verify import samples
from verify.entries.narrow import HALVES, NARROW_INTEGERS, rounded_to_half

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=["eager", "compiled"])
def run(request):
    return lambda f, *arrays: (tn.jit(f) if request.param == "compiled" else f)(
        *map(tn.asarray, arrays)
    )


def assert_identical(found, expected):
    found = np.asarray(found.to("cpu"))
    np.testing.assert_array_equal(found, expected, strict=True)
    if found.dtype.kind == "f":
        np.testing.assert_array_equal(
            np.signbit(found) | np.isnan(found), np.signbit(expected) | np.isnan(found)
        )


def every_half(name):
    bits = np.arange(2**16, dtype=np.uint32)
    wide = (
        bits.astype(np.uint16).view(np.float16)
        if name == "float16"
        else (bits << 16).view(np.float32)
    )
    return bits.astype(np.uint16), wide.astype(np.float32)


@pytest.mark.parametrize("name", HALVES)
def test_every_half_widens_exactly_and_every_neighbourhood_of_a_tie_rounds_once(run, name):
    bits, values = every_half(name)
    assert_identical(run(lambda x: tn.astype(tn.bitcast(x, name), tn.float32), bits), values)
    ordered = np.sort(values[np.isfinite(values)]).astype(np.float64)
    ordered = np.concatenate([ordered, [2.0 ** HALVES[name][2], np.inf, np.nan]])
    for dtype in (np.float32, np.float64):
        ties = ((ordered[1:] + ordered[:-1]) / 2).astype(dtype)
        x = np.concatenate(
            [ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties), values.astype(dtype)]
        )
        assert_identical(
            run(lambda x: tn.astype(tn.astype(x, name), tn.float32), x), rounded_to_half(x, name)
        )
        if name == "float16":
            assert_identical(run(lambda x: tn.astype(x, name), x), x.astype(np.float16))


def test_floats_saturate_and_integers_wrap(run):
    x = np.array(
        [-1e30, -129.5, -1, -0.9, np.nan, 0.9, 255.9, 256, 65536, 2.0**32, 2.0**63, 2.0**64, np.inf]
    )
    whole = samples.sample("any scale", "int64", (200,), 0)

    def convert(x, whole):
        return [
            (
                tn.astype(x, d),
                tn.astype(tn.astype(x, tn.float32), d),
                tn.astype(tn.astype(whole, d), tn.float64),
            )
            for d in NARROW_INTEGERS
        ]

    for name, (wide, single, wrapped) in zip(NARROW_INTEGERS, run(convert, x, whole), strict=True):
        limits = np.iinfo(name)
        expected = [
            0 if np.isnan(v) else int(min(max(v, limits.min), limits.max)) for v in x.tolist()
        ]
        assert wide.tolist() == single.tolist() == expected
        assert_identical(wrapped, whole.astype(name).astype(np.float64))


@pytest.mark.parametrize("name", NARROW_INTEGERS)
def test_integers_reduce_sort_and_move_as_numpys_do(run, name):
    x = samples.sample("any scale", "int64", (5, 37), 1).astype(name)

    def results(xp, x):
        return [
            xp.sum(x, axis=0),
            xp.max(x, axis=1),
            xp.argmin(x, axis=1),
            xp.sort(x),
            xp.cumulative_sum(x, axis=1),
            x @ x.T,
            xp.where(x > 3, x // 3, x % 2),
            xp.concat([x.T[::-1], x.T]),
            xp.pad(abs(x), 1) >> 1,
            xp.searchsorted(xp.sort(x[0]), x),
        ]

    for found, expected in zip(run(lambda x: results(tn, x), x), results(np, x), strict=True):
        assert_identical(found, expected)


def test_integers_of_different_signs_are_compared_exactly():
    large = tn.asarray([2**63, 2**63 - 1, 0], dtype=tn.uint64)
    signed = tn.asarray([2**63 - 1, 2**63 - 1, -1])
    assert (large > signed).tolist() == [True, False, True]
    assert (large > -1).tolist() == [True] * 3
    assert (signed < 2**63).tolist() == [True] * 3
    assert (int(large[0]), tn.asarray(2**64 - 1).item()) == (2**63, 2**64 - 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: tn.asarray([1, 256], dtype=tn.uint8),
        lambda: tn.asarray([-1], dtype=tn.uint64),
        lambda: tn.asarray([2**63, -1]),
        lambda: tn.ones(2, tn.int8) + 128,
        lambda: tn.full(2, -1, tn.uint16),
    ],
)
def test_an_integer_that_does_not_fit_is_refused(make):
    with pytest.raises(tn.DTypeError, match="does not fit"):
        make()


@pytest.mark.parametrize("name", HALVES)
def test_halves_accumulate_in_float32(run, name):
    def results(x):
        x = tn.astype(x, name)
        return (
            tn.sum(x),
            x @ x,
            tn.mean(x),
            tn.cumulative_sum(x)[-1],
            tn.einsum("i,i", x, x),
            tn.sum(tn.softmax(x)),
            tn.var(x),
        )

    found = run(results, np.ones(8192))
    assert {y.dtype for y in found} == {getattr(tn, name)}
    assert [y.item() for y in found] == [8192, 8192, 1, 8192, 8192, 1, 0]


@pytest.mark.parametrize("name", HALVES)
def test_halves_have_derivatives_and_can_be_mapped(run, name):
    x = np.array([[0.5, -1.25], [2, 0]])

    def slopes(x):
        return tn.vmap(tn.grad(lambda v: tn.sum(tn.sin(v[::-1]) * tn.hypot(v, 1))))(
            tn.astype(x, name)
        )

    found = run(slopes, x)
    expected = np.cos(x) * np.hypot(x, 1)[:, ::-1] + np.sin(x)[:, ::-1] * x / np.hypot(x, 1)
    assert found.dtype == name
    np.testing.assert_allclose(found.tolist(), expected, atol=4 * tn.finfo(name).eps)


def test_promotion_with_halves():
    for other in (*NARROW_INTEGERS, "bool", "int32", "float32", "float64", "complex64"):
        expected = np.result_type("float16", other).name
        assert tn.result_type(tn.float16, other) == expected
        assert tn.result_type(tn.bfloat16, other) == expected.replace("float16", "bfloat16")
    assert tn.result_type(tn.float16, tn.bfloat16) == tn.float32
    assert (tn.ones(1, tn.bfloat16) * 2.5).dtype == tn.bfloat16


def test_bfloat16_needs_no_other_package():
    x = tn.asarray([1.5, -3e38, 2**-133], dtype=tn.bfloat16)
    expected = rounded_to_half(np.array([1.5, -3e38, 2**-133]), "bfloat16").tolist()
    for copy in (x, pickle.loads(pickle.dumps(x)), tn.from_dlpack(x)):
        assert (copy.dtype, copy.tolist()) == (tn.bfloat16, expected)
    assert {tn.bfloat16: 1}[x.dtype] == 1
    assert tn.nextafter(x[0], 2).item() == 1.5 + 2**-7


@pytest.mark.parametrize("run", [lambda f: f, tn.jit], ids=["eager", "compiled"])
def test_what_is_made_of_several_products_of_halves_is_rounded_once(run):
    large, small = tn.full(2, 512, dtype=tn.float16), tn.full(2, 2**-10, dtype=tn.float16)
    path = [(0, 1), (0, 1)]
    found = run(lambda *xs: tn.einsum("i,i,i->", *xs, optimize=path))(large, large, small)
    assert (found.dtype, found.item()) == (tn.float16, 512)
    a, b = (tn.asarray([300, y, 0], dtype=tn.float16) for y in (300, 301))
    assert run(tn.linalg.cross)(a, b).tolist() == [0, 0, 300]


@pytest.mark.parametrize("clip", [tn.clip, tn.jit(tn.clip)], ids=["eager", "compiled"])
@pytest.mark.parametrize("name", [*NARROW_INTEGERS, "int32"])
def test_a_bound_beyond_the_dtype_holds_nothing_back(clip, name):
    x = np.array([np.iinfo(name).min, 1, 127], name)
    found = clip(tn.asarray(x), -(2**40) - 3, 2**40 + 3)
    assert (found.dtype.name, found.tolist()) == (name, x.tolist())
    assert clip(tn.asarray(x), 1, 100).tolist() == [1, 1, 100]
