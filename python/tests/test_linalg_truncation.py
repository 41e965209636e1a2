"""Truncated factorisations, and those over a tensor's axes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tenfold as tn
from tenfold import linalg


def with_spectrum(values, shape=None, seed=0):
    """A complex matrix with these singular values, or with no shape these eigenvalues."""
    generator = np.random.default_rng(seed)

    def unitary(n):
        return np.linalg.qr(generator.normal(size=(n, n, 2)) @ [1, 1j]).Q[:, : len(values)]

    left = unitary(shape[0] if shape else len(values))
    return (left * values) @ (unitary(shape[1]) if shape else left).conj().T


VALUES = np.array([4.0, 2.0, 2.0, 1.0, 0.0])


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
@pytest.mark.parametrize(
    ("options", "rank"),
    [
        ({}, 5),
        ({"max_rank": 2}, 2),
        ({"max_rank": 9}, 5),
        ({"max_discarded_weight": 1e-20}, 4),
        ({"max_discarded_weight": 0.039}, 4),
        ({"max_discarded_weight": 0.041}, 3),
        ({"max_discarded_weight": 0.21}, 2),
        ({"max_discarded_weight": 2}, 1),
        ({"max_discarded_weight": 0.041, "max_rank": 2}, 2),
        ({"max_discarded_weight": 0.21, "keep_ties": True}, 3),
        ({"max_discarded_weight": 0.21, "keep_ties": True, "max_rank": 2}, 1),
        ({"max_rank": 2, "keep_ties": True}, 1),
        ({"max_rank": 3, "keep_ties": True}, 3),
        ({"max_rank": 3, "keep_ties": True, "broadening": 0.3}, 1),
        ({"max_rank": 3, "keep_ties": True, "broadening": 0.6}, 3),
    ],
)
def test_the_cut_and_its_weight(options, rank, scale):
    lost = np.sum(VALUES[rank:] ** 2) / 25
    for shape in ((5, 7), (6, 5)):
        a = with_spectrum(VALUES, shape)
        u, s, vh, weight = linalg.svd_truncated(a * scale, **options)
        assert_allclose(s / scale, VALUES[:rank], atol=1e-14)
        assert_allclose(weight, lost, atol=1e-14)
        assert_allclose(np.linalg.norm((u * (s / scale)) @ vh - a) ** 2 / 25, lost, atol=1e-14)

    signed = VALUES * [-1, 1, 1, -1, 1]
    a = with_spectrum(signed)
    values, vectors, weight = linalg.eigh_truncated(a * scale, **options)
    assert_allclose(values / scale, signed[:rank], atol=1e-14)
    assert_allclose(a @ np.asarray(vectors), vectors * (values / scale), atol=1e-14)
    assert_allclose(weight, lost, atol=1e-14)


def test_a_tiny_weight_keeps_its_digits():
    weight = linalg.svd_truncated(np.diag([1.0, 3e-20, 4e-20]), 1).discarded_weight
    assert_allclose(weight, 25e-40, rtol=1e-14)


def test_a_zero_matrix_keeps_one_value_and_an_empty_one_none():
    for truncate in (linalg.svd_truncated, linalg.eigh_truncated):
        for order, kept in ((3, [0]), (0, [])):
            result = truncate(tn.zeros((order, order)), max_discarded_weight=0)
            assert result[truncate is linalg.svd_truncated].tolist() == kept
            assert float(result.discarded_weight) == 0


def test_a_batch_keeps_what_its_most_demanding_matrix_needs():
    batch = np.stack([np.diag([2.0, 0.0, 0.0]), np.diag([1.0, 3.0, 2.0])])
    result = linalg.svd_truncated(batch, max_discarded_weight=0.1)
    assert result.S.tolist() == [[2, 0], [3, 2]]
    assert_allclose(result.discarded_weight, [0, 1 / 14])


def test_phases_are_fixed_as_in_the_whole_factorisation():
    a = with_spectrum([3.0, 2.0, 1.0], (4, 3))
    whole, kept = linalg.svd(a, fix_phases=True), linalg.svd_truncated(a, 2, fix_phases=True)
    assert_allclose(kept.U, whole.U[:, :2], atol=1e-14)
    assert_allclose(kept.Vh, whole.Vh[:2], atol=1e-14)
    h = with_spectrum([3.0, 2.0, 1.0])
    vectors = linalg.eigh_truncated(h, 1, fix_phases=True).eigenvectors
    assert_allclose(vectors, linalg.eigh(h, fix_phases=True).eigenvectors[:, 2:], atol=1e-14)


def test_one_compiled_function_serves_every_rank():
    traces = []

    def nuclear_norm(a, weight):
        traces.append(a)
        s = linalg.svd_truncated(a, max_discarded_weight=weight).S
        return tn.sum(s), s

    compiled = tn.jit(tn.grad(nuclear_norm, has_aux=True))
    for weight, rank in ((0.0, 3), (0.1, 2), (0.9, 1)):
        gradient, s = compiled(np.diag([3.0, 2.0, 1.0]), weight)
        assert s.tolist() == [3, 2, 1][:rank]
        assert_allclose(gradient, np.diag(np.arange(3) < rank), atol=1e-15)
    assert len(traces) == 1


def test_vmap_takes_a_rank_but_not_a_weight():
    batch = tn.asarray(np.stack([np.diag([2.0, 1.0]), np.diag([3.0, 4.0])]))
    assert tn.vmap(lambda a: linalg.svd_truncated(a, 1).S)(batch).tolist() == [[2], [4]]
    with pytest.raises(tn.UnsupportedError, match="dynamic_truncate"):
        tn.vmap(lambda a: linalg.svd_truncated(a, max_discarded_weight=0.1).S)(batch)


@pytest.mark.parametrize(("rank", "kept"), [(0, 0), (1, 1), (3, 3), (5, 5), (8, 5)])
def test_low_rank_drops_the_least_values(rank, kept):
    expected = with_spectrum(VALUES * (np.arange(5) < kept), (5, 6))
    assert_allclose(linalg.low_rank(with_spectrum(VALUES, (5, 6)), rank), expected, atol=1e-14)


@pytest.mark.parametrize("left", [[2, 0], [-1], [0, 1, 2, 3], [], 1])
def test_factors_over_axes_contract_to_the_tensor(left):
    a = np.random.default_rng(0).normal(size=(2, 3, 4, 5))
    axes = [axis % 4 for axis in np.atleast_1d(left).astype(int)]
    ordered = np.moveaxis(a, axes, range(len(axes)))
    u, s, vh, weight = linalg.tensor_svd(a, left)
    q, r = linalg.tensor_qr(a, left)
    assert float(weight) == 0
    for isometry, rest in ((u, tn.moveaxis(tn.moveaxis(vh, 0, -1) * s, -1, 0)), (q, r)):
        assert_allclose(tn.tensordot(isometry, rest, 1), ordered, atol=1e-13, strict=True)
        matrix = np.reshape(isometry, (-1, isometry.shape[-1]))
        assert_allclose(matrix.T @ matrix, np.eye(matrix.shape[1]), atol=1e-14)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: linalg.svd_truncated(a, 0), tn.ArgumentError, "max_rank is 0"),
        (lambda a: linalg.svd_truncated(a, None, -1.0), tn.ArgumentError, "at least 0"),
        (lambda a: linalg.svd_truncated(a, None, np.nan), tn.ArgumentError, "at least 0"),
        (lambda a: linalg.svd_truncated(a, None, 1j), tn.DTypeError, "must be real"),
        (lambda a: linalg.svd_truncated(a, None, a), tn.ShapeError, "must be a scalar"),
        (lambda a: linalg.svd_truncated(a, broadening=-1), tn.ArgumentError, "broadening"),
        (lambda a: linalg.svd_truncated(a / 0), tn.NumericalError, "svd_truncated: "),
        (lambda a: linalg.eigh_truncated(a), tn.ShapeError, "eigh_truncated: "),
        (lambda a: linalg.low_rank(a, -1), tn.ArgumentError, "cannot be negative"),
        (lambda a: linalg.low_rank(a[0], 1), tn.ShapeError, "two axes"),
        (lambda a: linalg.low_rank(a / 0, 5), tn.NumericalError, "low_rank: "),
        (lambda a: linalg.tensor_svd(a, [2]), tn.ShapeError, "axis 2 is out of range"),
        (lambda a: linalg.tensor_qr(a, [0, -2]), tn.ShapeError, "axis 0 is given twice"),
    ],
)
def test_bad_input_is_a_typed_error(call, error, message):
    with pytest.raises(error, match=message):
        call(tn.ones((2, 3)))
