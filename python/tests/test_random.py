import numpy as np
import pytest
from scipy import stats

import tenfold as tn
from tenfold import random

COUNT = 200_000
# From JAX's default generator, with jax.random.key(2026) in its 64-bit mode.
JAX = {
    "split": [16276902136051424713, 10227135929755681407],
    "fold_in": 14408475577721975655,
    "uint32": [3871830408, 3478574990],
    "uint8": [136, 142],
    "uniform": {
        "float64": [0.8823726328620449, 0.5544141496672834],
        "float32": [0.9014806747436523, 0.8099187612533569],
        "float16": [0.443359375, 0.841796875],
    },
    "normal": [1.1869312637497003, 0.13682173815964405],
}


def draws(key, n):
    keys = random.split(key, 7)
    return [
        random.uniform(keys[0], (n, 3), tn.float32, -1, 2),
        random.normal(keys[1], n),
        random.normal(keys[2], n, tn.complex64),
        random.integers(keys[3], n, -5, 2**40),
        random.integers(keys[4], n, 0, 200, tn.uint8),
        random.bernoulli(keys[5], 0.3, n),
        random.permutation(keys[6], n),
    ]


def bytes_of(tensors):
    return [np.asarray(x.to("cpu")).tobytes() for x in tensors]


@pytest.mark.parametrize(
    ("key", "counter", "expected"),
    [
        (0, 0, 0x6B200159_99BA4EFE),
        (2**64 - 1, 2**64 - 1, 0x1CB996FC_BB002BE7),
        (0x13198A2E_03707344, 0x243F6A88_85A308D3, 0xC4923A9C_483DF7A0),
    ],
)
def test_the_generator_gives_the_known_answers_of_random123(key, counter, expected):
    assert random.fold_in(random.key(key), counter).item() == expected
    assert tn.jit(random.fold_in)(random.key(key), tn.asarray(counter)).item() == expected


def test_keys_and_samples_are_those_of_jax():
    key = random.key(2026)
    assert (random.split(key).tolist(), random.fold_in(key, 77).item()) == (
        JAX["split"],
        JAX["fold_in"],
    )
    for dtype in ("uint32", "uint8"):
        assert random.bits(key, 2, dtype).tolist() == JAX[dtype]
    for dtype, expected in JAX["uniform"].items():
        assert random.uniform(key, 2, dtype).tolist() == expected
    np.testing.assert_allclose(random.normal(key, 2), JAX["normal"], rtol=1e-14)


def test_the_bits_are_the_same_however_they_are_computed():
    key, n = random.key(5), 40_001
    expected = bytes_of(draws(key, n))
    assert bytes_of(tn.jit(draws, static_argnums=1)(key, n)) == expected
    assert (
        bytes_of(tn.jit(lambda k, x: draws(k, x.shape[0]), dynamic=True)(key, tn.zeros(n)))
        == expected
    )
    assert (
        bytes_of(y[1] for y in tn.vmap(lambda k: draws(k, n))(random.key(tn.asarray([4, 5]))))
        == expected
    )
    threads = tn.num_threads()
    try:
        tn.set_num_threads(threads + 2)
        assert bytes_of(draws(key, n)) == expected
    finally:
        tn.set_num_threads(threads)


def test_a_draw_is_fused_with_its_use():
    def dropout(x, key):
        return tn.where(random.bernoulli(key, 0.9, x.shape), x + random.normal(key, x.shape), 0)

    assert len(tn.explain(dropout, tn.ones((64, 100)), random.key(0)).kernels) == 1


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_floats_have_their_distributions(dtype):
    first, second, third = random.split(random.key(1), 3)
    assert (
        stats.kstest(
            np.asarray(random.uniform(first, COUNT, dtype, 2, 5)), "uniform", (2, 3)
        ).pvalue
        > 1e-3
    )
    assert stats.kstest(np.asarray(random.normal(second, COUNT, dtype)), "norm").pvalue > 1e-3
    z = np.asarray(random.normal(third, COUNT, np.result_type(dtype, 1j)))
    assert stats.kstest(np.abs(z) ** 2, "expon").pvalue > 1e-3
    assert stats.kstest(np.angle(z), "uniform", (-np.pi, 2 * np.pi)).pvalue > 1e-3


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_uniform_half_takes_every_step_below_1(dtype):
    found = tn.unique_values(random.uniform(random.key(0), COUNT, dtype)).tolist()
    assert found == np.arange(0, 1, tn.finfo(dtype).eps).tolist()


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(-3, 3, "int8"), (0, 3 * 2**62, "uint64"), (-(2**63), 2**62, "int64")],
)
def test_integers_are_even_over_any_range(low, high, dtype):
    found = random.integers(random.key(3), COUNT, low, high, dtype)
    offsets = np.array(found.tolist(), object) - low
    for bins in (offsets * 3 // (high - low), offsets % 3):
        assert stats.chisquare(np.bincount(bins.astype(int), minlength=3)).pvalue > 1e-3
    traced = random.integers(random.key(3), COUNT, tn.asarray(low), tn.asarray(high), dtype)
    assert tn.all(traced == found)


def test_every_order_is_equally_likely_and_probabilities_broadcast():
    orders = np.asarray(random.permutation(random.split(random.key(4), 24_000), 4))
    _, counts = np.unique(orders, axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 1e-3
    shares = tn.mean(random.bernoulli(random.key(5), [0, 0.25, 1], (COUNT, 3)), axis=0).tolist()
    assert shares == [0, pytest.approx(0.25, abs=0.004), 1]
    x = tn.reshape(tn.arange(12), (3, 4))
    assert tn.all(
        random.permutation(random.key(6), x, axis=1) == x[:, random.permutation(random.key(6), 4)]
    )


def test_bounds_are_differentiable():
    u = random.uniform(random.key(0), 5)
    low, high = tn.grad(
        lambda a, b: tn.sum(random.uniform(random.key(0), 5, low=a, high=b)), (0, 1)
    )(1.0, 3.0)
    assert (low.item(), high.item()) == pytest.approx((5 - tn.sum(u).item(), tn.sum(u).item()))


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (tn.DTypeError, "a key is a uint64", lambda _: random.normal(3, 2)),
        (tn.DTypeError, "random.key: does not take float64", lambda _: random.key(0.5)),
        (
            tn.DTypeError,
            "random.uniform: does not take int64",
            lambda k: random.uniform(k, 2, tn.int64),
        ),
        (
            tn.DTypeError,
            "257 do not fit uint8",
            lambda k: random.integers(k, 2, 0, 257, tn.uint8),
        ),
        (tn.ArgumentError, "no integer from 3 up to 3", lambda k: random.integers(k, 2, 3, 3)),
        (tn.ArgumentError, "from 0 to 1", lambda k: random.bernoulli(k, 1.5)),
        (tn.ShapeError, "random.uniform", lambda k: random.uniform(k, 2, low=tn.zeros(3))),
        (tn.ShapeError, "random.split", lambda k: random.split(k, -1)),
        (tn.ShapeError, "takes one key", lambda k: random.permutation(random.split(k), [1, 2])),
    ],
)
def test_bad_input_is_refused(error, words, call):
    with pytest.raises(error, match=words):
        call(random.key(0))


@pytest.mark.parametrize(("dtype", "bound"), [(tn.float16, 2.0**15), (tn.float64, 2.0**1023)])
def test_uniform_takes_bounds_whose_distance_overflows(dtype, bound):
    wide = random.uniform(random.key(0), (100,), dtype, -bound, bound)
    assert (wide / bound).tolist() == (
        2 * random.uniform(random.key(0), (100,), dtype) - 1
    ).tolist()


@pytest.mark.parametrize(("high", "dtype"), [(257, tn.uint8), (0, tn.uint64), (-128, tn.int8)])
def test_integers_that_the_dtype_cannot_hold_are_refused(high, dtype):
    with pytest.raises(tn.DTypeError, match=f"just below {high} do not fit {dtype.name}"):
        random.integers(random.key(0), (4,), tn.asarray(0), high, dtype)
