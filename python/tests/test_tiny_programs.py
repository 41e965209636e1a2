"""Programs of tiny tensors become one kernel, and keep their values."""

import numpy as np
import pytest

import tenfold as tn


def normal(*shape, dtype=np.float64):
    rng = np.random.default_rng(shape)
    values = rng.normal(size=shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * rng.normal(size=shape)
    return values.astype(dtype)


def in_one_kernel(function, *arrays):
    tensors = [tn.asarray(array) for array in arrays]
    assert [kernel.generated for kernel in tn.explain(function, *tensors).kernels] == [True]
    return tn.jit(function)(*tensors)


def test_the_gradient_of_a_small_network():
    w, v, x = normal(5, 3), normal(5), normal(4, 3)

    def loss(w, v, x):
        return tn.sum((tn.tanh(x @ w.T) @ v) ** 2)

    value, (dw, dv) = in_one_kernel(tn.value_and_grad(loss, argnums=(0, 1)), w, v, x)
    hidden = np.tanh(x @ w.T)
    y = hidden @ v
    np.testing.assert_allclose(value, np.sum(y**2), rtol=1e-13)
    np.testing.assert_allclose(dv, 2 * y @ hidden, rtol=1e-12)
    np.testing.assert_allclose(dw, (np.outer(2 * y, v) * (1 - hidden**2)).T @ x, rtol=1e-11)


@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_batched_and_conjugated_contractions(dtype):
    a, b, c = (normal(*shape, dtype=dtype) for shape in [(3, 2, 4), (4, 5, 2), (5, 3)])
    equation = "ibk,kjb,ji->b"
    result = in_one_kernel(lambda a, b, c: tn.einsum(equation, tn.conj(a), b, c), a, b, c)
    np.testing.assert_allclose(result, np.einsum(equation, a.conj(), b, c), rtol=1e-12)


def test_the_gradient_of_repeated_indexes():
    groups = np.array([2, 0, 2, 1, 2, 0])
    means, y = normal(4), normal(6)
    indexes = tn.asarray(groups)
    result = in_one_kernel(tn.grad(lambda m, y: tn.sum((m[indexes] - y) ** 2)), means, y)
    expected = np.zeros(4)
    np.add.at(expected, groups, 2 * (means[groups] - y))
    np.testing.assert_array_equal(result, expected)


def test_results_that_are_views_stacks_and_intermediates():
    x = normal(3, 4)

    def function(x):
        scaled = x / tn.sum(x * x, axis=0)
        return scaled, x.T[::-1], tn.stack([tn.sum(scaled) * k for k in range(12)])

    scaled, flipped, stacked = in_one_kernel(function, x)
    expected = x / np.sum(x * x, axis=0)
    np.testing.assert_allclose(scaled, expected, rtol=1e-14)
    np.testing.assert_array_equal(flipped, x.T[::-1])
    np.testing.assert_allclose(stacked, expected.sum() * np.arange(12), rtol=1e-12)


def test_the_body_of_a_loop():
    matrix, start = normal(3, 3), normal(3)

    def power_method(matrix, start):
        def step(v, _):
            w = matrix @ v
            return w / tn.sqrt(tn.sum(w * w)), tn.max(w)

        return tn.scan(step, start, None, length=7)

    arguments = tn.asarray(matrix), tn.asarray(start)
    kernels = tn.explain(power_method, *arguments).kernels
    assert [kernel.generated for kernel in kernels if ".body." in kernel.name] == [True]
    v, peaks = start, []
    for _ in range(7):
        peaks.append((matrix @ v).max())
        v = matrix @ v / np.linalg.norm(matrix @ v)
    last, result = tn.jit(power_method)(*arguments)
    np.testing.assert_allclose(last, v, rtol=1e-11)
    np.testing.assert_allclose(result, peaks, rtol=1e-11)


def test_a_check_of_indexes_still_raises():
    function = tn.jit(lambda x, i: tn.sum(tn.exp(x)[i * 2]) * x)
    x = normal(5)
    result = function(tn.asarray(x), tn.asarray([0, -1]))
    np.testing.assert_allclose(result, np.exp(x)[[0, -2]].sum() * x, rtol=1e-14)
    with pytest.raises(IndexError):
        function(tn.asarray(x), tn.asarray([0, 3]))


def test_a_chain_with_many_scalar_loads():
    x = normal(3, 4, dtype=np.complex64)
    value, tangent = tn.jvp(tn.jit(tn.prod), (tn.asarray(x),), (tn.asarray(x),))
    np.testing.assert_allclose([value, tangent], np.prod(x) * np.array([1, 12]), rtol=1e-5)
