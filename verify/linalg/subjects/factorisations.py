"""Subjects for the factorisations and their truncations."""

from typing import Any

import numpy as np

from verify.dtypes import Array
from verify.linalg import reference
from verify.linalg.matrices import Form, Matrix
from verify.linalg.subjects.subject import Side, subject


def _simple(matrix: Matrix) -> list[int]:
    return [i for i, value in enumerate(matrix.spectrum) if matrix.spectrum.count(value) == 1]


def _kept_part(side: Side, u: Any, s: Any, vh: Any) -> list[Any]:
    return [side.projector(u), side.projector(vh.T), u @ vh, side.sum(s) / side.scale]


@subject("svd svdvals")
def singular_spaces(side: Side, a: Any) -> list[Any]:
    u, s, vh = side.linalg.svd(a, full_matrices=False)
    k = side.cut()
    total = side.sum(side.linalg.svdvals(a)[:k]) / side.scale
    return [*_kept_part(side, u[:, :k], s[:k], vh[:k]), total]


@subject("svd", applies=lambda m: any(m.spectrum[i] for i in _simple(m)))
def singular_triple(side: Side, a: Any) -> list[Any]:
    u, s, vh = side.linalg.svd(a, full_matrices=False, fix_phases=True)
    j = side.pick([i for i in _simple(side.matrix) if side.matrix.spectrum[i]])
    return [u[:, j], s[j] / side.scale, vh[j]]


@subject("svd", applies=lambda m: m.cuts() != [max(m.shape)])
def null_spaces(side: Side, a: Any) -> list[Any]:
    u, _, vh = side.linalg.svd(a)
    k = side.pick([k for k in side.matrix.cuts() if k < max(side.matrix.shape)])
    return [side.projector(x[:, k:]) for x in (u, vh.T)]


@subject("svd_truncated tensor_svd low_rank")
def truncated_svd(side: Side, a: Any) -> list[Any]:
    k = side.cut()
    u, s, vh, weight = side.linalg.svd_truncated(a, k)
    other_u = side.linalg.tensor_svd(a, [1], k)[0]
    nearest = side.linalg.low_rank(a, k) / side.scale
    return [*_kept_part(side, u, s, vh), weight, side.projector(other_u), nearest]


@subject("eigh eigvalsh", Form.HERMITIAN)
def eigenspaces(side: Side, a: Any) -> list[Any]:
    ascending = sorted(side.matrix.spectrum)
    level = side.pick(ascending)
    group = slice(ascending.index(level), ascending.index(level) + ascending.count(level))
    values, vectors = side.linalg.eigh(a, fix_phases=True)
    totals = [side.sum(x[group]) / side.scale for x in (values, side.linalg.eigvalsh(a))]
    alone = [vectors[:, group]] if ascending.count(level) == 1 else []
    return [side.projector(vectors[:, group]), *totals, *alone]


@subject("eigh_truncated", Form.HERMITIAN)
def truncated_eigh(side: Side, a: Any) -> list[Any]:
    values, vectors, weight = side.linalg.eigh_truncated(a, side.cut())
    return [side.projector(vectors), side.sum(values) / side.scale, weight]


@subject("eig eigvals", Form.DIAGONALISABLE)
def general_eigenvalues(side: Side, a: Any) -> list[Any]:
    level = side.pick(side.matrix.spectrum)
    values, vectors = side.linalg.eig(a, fix_phases=True)
    results = []
    for x in (side.linalg.eigvals(a) / side.scale, values / side.scale):
        chosen = abs(x - level) < 0.1
        results.append(side.sum(x * chosen))
    if side.matrix.spectrum.count(level) == 1:
        results.append(side.projector(vectors * chosen))
    return results


def _leading_rank(a: Array) -> int:
    """How many of the first columns are independent, with a margin."""
    pivots = np.abs(np.diag(np.linalg.qr(a, "r")))
    return int(np.argmin([*(pivots > 0.2), False]))


@subject("qr tensor_qr", applies=lambda m: _leading_rank(m.unscaled()) > 0)
def orthogonal_factors(side: Side, a: Any) -> list[Any]:
    k = _leading_rank(side.matrix.unscaled())
    q, r = side.linalg.qr(a, side.pick(["reduced", "complete"]), fix_phases=True)
    whole = side.linalg.qr(a, "complete")[0]
    other_r = side.linalg.tensor_qr(a.T, [1], fix_phases=True)[1]
    return [q[:, :k], r[:k] / side.scale, side.projector(whole[:, k:]), other_r[:k] / side.scale]


@subject("qr_extend", applies=lambda m: _leading_rank(m.unscaled()) == min(m.shape), full_rank=True)
def extended_factors(side: Side, a: Any) -> list[Any]:
    if side.is_reference:
        q, r = reference.qr(a)
    else:
        k = side.pick(range(1, side.matrix.shape[1]))
        q, r = side.linalg.qr_extend(
            side.linalg.qr(a[:, :k], fix_phases=True), a[:, k:], fix_phases=True
        )
    return [q, r / side.scale]


@subject("qr", applies=lambda m: m.is_aligned)
def product_of_factors(side: Side, a: Any) -> list[Any]:
    q, r = side.linalg.qr(a, "complete")
    return [q @ r / side.scale, side.adjoint(q) @ q]


@subject("qr_pivoted")
def pivoted_factors(side: Side, a: Any) -> list[Any]:
    if side.is_reference:
        q, r = reference.qr(a[:, side.at_base("qr_pivoted")[2]])
    else:
        q, r, _ = side.linalg.qr_pivoted(a, fix_phases=True)
    return [q[:, : side.matrix.rank], r[: side.matrix.rank] / side.scale]


@subject("lu", applies=lambda m: _leading_rank(m.unscaled()) > 0)
def triangular_factors(side: Side, a: Any) -> list[Any]:
    k = _leading_rank(side.matrix.unscaled())
    if side.is_reference:
        lower, upper = reference.eliminate(a[side.at_base("lu")[0]], k)
    else:
        _, lower, upper = side.linalg.lu(a)
    return [lower[:, :k], upper[:k] / side.scale]


@subject("lu_full_pivot")
def fully_pivoted_factors(side: Side, a: Any) -> list[Any]:
    k = side.matrix.rank
    if side.is_reference:
        rows, columns, _, _ = side.at_base("lu_full_pivot")
        lower, upper = reference.eliminate(a[rows][:, columns], k)
    else:
        _, _, lower, upper = side.linalg.lu_full_pivot(a)
    return [lower[:, :k], upper[:k] / side.scale]


@subject("cholesky", Form.POSITIVE)
def cholesky_factor(side: Side, a: Any) -> list[Any]:
    return [side.linalg.cholesky(a, upper=side.pick([False, True])) / side.scale**0.5]
