"""Einsum on extents that are symbolic, and yet may be or must be 1."""

import math

import numpy as np
import pytest

import tenfold as tn

N = tn.symbol("n")


def numbers(*shape):
    return np.arange(1.0, math.prod(shape) + 1).reshape(shape)


@pytest.mark.parametrize("rows", [slice(None, None, 2), slice(1), slice(1, None)], ids=str)
@pytest.mark.parametrize("other", [1, 3])
@pytest.mark.parametrize("equation", ["jjk,j->", "jjk,j->jk"])
def test_a_size_that_comes_to_be_one_may_lie_on_a_diagonal_with_a_one(equation, other, rows):
    x, y = numbers(2, 1, 3), numbers(other)
    f = tn.jit(lambda x, y: tn.einsum(equation, x[rows], y), dynamic=True)
    assert f(x, y).tolist() == np.einsum(equation, x[rows], y).tolist()
    with pytest.raises(tn.ShapeError, match="a diagonal needs equal ones"):
        tn.jit(lambda x: tn.einsum("jjk", x[::2]), dynamic=True)(numbers(4, 1, 3))


def test_a_diagonal_with_a_one_constrains_the_symbol():
    trace = tn.compile(lambda x: tn.einsum("jj", x), tn.Spec(tn.float64, (N, 1)))
    assert trace(numbers(1, 1) * 7).tolist() == 7
    with pytest.raises(tn.ShapeError, match="einsum needs n == 1"):
        trace(numbers(2, 1))


@pytest.mark.parametrize("order", [1, -1])
def test_the_strict_option_constrains_a_symbol_that_meets_a_one(order):
    def dot(x):
        return tn.einsum("j,j", *[x[::2], tn.full((1,), 5.0)][::order], strict=True)

    f = tn.jit(dot, dynamic=True)
    assert f(numbers(2)).tolist() == 5
    with pytest.raises(tn.ShapeError, match="strict option forbids"):
        f(numbers(4))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("output", ["", "j"])
def test_an_extent_of_at_most_one_broadcasts(order, output):
    def contract(xp, x):
        return xp.einsum(f"j,j,j->{output}", *[x[:1], x + 1, x[-1:]][::order])

    compiled = tn.compile(lambda x: contract(tn, x), tn.Spec(tn.float64, N))
    for n in (0, 1, 2, 5):
        assert compiled(numbers(n)).tolist() == contract(np, numbers(n)).tolist()


def test_an_extent_of_at_most_one_broadcasts_only_if_it_is_one():
    weights = numbers(3)
    spec = tn.Spec(tn.float64, N)
    value_and_slope = tn.compile(
        tn.value_and_grad(lambda x: tn.einsum("j,j", x[:1], weights)), spec
    )
    value, slope = value_and_slope(numbers(2) * 2)
    assert (value.tolist(), slope.tolist()) == (12, [6, 0])
    with pytest.raises(tn.ShapeError, match="einsum needs"):
        value_and_slope(numbers(0))
    with pytest.raises(tn.ShapeError, match="label 'j' has extent"):
        tn.compile(lambda x: tn.einsum("j,j", x[:1], weights, strict=True), spec)


@pytest.mark.parametrize("order", [1, -1])
def test_a_size_that_comes_to_be_one_broadcasts_to_an_empty_tropical_sum(order):
    def greatest(x):
        return tn.tropical.max_plus("j,j", *[x[::2], tn.zeros((0,))][::order])

    assert tn.jit(greatest, dynamic=True)(numbers(2)).tolist() == -math.inf
    compiled = tn.compile(greatest, tn.Spec(tn.float64, N))
    assert compiled(numbers(0)).tolist() == -math.inf


@pytest.mark.parametrize("equation", ["j,jk->", "j,jk->j", "j,jk->k", "j,kj->jk"])
def test_a_sliced_symbol_may_be_zero(equation):
    def contract(x, y):
        return tn.einsum(equation, x, y.T if "kj" in equation else y, sliced="j")

    specs = tn.Spec(tn.float64, N), tn.Spec(tn.float64, (N, 2))
    compiled = tn.compile(contract, *specs)
    slope = tn.compile(tn.grad(lambda x, y: tn.sum(contract(x, y))), *specs)
    for n in (0, 1, 3):
        x, y = numbers(n), numbers(n, 2)
        expected = np.einsum(equation, x, y.T if "kj" in equation else y)
        assert compiled(x, y).tolist() == expected.tolist()
        assert slope(x, y).tolist() == y.sum(axis=1).tolist()
