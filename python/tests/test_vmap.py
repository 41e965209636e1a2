import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tenfold as tn

A = np.arange(6.0).reshape(2, 3)


@pytest.mark.parametrize(
    ("in_axes", "out_axes", "expected"),
    [
        (0, 0, [np.outer(row, row) for row in A]),
        (-1, 2, np.einsum("ib,jb->ijb", A, A)),
        ([1, 1], -2, np.einsum("ib,jb->ibj", A, A)),
    ],
)
def test_axes_say_where_the_items_are(in_axes, out_axes, expected):
    outer = tn.vmap(lambda a, b: a[:, None] * b, in_axes, out_axes)
    assert_array_equal(outer(A, A), expected)


def test_axes_may_be_prefixes_of_the_trees():
    shared = object()

    def f(tree):
        assert tree["shared"] is shared
        first, second = tree["mapped"]
        return {"sums": [first + second, first], "constant": tn.ones(2)}

    in_axes = ({"shared": None, "mapped": (1, 0)},)
    result = tn.vmap(f, in_axes, {"constant": None, "sums": 1})(
        {"mapped": [A, A.T], "shared": shared}
    )
    assert list(result) == ["sums", "constant"]
    assert_array_equal(result["sums"], [2 * A, A])
    assert result["constant"].tolist() == [1, 1]


def test_keywords_are_mapped_over_axis_0():
    assert_array_equal(tn.vmap(lambda a, *, b: a * b, 1)(A.T, b=A), A * A)


def test_axis_size_serves_when_nothing_is_mapped():
    assert tn.vmap(lambda: 2.0, axis_size=3)().tolist() == [2, 2, 2]
    assert tn.vmap(lambda n: tn.zeros(n), None, axis_size=0)(4).shape == (0, 4)


def test_the_function_runs_once_and_maps_nest():
    shapes = []

    def product(a, b):
        shapes.append((a.shape, b.shape))
        return a @ b

    assert_allclose(tn.vmap(tn.vmap(product, (None, 0)), (0, None))(A, A), A @ A.T)
    assert shapes == [((3,), (3,))]


def test_updating_a_mapped_argument_is_local():
    def f(row):
        row[0] = -1
        return row

    x = tn.asarray(A)
    assert tn.vmap(f)(x).tolist() == [[-1, 1, 2], [-1, 4, 5]]
    assert_array_equal(x, A)


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"in_axes": (0, 0)}, (A,), "has 1 positional"),
        ({"in_axes": {"a": 0}}, ({"a": A},), r"write \(axes,\)"),
        ({"in_axes": ({"a": 0},)}, ({"b": A},), r"\{'a': 0\} for argument 0.*\{'b': \*\}"),
        ({"in_axes": "0"}, (A,), "integers and None"),
        ({"in_axes": 2}, (A,), "vmap.*axis"),
        ({"in_axes": None}, (A,), "axis_size"),
        ({"out_axes": None}, (A,), "vmap"),
        ({"out_axes": (0, 0)}, (A,), "out_axes has"),
        ({"axis_size": 3}, (A,), "vmap.*3"),
        ({}, (A, A.T), "vmap.*3"),
        ({}, (A, [object()]), r"argument 1\[0\].*None in in_axes"),
    ],
)
def test_axes_that_do_not_fit_are_refused(options, arguments, message):
    with pytest.raises(tn.Error, match=message):
        tn.vmap(lambda *xs: xs[0], **options)(*arguments)
