"""Families of small programs whose meaning compilers are apt to change."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tenfold as tn

SPECIAL = np.array([math.inf, -math.inf, math.nan, 0.0, -0.0, 5e-324, 1e308, -1e308, 1.0])


def test_identities_that_hold_only_for_finite_numbers_are_not_used():
    def f(x):
        return x * 0, x - x, x / x, x + 0, 0 - x, x * 2 / 2, (x + 1e20) - 1e20

    with np.errstate(all="ignore"):
        expected = np.array(f(SPECIAL))
    result = np.array(tn.jit(f)(SPECIAL))
    assert_array_equal(result, expected)
    assert_array_equal(np.signbit(result[expected == 0]), np.signbit(expected[expected == 0]))


def test_inverse_functions_do_not_cancel():
    f = tn.jit(lambda x: (tn.log(tn.exp(x)), tn.exp(tn.log(x)), tn.sqrt(x * x)))
    overflowed, undefined, underflowed = f(tn.asarray([-1e-200, -1e3, -1e200]))
    assert overflowed.tolist() == [0, -math.inf, -math.inf]
    assert tn.all(tn.isnan(undefined))
    assert underflowed.tolist() == [0, 1e3, math.inf]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_recomputed_product_is_rounded_the_same_way_each_time(dtype):
    x = (np.arange(1, 40) * 1.1e11).astype(dtype)
    result = tn.jit(lambda x: x * 0.7 - tn.max(x * 0.7))(x)
    assert_array_equal(result, x * 0.7 - np.max(x * 0.7))


def test_one_trace_serves_every_layout_of_an_argument():
    f = tn.jit(lambda x: 2 * x - tn.sum(x, axis=0))
    base = np.arange(72.0).reshape(6, 12)
    views = [base[:, :6].T, base[::-1, ::-2], base[:, 3:9], np.broadcast_to(base[0, :6], (6, 6))]
    for view in views:
        assert f(tn.asarray(view, copy=False)).tolist() == (2 * view - view.sum(0)).tolist()


def test_a_shared_subexpression_is_not_expanded_into_a_tree():
    def iterate(x):
        for _ in range(80):
            x = x * x - x * 0.5
        return x

    start = np.array([0.3, -0.2])
    assert_array_equal(tn.jit(iterate)(start), iterate(start))
