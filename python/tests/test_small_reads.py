"""Gradients of many small reads of one large array, which are summed in place."""

import numpy as np
import pytest

import tenfold as tn

SHAPE = (64, 40)
REPEATED = np.array([5, 63, 5, -64])
INDEXES = [
    3,
    (-1, 0),
    (slice(2, 4), slice(None)),
    (slice(1, 60, 20), slice(3, 9, 2)),
    (slice(40, None, -20), slice(6, 1, -2)),
    (slice(None), 7),
    REPEATED[:2],
    (REPEATED, REPEATED % 3),
    3,
    slice(0, 0),
]
X = np.arange(np.prod(SHAPE), dtype=float).reshape(SHAPE) % 7 - 3


def reads(x):
    """Σ x³ over the reads. The whole array is read amid them, and its cotangent is a view."""
    terms = [tn.sum(x[index] * x[index] * x[index]) for index in INDEXES]
    return sum(terms[:4]) + sum(terms[4:]) + tn.sum(x)


def counts():
    times = np.zeros(SHAPE)
    for index in INDEXES:
        np.add.at(times, index, 1)
    return times


def by_tape(x):
    x = tn.asarray(x).requires_grad_()
    reads(x).backward()
    return x.grad


@pytest.mark.parametrize(
    "gradient", [by_tape, tn.grad(reads), tn.jit(tn.grad(reads)), tn.grad(tn.jit(reads))]
)
def test_each_read_adds_to_the_gradient(gradient):
    assert np.array_equal(gradient(tn.asarray(X)), 3 * X**2 * counts() + 1)


def test_the_sum_is_differentiated_and_batched_in_turn():
    x = tn.asarray(X)
    gradient = tn.grad(reads)
    assert np.array_equal(tn.grad(lambda x: tn.sum(gradient(x)))(x), 6 * X * counts())
    assert np.array_equal(tn.jvp(gradient, (x,), (tn.ones(SHAPE),))[1], 6 * X * counts())
    batch = np.stack([X, X + 1])
    assert np.array_equal(tn.vmap(gradient)(tn.asarray(batch)), 3 * batch**2 * counts() + 1)


def test_the_callers_cotangent_is_not_updated():
    seed = tn.ones(SHAPE)
    _, pullback = tn.vjp(lambda x: (x[3], x), tn.asarray(X))
    expected = np.ones(SHAPE)
    expected[3] = 2
    for _ in range(2):
        assert np.array_equal(pullback((tn.ones(40), seed))[0], expected)
    assert np.array_equal(seed, np.ones(SHAPE))


@pytest.mark.parametrize("position", [int, tn.asarray], ids=["slice", "gather"])
def test_a_loop_over_rows_makes_one_array_like_its_operand(position):
    def total(x):
        return sum(tn.sum(tn.sin(x[position(i)])) for i in range(SHAPE[0]))

    lines = tn.graph_of(tn.grad(total), tn.asarray(X)).splitlines()
    whole = [line for line in lines if "[64, 40]" in line.partition("=")[0] and "=" in line]
    assert sum("scatter" in line for line in whole) >= SHAPE[0] - 1
    assert sum("scatter" not in line for line in whole) <= 2
