"""The ops whose sizes depend on data, against NumPy: eager, compiled once for all sizes, and
differentiated."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tenfold as tn
from verify import samples


def results(x, counts):
    return [
        *tn.nonzero(x),
        *tn.unique_all(x),
        *tn.unique_counts(x),
        *tn.unique_inverse(x),
        tn.repeat(x, counts, axis=1),
    ]


@functools.cache
def compiled(dtype):
    return tn.compile(results, tn.Spec(dtype, ("n", "m")), tn.Spec(tn.int32, ("m",)))


@pytest.mark.parametrize("dtype", ["float32", "int64", "bool", "complex128"])
@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(["whole", "zeros", "special"]),
    st.integers(0, 5),
    st.integers(0, 9),
    st.integers(0, 999),
)
def test_sets_are_numpys(dtype, kind, rows, columns, seed):
    x = samples.sample(kind, dtype, (rows, columns), seed)
    if dtype == "complex128":
        # NumPy has an order of its own for the parts that are NaN.
        x = np.nan_to_num(x)
    counts = samples.integers(0, 3, "int32", (columns,), seed)
    first = np.unique_all(x)
    # Only `unique_all` sorts its values in NumPy.
    expected = [
        *np.nonzero(x),
        *first,
        first.values,
        first.counts,
        first.values,
        first.inverse_indices,
        np.repeat(x, counts, axis=1),
    ]
    for function in (results, compiled(dtype)):
        for found, wanted in zip(
            function(tn.asarray(x), tn.asarray(counts)), expected, strict=True
        ):
            np.testing.assert_array_equal(np.asarray(found), wanted, strict=True)


@pytest.mark.parametrize("wrap", [lambda f: f, tn.jit], ids=["eager", "compiled"])
def test_the_first_of_equal_elements_has_the_gradient(wrap):
    def total(x):
        return tn.sum(tn.unique_values(x) ** 2) + tn.sum(tn.repeat(x, tn.asarray([0, 1, 3])))

    assert wrap(tn.grad(total))(tn.asarray([2.0, 5.0, 2.0])).tolist() == [4, 11, 3]
