"""Expected values come from a visit to every configuration."""

import itertools

import numpy as np
import pytest

import tenfold as tn

SEMIRINGS = pytest.mark.parametrize(
    ("contract", "best"),
    [(tn.tropical.max_plus, np.max), (tn.tropical.min_plus, np.min)],
    ids=["max", "min"],
)
EXTENTS = dict(zip("abcde", [2, 3, 4, 3, 2], strict=True))


def by_brute_force(best, equation, operands):
    inputs, output = equation.split("->")
    labels = sorted(set(inputs) - {","})
    grid = dict(zip(labels, np.indices([EXTENTS[c] for c in labels]), strict=True))
    total = sum(
        x[tuple(grid[c] for c in term)] for term, x in zip(inputs.split(","), operands, strict=True)
    )
    front = np.moveaxis(total, [labels.index(c) for c in output], range(len(output)))
    return best(front, tuple(range(len(output), len(labels))))


@SEMIRINGS
@pytest.mark.parametrize(
    "equation", ["ab,bcc,cd,bde->da", "abc->b", "ab,cd->cabd", "abc,abd,be->cbd", "ab,ba->"]
)
@pytest.mark.parametrize("sliced", ["", "b", "ab"])
def test_values_are_the_best_of_all_configurations(contract, best, equation, sliced):
    rng = np.random.default_rng(0)
    terms = equation.partition("->")[0].split(",")
    operands = [rng.integers(-9, 9, [EXTENTS[c] for c in term]) for term in terms]
    expected = by_brute_force(best, equation, operands).astype(float)
    np.testing.assert_array_equal(
        contract(equation, *operands, sliced=sliced), expected, strict=True
    )


@SEMIRINGS
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_product_that_takes_several_bands_and_threads(contract, best, dtype):
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-500, 500, shape).astype(dtype) for shape in [(2, 9, 70), (2, 70, 531)])
    expected = best(a[..., None] + b[:, None], 2)
    np.testing.assert_array_equal(contract("bij,bjk->bik", a, b), expected, strict=True)


@pytest.mark.parametrize("run", [lambda f: f, tn.jit], ids=["eager", "compiled"])
@pytest.mark.parametrize("sliced", [[], [0, 7]])
def test_the_gradient_is_one_ground_state_though_many_tie(run, sliced):
    """The Petersen graph's greatest cut has 12 edges, and ten colourings give it."""
    edges = [
        pair for i in range(5) for pair in [(i, (i + 1) % 5), (i, i + 5), (i + 5, (i + 2) % 5 + 5)]
    ]

    def greatest_cut(fields):
        terms = [(1 - tn.eye(2), edge) for edge in edges] + [(fields[v], [v]) for v in range(10)]
        return tn.tropical.max_plus(*itertools.chain(*terms), [], sliced=sliced)

    size, marks = run(tn.value_and_grad(greatest_cut))(tn.zeros((10, 2)))
    assert all(sorted(row) == [0, 1] for row in marks.tolist())
    colours = [row.index(1) for row in marks.tolist()]
    assert size.item() == sum(colours[u] != colours[v] for u, v in edges) == 12


def test_infinities_are_the_zeros_and_nan_wins():
    inf, nan = np.inf, np.nan
    assert tn.tropical.max_plus("i->ii", [1, 2]).tolist() == [[1, -inf], [-inf, 2]]
    assert tn.tropical.min_plus("ij->i", tn.ones((2, 0))).tolist() == [inf, inf]
    found = tn.tropical.max_plus("ij,j", [[-inf, -inf, -inf], [1, nan, 5], [-inf, 0, 1]], [3, 2, 0])
    np.testing.assert_array_equal(found, [-inf, nan, 2])
    with pytest.raises(tn.DTypeError, match="max_plus: takes real numbers"):
        tn.tropical.max_plus("i", [1j])
