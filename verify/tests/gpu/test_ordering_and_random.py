"""Sorts, scans, random numbers and the narrow dtypes, at sizes that take several blocks."""

import numpy as np
import pytest

import tenfold as tn
from verify import samples
from verify.entries.narrow import HALVES, NARROW_INTEGERS
from verify.tests.gpu.mirrored import GPU, check_mirrors

eager_and_compiled = pytest.mark.parametrize("mode", [lambda f: f, tn.jit], ids=["eager", "jit"])


def assert_same_bits(function, *arrays, mode=lambda f: f):
    expected = function(*map(tn.asarray, arrays))
    found = mode(function)(*(tn.asarray(x, device=GPU) for x in arrays))
    for y, wanted in zip(found, expected, strict=True):
        assert y.device == GPU
        np.testing.assert_array_equal(y.to("cpu"), wanted, strict=True)


@pytest.mark.parametrize("shape", [(5001,), (3, 1025), (300, 9), (2, 1)])
@pytest.mark.parametrize(("kind", "dtype"), [("special", "float32"), ("any scale", "int64")])
def test_sorts_are_the_cpus(shape, kind, dtype):
    def orders(x):
        return (
            tn.argsort(x),
            tn.argsort(x, axis=0, descending=True),
            *tn.top_k(x, 1),
            *tn.nonzero(x),
        )

    assert_same_bits(orders, samples.sample(kind, dtype, shape, 0))


@pytest.mark.parametrize(
    ("shape", "axis"), [((2100,), 0), ((1100, 3), 0), ((2, 70, 3), 1), ((5, 33), 1)]
)
def test_scans_and_their_gradients_are_the_cpus(shape, axis):
    whole = samples.sample("any scale", "int64", shape, 0)
    assert_same_bits(
        lambda x: (tn.cumulative_sum(x[::-1], axis), tn.cumulative_prod(x | 1, axis)), whole
    )
    # Products of these are exact in any order.
    signs = np.sign(samples.sample("ordinary", "float64", shape, 1))
    check_mirrors(tn.grad(lambda x: tn.sum(tn.cumulative_prod(x, axis))), signs)


@eager_and_compiled
def test_random_numbers_have_the_cpus_bits(mode):
    def draws(key):
        return [
            tn.random.uniform(key, 3000, tn.float16),
            tn.random.normal(key, 3000),
            tn.random.normal(key, (30, 100), tn.complex64),
            tn.random.integers(key, 3000, -5, 2**40),
            tn.random.bernoulli(key, 0.3, 3000),
            tn.random.permutation(key, 3000),
        ]

    assert_same_bits(draws, np.uint64(2**63 + 5), mode=mode)


@eager_and_compiled
@pytest.mark.parametrize("name", [*HALVES, *NARROW_INTEGERS])
def test_a_narrow_dtype_converts_and_moves_as_on_the_cpu(mode, name):
    def results(x):
        y = tn.astype(x, name)
        moved = tn.pad(tn.where(x > 0, y, y.T), 1, constant_values=3)[::-1, [5, 0, 2]]
        return [
            tn.astype(each, tn.float64)
            for each in (y, moved, tn.astype(x.astype(tn.float32), name))
        ]

    rows = [
        samples.sample(kind, "float64", (16, 48), 0)
        for kind in ("any scale", "special", "ordinary")
    ]
    assert_same_bits(results, np.concatenate(rows), mode=mode)
